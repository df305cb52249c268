"""The dendrogram and the clustered heat map, through the real widgets."""

import numpy as np
import pytest
from PySide6.QtCore import Qt

from pcadesk.core.clustering.clusters import compute_clusters, compute_tree
from pcadesk.plots.drawing.spec import Heatmap
from pcadesk.plots.settings.display import StyleKey
from tests.tables import build_labelled_dataframe

SHIFT = Qt.KeyboardModifier.ShiftModifier


@pytest.fixture
def values(rng):
    """Row i is in the group i % 3."""
    return rng.normal(size=(12, 6)) + 15 * np.tile(np.eye(3), (4, 2))


@pytest.fixture
def card(driver, write, values):
    driver.open_file(write(build_labelled_dataframe(values).assign(site=["north"] * 6 + ["south"] * 6).to_csv()))
    driver.click_tab("Groups")
    return driver.get_card("clusters")


def drag_cut(driver, canvas, height):
    driver.drag_mouse(canvas, (canvas.spec.marks[-1].position, 5), (height, 5))


def test_dragged_cut_sets_the_clusters_and_the_colour(driver, card):
    heights = compute_tree(driver.analysis).heights
    drag_cut(driver, card.canvas, heights[-3:-1].mean())
    assert compute_clusters(driver.analysis).codes.tolist() == [0, 1, 2] * 4
    assert card.count_picker.currentText() == "3 clusters"
    assert driver.get_points(driver.get_card("group scores").canvas).colour_indices.tolist() == [0, 1, 2] * 4
    assert not driver.get_card("cluster tables").overlay.isVisible()
    drag_cut(driver, card.canvas, 1.1 * heights[-1])
    assert compute_clusters(driver.analysis) is None
    assert driver.session.state.display.colour == StyleKey("site")
    driver.trigger_action("Undo")
    assert driver.session.state.display.colour == StyleKey("Cluster")


def test_click_on_a_merge_selects_its_samples(driver, card):
    tree = compute_tree(driver.analysis)
    node = next(node for node in tree.children[-1] if tree.stops[node] - tree.starts[node] == 4)
    pixel = driver.map_to_pixel(card.canvas, tree.heights[node], tree.positions[node])
    driver.click_widget(card.canvas, pixel)
    assert driver.selected_rows in [list(range(group, 12, 3)) for group in range(3)]


def test_heat_map_is_linked_to_the_selection(driver, card, values):
    driver.pick_item(card.count_picker, "Automatic")
    driver.pick_item(card.content_picker, "Clustered heat map")
    spec, order = card.canvas.spec, compute_tree(driver.analysis).order
    assert spec.y.categories[:2] == ["Cluster", "site"]
    assert card.colour_bar.geometry().bottom() < card.legend.y()  # side by side, they leave the map too narrow
    expected = ((values - values.mean(axis=0)) / values.std(axis=0, ddof=1))[order, 0]
    index = spec.y.categories[3:].index(driver.analysis.preprocessed.variable_names[0])
    np.testing.assert_allclose(spec.marks[0].values[index], expected)
    driver.drag_mouse(card.canvas, (3.8, 4), (7.2, 6), modifiers=SHIFT)
    assert driver.selected_rows == sorted(order[4:8])
    driver.session.selection.select_rows(np.arange(12) == order[10], "replace")
    driver.wait_until_idle()
    selection_strip = [mark for mark in card.canvas.spec.marks if isinstance(mark, Heatmap)][-1]
    assert np.flatnonzero(selection_strip.levels[0]).tolist() == [10]


def test_heat_map_averages_many_samples_within_clusters(driver, card, monkeypatch):
    monkeypatch.setattr("pcadesk.plots.samples.clustered_heat_map.MAX_UNBINNED_SAMPLE_COUNT", 5)
    monkeypatch.setattr("pcadesk.plots.samples.clustered_heat_map.BIN_COUNT", 1)
    driver.pick_item(card.count_picker, "3 clusters")
    driver.pick_item(card.content_picker, "Clustered heat map")
    assert card.canvas.spec.marks[0].values.shape == (6, 3)
    assert "mean of up to 4 samples" in card.caption_label.text()
    driver.click_widget(card.canvas, driver.map_to_pixel(card.canvas, 0, 5))
    assert driver.selected_rows == [0, 3, 6, 9]
