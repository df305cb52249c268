"""An analysis for each registered method, and for new methods that lack capabilities, for the contract tests."""

from copy import replace
from unittest.mock import patch

from pcadesk.core.edits import assign
from pcadesk.core.methods.capabilities import CLASSICAL_CAPABILITIES, HasLoadings
from pcadesk.core.methods.classical import CLASSICAL_PCA
from pcadesk.core.methods.registry import METHODS
from pcadesk.io.source import Source
from pcadesk.model.document import Document
from tests.tables import compute_file, format_csv, generate_correlated_matrix


def _remove_capabilities(*removed):
    capabilities = tuple(capability for capability in CLASSICAL_CAPABILITIES if capability not in removed)
    return replace(CLASSICAL_PCA, label="New PCA", capabilities=capabilities)


METHOD_CASES = {
    **METHODS,
    **{
        f"without-{capability.__name__}": _remove_capabilities(capability)
        for capability in CLASSICAL_CAPABILITIES
        if capability is not HasLoadings  # the others presuppose it
    },
    "without-capabilities": _remove_capabilities(*CLASSICAL_CAPABILITIES),
}


def compute_state(method, directory, rng, **options):
    """Fit `method` to a table with an annotation, and project five new rows."""
    values, path, new_rows_path = generate_correlated_matrix(rng, 45), directory / "table.csv", directory / "new.csv"
    path.write_text(format_csv(values[:40], kind=["u", "v"] * 20))
    new_rows_path.write_text(format_csv(values[40:]))
    new_rows = assign(Document, new_rows=Source(str(new_rows_path)))
    with patch.dict(METHODS, {method.name: method}):
        return compute_file(path, new_rows, method=method.name, components="2", **options)
