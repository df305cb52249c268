"""Variables that need a logarithm, and variables that should be spared one."""

from collections.abc import Iterator

from pcadesk.core.analysis import Analysis
from pcadesk.core.diagnostics.presets import match_preset
from pcadesk.core.diagnostics.rules.extreme_values import find_dominant_rows
from pcadesk.core.diagnostics.skewness import MAX_VARIABLE_COUNT, is_logarithmic, list_skewed_variables
from pcadesk.core.edits import Edit, append, assign
from pcadesk.core.formatting import format_names, select_plural
from pcadesk.core.messages import Diagnostic
from pcadesk.core.preprocessing.steps.elementwise import Log1p, Log2, Log10
from pcadesk.core.preprocessing.steps.registry import format_step_text, parse_step
from pcadesk.core.roles import build_ignore_edit
from pcadesk.core.settings import PreprocessingSettings


def find_skewed_variables(analysis: Analysis) -> Iterator[Diagnostic]:
    """Offer a logarithm of each skewed variable that no step transforms, unless a preset suits the whole table.

    The variables must be standardised: otherwise those with a logarithm would lose their weight.
    """
    transformed_names = {parse_step(text).column for text in analysis.settings.preprocessing.transforms}
    if None in transformed_names or analysis.settings.decomposition.scale != "standard" or match_preset(analysis.table):
        return
    logarithms = list_skewed_variables(analysis.table)
    skewed_names = logarithms.keys() - transformed_names
    if not (names := [name for name in analysis.preprocessed.variable_names if name in skewed_names]):
        return
    text = (
        f"{format_names(names, 8)} {select_plural(len(names))} strongly skewed to the right, "
        f"so a few large values make most of {select_plural(len(names), 'its', 'their')} variance."
    )
    edit = Edit(
        select_plural(len(names), "Take log₁₀ of it", f"Take log₁₀ of these {len(names)}"),
        append(PreprocessingSettings, transforms=tuple(format_step_text(logarithms[name], name) for name in names)),
    )
    # Skewness makes the largest samples dominant, so this precedes the offer to exclude them.
    is_prominent = any(diagnostic.is_prominent for diagnostic in find_dominant_rows(analysis))
    yield Diagnostic("skewed", text, edit, tuple(names), is_prominent=is_prominent)


def find_repeated_logarithm(analysis: Analysis) -> Iterator[Diagnostic]:
    """Report a logarithm of all variables of which a few, such as pH, are logarithms already."""
    steps, table, columns = analysis.preprocessed.chain.texts, analysis.table, analysis.preprocessed.input_columns
    index = next((index for index, text in enumerate(steps) if _is_logarithm_of_all(text)), None)
    if index is None or table.feature_kind:
        return
    if not (names := [column.name for column in columns if is_logarithmic(table, column)]):
        return
    other_names = [column.name for column in columns if column.name not in names]
    if len(other_names) > MAX_VARIABLE_COUNT:
        edit = build_ignore_edit(names)
    else:
        column_steps = (format_step_text(steps[index], name) for name in other_names)
        edit = Edit(
            f"Exempt {select_plural(len(names), 'it', 'them')}",
            assign(PreprocessingSettings, transforms=(*steps[:index], *column_steps, *steps[index + 1 :])),
        )
    predicate = select_plural(len(names), "is a logarithm", "are logarithms")
    label = parse_step(steps[index]).format_label()
    text = f"{format_names(names)} {predicate} already, but {label} is applied to every variable."
    yield Diagnostic("repeated-logarithm", text, edit, tuple(names), is_prominent=True)


def _is_logarithm_of_all(text: str) -> bool:
    return isinstance(step := parse_step(text), (Log2, Log10, Log1p)) and step.column is None
