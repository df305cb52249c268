import gzip

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from pcadesk.core.messages import InputError
from tests.tables import get_variable_matrix, join_diagnostic_texts, read_checked_table

GENES, SAMPLES = [f"gene{number}" for number in range(30)] + ["MAX", "YEAR"], ["KO_1", "WT_1", "WT_2"]
STAR_TALLIES = "".join(f"N_{name}\t9\t9\t9\n" for name in ("unmapped", "multimapping", "noFeature", "ambiguous"))
# A file's path, and its text before, for and after each gene.
LAYOUTS = {
    "htseq": ("{}.htseq.txt", "", "{}\t{}\n", "__no_feature\t900\n__ambiguous\t5\n"),
    "htseq with names": ("{}_counts.txt", "", "{}\tname\t{}\n", "__no_feature\t\t900\n"),
    "star": ("{}ReadsPerGene.out.tab", STAR_TALLIES, "{}\t{}\t1\t2\n", ""),
    "salmon": ("{}/quant.sf", "Name\tLength\tEffectiveLength\tTPM\tNumReads\n", "{}\t9\t8.5\t0.1\t{}.000\n", ""),
    "kallisto": ("{}/abundance.tsv", "target_id\tlength\teff_length\test_counts\ttpm\n", "{}\t9\t8\t{}\t0.1\n", ""),
    "featurecounts": (
        "{}.txt",
        "# Program\nGeneid\tChr\tStart\tEnd\tStrand\tLength\ta.bam\n",
        "{}\t1\t2\t3\t+\t9\t{}\n",
        "",
    ),
    "spreadsheet": ("{}.csv", "\ufeffRun 3\r\n\r\ngene;count\r\n", '"{}";"{},0"\r\n', ";\r\n \r\nTotal;5\r\n"),
    "gzip": ("{}.txt.gz", "", "{}\t{}\n", ""),
}


@pytest.fixture
def counts(rng):
    return rng.integers(0, 1000, (len(SAMPLES), len(GENES)))


def write_counts(directory, counts, layout_name="htseq", genes=GENES):
    name, head, line, tail = LAYOUTS[layout_name]
    for sample, row in zip(SAMPLES, counts, strict=True):
        (path := directory / name.format(sample)).parent.mkdir(exist_ok=True)
        content = (head + "".join(map(line.format, genes, row, strict=True)) + tail).encode()
        path.write_bytes(gzip.compress(content) if path.suffix == ".gz" else content)


@pytest.mark.parametrize("layout_name", LAYOUTS)
def test_each_file_is_one_sample(tmp_path, counts, layout_name):
    write_counts(tmp_path, counts, layout_name)
    table = read_checked_table(tmp_path, file_annotation=True)
    assert_array_equal(get_variable_matrix(table), counts)
    assert list(table.columns_by_name) == ["Sample", *GENES]
    assert table.label.text.to_pylist() == SAMPLES


def test_numeric_ids_are_features_where_htseq_wrote_them(tmp_path, counts):
    write_counts(tmp_path, counts, genes=range(100, 132))
    assert_array_equal(get_variable_matrix(read_checked_table(tmp_path)), counts)


def test_features_are_matched_by_id_and_other_files_are_named(tmp_path, counts):
    write_counts(tmp_path, counts)
    lines = [f"{gene}\t{count}\n" for gene, count in zip(GENES[1:], counts[2, 1:], strict=True)]
    (tmp_path / "WT_2.htseq.txt").write_text("".join(["new\t7\n", *lines[::-1]]))
    (tmp_path / "design.csv").write_text("sample,group\nKO_1,KO\nWT_1,WT\nWT_2,WT\n")
    table = read_checked_table(tmp_path)
    assert_array_equal(table.get_values(table.columns_by_name["gene0"]), [*counts[:2, 0], np.nan])
    assert_array_equal(table.get_values(table.columns_by_name["new"]), [np.nan, np.nan, 7])
    assert_array_equal(table.get_values(table.columns_by_name["gene5"]), counts[:, 5])
    assert "1 file of another kind is skipped: “design.csv”" in join_diagnostic_texts(table.diagnostics)


def test_a_damaged_file_is_named_and_can_be_skipped(tmp_path, counts):
    write_counts(tmp_path, counts)
    (path := tmp_path / "WT_2.htseq.txt").write_text(path.read_text("utf-8") + "Killed\n")
    with pytest.raises(InputError, match=r"WT_2\.htseq\.txt") as raised:
        read_checked_table(tmp_path)
    assert read_checked_table(tmp_path, *raised.value.edits[0].changes).row_count == 2


@pytest.mark.parametrize("label", ["{part}{row}", "group{group}"])
def test_parts_with_other_or_repeated_labels_are_concatenated(tmp_path, label):
    for part in "ab":
        lines = (f"{label.format(part=part, row=row, group=row % 2)},{row * 1.5}\n" for row in range(8))
        (tmp_path / f"{part}.csv").write_text("sample,height\n" + "".join(lines))
    assert read_checked_table(tmp_path).row_count == 16
