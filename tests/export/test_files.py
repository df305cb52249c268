import codecs
import re
from copy import replace
from itertools import combinations
from xml.etree import ElementTree

import msgspec
import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.image import imread
from numpy.testing import assert_array_equal

from pcadesk.core.diagnostics.distances import compute_distances
from pcadesk.core.edits import assign
from pcadesk.core.messages import InputError
from pcadesk.export.delimited import EUROPEAN_DIALECT, CsvDialect, write_delimited
from pcadesk.export.dialog_export import run_export
from pcadesk.export.figures.build import build_figure
from pcadesk.export.request import ExportRequest
from pcadesk.export.run_results import write_results
from pcadesk.export.table_formats import format_clipboard_text
from pcadesk.model.default_display import apply_default_display
from pcadesk.model.figure_settings import FigureSettings
from pcadesk.model.results.lazy_table import LazyTable, build_array_columns, build_text_column
from pcadesk.model.results.methods_text import build_methods_text
from pcadesk.plots.drawing.page import Page
from pcadesk.plots.registry import PLOTS
from pcadesk.plots.settings.display import DisplaySettings, FigureTitles
from tests.tables import (
    build_labelled_dataframe,
    compute_file,
    format_csv,
    generate_correlated_matrix,
    read_csv_columns,
)

FORMULA_LABELS = ["=1+1", "@SUM(A1)", "-2+3", "+cmd|x"]
HARMLESS_LABELS = ["-/-", "+", "-80", "<b>&", "001", "<r>x</r>", "{=A1}", "http://a.b"]
LABELS = FORMULA_LABELS + HARMLESS_LABELS
COLUMN_NAMES = ["Clay <2um (%)", "$a_b$", "温度", "=x", "PC1"]


@pytest.fixture
def state(write, rng):
    """An analysis whose labels and names look like formulas, markup or result columns."""
    dataframe = pd.DataFrame(generate_correlated_matrix(rng, 12), pd.Index(LABELS, name="name"), COLUMN_NAMES)
    path = write(dataframe.assign(kind=["<script>x</script>", "$b$"] * 6).to_csv())
    return apply_default_display(compute_file(path, components="2", ignore=("PC1",)))


@pytest.fixture
def german_state(write):
    """An analysis of a file with decimal commas, a numeric annotation and one excluded row."""
    lines = [
        "Probe;Masse;Code;δ15N (‰);b",
        "p;1.200;007;1,5;2",
        "q;954,50;012;2,5;7",
        "r;<0,5;013;0,5;3",
        "s;1.040,25;020;3,5;1",
    ]
    return compute_file(write("\n".join(lines)), ignore=("Masse",), exclude_rows="2")


@pytest.fixture
def export_file(tmp_path):
    """A function that runs an ExportRequest and returns the path that it wrote."""

    def run_request(state, request, selection=None):
        path = tmp_path / f"out{request.suffix}"
        run_export(request, state, state.build_scene(selection), path)
        return path

    return run_request


@given(
    st.lists(st.tuples(st.text('ab",;\n\r é'), st.floats(allow_infinity=False)), min_size=1),
    st.sampled_from([CsvDialect(), EUROPEAN_DIALECT, CsvDialect("\t")]),
)
def test_csv_round_trips_text_and_floats(tmp_path, rows, dialect):
    texts, values = zip(*rows, strict=True)
    table = LazyTable(
        "",
        np.arange(len(rows)),
        [build_array_columns(["x"], np.array(values)[:, None]), build_text_column("a,b", texts)],
    )
    with (tmp_path / "t.csv").open("wb") as file:
        write_delimited(table, file, dialect)
    columns = read_csv_columns(tmp_path / "t.csv", delimiter=dialect.delimiter)
    assert columns["a,b"] == list(texts)
    assert_array_equal([float(cell.replace(dialect.decimal_mark, ".") or "nan") for cell in columns["x"]], values)


def test_csv_escapes_formulas_and_renames_duplicate_heading(state, tmp_path):
    path = tmp_path / "out.csv"
    diagnostics = run_export(
        ExportRequest("table", "scores", "csv", leading_columns="all"), state, state.build_scene(), path
    )
    columns = read_csv_columns(path)
    assert columns["name"] == [f"'{label}" for label in FORMULA_LABELS] + HARMLESS_LABELS
    assert list(columns) == ["name", "PC1 (2)", "kind", *COLUMN_NAMES[:3], "'=x", "PC1", "PC2"]
    assert [diagnostic.code for diagnostic in diagnostics] == ["renamed-output", "formula"]
    assert "“PC1 (2)”" in diagnostics[0].text


def test_xlsx_preserves_cell_types(state, export_file):
    workbook = openpyxl.load_workbook(export_file(state, ExportRequest("table", "scores", "xlsx")))
    sheet = workbook["Scores"]
    assert [cell.value for cell in sheet["A"][1:]] == LABELS
    assert {cell.data_type for cell in sheet["A"][1:]} == {"s"}
    assert [cell.value for cell in sheet["D"][1:]] == pytest.approx(state.analysis.compute_scores([0])[:, 0], rel=1e-15)
    assert sheet["B2"].data_type == "n"
    assert "prcomp" in str(list(workbook["Settings"].values))


def test_selected_rows_export_with_their_scores(state, export_file):
    selection = np.arange(12) % 5 == 1
    request = ExportRequest(
        "table", "scores", "parquet", component_count=3, leading_columns="label", selected_only=True
    )
    scores = pd.read_parquet(export_file(state, request, selection)).set_index("name")
    assert list(scores.index) == LABELS[1::5]
    assert_array_equal(scores, state.analysis.compute_scores(range(3))[selection])


@pytest.mark.parametrize(
    "export_request", [ExportRequest("table", "scores", "xlsx"), ExportRequest("whole", "workbook")]
)
def test_table_beyond_excel_row_limit_is_refused(state, export_file, tmp_path, monkeypatch, export_request):
    monkeypatch.setattr("pcadesk.export.workbook.MAX_ROW_COUNT", 12)
    with pytest.raises(InputError, match=r"12 rows.*CSV or Parquet"):
        export_file(state, export_request)
    assert [path.name for path in tmp_path.iterdir()] == ["table.csv"]


def test_analysis_workbook_has_results_settings_and_methods(state, export_file):
    sheet_names = openpyxl.load_workbook(export_file(state, ExportRequest("whole", "workbook"))).sheetnames
    assert {"Scores", "Loadings", "Variance", "Distances", "Settings", "Methods and notes"} <= set(sheet_names)


TITLE = "My <title> $1$"


@pytest.fixture
def small_page_state(state):
    document = state.document.apply(
        assign(FigureSettings, size="89x70", dpi=254, font_size=5),
        assign(DisplaySettings, titles={"biplot": FigureTitles(TITLE)}),
    )
    return replace(state, document=document)


def test_svg_has_page_width_and_editable_text(small_page_state, export_file):
    svg = ElementTree.parse(export_file(small_page_state, ExportRequest("figure", "biplot", "svg"))).getroot()
    texts = {"".join(element.itertext()) for element in svg.iter("{http://www.w3.org/2000/svg}text")}
    assert {*COLUMN_NAMES[:4], TITLE, "$b$ (6)"} <= texts
    assert float(svg.get("width").removesuffix("pt")) == pytest.approx(89 / 25.4 * 72)


def test_png_has_page_size_in_pixels(small_page_state, export_file):
    image = imread(export_file(small_page_state, ExportRequest("figure", "scores", "png")))
    assert image.shape[:2] == pytest.approx((700, 890), abs=1)


def test_pdf_embeds_truetype_fonts(small_page_state, export_file):
    pdf = export_file(small_page_state, ExportRequest("figure", "scores", "pdf")).read_bytes()
    assert b"/FontFile2" in pdf
    assert b"/Type3" not in pdf


def test_figure_labels_do_not_overlap(write, rng):
    scene = compute_file(write(format_csv(generate_correlated_matrix(rng, 80, 14))), point_labels="all").build_scene()
    figure = build_figure([PLOTS["biplot"].build(scene)], Page(font_size=10))
    boxes = [text.get_window_extent().padded(-0.5) for text in figure.axes[0].texts if text.get_text()]
    assert len(boxes) > 20
    assert not any(first.overlaps(second) for first, second in combinations(boxes, 2))


def test_dense_points_are_rasterized_in_svg(write, rng, export_file):
    state = compute_file(write(format_csv(generate_correlated_matrix(rng, 30_000, 3).round(2))))
    svg = export_file(state, ExportRequest("figure", "scores", "svg")).read_text("utf-8")
    assert svg.count("<image") == 1
    assert svg.count("<use") < 50
    assert "PC1" in svg


def test_report_is_self_contained_and_escapes_html(state, export_file):
    html = export_file(state, ExportRequest("whole", "report")).read_text("utf-8")
    assert "Clay &lt;2um (%)" in html
    assert "<script" not in html
    assert set(re.findall(r'(?:src|href)="(\w+)', html)) == {"data"}


def test_methods_paragraph_states_each_setting(write, rng):
    dataframe = build_labelled_dataframe(generate_correlated_matrix(rng)).assign(flat=1, kind=list("ab") * 30)
    dataframe.iloc[2, 1] = dataframe.iloc[9, :6] = np.nan
    state = compute_file(
        write(dataframe.to_csv()),
        exclude=("s1",),
        transform=("log2",),
        scale="pareto",
        components="2",
        rotate="varimax",
        ellipses="mean",
        missing="mean",
    )
    paragraph = build_methods_text(apply_default_display(state))
    expected_phrases = (
        "58 samples and 5 variables",
        "PCA Desk 0.",
        "One further sample was excluded",
        "One sample was left out",
        "One constant",
        "log₂",
        "One missing value was replaced",
        "Pareto",
        "Two components",
        "varimax",
        "confidence regions",
    )
    assert [phrase for phrase in expected_phrases if phrase not in paragraph] == []


def test_excluded_rows_are_marked_and_not_counted_as_outliers(write, rng, export_file):
    values = generate_correlated_matrix(rng, 20)
    values[[2, 5], 0] += 500
    state = compute_file(write(format_csv(values)), exclude_rows="3,6")
    sheet = openpyxl.load_workbook(export_file(state, ExportRequest("whole", "workbook")))["Scores"]
    assert [row[0] for row in sheet.values if row[-1] is True] == ["s3", "s6"]
    is_outlier = compute_distances(state.analysis).is_outlier
    assert is_outlier[[2, 5]].all()
    assert PLOTS["outliers"].build(state.build_scene()).caption.startswith(f"{is_outlier.sum() - 2} included sample")


def test_numeric_annotation_has_parsed_values_in_xlsx(german_state, export_file):
    sheet = openpyxl.load_workbook(export_file(german_state, ExportRequest("table", "scores", "xlsx")))["Scores"]
    assert [cell.value for cell in sheet["B"]] == ["Masse", 1200, 954.5, "<0,5", 1040.25]
    assert sheet["C2"].value == "007"


def test_numeric_annotation_has_decimal_points_in_csv_and_parquet(german_state, export_file):
    expected = ["1200", "954.50", "<0,5", "1040.25"]
    assert read_csv_columns(export_file(german_state, ExportRequest("table", "scores", "csv")))["Masse"] == expected
    assert (
        pd.read_parquet(export_file(german_state, ExportRequest("table", "scores", "parquet"))).Masse.tolist()
        == expected
    )


@pytest.mark.parametrize("source_format", ["csv", "parquet"])
def test_numeric_annotation_has_decimal_commas_in_european_csv_and_clipboard(rng, tmp_path, export_file, source_format):
    versions = ["v1.2", "1.5a", "x", "y"]
    dataframe = build_labelled_dataframe(generate_correlated_matrix(rng, 4)).assign(
        dose=[1.5, 1200, np.nan, -0.25], version=versions
    )
    getattr(dataframe, f"to_{source_format}")(path := tmp_path / f"table.{source_format}")
    state = compute_file(path, ignore=("dose",))
    clipboard_path = tmp_path / "clipboard.txt"
    clipboard_path.write_text(
        format_clipboard_text(ExportRequest("table", "scores").build_table(state.build_scene()), ",")[0], "utf-8"
    )
    european_path = export_file(state, ExportRequest("table", "scores", "european"))
    for columns in (read_csv_columns(european_path, delimiter=";"), read_csv_columns(clipboard_path, delimiter="\t")):
        assert [cell.removesuffix(",0") for cell in columns["dose"]] == ["1,5", "1200", "", "-0,25"]
        assert columns["version"] == versions


def test_csv_from_dialog_has_byte_order_mark(german_state, export_file):
    assert export_file(german_state, ExportRequest("table", "loadings", "csv")).read_bytes().startswith(codecs.BOM_UTF8)
    script_directory = export_file(german_state, ExportRequest("whole", "script"))
    assert (script_directory / "loadings.csv").read_bytes().startswith(codecs.BOM_UTF8)


def test_every_csv_of_rows_has_excluded_column(german_state, export_file, tmp_path):
    write_results(german_state, tmp_path / "run", ["distances"])
    dialog_path = export_file(german_state, ExportRequest("table", "scores", "csv"))
    for path in (dialog_path, tmp_path / "run/scores.csv", tmp_path / "run/distances.csv"):
        assert read_csv_columns(path)["excluded"] == ["false", "true", "false", "false"]


def test_request_stored_by_earlier_release_is_decoded():
    stored_value = (
        '{"kind":"whole","name":"report","format":"","components":null,"beside":"annotations","selected_only":false,'
        '"page":{"width":89,"height":76,"dpi":300,"font_size":9,"title":"","x_title":"","y_title":"","caption":false,'
        '"description":""},"zoom":null}'
    )
    expected = ExportRequest("whole", "report")
    assert msgspec.json.decode(stored_value, type=ExportRequest) == expected
