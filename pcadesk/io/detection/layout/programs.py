"""The headers of GCT, Campbell TOA5 and MS-DIAL files."""

from copy import replace

from pcadesk.core.messages import Diagnostic
from pcadesk.io.detection.layout.column_names import clean_name, resize_row
from pcadesk.io.detection.layout.metadata_rows import METADATA_RULE, describe_metadata_rows
from pcadesk.io.detection.layout.rule import HeaderEvidence, HeaderFindings
from pcadesk.io.grid import Row

_MAX_TITLE_ROW_COUNT = 3
_STATISTIC_CAPTIONS = ("Average", "Stdev")


def find_gct_header(evidence: HeaderEvidence) -> HeaderFindings | None:
    """Read the version and the dimensions of a GCT file. In 1.3, the fourth dimension counts the class rows."""
    rows = evidence.rows
    if len(rows) < 4 or rows[0].cells[0].strip() not in ("#1.2", "#1.3"):
        return None
    dimensions = [int(cell) for cell in rows[1].cells if cell.strip().isdecimal()]
    data_row = 3 + (dimensions[3] if len(dimensions) == 4 else 0)
    if len(dimensions) < 2 or data_row >= len(rows):
        return None
    text = "The first two lines give the version and the size of the GCT file, and are not data."
    return HeaderFindings(
        2,
        range(data_row),
        data_row,
        class_rows=rows[3:data_row],
        diagnostics=[Diagnostic("skipped-lines", text, line=rows[0].line)],
    )


def find_toa5_header(evidence: HeaderEvidence) -> HeaderFindings | None:
    """Read a logger's four lines: the station, the names, the units and the processing, such as `Avg`."""
    rows = evidence.rows
    if len(rows) < 5 or rows[0].cells[0] != "TOA5" or METADATA_RULE in evidence.options.disabled_rules:
        return None
    # No reversal is offered, since the station's line has its own number of cells.
    diagnostic = replace(describe_metadata_rows([rows[0], *rows[2:4]]), edit=None)
    return HeaderFindings(1, range(4), 4, diagnostics=[diagnostic])


def find_captioned_class_rows(evidence: HeaderEvidence) -> HeaderFindings | None:
    """Find class rows above the header whose captions stand in the last annotation column, as MS-DIAL writes them.

    The columns under `Average` or `Stdev` summarise the classes, and get that word before their names.
    """
    rows = evidence.rows
    starts = [next(index for index, cell in enumerate(row.cells) if cell.strip()) for row in rows[:20]]
    first = next((index for index, start in enumerate(starts[: _MAX_TITLE_ROW_COUNT + 1]) if start), None)
    if first is None or 0 not in starts[first:]:
        return None
    header_row, caption_column = starts.index(0, first), starts[first]
    header, class_rows = rows[header_row].cells, rows[first:header_row]
    if (
        set(starts[first:header_row]) != {caption_column}
        or not all(map(str.strip, header[: caption_column + 3]))
        or not all(_is_captioned(row.cells[caption_column:]) for row in class_rows)
        or len({row.cells[caption_column] for row in class_rows}) < max(len(class_rows), 2)
        or not any(len(set(row.cells[caption_column:])) < len(row.cells[caption_column:]) for row in class_rows)
        or not evidence.statistics.word_counts[header_row]
    ):
        return None
    prefixes = resize_row(class_rows[-1].cells, len(header))
    names = [
        clean_name(f"{prefix} {name}" if prefix in _STATISTIC_CAPTIONS else name)
        for prefix, name in zip(prefixes, header, strict=True)
    ]
    class_rows = [
        Row(line, [cells[caption_column], *[""] * caption_column, *cells[caption_column + 1 :]])
        for line, cells in class_rows
    ]
    return HeaderFindings(header_row, range(first, header_row), header_row + 1, names, class_rows=class_rows)


def _is_captioned(cells: list[str]) -> bool:
    """Whether the first of `cells` is a word that is unlike the others, of which at least two follow at once."""
    caption = cells[0]
    is_word = caption.replace(" ", "").isalpha() and caption not in cells[1:]
    return is_word and len(cells) > 2 and all(cells[1:3])
