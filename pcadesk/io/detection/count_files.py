"""Recognise files that each hold one sample, with the same features down their first column."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import pyarrow.compute as pc

from pcadesk.core.data import arrow
from pcadesk.core.formatting import format_count, format_names, select_plural
from pcadesk.core.messages import Diagnostic, InputError
from pcadesk.core.parallel import report_progress
from pcadesk.io.grid import FileFormat
from pcadesk.io.options import ReadOptions
from pcadesk.io.readers.count_files import COUNT_FILES, TALLY_PATTERN, CountGrid, CountLayout, read_counts, read_layout
from pcadesk.io.source import Source, format_file_names

_MAX_PROBED_FILE_COUNT = 16  # a program may write several other files beside each sample's counts
_MIN_DISTINCT_FRACTION, _MIN_SHARED_FRACTION = 0.9, 0.5  # of the IDs of a plain file
_AXIS_CELL_PATTERN = r"^[-+−\d.,:/'’\pZ]*([eE][-+]?\d+)?([nµμu]m|cm(\^?-1|⁻¹)|/cm|ppm|k?eV|Hz|°)?$"


def detect_count_layout(files: list[Path], options: ReadOptions) -> CountLayout | None:
    """Return the layout that two or more of the first `files` share, if they hold the counts of one sample each."""
    if len(files) < 2 or options.spectra or "count-files" in options.disabled_rules:
        return None
    layouts = {path: layout for path in files[:_MAX_PROBED_FILE_COUNT] if (layout := _probe_layout(path))}
    for program, count in sorted(Counter(layout.program for layout in layouts.values()).items(), reverse=True):
        matches = [(path, layout) for path, layout in layouts.items() if layout.program == program]
        if count > 1 and (program or _list_same_features(matches, min(len(files), _MAX_PROBED_FILE_COUNT))):
            return matches[0][1]
    return None


def _probe_layout(path: Path) -> CountLayout | None:
    with suppress(InputError):
        return read_layout(path)
    return None


def _list_same_features(plain_files: list[tuple[Path, CountLayout]], probed_count: int) -> bool:
    """HTSeq's tallies are decisive. Otherwise most files must be plain, with names and no axis as IDs."""
    first, second = (read_counts(path, layout) for path, layout in plain_files[:2])
    if not first or not second:
        return False
    if all(arrow.match_pattern(counts.ids[-1:], TALLY_PATTERN).any() for counts in (first, second)):
        return True
    return bool(
        2 * len(plain_files) > probed_count
        and arrow.match_pattern(first.ids, _AXIS_CELL_PATTERN).mean() < 0.5
        and len(pc.unique(first.ids)) >= _MIN_DISTINCT_FRACTION * len(first.ids)
        and arrow.to_numpy(pc.is_in(first.ids, second.ids)).mean() >= _MIN_SHARED_FRACTION
    )


def open_count_files(files: list[Path], layout: CountLayout, options: ReadOptions) -> CountGrid:
    """Return the grid of the `files` that the program of `layout` wrote. Its format skips the others."""
    is_selected: dict[Path, bool] = {}
    for path in files:
        report_progress("Opening", len(is_selected) / len(files))
        is_selected[path] = (other := _probe_layout(path)) is not None and other.program == layout.program
    other_names = format_file_names([path for path in files if not is_selected[path]], files)
    file_format = FileFormat(COUNT_FILES.name, skipped_files=(*options.skip_files, *other_names))
    grid = CountGrid(Source.from_paths([path for path in files if is_selected[path]]), file_format)
    grid.diagnostics = list(_describe_files(grid, layout, other_names))
    return grid


def _describe_files(grid: CountGrid, layout: CountLayout, other_names: list[str]) -> Iterator[Diagnostic]:
    text = f"The {len(grid.labels):,} files list the same features, so each file is one sample."
    if layout.program:
        text += f" The values are {layout.program}'s {layout.column_description}."
    yield Diagnostic("count-files", text)
    if count := len(grid.tally_names):
        text = f"{format_count(count, 'line')} of unassigned reads {select_plural(count)} skipped: "
        yield Diagnostic("count-tallies", f"{text}{format_names(grid.tally_names)}.")
    if count := len(other_names):
        text = f"{format_count(count, 'file')} of another kind {select_plural(count)} skipped: "
        yield Diagnostic(
            "skipped-files", f"{text}{format_names(other_names)}.", is_warning=True, is_announced=not layout.program
        )
