"""The signature of a cell rule, and the application of several."""

from collections.abc import Callable, Sequence

import numpy as np
from msgspec import Struct

from pcadesk.core.arrays import Bools
from pcadesk.core.messages import Diagnostic
from pcadesk.io.coding import Coding, TableCoding, apply_codings
from pcadesk.io.detection.name_patterns import normalize_column_name
from pcadesk.io.grid import Grid
from pcadesk.io.options import DecimalMark, ReadOptions
from pcadesk.io.parsed_block import ParsedBlock
from pcadesk.io.plan import CellParsingRules


class CellEvidence(Struct, frozen=True):
    """The input of a cell rule. The codings of earlier rules have been applied to `blocks` and `is_numeric`."""

    grid: Grid  # of the table's first file
    blocks: list[ParsedBlock]
    headings: list[str]  # as in the file, so possibly empty or duplicated
    names: tuple[str, ...]  # unique, except that a dropped column's is empty
    is_numeric: Bools
    decimal: DecimalMark | None
    options: ReadOptions
    fitted_cell_rules: CellParsingRules  # of the fitted table if `blocks` are new rows, and otherwise empty
    is_new_rows: bool = False
    codings: list[Coding] = []  # those of the earlier rules

    def select_names(self, column_mask: Bools) -> tuple[str, ...]:
        """Return the names of the columns under `column_mask` that are not dropped."""
        return tuple(filter(None, (self.names[index] for index in np.flatnonzero(column_mask).tolist())))

    def list_fitted_codings[C: Coding](self, coding_type: type[C]) -> list[C]:
        return [coding for coding in self.fitted_cell_rules.codings if isinstance(coding, coding_type)]

    def mask_covered_columns(self, fitted_coding: TableCoding) -> Bools:
        """Return whether `fitted_coding` applies to each column of `blocks`."""
        exempt_keys = set(map(normalize_column_name, fitted_coding.exempt_columns))
        return np.array([normalize_column_name(name) not in exempt_keys for name in self.names])

    def find_fitted_codings[C: Coding](self, coding_type: type[C]) -> dict[int, C]:
        """Return the fitted table's codings of `coding_type`, by the index of the matching column in `blocks`."""
        codings = {normalize_column_name(coding.column): coding for coding in self.list_fitted_codings(coding_type)}
        columns = enumerate(zip(self.names, self.headings, strict=True) if codings else ())
        return {
            index: coding
            for index, (name, heading) in columns
            if name
            and (coding := codings.get(normalize_column_name(name)) or codings.get(normalize_column_name(heading)))
        }


class CellFindings(Struct, frozen=True):
    """The result of a cell rule."""

    codings: Sequence[Coding] = ()
    diagnostics: Sequence[Diagnostic] = ()
    numeric_indices: Sequence[int] = ()  # the text columns that `codings` make numeric
    text_indices: Sequence[int] = ()  # the numeric columns that `codings` make text


CellRule = Callable[[CellEvidence], CellFindings]


def apply_cell_rules(evidence: CellEvidence, rules: Sequence[CellRule]) -> tuple[list[Coding], list[Diagnostic]]:
    """Run `rules` in order, and apply the findings of each to `evidence.blocks` and `evidence.is_numeric`."""
    diagnostics: list[Diagnostic] = []
    for rule in rules:
        findings = rule(evidence)
        apply_codings(findings.codings, evidence.blocks, evidence.names)
        evidence.is_numeric[list(findings.numeric_indices)] = True
        evidence.is_numeric[list(findings.text_indices)] = False
        evidence.codings.extend(findings.codings)
        diagnostics += findings.diagnostics
    return evidence.codings, diagnostics
