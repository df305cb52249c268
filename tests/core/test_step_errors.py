"""A step that cannot apply names the cause, and each edit that it offers gives an analysis."""

import numpy as np
import pytest

from pcadesk.core.data import chunked_matrix
from pcadesk.core.preprocessing.steps.reference_column import ReferenceColumnStep
from pcadesk.core.preprocessing.steps.registry import STEPS, parse_step
from pcadesk.model.pipeline import compute_document
from tests.tables import compute_file, format_csv, get_edited_options, list_changes

STEP_TEXTS = [name + "@x2" * issubclass(step, ReferenceColumnStep) for name, step in STEPS.items()]
# Each sets cells of a 20 × 12 table, whose blocks have 16 rows.
DEFECTS = {
    "zero, and a negative in a later block": [((2, 1), 0), ((18, 5), -40)],
    "zero row": [(3, 0)],
    "negative row": [(17, -np.arange(1, 13))],
    "mostly zeros": [(np.indices((20, 12)).sum(axis=0) % 4 > 0, 0)],
}


@pytest.fixture
def values(rng):
    return rng.lognormal(rng.normal(5, 1, 12), 0.4, (20, 12))


def assert_edits_work(state):
    """Removing a step is left out, since it is offered even if another step then fails."""
    for edit in state.error.edits[:-1]:
        assert compute_document(state.document.apply(*edit.changes), state).error is None, (state.error, edit.label)


@pytest.mark.parametrize("defect", DEFECTS)
def test_every_edit_of_every_step_works(monkeypatch, write, values, defect):
    monkeypatch.setattr(chunked_matrix, "CELLS_PER_BLOCK", 1)
    for cells, value in DEFECTS[defect]:
        values[cells] = value
    state, error_count = compute_file(write(format_csv(values)), missing="mean"), 0
    document = state.document
    for text in [*STEP_TEXTS, "log10@x2"]:
        state = compute_document(document.apply(*list_changes(transform=(text,))), state)
        if state.error:
            error_count += 1
            assert_edits_work(state)
    assert error_count


@pytest.mark.parametrize(
    ("cells", "value", "options", "message", "labels"),
    [
        (
            (slice(2, 4), 1),
            0,
            {"transform": ("median", "log2")},
            "cannot take 0, which “x2” has in “s3”. It fails for 2 samples in all.",
            ["Leave out “x2”", "Use log₂(x + ", "Exclude these 2 samples", "Treat zeros as missing", "Remove"],
        ),
        (
            (2, 1),
            np.nan,
            {"transform": ("divideby@x2",), "missing": "low"},
            "cannot take a missing value, which “x2” has in “s3”.",
            ["Exclude “s3”", "Remove"],
        ),
        (
            2,
            -1,
            {"transform": ("median",)},
            "has no answer for “s3”, whose median is not positive.",
            ["Use Subtract the median", "Exclude “s3”", "Remove"],
        ),
        (
            ([2, 9], [1, 4]),
            0,
            {"transform": ("log10@x2", "log10@x3", "log10@x5")},
            "cannot take 0, which “x2” has in “s3”.",
            ["Use log(1 + x) instead for 2 variables", "Exclude these 2 samples", "Remove"],
        ),
        (2, 0.1, {"transform": ("msc",)}, "“s3”, which is flat", ["Exclude “s3”", "Remove"]),
        (2, 0.1, {"transform": ("snv", "sqrt")}, "“s3”, which is flat", ["Remove"]),
        (2, -1, {"transform": ("pqn", "sqrt")}, "“s3”", ["Use Normalise to total", "Exclude “s3”", "Remove"]),
        ((0, 0), 1, {"transform": ("log2", "pqn")}, "divides", ["Move it before log₂", "Use PQN of log", "Remove"]),
        ((0, 0), 1, {"transform": ("log2", "divideby@x2"), "ignore": ("x2",)}, "divides", ["Move it", "Remove"]),
        ((0, 0), 1, {"transform": ("log2", "subtract@x2"), "ignore": ("x2",)}, "subtract", ["Divide by it", "Remove"]),
        ((0, 0), 1, {"transform": ("divideby@x22",)}, "no column “x22”. Is “x2” meant?", ["Remove"]),
        ((0, 0), 1, {"transform": ("divideby@site",)}, "“site” holds text", ["Remove"]),
    ],
)
def test_error_names_the_cause_and_offers_edits(write, values, cells, value, options, message, labels):
    values[cells] = value
    state = compute_file(write(format_csv(values, site=["a", "b"] * 10)), **options)
    assert message in str(state.error)
    assert [edit.label[: len(label)] for edit, label in zip(state.error.edits, labels, strict=True)] == labels
    assert_edits_work(state)


def test_msc_refuses_centred_variables(write, values):
    state = compute_file(write(format_csv(values - values.mean(axis=0))), transform=("msc",))
    assert get_edited_options(state.error.edits[0]) == {"transform": ("snv",)}


@pytest.mark.parametrize("text", ["savgol:7,3,1", "baseline:100000,0.001", "log2:0.5@A:b@c", "divideby@IS", "clr"])
def test_step_formats_as_it_was_parsed(text):
    assert parse_step(text).format_text() == text


@pytest.mark.parametrize("text", ["baseline:1e5", "baseline:0,0.1", "baseline:1e5,1", "clr:nan", "divideby", "pqn:2"])
def test_invalid_parameters_are_refused(text):
    with pytest.raises(ValueError):
        parse_step(text)
