"""Properties of the label layout. Distances are measured by sampling, independently of the layout's geometry."""

from copy import replace
from itertools import permutations, product

import numpy as np
import pytest

from pcadesk.plots.drawing.label_layout import position_labels
from pcadesk.plots.drawing.pins import LabelKey, LabelSettings, Pin
from pcadesk.plots.drawing.spec import Arrows, Labels, Points

TEXT_HEIGHT = 10


def compute_layout(marks, size, obstacles=(), text_height=TEXT_HEIGHT):
    """Data coordinates are pixels from the centre of the plot."""

    def to_pixels(x, y):
        return x + size[0] / 2, y + size[1] / 2

    return position_labels(marks, to_pixels, size, lambda text: 0.45 * text_height * len(text), text_height, obstacles)


def build_labels(positions, texts, *pins, is_outward=False):
    labels = Labels.from_texts(positions.real, positions.imag, texts, is_outward=is_outward)
    return replace(labels.with_keys("variable", texts), settings=LabelSettings(pins), view_name="view")


def build_pin(name, offset=None, text=""):
    return Pin(LabelKey("variable", name), text, offsets={"view": offset} if offset else {})


def generate_names(rng, count, max_length):
    lengths = rng.integers(2, max_length + 1, count)
    return [f"{index} abcdefg hijklm nopqrs tuvwxyz"[:length].strip() for index, length in enumerate(lengths, 10)]


def generate_tips(rng, count, size):
    """Return arrow tips as complex numbers, in a few bundles, as correlated variables give."""
    angles = rng.choice(rng.uniform(0, 2 * np.pi, 5), count) + rng.normal(0, 0.25, count)
    return 0.4 * min(size) * rng.uniform(0.5, 1, count) * np.exp(1j * angles)


def measure_distance(box, points):
    """Return the smallest distance from `box` to `points`, which are complex numbers."""
    left, top, right, bottom = box
    dx = np.maximum(0, np.maximum(left - points.real, points.real - right))
    dy = np.maximum(0, np.maximum(top - points.imag, points.imag - bottom))
    return np.min(np.hypot(dx, dy), initial=np.inf)


def assert_disjoint_inside(boxes, size):
    for left, top, right, bottom in boxes:
        assert -1e-6 <= left < right <= size[0] + 1e-6
        assert -1e-6 <= top < bottom <= size[1] + 1e-6
    for first, second in permutations(boxes, 2):
        assert min(first[2], second[2]) <= max(first[0], second[0]) or min(first[3], second[3]) <= max(
            first[1], second[1]
        )


def assert_unambiguous(labels, size, anchors, tips=(), points=()):
    centre, fractions = complex(*size) / 2, np.linspace(0, 1, 300)
    for label in labels:
        anchor = anchors[label.source.anchor_index]
        if label.leader:
            start, end = complex(*label.leader[:2]), complex(*label.leader[2:])
            assert start == pytest.approx(centre + anchor)
            assert measure_distance(label.box, np.array([end])) < 1e-6
            assert abs(end - start) > TEXT_HEIGHT / 2
            line = start + (end - start) * fractions
            assert all(measure_distance(other.box, line) > 0 for other in labels if other is not label)
        else:
            others = np.concatenate(
                [[point for point in points if point != anchor], *(tip * fractions for tip in tips if tip != anchor)]
            )
            distance = measure_distance(label.box, np.array([centre + anchor]))
            assert 0 < distance < TEXT_HEIGHT
            assert measure_distance(label.box, centre + others) > 1.5 * distance


def test_arrow_labels_are_unambiguous_and_rarely_omitted():
    omitted_count = total_count = 0
    for seed in range(30):
        rng = np.random.default_rng(seed)
        size, count = (rng.uniform(200, 480), rng.uniform(150, 330)), rng.integers(2, 14)
        tips, names = generate_tips(rng, count, size), generate_names(rng, count, rng.choice([6, 16, 30]))
        legend_boxes = [(0, 0, 50, 30)] * (seed % 2)
        labels = compute_layout(
            [Arrows(tips.real, tips.imag), build_labels(tips, names, is_outward=True)], size, legend_boxes
        )
        assert_disjoint_inside([label.box for label in labels] + legend_boxes, size)
        assert_unambiguous(labels, size, tips, tips)
        omitted_count, total_count = omitted_count + count - len(labels), total_count + count
    assert omitted_count <= 0.01 * total_count


@pytest.mark.parametrize("seed", range(0, 8, 2))
def test_point_labels_are_unambiguous_among_unlabelled_points(seed):
    rng, size = np.random.default_rng(seed), (400, 300)
    points = rng.normal(0, 40, (rng.choice([60, 2000]), 2)) @ [1, 1j]
    anchors = points[: 5 + 7 * seed]
    labels = compute_layout(
        [Points(points.real, points.imag), build_labels(anchors, generate_names(rng, len(anchors), 8))], size
    )
    assert len(labels) >= min(len(anchors), 20)
    assert_disjoint_inside([label.box for label in labels], size)
    assert_unambiguous(labels, size, anchors, points=points)


@pytest.mark.parametrize("seed", range(3))
def test_pinned_labels_are_never_omitted_clipped_or_overlapped(seed):
    rng, size, legend_box = np.random.default_rng(seed), (220, 170), (150, 0, 220, 40)
    anchors, names = rng.normal(0, 12, (150, 2)) @ [1, 1j], [f"s{index}" for index in range(150)]
    pins = [build_pin(name, tuple(rng.normal(0, 15, 2)) if rng.random() < 0.5 else None) for name in names[-30:]]
    pins.append(build_pin(names[0], text="W" * 80))
    labels = compute_layout([build_labels(anchors, names, *pins)], size, [legend_box])
    assert {pin.key for pin in pins} <= {label.source.key for label in labels}
    assert_disjoint_inside([legend_box, *(label.box for label in labels)], size)


def test_dragged_offset_scales_with_the_text_and_mirrors_with_a_flip():
    size, anchor = (600, 600), np.array([40 + 30j])
    (label,) = compute_layout([build_labels(anchor, ["name"])], size)
    width = label.box[2] - label.box[0]
    offset = label.source.compute_offset((370, 300, 370 + width, 310))  # 3 text heights right of the anchor, 2 above

    def position_dragged(anchor, text_height=TEXT_HEIGHT, text=""):
        return compute_layout([build_labels(anchor, ["name"], build_pin("name", offset, text))], size, (), text_height)[
            0
        ]

    assert position_dragged(anchor).box == pytest.approx((370, 300, 370 + width, 310))
    assert position_dragged(anchor).leader[:2] == (340, 330)
    assert position_dragged(anchor, 20, "a longer name").box[::3] == pytest.approx((400, 290))
    assert position_dragged(-anchor.conj()).box == pytest.approx((230 - width, 300, 230, 310))


def test_labels_of_almost_coincident_arrows_keep_the_order_of_the_arrows():
    names = ["Body mass (g)", "Flipper length (mm)"]
    for angle, separation in product(np.linspace(0, 2 * np.pi, 24, endpoint=False), (-0.01, 0.01)):
        tips = np.array([63, 65]) * np.exp(1j * (angle + np.array([0, separation])))
        marks = [Arrows(tips.real, tips.imag), build_labels(tips, names, is_outward=True)]
        first, second = (
            complex(*label.leader[2:]) - (120 + 75j) for label in compute_layout(marks, (240, 150), (), 17)
        )
        assert np.angle(second / first) * separation > 0


def test_pins_beyond_the_label_limit_do_not_overlap(rng):
    names, size = list(map(str, range(130))), (900, 700)
    anchors = rng.normal(0, 20, 130) + 1j * rng.normal(0, 20, 130)
    boxes = [label.box for label in compute_layout([build_labels(anchors, names, *map(build_pin, names))], size)]
    assert len(boxes) == 130
    assert_disjoint_inside(boxes, size)


@pytest.mark.parametrize("seed", [0, 2, 4])
def test_arrow_labels_cover_no_point_of_a_sparse_cloud(seed):
    rng, size = np.random.default_rng(seed), (400, 300)
    tips, points = generate_tips(rng, 8, size), rng.normal(0, 70, 60) + 1j * rng.normal(0, 60, 60)
    arrow_labels = build_labels(tips, generate_names(rng, 8, 14), is_outward=True)
    labels = compute_layout([Points(points.real, points.imag), Arrows(tips.real, tips.imag), arrow_labels], size)
    assert len(labels) == 8
    assert all(measure_distance(label.box, points + 200 + 150j) > 0 for label in labels)
