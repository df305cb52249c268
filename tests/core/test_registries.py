"""The contracts of every registered method, step, imputation, scaling, table, statistic and advice rule."""

import json
from copy import replace
from dataclasses import dataclass

import numpy as np
import pytest
from distributed import LocalCluster
from numpy.testing import assert_allclose, assert_array_equal

from pcadesk.cli import main
from pcadesk.core.arrays import Floats
from pcadesk.core.diagnostics.advice import ADVICE_RULES, collect_advice
from pcadesk.core.diagnostics.distances import compute_projected_distances
from pcadesk.core.messages import InputError
from pcadesk.core.methods.capabilities import HasDistances, HasRetentionRules
from pcadesk.core.methods.classical import CLASSICAL_PCA
from pcadesk.core.methods.registry import METHODS, MODEL_METHODS
from pcadesk.core.preprocessing.imputation import IMPUTATIONS
from pcadesk.core.preprocessing.scaling import SCALINGS
from pcadesk.core.preprocessing.steps.reference_column import ReferenceColumnStep
from pcadesk.core.preprocessing.steps.registry import STEPS
from pcadesk.core.preprocessing.steps.step import FittedStep, Step
from pcadesk.core.statistics.registry import STATISTICS
from pcadesk.io.source import Source
from pcadesk.model.results.methods_text import build_methods_text
from pcadesk.model.results.tables import TABLES
from pcadesk.persistence.model_file import encode_model, load_model
from tests.tables import (
    align_signs,
    compute_file,
    compute_reference_pca,
    format_csv,
    generate_correlated_matrix,
    read_csv_columns,
)

REFERENCE_TEXTS = [f"{name}@x1" for name, step in STEPS.items() if issubclass(step, ReferenceColumnStep)]
STEP_TEXTS = [*(name for name in STEPS if f"{name}@x1" not in REFERENCE_TEXTS), "log2:0.5", "asinh:5", "clr:2"]


@pytest.fixture
def values(rng):
    """Positive values, with one missing."""
    values = generate_correlated_matrix(rng, 60, 12) + 20
    values[4, 2] = np.nan
    return values


@pytest.fixture
def path(write, values):
    return write(format_csv(values, batch=["a", "b"] * 30))


@pytest.fixture
def apply_saved_model(write):
    """A function that saves the model of a PipelineState, loads it, and projects the table that it was fitted to."""

    def apply_model(state):
        projection = load_model(Source(str(write(encode_model(state), "model.json")))).projection
        return projection.project_table(
            state.table, [state.table.columns_by_name[name] for name in projection.input_names]
        )

    return apply_model


def assert_fitted_scores(projected, state):
    analysis = state.require_analysis()
    expected = analysis.compute_scores(range(analysis.retained_count))
    assert_allclose(
        projected.compute_scores()[analysis.preprocessed.fitted_mask],
        expected[analysis.preprocessed.fitted_mask],
        atol=1e-8,
    )


@pytest.mark.parametrize("name", METHODS)
def test_saved_method_reproduces_fitted_scores(path, apply_saved_model, name):
    state = compute_file(path, method=name, components="3", flip=(2,))
    projected = apply_saved_model(state)
    assert_fitted_scores(projected, state)
    assert (compute_projected_distances(projected) is not None) == METHODS[name].supports(HasDistances)
    assert METHODS[name].phrase[1:] in build_methods_text(state)


@pytest.mark.parametrize("text", STEP_TEXTS + REFERENCE_TEXTS)
def test_saved_step_reproduces_fitted_scores(path, apply_saved_model, text):
    state = compute_file(path, transform=(text,), components="3", top=10)
    assert_fitted_scores(apply_saved_model(state), state)


@pytest.mark.parametrize("text", STEP_TEXTS)
def test_step_keeps_missing_values_and_its_input(path, values, text):
    (step,) = compute_file(path, transform=(text,)).require_analysis().preprocessed.chain.fitted_steps
    values.flags.writeable = False
    transformed = step.transform(values)
    assert_array_equal(np.isnan(transformed), np.isnan(values))
    if step.is_invertible:
        assert_allclose(step.inverse_transform(transformed), values)


@pytest.mark.parametrize(
    "options", [{"missing": name} for name in IMPUTATIONS] + [{"scale": name} for name in SCALINGS], ids=str
)
def test_saved_imputation_and_scaling_reproduce_fitted_scores(path, apply_saved_model, options):
    state = compute_file(path, components="3", **options)
    assert_fitted_scores(apply_saved_model(state), state)


@pytest.fixture
def undeclared_method(monkeypatch):
    """The name of a method that fits as classical PCA does, but declares no capability."""
    for registry in (METHODS, MODEL_METHODS):
        monkeypatch.setitem(registry, "undeclared", replace(CLASSICAL_PCA, name="undeclared", capabilities=()))
    return "undeclared"


@pytest.mark.parametrize("method", [*METHODS, "undeclared"])
def test_table_raises_exactly_when_capability_is_missing(path, undeclared_method, method):
    analysis = compute_file(path, method=method, components="2", clusters="2").require_analysis()
    for table in TABLES.values():
        if analysis.supports(*table.requires):
            lazy_table = table.build(analysis)
            expected_lengths = [len(lazy_table.row_indices)] * len(lazy_table.column_names)
            assert [len(cells) for cells in lazy_table.read_cells()] == expected_lengths
        else:
            with pytest.raises(InputError, match="has no meaning for"):
                table.build(analysis)


@pytest.mark.parametrize("name", STATISTICS)
def test_statistic_is_written_under_its_name(path, tmp_path, name):
    statistic, output_directory = STATISTICS[name], tmp_path / "out"
    assert main(["run", str(path), "--out", str(output_directory), "--clusters", "2", "--write", name]) == 0
    assert (output_directory / f"{name}.csv").exists() == bool(statistic.build_table)
    assert (name in json.loads((output_directory / "summary.json").read_bytes())) == bool(statistic.build_summary)


@pytest.mark.parametrize("rule", ADVICE_RULES, ids=lambda rule: rule.find.__name__)
def test_advice_rule_finds_nothing_in_clean_data(path, rule):
    assert list(rule.find(compute_file(path).require_analysis())) == []


def test_method_inherits_no_capability_from_its_fit(write, values, undeclared_method, apply_saved_model):
    values[7, 0] = 1e6
    path = write(format_csv(values))
    state = compute_file(path, method=undeclared_method, components="2")
    classical_advice = collect_advice(compute_file(path, components="2").require_analysis())
    assert "extreme-cell" in [diagnostic.code for diagnostic in classical_advice]
    assert collect_advice(state.require_analysis()) == []
    assert compute_projected_distances(apply_saved_model(state)) is None
    assert not state.require_analysis().supports(HasRetentionRules)
    for rule in ("kaiser", "parallel", "cv"):
        with pytest.raises(InputError, match="has no meaning for"):
            state.require_analysis().fit.select_component_count(rule)


class FittedRatio(FittedStep, frozen=True, tag="ratio"):
    reference: Floats

    def transform(self, block):
        return block / (block @ self.reference)[:, None]

    def has_shape(self, variable_count):
        return self.reference.shape == (variable_count,)


class Ratio(Step, frozen=True, tag="ratio"):
    """A step with learned state: it divides each row by its dot product with the column sums of the fitted rows."""

    label = "Ratio"
    phrase = "divided by their projection on a reference row"
    fitted_type = FittedRatio

    def fit(self, rows):
        return FittedRatio(rows.reduce_blocks(lambda block: block.sum(axis=0), np.add, "Summing"))


@dataclass
class LearningStepCase:
    paths: list[str]
    options: list[str]
    expected_scores: np.ndarray


@pytest.fixture
def learning_case(monkeypatch, write, rng):
    """A table in two files, with an excluded row, and a chain that learns between two stateless steps."""
    monkeypatch.setitem(STEPS, "ratio", Ratio)
    values = generate_correlated_matrix(rng) + 20
    values[0, 0] = 1e4
    header, *lines = format_csv(values).splitlines(keepends=True)
    paths = [str(write("".join([header, *lines[start : start + 30]]), f"part{start}.csv")) for start in (0, 30)]
    roots = np.sqrt(values)
    transformed = np.log2(roots / (roots @ roots[1:].sum(axis=0))[:, None])
    vectors = compute_reference_pca(transformed[1:], scale=False)[1][:, :2]
    expected = (transformed - transformed[1:].mean(axis=0)) @ vectors
    options = [
        *("--transform", "sqrt", "--transform", "ratio", "--transform", "log2"),
        *("--exclude", "s1", "--scale", "none", "--components", "2"),
    ]
    return LearningStepCase(paths, options, expected)


def read_scores(output_directory):
    columns = read_csv_columns(output_directory / "scores.csv")
    return np.array([columns["PC1"], columns["PC2"]], float).T


def assert_fit_and_applied_scores(case, tmp_path, *options):
    assert main(["run", *case.paths, "--out", str(tmp_path / "fit"), *case.options, *options]) == 0
    scores = read_scores(tmp_path / "fit")
    assert_allclose(align_signs(scores, case.expected_scores), case.expected_scores, atol=1e-8)
    assert main(["apply", str(tmp_path / "fit/model.json"), case.paths[1], "--out", str(tmp_path / "new")]) == 0
    assert_allclose(read_scores(tmp_path / "new"), scores[30:], atol=1e-8)


def test_step_learns_from_fitted_rows_and_applies_to_new_rows(learning_case, tmp_path):
    assert_fit_and_applied_scores(learning_case, tmp_path)


def test_step_learns_on_a_cluster(learning_case, tmp_path):
    """The workers are threads, since another process would not have the step in its registry."""
    with LocalCluster(
        n_workers=2, processes=False, protocol="tcp://", host="127.0.0.1", dashboard_address=None, silence_logs=50
    ) as cluster:
        assert_fit_and_applied_scores(learning_case, tmp_path, "--scheduler", cluster.scheduler_address)


def test_learned_state_of_wrong_shape_is_rejected_as_damaged(learning_case, write):
    model = json.loads(encode_model(compute_file(learning_case.paths[1], transform=("ratio",))))
    model["projection"]["steps"][0]["fitted"]["reference"].pop()
    with pytest.raises(InputError, match="is damaged"):
        load_model(Source(str(write(json.dumps(model), "model.json"))))
