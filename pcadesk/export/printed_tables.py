"""Formats result tables as they are displayed: as HTML for word processors, and as text for spreadsheets."""

import html
import re
from collections.abc import Sequence
from copy import replace
from itertools import groupby

import numpy as np

from pcadesk.core.arrays import Bools
from pcadesk.core.data import arrow
from pcadesk.core.messages import Diagnostic
from pcadesk.export.delimited import find_formulas
from pcadesk.export.table_formats import format_clipboard_text
from pcadesk.model.results.lazy_table import LazyTable, build_text_column, format_cells

# Word ignores most of a style sheet, so each cell has its own style.
_TOP_RULE, _BOTTOM_RULE = "border-top:1px solid;", "border-bottom:1px solid;"
_FONT_STYLE = "font-size:10pt;"
_CELL_STYLE = f"{_FONT_STYLE}padding-left:5px;padding-right:5px;"
_TEXT_STYLE = "mso-number-format:'\\@';"  # Excel must not read `1-2` as a date, or `007` as 7
_MAX_UNWRAPPED_LENGTH, _PAGE_WIDTH = 30, 100  # in characters
_FORMULA_GUARD = "\N{ZERO WIDTH NON-JOINER}"  # a spreadsheet takes the cell for text, and a document shows nothing


def format_columns(table: LazyTable, decimal_mark: str = ".") -> list[tuple[list[str], bool]]:
    """Return the displayed texts of each column of `table`, and whether it holds numbers."""
    columns = []
    for cells, decimal_count in zip(table.read_cells(), table.decimal_counts, strict=True):
        texts, is_numeric = format_cells(cells, table.significant_digits, decimal_count), isinstance(cells, np.ndarray)
        columns.append(([text.replace(".", decimal_mark) for text in texts] if is_numeric else texts, is_numeric))
    return columns


def format_plain_text(
    tables: Sequence[LazyTable], decimal_mark: str = ".", is_rounded: bool = True
) -> tuple[str, list[Diagnostic]]:
    """Return `tables` as tab-separated text. Each is between its title and its note, if the first has a note."""
    parts, diagnostics = [], []
    for table in tables:
        if is_rounded:
            columns = zip(table.column_names, format_columns(table, decimal_mark), strict=True)
            groups = [build_text_column(name, texts) for name, (texts, _) in columns]
            table = replace(table, row_indices=np.arange(len(table.row_indices)), column_groups=groups)
        text, table_diagnostics = format_clipboard_text(table, decimal_mark)
        note = f"Note. {_convert_decimal_marks(table.note, decimal_mark)}\n" if table.note else ""
        parts.append(f"{table.title}\n{text}{note}" if tables[0].note else text)
        diagnostics += table_diagnostics
    return "\n".join(parts), diagnostics


def format_html_document(tables: Sequence[LazyTable], decimal_mark: str = ".") -> str:
    """Return `tables` as one HTML page. Each is below its title, if the first has a note."""
    title_template = '<p style="margin-top:14px;margin-bottom:6px"><i>{}</i></p>\n' if tables[0].note else ""
    body = "".join(
        title_template.format(html.escape(table.title)) + format_html_table(table, decimal_mark) for table in tables
    )
    head = f'<meta charset="utf-8"><title>{html.escape(tables[0].title)}</title>'
    return f"<!DOCTYPE html>\n<html><head>{head}</head><body>\n{body}</body></html>\n"


def format_html_table(table: LazyTable, decimal_mark: str = ".") -> str:
    """Return `table` with horizontal rules around its headings and at its end, followed by its note."""
    columns, row_count = format_columns(table, decimal_mark), len(table.row_indices)
    headings = [name for group in table.column_groups for name in group.names]
    bold_columns = [
        np.zeros(row_count, bool) if group.is_bold is None else group.is_bold[table.row_indices, index]
        for group in table.column_groups
        for index in range(len(group.names))
    ]
    spanner_row, widths = _format_spanner_row(table), _compute_widths(headings, [texts for texts, _ in columns])
    heading_style = _TEXT_STYLE + _BOTTOM_RULE + ("" if spanner_row else _TOP_RULE)
    heading_row = "".join(
        _format_cell("th", heading, is_numeric, heading_style, f'valign="bottom"{width}')
        for heading, (_, is_numeric), width in zip(_escape_texts(headings), columns, widths, strict=True)
    )
    cell_columns = [_format_body_cells(*column, is_bold) for column, is_bold in zip(columns, bold_columns, strict=True)]
    body = "".join(f"<tr>{''.join(cells)}</tr>\n" for cells in zip(*cell_columns, strict=True))
    table_width, note = ' width="100%"' * any(widths), html.escape(_convert_decimal_marks(table.note, decimal_mark))
    return (
        f'<table{table_width} cellspacing="0" cellpadding="2" style="border-collapse:collapse">\n'
        f"<thead>{spanner_row}<tr>{heading_row}</tr></thead>\n<tbody>\n{body}</tbody></table>\n"
    ) + (f'<p style="{_FONT_STYLE}margin-top:6px"><i>Note.</i> {note}</p>\n' if note else "")


def _format_spanner_row(table: LazyTable) -> str:
    spanners = [group.spanner for group in table.column_groups for _ in group.names]
    cells = (
        f'<th colspan="{len(list(run))}" align="center" style="{_CELL_STYLE}{_TOP_RULE}{_BOTTOM_RULE * bool(spanner)}">'
        f"{html.escape(spanner)}</th>"
        for spanner, run in groupby(spanners)
    )
    return f"<tr>{''.join(cells)}</tr>" if any(spanners) else ""


def _compute_widths(headings: list[str], columns: list[list[str]]) -> list[str]:
    """Return each column's width attribute. All are empty unless a column has texts that are long enough to wrap.

    Such a column gets the space that the longest words of the others leave; automatic layouts favour the headings.
    """
    lengths = [max(map(len, texts), default=0) for texts in columns]
    if max(lengths) <= _MAX_UNWRAPPED_LENGTH:
        return [""] * len(columns)
    weights = np.array(
        [max(length, *map(len, heading.split(" "))) + 3 for heading, length in zip(headings, lengths, strict=True)]
    )
    is_long = np.array(lengths) > _MAX_UNWRAPPED_LENGTH
    weights[is_long] = max((_PAGE_WIDTH - weights[~is_long].sum()) // is_long.sum(), _MAX_UNWRAPPED_LENGTH)
    return [f' width="{weight / weights.sum():.0%}"' for weight in weights]


def _format_body_cells(texts: list[str], is_numeric: bool, is_bold: Bools) -> list[str]:
    style, attributes = ("", 'valign="top" nowrap') if is_numeric else (_TEXT_STYLE, 'valign="top"')
    return [
        _format_cell(
            "td",
            f"<b>{text}</b>" if text and is_bold[row] else text,
            is_numeric,
            style + _BOTTOM_RULE * (row == len(texts) - 1),
            attributes,
        )
        for row, text in enumerate(texts if is_numeric else _escape_texts(texts))
    ]


def _format_cell(tag: str, markup: str, is_numeric: bool, style: str, attributes: str) -> str:
    alignment = "right" if is_numeric else "left"
    return f'<{tag} align="{alignment}" {attributes} style="{_CELL_STYLE}{style}">{markup}</{tag}>'


def _escape_texts(texts: list[str]) -> list[str]:
    """Escape the user's `texts`. Each is put on one line, since Excel starts a new cell at a line break."""
    texts = [" ".join(text.split()) for text in texts]
    is_formula = find_formulas(arrow.from_strings(texts)).to_pylist()
    return [_FORMULA_GUARD * flag + html.escape(text) for text, flag in zip(texts, is_formula, strict=True)]


def _convert_decimal_marks(note: str, decimal_mark: str) -> str:
    """Give the numbers in `note` a decimal comma and no thousands separator, if `decimal_mark` is a comma."""
    if decimal_mark == ".":
        return note
    return re.sub(r"(?<=\d)[.,](?=\d)", lambda match: decimal_mark if match[0] == "." else "", note)
