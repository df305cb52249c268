"""Detect columns whose cells end in one unit, such as `6.92 mg/L`, or in significance letters, such as `5.2 ab`."""

import re
from collections import Counter
from copy import replace

import numpy as np

from pcadesk.core.arrays import sample_indices
from pcadesk.core.data import arrow
from pcadesk.core.data.groups import MAX_NUMERIC_GROUP_COUNT
from pcadesk.core.formatting import format_names
from pcadesk.core.messages import Diagnostic
from pcadesk.io.cell_syntax import CellKind, parse_cells
from pcadesk.io.detection.cells.mixed_units import describe_mixed_units
from pcadesk.io.detection.cells.rule import CellEvidence, CellFindings
from pcadesk.io.detection.cells.words import is_unit_suffix
from pcadesk.io.detection.column_types import MIN_NUMERIC_FRACTION
from pcadesk.io.detection.file_format.decimal_mark import infer_decimal_mark, reject_ambiguous_decimals
from pcadesk.io.detection.name_patterns import is_label_heading, is_unit
from pcadesk.io.parsing.codings.above_limit import strip_limit_sign
from pcadesk.io.parsing.codings.unit_suffix import SIGNIFICANCE_LETTERS, SIGNIFICANCE_PATTERN, UnitSuffix, strip_unit

# A number with a suffix, such as `<0.5 mg/L` or `5.2 ± 0.1ab`. The groups are the space and the suffix.
_QUANTITY = re.compile(r"\s*[<≤]?\s*[-+−]?[\d.,]*\d(?:\s*±\s*[\d.,]+)?(\s*)((?:[^\W\d]|[°‰])[^\s\d]*[23]?)\s*")
_MAX_INSPECTED_CELL_COUNT = 20_000


def find_quantities(evidence: CellEvidence) -> CellFindings:
    """Like `find_units`, also for cells above a limit, and warn of the columns that are in several units."""
    findings = find_units(evidence, reads_limits="above-limit" not in evidence.options.disabled_rules)
    warnings = describe_mixed_units(evidence, set(findings.numeric_indices))
    return replace(findings, diagnostics=[*findings.diagnostics, *warnings])


def find_units(evidence: CellEvidence, reads_limits: bool = False) -> CellFindings:
    """Find the text columns that are numeric without their unit, which is the fitted table's or that of 50 cells.

    No unit is inferred for a label: a column with a heading such as `Sample`, or the first column if it is unnamed or
    no column has such a heading. With `reads_limits`, a cell such as `>5 mg/L` counts as a number.
    """
    blocks, headings, fitted_codings = evidence.blocks, evidence.headings, evidence.find_fitted_codings(UnitSuffix)
    text_indices, codings = np.flatnonzero(~evidence.is_numeric).tolist(), dict[int, UnitSuffix]()
    label_indices = {index for index in text_indices if headings[index] and is_label_heading(headings[index])} or {0}
    prepare = strip_limit_sign if reads_limits else lambda cells: cells
    for index in text_indices:
        if not all(index in block.texts for block in blocks):
            continue
        unit = fitted_codings[index].unit if index in fitted_codings else None
        if not unit and index not in label_indices and (index or headings[0]):
            unit = _infer_unit(prepare(blocks[0].get_stripped_text(index)[:50]).to_pylist())
        if not unit:
            continue
        cells = prepare(strip_unit(blocks, index, unit))
        if not (decimal := infer_decimal_mark(cells) or evidence.decimal or evidence.fitted_cell_rules.decimal):
            reject_ambiguous_decimals(headings[index], cells, allow_point_grouping=False)
        sampled_cells = arrow.take_rows(cells, sample_indices(np.arange(len(cells)), _MAX_INSPECTED_CELL_COUNT))
        kinds = parse_cells(sampled_cells, decimal or ".")[1]
        if (kinds == CellKind.WORD).sum() <= (1 - MIN_NUMERIC_FRACTION) * (kinds > CellKind.MISSING).sum():
            codings[index] = UnitSuffix(evidence.names[index], unit, decimal or ".")
    names, units = tuple(coding.column for coding in codings.values()), {coding.unit for coding in codings.values()}
    text = f"The cells of {format_names(names)} are read as numbers, without {format_names(sorted(units))}."
    diagnostics = [Diagnostic("cell-units", text, columns=names)] if names else []
    return CellFindings(list(codings.values()), diagnostics, list(codings))


def _infer_unit(cells: list[str]) -> str | None:
    """Return the most common suffix of `cells` if it is a unit, or SIGNIFICANCE_LETTERS, or None.

    A few repeated quantities, such as the doses `5 mg` and `10 mg`, are groups.
    """
    quantities = [match for cell in cells if (match := _QUANTITY.fullmatch(cell))]
    if len({match[0] for match in quantities}) < max(min(len(cells) / 2, MAX_NUMERIC_GROUP_COUNT), 3):
        return None
    (space, suffix), count = Counter(match.groups() for match in quantities).most_common(1)[0]
    is_uniform_unit = count == len(quantities) and is_unit(suffix)
    if not is_uniform_unit and all(re.search(SIGNIFICANCE_PATTERN, match[0]) for match in quantities):
        return SIGNIFICANCE_LETTERS
    return suffix if is_unit_suffix(suffix, has_space=bool(space)) else None
