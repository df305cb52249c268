"""The headings that the window and the report show for the columns whose names are fixed by the written files."""

from collections.abc import Sequence
from copy import replace

from pcadesk.model.results.lazy_table import ColumnGroup

_LABELS = {
    "share": "% of variance",
    "cumulative": "Cumulative %",
    "rotated_share": "Rotated %",
    "T2": "T²",
    "Q2": "Q²",
    "Q2_cumulative": "Cumulative Q²",
    "R2_cumulative": "Cumulative R²",
    "msa": "KMO (MSA)",
    "p": "p",
    "v_test": "v-test",
    "sd_in_cluster": "SD in cluster",
    "overall_sd": "Overall SD",
    "percent_of_level": "% of level",
    "percent_of_cluster": "% of cluster",
    "percent_overall": "% overall",
    # Short, so that the tables of the tests of groups fit half of a small window.
    "df": "df",
    "R2": "R²",
    "r2": "r²",
    "p_adjusted": "Adj. p",
    "dispersion_F": "Disp. F",
    "dispersion_p": "Disp. p",
    "dispersion_p_corrected": "Corr. p",
}
# The headings that contain a component's name, with their labels.
_COMPONENT_TEMPLATES = {"{} low": "{} low", "{} high": "{} high", "p_adjusted {}": "Adjusted p, {}", "{}": "{}"}


def add_labels(group: ColumnGroup, component_names: Sequence[str] = ()) -> ColumnGroup:
    """Label the fixed headings of `group`. The `component_names` in them stay as the user typed them."""
    labels = _LABELS | {
        heading.format(name): label.format(name)
        for heading, label in _COMPONENT_TEMPLATES.items()
        for name in component_names
    }
    return replace(group, labels=[labels.get(name) or _format_label(name) for name in group.names])


def _format_label(name: str) -> str:
    return (name[:1].upper() + name[1:]).replace("_", " ")
