"""Contract tests for every registered reader, coding and detection rule."""

from copy import replace
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from pcadesk.core.messages import InputError
from pcadesk.core.roles import RoleOverrides
from pcadesk.io.detection.roles.column_roles import detect_file_roles
from pcadesk.io.detection.roles.rules import TABLE_RULES
from pcadesk.io.detection.rules import RULES
from pcadesk.io.detection.sampling import sample_source
from pcadesk.io.detection.table_detector import detect_table
from pcadesk.io.options import ReadOptions
from pcadesk.io.parsing.codings.registry import CODINGS
from pcadesk.io.parsing.fingerprint import compute_fingerprint
from pcadesk.io.parsing.table import read_table
from pcadesk.io.readers.registry import READERS, READERS_BY_NAME
from pcadesk.io.source import Source
from pcadesk.model.document import Document
from pcadesk.model.pivoting import pivot_main_table
from tests.formats import WRITERS, build_sample_dataframe
from tests.io.examples import cells, columns, layout, omics, pivot, questionnaires
from tests.io.examples.clean import CLEAN_FRAME
from tests.tables import format_csv

NO_RULES = replace(RULES, row_rules=(), cell_rules=(), column_rules=())


@pytest.fixture(scope="module")
def example_sources(tmp_path_factory):
    """Each rule must act on at least one of these files, so a new rule adds its example."""
    sources, directory = [], tmp_path_factory.mktemp("examples")
    for module in (cells, columns, layout, omics, pivot, questionnaires):
        for index, example in enumerate(module.EXAMPLES):
            path = directory / f"{module.__name__.rpartition('.')[2]}-{index}"
            example(path) if callable(example) else path.write_text(example, "utf-8")
            sources.append(Source(str(path)))
    return sources


@cache
def detect_with_all_rules(source):
    return detect_table(source, ReadOptions())


def detect_outcome(source, rules):
    table = detect_table(source, ReadOptions(), rules=rules)
    assert compute_fingerprint(read_table(source, table.plan)) == compute_fingerprint(table)
    return compute_fingerprint(table), table.plan.reasons


@cache
def detect_baseline_outcome(source):
    return detect_outcome(source, NO_RULES)


def sort_examples_for_rule(sources, rule):
    """Put first the examples whose module is named like the package of `rule`, so that a search ends early."""
    package_name = getattr(rule, "find_columns", rule).__module__.split(".")[3]
    prefix = "layout" if package_name == "rows" else package_name
    return sorted(sources, key=lambda source: not Path(source.path).name.startswith(prefix))


@pytest.mark.parametrize("reader", [reader for reader in READERS if reader.signatures], ids=lambda reader: reader.name)
def test_each_reader_is_chosen_by_content_and_reads_by_its_format_alone(tmp_path, write, reader):
    assert READERS_BY_NAME[reader.name] is reader
    if reader.name == "feather-1":
        with pytest.raises(InputError, match="old version"):
            detect_table(Source(str(write(reader.signatures[0]))), ReadOptions())
        return
    tables = []
    for suffix, write_file in WRITERS.items():
        write_file(build_sample_dataframe(), path := tmp_path / f"table.{suffix}")
        source = Source(str(path.rename(tmp_path / f"{suffix}-without-extension")))
        if sample_source(source, ReadOptions()).grid.format.reader == reader.name:
            tables.append(read_table(source, detect_table(source, ReadOptions()).plan))
    assert tables
    for table in tables:
        indices = np.array([column.index for column in table.columns if column.is_numeric])
        assert_array_equal(
            table.numbers.select_columns(indices).to_array(), build_sample_dataframe().select_dtypes("number")
        )


@pytest.mark.parametrize(
    ("registry_name", "rule"),
    [(name, rule) for name in ("row_rules", "cell_rules", "column_rules") for rule in getattr(RULES, name)],
    ids=lambda value: getattr(getattr(value, "find_columns", value), "__name__", None),
)
def test_each_rule_ignores_clean_data_and_acts_only_through_the_plan(write, example_sources, registry_name, rule):
    def has_effect(source):
        return detect_outcome(source, replace(NO_RULES, **{registry_name: (rule,)})) != detect_baseline_outcome(source)

    assert not has_effect(Source(str(write(format_csv(CLEAN_FRAME.to_numpy())))))
    assert any(map(has_effect, sort_examples_for_rule(example_sources, rule)))


@pytest.mark.parametrize("rule", TABLE_RULES)
def test_each_table_rule_ignores_clean_data_and_acts_on_an_example(write, example_sources, rule):
    def list_diagnostics(source):
        parsed = detect_with_all_rules(source)
        tables = {parsed, pivot_main_table(Document(), parsed, []).after}
        return [
            item
            for table in tables
            for item in rule(detect_file_roles(table, RoleOverrides())[1], table, RoleOverrides())
        ]

    assert not list_diagnostics(Source(str(write(format_csv(CLEAN_FRAME.to_numpy())))))
    assert any(map(list_diagnostics, sort_examples_for_rule(example_sources, rule)))


def test_each_coding_is_detected_in_an_example(example_sources):
    plans = [detect_with_all_rules(source).plan for source in example_sources]
    assert {type(coding) for plan in plans for coding in plan.cell_rules.codings} == set(CODINGS)
