"""Categories that could be analysed, and categorical variables that may distort a fit."""

from collections.abc import Iterator

import numpy as np

from pcadesk.core.analysis import Analysis
from pcadesk.core.data.table import Table
from pcadesk.core.edits import Edit, assign
from pcadesk.core.formatting import format_count, format_list, format_names, quote_text, select_plural
from pcadesk.core.messages import Diagnostic, truncate_rows
from pcadesk.core.preprocessing.category_offer import (
    are_variables_binary,
    build_category_offer,
    list_suggested_categories,
)
from pcadesk.core.preprocessing.exclusion import build_exclusion_change
from pcadesk.core.preprocessing.scaling import SCALINGS
from pcadesk.core.settings import DecompositionSettings

# A level is rare if it has one sample, if it is below both of these, or if it is below a tenth of the fraction.
_MIN_LEVEL_ROW_COUNT, _MIN_LEVEL_FRACTION = 5, 0.05
_MAX_EXCLUDED_FRACTION = 0.1
_MAX_BINARY_VARIABLES_PER_CATEGORY = 20  # with more, the text columns are groups to compare, as in a species table


def find_category_advice(analysis: Analysis) -> Iterator[Diagnostic]:
    yield from find_unused_categories(analysis.table)
    if analysis.preprocessed.levels:
        yield from _find_unbalanced_scaling(analysis)
        yield from _find_rare_levels(analysis)


def find_unused_categories(table: Table) -> Iterator[Diagnostic]:
    """Offer MCA for a table that has several columns of categories, and otherwise only two-valued variables."""
    if table.indicators or table.feature_kind or len(table.annotations) < 2 or not are_variables_binary(table):
        return
    names = [column.name for column in list_suggested_categories(table)]
    is_substantial = len(names) >= max(2, len(table.variables) / _MAX_BINARY_VARIABLES_PER_CATEGORY)
    if is_substantial and (edit := build_category_offer(table)):
        text = f"{format_names(names, 3)} hold categories, and are not yet analysed with the columns of two values."
        yield Diagnostic("unused-categories", text, edit, tuple(names), is_prominent=True)


def _find_unbalanced_scaling(analysis: Analysis) -> Iterator[Diagnostic]:
    scale = analysis.settings.decomposition.scale
    if analysis.preprocessed.numeric_count and scale not in ("standard", "robust"):
        text = (
            f"The numeric variables are {SCALINGS[scale].phrase}, so they do not have the weight of a categorical "
            "variable, as they would in FAMD."
        )
        yield Diagnostic(
            "unbalanced-scaling", text, Edit("Standardise", assign(DecompositionSettings, scale="standard"))
        )


def _find_rare_levels(analysis: Analysis) -> Iterator[Diagnostic]:
    """Report the levels of very few samples, which lie far out and can make a component of their own."""
    preprocessed, table, row_count = analysis.preprocessed, analysis.table, analysis.fit.z.shape[0]
    indicators, fitted_mask = preprocessed.variables[preprocessed.numeric_count :], preprocessed.fitted_mask
    block_counts = table.select_matrix(indicators).map_blocks(
        lambda block, row_slice: ((block == 1) & fitted_mask[row_slice, None]).sum(axis=0), "Counting the levels"
    )
    counts = np.asarray(sum(block_counts))
    min_count = max(2, min(_MIN_LEVEL_ROW_COUNT, _MIN_LEVEL_FRACTION * row_count), _MIN_LEVEL_FRACTION * row_count / 10)
    if not (indices := [index for index in np.argsort(counts, kind="stable").tolist() if counts[index] < min_count]):
        return
    block_masks = table.select_matrix([indicators[index] for index in indices]).map_blocks(
        lambda block, _: (block == 1).any(axis=1), "Finding the rare levels"
    )
    rows = np.flatnonzero(np.concatenate(list(block_masks)) & fitted_mask)
    phrases = [f"{quote_text(indicators[index].name)} ({format_count(counts[index], 'sample')})" for index in indices]
    text = (
        f"{format_list(phrases)} {select_plural(len(indices), 'is a rare level', 'are rare levels')}. The samples of a "
        "rare level lie far out, and can make a component of their own."
    )
    edit = None
    if len(rows) <= _MAX_EXCLUDED_FRACTION * row_count:
        edit = Edit(
            f"Exclude {format_count(len(rows), 'sample')}",
            build_exclusion_change(analysis.table, analysis.preprocessed.settings, rows),
        )
    names = dict.fromkeys(preprocessed.levels[indicators[index].name].variable for index in indices)
    yield Diagnostic("rare-levels", text, edit, tuple(names), truncate_rows(rows))
