"""The orientation of feature tables: reversal, families of sample columns, labels, and new samples."""

import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import pcadesk
from pcadesk.cli import main
from pcadesk.core.evidence import DECISIVE, STRONG, WEAK, Observation, Verdict, weigh_evidence
from pcadesk.io.detection.roles.sample_labels import shorten_sample_names
from tests.io.corpus.omics import format_table, generate_amounts
from tests.tables import compute_reference_pca, get_variable_matrix, read_checked_table

SAMPLES = ["a_1", "a_2", "b_1", "b_2"]
PROTEINS = [f"P{10_000 + index}" for index in range(20)]


@pytest.fixture
def lfq(rng):
    return generate_amounts(rng, 4, 20)


def format_protein_groups(lfq, samples=SAMPLES, families=("Intensity", "LFQ intensity")):
    """The intensities are twice `lfq`, and the last protein is a decoy."""
    blocks = {"Intensity": 2 * lfq, "LFQ intensity": lfq}
    return format_table(
        {"Protein IDs": PROTEINS, "Gene names": [f"G{index}" for index in range(20)], "Score": np.arange(20) * 1.5},
        *(([f"{family} {name}" for name in samples], blocks[family]) for family in families),
        {"Reverse": [""] * 19 + ["+"]},
    )


def get_diagnostic(table, code):
    return next(diagnostic for diagnostic in table.diagnostics if diagnostic.code == code)


@pytest.mark.parametrize(
    ("weights", "expected"),
    [
        ((WEAK,), Verdict.IGNORE),
        ((STRONG,), Verdict.ASK),
        ((STRONG, WEAK), Verdict.ACT),
        ((DECISIVE, -STRONG), Verdict.ASK),
        ((-WEAK,), Verdict.IGNORE),
    ],
)
def test_observations_add_up_to_a_verdict(weights, expected):
    assert weigh_evidence(Observation(weight, "") for weight in weights) is expected


def test_each_decision_has_its_reversal(write, lfq):
    lfq[0, 0] = 0
    path = write(format_protein_groups(lfq))
    table = read_checked_table(path)

    def apply_reversal(code):
        return read_checked_table(path, *get_diagnostic(table, code).edit.changes)

    expected = np.where(lfq, lfq, np.nan)[:19].T
    assert_array_equal(get_variable_matrix(table), expected)
    assert_array_equal(get_variable_matrix(apply_reversal("other-family")), 2 * expected)
    assert_array_equal(get_variable_matrix(apply_reversal("zero-missing")), lfq[:19].T)
    assert len(apply_reversal("flagged-rows").variables) == 20
    assert apply_reversal("transposed").row_count == 19
    assert not any(diagnostic.is_prominent for diagnostic in apply_reversal("transposed").diagnostics)


def test_variables_keep_their_annotations_but_not_the_other_families(write, lfq):
    annotations = read_checked_table(write(format_protein_groups(lfq))).variable_annotations
    assert {name: text[3].as_py() for name, text in annotations.items()} == {"Gene names": "G3", "Score": "4.5"}


def test_one_new_sample_is_read_from_the_fitted_family(write, lfq):
    results = pcadesk.analyse(write(format_protein_groups(lfq)), sample_columns="intensity", components=2)
    projected = results.project(write(format_protein_groups(lfq[:, 2:3], ["new"]), "new.txt"))
    assert list(projected.index) == ["new"]
    assert_allclose(projected.to_numpy(), compute_reference_pca(lfq[:19].T)[2][2:3, :2])
    with pytest.raises(pcadesk.InputError, match="no sample columns of “Intensity”"):
        results.project(write(format_protein_groups(lfq, families=["LFQ intensity"]), "other.txt"))


def test_a_dataframe_of_genes_is_transposed_unless_forbidden(lfq):
    dataframe = pd.DataFrame(lfq, [f"ENSG{index:011}" for index in range(20)], SAMPLES)
    assert list(pcadesk.analyse(dataframe).scores.index) == SAMPLES
    assert len(pcadesk.analyse(dataframe, transpose=False).scores) == 20


def test_a_blank_among_the_samples_is_a_sample(write, lfq):
    content = format_table({"Protein.Group": PROTEINS, "Genes": "G"}, {"blank": [0.5] + [np.nan] * 19}, (SAMPLES, lfq))
    assert read_checked_table(write(content)).row_count == 5


def test_weak_evidence_asks(write, rng):
    values = generate_amounts(rng, 4, 300)
    path = write(format_table({"": [f"x{index}" for index in range(300)]}, (["w", "x", "y", "z"], values)))
    question = get_diagnostic(table := read_checked_table(path), "transpose")
    assert question.is_prominent
    assert table.row_count == 300
    assert_array_equal(get_variable_matrix(read_checked_table(path, *question.edit.changes)), values.T)


@pytest.mark.parametrize(
    "content",
    [
        "gene_id,baseMean,log2FoldChange,pvalue\n"
        + "".join(f"ENSG{row:011},{row * 7 % 9}.5,0.{row},0.0{row % 4}\n" for row in range(30)),
        "N_unmapped\t9\t9\t9\nN_noFeature\t5\t70\t6\n"
        + "".join(f"ENSG{row:011}\t{row * 9}\t{row % 3}\t{row * 8}\n" for row in range(30)),
    ],
    ids=["test-results", "one-star-sample"],
)
def test_a_feature_table_without_three_samples_says_so(write, content):
    assert get_diagnostic(read_checked_table(write(content)), "few-samples").is_prominent


def test_parent_taxa_are_not_counted_twice(write):
    rows = ["k__A,9,8,7", "k__A|p__B,5,1,3", "k__A|p__B|s__C,5,1,3", "k__A|p__D,4,7,4", "k__E,1,2,3"]
    table = read_checked_table(write("\n".join(["clade_name,s1,s2,s3", *rows])))
    assert [column.name for column in table.variables] == ["k__A|p__B|s__C", "k__A|p__D", "k__E"]


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ([r"D:\raw\a.d", r"D:\raw\b.d"], ["a", "b"]),
        (["x/a/Aligned.out.bam", "x/b/Aligned.out.bam"], ["a", "b"]),
        (["[1] a.raw", "[2] b.raw"], ["a", "b"]),
        (["[1] a.raw", "[2] a.raw"], None),
        (["a_sorted.bam", "b_sorted.bam"], None),
        (["1/2 dose", "mg/L"], None),
    ],
)
def test_paths_become_short_unique_labels(names, expected):
    assert shorten_sample_names(names) == (expected or names)


def test_a_long_report_is_named_and_not_transposed(write, lfq):
    content = format_table(
        {"Run": ["a", "b"] * 10, "Protein.Group": PROTEINS, "Genes": "G"},
        (["PG.Quantity", "Evidence", "IM", "Ms1"], lfq),
    )
    assert get_diagnostic(table := read_checked_table(write(content)), "long-form").is_prominent
    assert not table.is_transposed


@pytest.mark.parametrize("prefix", ["", "LFQ intensity "])
def test_a_sample_sheet_joins_on_the_short_or_the_full_names(write, lfq, prefix):
    sheet = write("name,diet\n" + "".join(f"{prefix}{name},{name[0]}\n" for name in SAMPLES), "sheet.csv")
    table = read_checked_table(write(format_protein_groups(lfq)), annotations=str(sheet))
    assert table.columns_by_name["diet"].text.to_pylist() == list("aabb")


def test_a_model_from_before_the_rules_keeps_zeros_and_decoys(write, lfq, tmp_path):
    lfq[0, 0] = 0
    path = write(format_protein_groups(lfq, families=["Intensity"]))
    assert (
        main(["run", str(path), "--out", str(tmp_path / "fit"), "--no-rule=zero-missing", "--no-rule=flagged-rows"])
        == 0
    )
    model = json.loads((tmp_path / "fit/model.json").read_text("utf-8"))
    del model["plan"]["disabled_rules"], model["plan"]["sample_family"]
    assert main(["apply", str(write(json.dumps(model), "old.json")), str(path), "--out", str(tmp_path / "new")]) == 0
    expected, actual = (pd.read_csv(tmp_path / name / "scores.csv")["PC1"] for name in ("fit", "new"))
    assert_allclose(actual, expected)


def test_new_samples_match_a_model_whose_features_were_unnamed(write, lfq):
    results = pcadesk.analyse(lfq, transpose=True, components=2)  # its variables are V1, V2, …
    path = write(format_table({"mz": lfq[:, 0] / 7, "rt": lfq[:, 1] / 9}, (SAMPLES, lfq)))
    assert_allclose(results.project(path).to_numpy(), results.scores.to_numpy())
