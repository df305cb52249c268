"""The variables' annotations in plots, tables and projects, and the default colours of transposed tables."""

from copy import replace

import msgspec
import numpy as np
import pandas as pd
import pytest
from python_calamine import CalamineWorkbook

import pcadesk
from pcadesk.core.data import arrow
from pcadesk.core.data.chunked_matrix import ChunkedMatrix
from pcadesk.core.data.label_groups import infer_label_groups
from pcadesk.core.data.lineages import shorten_lineage
from pcadesk.core.data.table import Column, Role, Table
from pcadesk.export.report import render_report
from pcadesk.export.run_results import write_results
from pcadesk.model.default_display import apply_default_display
from pcadesk.persistence.schemas.document import SavedDocument, decode_document, encode_document
from pcadesk.plots.drawing.spec import Labels
from pcadesk.plots.registry import PLOTS
from pcadesk.plots.settings.display import LABEL_GROUPS_KEY, StyleKey
from pcadesk.plots.variable_labels import build_variable_labels
from tests.tables import compute_file, read_csv_columns

ACCESSIONS = [f"P{10_000 + index}" for index in range(9)]
GENES = ["ALB", "", "TP53", "TP53", "MYC", "EGFR", "KRAS", "APOE", "FOS"]
LABELS = ["ALB", "P10001", "TP53 (P10002)", "TP53 (P10003)", *GENES[4:]]
NOTES = [f"note {letter}" for letter in "abcdefghi"]
SAMPLES = ["ctl_1", "ctl_2", "ctl_3", "trt_1", "trt_2", "trt_3"]


@pytest.fixture
def path(write, rng):
    frame = pd.DataFrame(rng.lognormal(8, 1, (9, 6)).round(1), columns=SAMPLES)
    return write(pd.DataFrame({"Protein": ACCESSIONS, "Remark": NOTES, "Genes": GENES}).join(frame).to_csv(index=False))


def build_table(names, **annotations):
    columns = tuple(Column(name, Role.VARIABLE, index) for index, name in enumerate(names))
    table = Table(columns, ChunkedMatrix.from_array(np.zeros((2, len(names)))))
    return replace(table, variable_annotations={name: arrow.from_strings(cells) for name, cells in annotations.items()})


def list_variable_labels(spec):
    texts = [text for mark in spec.marks if isinstance(mark, Labels) for text in mark.get_texts(np.arange(len(mark.x)))]
    return {*(spec.x.categories or ()), *(spec.y.categories or ()), *texts}


@pytest.mark.parametrize("plot_name", ["circle", "biplot", "loadings", "loadings-map", "profiles"])
@pytest.mark.parametrize(("setting", "expected"), [("auto", LABELS), (None, ACCESSIONS), (StyleKey("Remark"), NOTES)])
def test_plots_use_the_chosen_labels(path, plot_name, setting, expected):
    scene = compute_file(path, transpose=True, variable_labels=setting).build_scene()
    assert list_variable_labels(PLOTS[plot_name].build(scene)) >= set(expected)


def test_tooltip_has_the_name_and_the_annotations_and_a_rename_takes_precedence(path):
    spec = PLOTS["loadings"].build(compute_file(path, transpose=True, names={"P10000": "albumin"}).build_scene())
    hit = spec.hit_test(0, spec.y.categories.index("albumin"), 1, 1)
    assert hit.variable == "P10000"
    assert [hit.tooltip_lines[0], *hit.tooltip_lines[2:5]] == [
        "albumin",
        "Name: P10000",
        "Genes: ALB",
        "Remark: note a",
    ]


@pytest.mark.parametrize(
    ("names", "annotations", "expected"),
    [
        (["Q1", "Q2"], {"Description": ["How far do you agree that the food was good?", "Price"]}, []),
        (["Q1", "Q2"], {"Description": ["Food", "Price"]}, ["Food", "Price"]),
        (["food", "price"], {"Description": ["Meal", "Cost"]}, []),
        (["ALB", "MYC"], {"Protein names": ["Albumin", "Myc protein"]}, []),
        (["ENSG001", "ENSG002"], {"Chr": ["1", "X"], "Length": ["900", "50"]}, []),
        (["3", "10"], {"RT": ["1.5", "2"], "row m/z": ["589.32521", "232.9"]}, ["m/z 589.3252", "m/z 232.9"]),
        (["3", "10"], {"mz": ["1", "2"], "Metabolite name": ["Unknown", "Serine"]}, ["Serine"]),
        (["0", "1"], {"Metabolite name": ["Unknown", "NA"], "Average Rt(min)": ["4.5", "6"]}, ["RT 4.5", "RT 6"]),
        (["OTU_1", "OTU_2"], {"taxonomy": ["k__Bacteria; p__Firmicutes; g__", "Unassigned"]}, ["Firmicutes"]),
        (["k__Bacteria|g__Blautia", "k__Archaea|g__"], {}, ["Blautia", "Archaea"]),
    ],
)
def test_default_labels(names, annotations, expected):
    assert list(build_variable_labels(build_table(names, **annotations), "auto").values()) == expected


@pytest.mark.parametrize(
    ("lineage", "expected"),
    [
        ("k__Bacteria; f__Enterobacteriaceae; g__Escherichia; s__coli", "Escherichia coli"),
        ("d__Bacteria;f__Muribaculaceae;g__uncultured;s__uncultured_bacterium", "Muribaculaceae"),
        ("Bacteria(100);Firmicutes(99);Firmicutes_unclassified(99);", "Firmicutes"),
        ("k__Bacteria|g__Bacteroides|s__Bacteroides_ovatus", "Bacteroides ovatus"),
        ("d:Bacteria,p:Chloroflexi", "Chloroflexi"),
        ("k__Bacteria;__;__", "Bacteria"),
    ],
)
def test_lineage_is_shortened_to_its_last_named_rank(lineage, expected):
    assert shorten_lineage(lineage) == expected


def test_exports_add_the_annotations_and_leave_the_loadings_file_unchanged(path, tmp_path):
    state, directory = compute_file(path, transpose=True, ignore=("P10000",), components="2"), tmp_path / "out"
    write_results(state, directory, ["variable-annotations", "workbook"])
    expected = {"variable": ACCESSIONS[1:], "Remark": NOTES[1:], "Genes": GENES[1:]}
    assert read_csv_columns(directory / "variable-annotations.csv") == expected
    assert list(read_csv_columns(directory / "loadings.csv")) == ["variable", "PC1", "PC2"]
    rows = (
        CalamineWorkbook.from_path(directory / "results.xlsx")
        .get_sheet_by_name("Loadings", load_merged_cells=False)
        .to_python()
    )
    assert [rows[0], rows[2][3:]] == [["variable", "PC1", "PC2", "Remark", "Genes"], ["note c", "TP53"]]
    assert list(pcadesk.analyse(path, transpose=True).table("variable-annotations")["Genes"]) == GENES


def test_report_lists_annotations_beside_the_loadings(path, monkeypatch):
    monkeypatch.setattr("pcadesk.export.report_figures.render_figure", lambda *_: [b"figure"])
    report = render_report(compute_file(path, transpose=True))
    assert report.index("P10000") < report.index("ALB") < report.index("note a") < report.index("P10001")


def test_label_setting_is_stored_and_an_earlier_project_keeps_the_names(path):
    document = compute_file(path, variable_labels=StyleKey("Remark"), colour=LABEL_GROUPS_KEY).document
    saved = msgspec.json.decode(msgspec.json.encode(encode_document(document)))
    assert decode_document(msgspec.convert(saved, SavedDocument)) == document
    del saved["display"]["variable_labels"]
    assert decode_document(msgspec.convert(saved, SavedDocument)).display.variable_labels is None


def test_loadings_of_spectra_without_a_header_are_curves(write, rng):
    peaks = np.exp(-(((np.arange(200) - np.array([[50], [120], [160]])) / 15) ** 2))
    path = write(pd.DataFrame(rng.uniform(0.5, 1, (20, 3)) @ (peaks + 0.1)).round(5).to_csv(index=False, header=False))
    spec = PLOTS["variables"].build(compute_file(path).build_scene())
    assert (spec.title, spec.y.categories, spec.marks[-1].x[0]) == ("Loadings", None, 1)


def test_sample_names_give_the_default_colours(path):
    scene = apply_default_display(compute_file(path, transpose=True)).build_scene()
    assert [entry.group_name for entry in PLOTS["scores"].build(scene).legends[0].entries] == ["ctl", "trt"]


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        ("WT1 WT2 KO1 KO2", "WT WT KO KO"),
        ("raw/d0_rep1.bam raw/d0_rep2.bam raw/d7_rep1.bam raw/d7_rep2.bam", "d0 d0 d7 d7"),
        ("WT_2h_a WT_2h_b WT_8h_a WT_8h_b", "2h 2h 8h 8h"),
        ("wt_1_S1_L001 wt_2_S2_L001 ko_1_S3_L001 ko_2_S4_L001", "wt wt ko ko"),
        ("01_QC_x7 02_liver_q9 03_QC_z2 04_liver_k3", "QC liver QC liver"),
        ("gut1 gut2 gut3 gut4", None),
        ("GSM101 GSM102 GSM211 GSM212", None),
        ("North_Dakota North_Carolina South_Dakota South_Carolina Ohio Utah", None),
    ],
)
def test_label_groups(labels, expected):
    label = Column("sample", Role.LABEL, text=arrow.from_strings(labels.split()))
    column = infer_label_groups(Table((label,), ChunkedMatrix.from_array(np.zeros((len(label.text), 1)))))
    assert (column and " ".join(column.text.to_pylist())) == expected
