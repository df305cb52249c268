"""The numbers that "How PCA works" prints are those of the analysis."""

import re
from copy import replace
from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose

from pcadesk.model.results.walkthrough import MAX_VARIABLE_COUNT, STEPS, Walkthrough, describe_method
from tests.tables import compute_file, compute_reference_pca, format_csv, generate_correlated_matrix

CASES = {
    "default": {},
    "transformed": {"transform": ("log10",), "scale": "pareto"},
    "flipped": {"scale": "none", "flip": (2,)},
    "sklearn": {"match": "sklearn"},
    "factominer": {"match": "factominer"},
    "unit-scores": {"match": "psych"},
    "rotated": {"rotate": "promax", "components": "2", "match": "psych", "flip": (1,)},
    "excluded": {"exclude_rows": "1-8", "scale": "range"},
    "robust": {"method": "robust"},
}


def evaluate_sum(text):
    """Return the value of a printed sum of products, which may be divided by a number."""
    numerator, _, divisor = re.sub(r"\[.*?]|[(),]", "", text).replace("−", "-").partition(" / ")
    terms = (np.prod([float(factor) for factor in term.split(" × ")]) for term in numerator.split(" + "))
    return sum(terms) / float(divisor or 1)


def assert_equation_holds(equation, expected):
    """Check each side of `equation` but its name, to the printed precision."""
    sides = equation.split(": ")[-1].split(" = ")[0 if ": " in equation else 1 :]
    assert len(sides) >= 2
    assert [evaluate_sum(side) for side in sides] == pytest.approx([expected] * len(sides), rel=2e-3, abs=2e-4)


def read_numbers(table):
    return np.column_stack([cells for cells in table.read_cells() if isinstance(cells, np.ndarray)])


def build_pages(scene, component=0):
    return [build_page(Walkthrough(scene, component)) for build_page in STEPS.values()]


@pytest.mark.parametrize(("case", "column_count"), [*product(CASES, [5]), ("factominer", 70), ("excluded", 70)])
def test_worked_sums_equal_the_results(rng, write, case, column_count):
    values = generate_correlated_matrix(rng, 40, column_count) + 30
    values[6, 1] = np.nan
    state = compute_file(write(format_csv(values)), **CASES[case])
    analysis, fitted = state.require_analysis(), state.analysis.preprocessed.fitted_mask
    for component in (1, 2):
        scene = state.build_scene(np.arange(40) == 6)
        means, scaling, covariance, eigenvectors, _, scores = build_pages(scene, component)
        assert_equation_holds(scores.equations[-1], analysis.compute_scores([component])[6, 0])

    table, x = read_numbers(means.tables[0]), read_numbers(scaling.tables[0])
    assert x.shape == (40, min(column_count, MAX_VARIABLE_COUNT))
    assert_equation_holds(means.equations[0], table[fitted, 0].mean())
    assert_allclose(x, (table - table[fitted].mean(axis=0)) / read_numbers(scaling.tables[1])[:, 1], atol=1e-9)
    matrix = read_numbers(covariance.tables[0])
    assert_allclose(matrix, np.cov(x[fitted].T, ddof=case != "factominer"), atol=1e-9)
    assert_equation_holds(covariance.equations[1], matrix[0, 1])
    if column_count == 5:
        vectors, eigenvalues = map(read_numbers, eigenvectors.tables)
        assert_allclose(matrix @ vectors, vectors * eigenvalues.T, atol=1e-9)
        assert_equation_holds(eigenvectors.equations[1], eigenvalues[2, 0] * vectors[0, 2])
        assert_equation_holds(scores.equations[0], read_numbers(scores.tables[1])[:, -1].sum())


def test_90_percent_rule_is_worked_under_any_rule(rng, write):
    values = generate_correlated_matrix(rng, column_count=8, rank=4)
    eigenvalues = compute_reference_pca(values)[0]
    count = int((eigenvalues.cumsum() < 0.9 * 8).sum()) + 1
    page = Walkthrough(compute_file(write(format_csv(values)), components="7").build_scene()).build_retention_page()
    assert f"Here it keeps {count}," in page.text
    assert "another rule, and keeps 7" in page.text
    assert evaluate_sum(page.equations[0].split(" = ")[0]) == pytest.approx(eigenvalues[:count].sum() / 8, rel=1e-3)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, "^$"),
        ({"method": "kernel"}, "not classical PCA.*No matrix W"),
        ({"method": "robust-strict"}, "not classical PCA.*outlying"),
        ({"correlation": "polychoric"}, "not classical PCA.*ordered answers"),
        ({"use": ("x1", "x2", "kind")}, "not classical PCA.*each level"),
        ({"use": ("x1",)}, "^$"),
    ],
)
def test_other_methods_are_named_and_every_page_builds(rng, write, options, expected):
    answers = np.digitize(rng.standard_normal((60, 1)) + rng.standard_normal((60, 4)), [-1, 0, 1]) + 1
    scene = compute_file(write(format_csv(answers, kind=["a", "b", "c"] * 20)), **options).build_scene()
    assert re.search(expected, describe_method(scene.analysis))
    equations = build_pages(scene)[-1].equations
    if options.get("method") == "kernel":
        assert equations == []
    else:
        assert_equation_holds(equations[-1], scene.analysis.compute_scores([0])[0, 0])


def test_row_without_scores_is_not_worked(rng, write):
    values = generate_correlated_matrix(rng)
    values[3, 2] = np.nan
    scene = compute_file(write(format_csv(values)), missing="drop").build_scene()
    pages = build_pages(replace(scene, selection=np.arange(60) == 3))
    assert "“s4” has no scores" in pages[-1].text
    assert "nan" not in " ".join(equation for page in pages for equation in page.equations)
