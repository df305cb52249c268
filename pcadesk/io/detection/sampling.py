"""Source -> a Grid with its FileFormat, and the GridSample that detection inspects."""

from copy import replace

from pcadesk.core.data.spectral_axis import LinearAxis
from pcadesk.core.data.table import FeatureKind
from pcadesk.core.edits import Edit, assign
from pcadesk.core.formatting import format_names, quote_text, select_plural
from pcadesk.core.messages import Diagnostic, InputError
from pcadesk.core.parallel import report_progress
from pcadesk.io.detection.count_files import detect_count_layout, open_count_files
from pcadesk.io.detection.file_format.delimiter import detect_dialect
from pcadesk.io.detection.file_format.encoding import detect_encoding
from pcadesk.io.detection.file_format.spectra_grid import NO_MODEL_AXIS, ModelAxis, detect_spectra, has_repeated_axis
from pcadesk.io.detection.grid_sample import GridSample
from pcadesk.io.detection.layout.geo import count_preamble_lines
from pcadesk.io.detection.rules import RULES, RuleSet
from pcadesk.io.detection.sheets import SheetSelection, select_sheets
from pcadesk.io.grid import Grid
from pcadesk.io.options import ReadOptions
from pcadesk.io.readers.delimited import DELIMITED, DelimitedGrid, read_first_lines
from pcadesk.io.readers.registry import READERS
from pcadesk.io.readers.spectra.signatures import SIGNATURE_BYTES, has_spectral_signature
from pcadesk.io.readers.workbook import WORKBOOK
from pcadesk.io.source import Source, check_column_count, format_file_names

BLOCK_BYTES = 8 << 20  # gives arrays large enough for numpy to back them with huge pages
_LINES_PER_WIDE_BLOCK = 24  # a block grows to hold this many lines, up to 16 × BLOCK_BYTES
_GEO_SAMPLE_LINE_COUNT = 20


def sample_source(
    source: Source, options: ReadOptions, rules: RuleSet = RULES, model_axis: ModelAxis = NO_MODEL_AXIS
) -> GridSample:
    """Sample the first file of `source`, or the one grid of all its files if they hold spectra or counts."""
    report_progress("Opening")
    selected = source.exclude_files(options.skip_files)
    files, diagnostics = selected.files, _describe_skipped_files(source, selected)
    if rules.reads_count_files and (layout := detect_count_layout(files, options)):
        count_grid = open_count_files(files, layout, options)
        counts = sample_grid(count_grid, replace(options, decimal="."))
        feature_kind = FeatureKind.GENE if layout.program or count_grid.tally_names else None
        return replace(counts, diagnostics=[*diagnostics, *counts.diagnostics], feature_kind=feature_kind)
    first_part = Source(str(files[0])) if files else selected
    can_be_spectra = rules.reads_spectra and options.spectra is not False and bool(files)
    # Most tables are one file, which its signature or first lines clear without a closer inspection.
    is_suspected = can_be_spectra and (
        len(files) > 1 or options.spectra or model_axis.names or _has_signature(first_part)
    )
    sample = None if is_suspected else _sample_file(first_part, options, rules)
    sheets = [*sample.sheets.selected, *(() if options.sheets else sample.sheets.unselected)] if sample else []
    if not sample or (can_be_spectra and (len(sheets) > 1 if sample.is_typed else has_repeated_axis(sample.head))):
        grid, spectra_diagnostics = detect_spectra(selected, options, model_axis, sheets)
        diagnostics += spectra_diagnostics
        if grid:
            sheet_names = SheetSelection(sample.sheets.names if sample else ())  # for the import dialog
            sample = replace(sample_grid(grid, replace(options, decimal=".")), sheets=sheet_names)
    sample = sample or _sample_file(first_part, options, rules)
    if files and not sample.grid.format.spectra:
        sample = replace(sample, path=first_part.path)
    file_format = replace(sample.grid.format, skipped_files=options.skip_files)
    if options.axis and not file_format.spectra:
        file_format = replace(file_format, axis_title=LinearAxis.from_text(options.axis).title)
    sample.grid.format = file_format
    return replace(sample, diagnostics=[*diagnostics, *sample.diagnostics])


def _describe_skipped_files(source: Source, selected: Source) -> list[Diagnostic]:
    if selected is source:
        return []
    files, selected_files = source.files, set(selected.files)
    if not (names := format_file_names([path for path in files if path not in selected_files], files)):
        return []
    edit = Edit(select_plural(len(names), "Read it", "Read them"), assign(ReadOptions, skip_files=()))
    return [Diagnostic("skipped-files", f"{format_names(names)} {select_plural(len(names))} skipped.", edit)]


def _has_signature(source: Source) -> bool:
    with source.open_decompressed() as (stream, _):
        return has_spectral_signature(stream.read(SIGNATURE_BYTES))


def _sample_file(source: Source, options: ReadOptions, rules: RuleSet) -> GridSample:
    """Read the first lines of one file. The content selects the reader, since many `.xls` files are text."""
    with source.open_raw() as stream:
        first_bytes = stream.read(64)
    reader = next(reader for reader in READERS if first_bytes.startswith(reader.signatures))
    file_format = replace(rules.default_format, reader=reader.name, skips_hidden=options.skip_hidden)
    if reader is WORKBOOK:
        sheets = select_sheets(source, options, file_format)
        return replace(sample_grid(sheets.selected[0], options), sheets=sheets)
    if options.sheets:
        raise InputError(
            f"{quote_text(source.name)} is not a workbook, so it has no sheet {quote_text(options.sheets[0])}."
        )
    if reader is DELIMITED:
        return _sample_text(source, options, rules)
    return sample_grid(reader.open_grid(source, replace(file_format, encoding=options.encoding)), options)


def sample_grid(grid: Grid, options: ReadOptions) -> GridSample:
    """Read the first lines of `grid`. A header line that its format fixes applies unless `options` sets one."""
    head = grid.read_head(_count_header_lines(options), options.skip_lines)
    header_line = grid.header_line if options.header_line is None else options.header_line
    return GridSample(grid, head, replace(options, header_line=header_line), diagnostics=grid.diagnostics)


def _count_header_lines(options: ReadOptions) -> int:
    """Return the number of lines that a sample needs to reach the line numbers in `options`."""
    return max(options.header_line or 0, options.data_line or 0)


def _sample_text(source: Source, options: ReadOptions, rules: RuleSet) -> GridSample:
    encoding = options.encoding or detect_encoding(source, rules.guess_encoding)
    lines = read_first_lines(source, encoding, _count_header_lines(options), options.skip_lines)
    if preamble_line_count := count_preamble_lines(source, encoding, lines) if rules.header_rules else 0:
        lines = read_first_lines(source, encoding, preamble_line_count + _GEO_SAMPLE_LINE_COUNT, options.skip_lines)
    if not any(line.strip() for line in lines):
        raise InputError(f"{quote_text(source.name)} is empty: it has no rows.")
    check_column_count(
        max(line.count(delimiter) for line in lines[:2] for delimiter in options.delimiter or ",;\t|") + 1
    )
    table_lines = lines[preamble_line_count:] or lines
    dialect = detect_dialect(table_lines, options.delimiter, rules.is_delimiter_vetoed)
    if rules.check_text and options.delimiter is None and options.header_line is None:
        rules.check_text(source.name, table_lines, dialect)
    block_size = min(max(BLOCK_BYTES, len(lines[-1]) * _LINES_PER_WIDE_BLOCK), 16 * BLOCK_BYTES)
    file_format = replace(
        rules.default_format,
        reader=DELIMITED.name,
        encoding=encoding,
        delimiter=dialect.delimiter,
        is_padded=dialect.is_padded,
        is_aligned=dialect.is_aligned,
        block_size=block_size,
    )
    return GridSample(
        DelimitedGrid(source, file_format),
        list(dialect.parse_rows(lines)),
        replace(options, encoding=encoding, delimiter=dialect.delimiter),
        is_encoding_guessed=options.encoding is None,
    )
