"""The notes and errors of reading files of spectra."""

from collections.abc import Sequence
from itertools import compress, islice

import numpy as np

from pcadesk.core.arrays import Floats
from pcadesk.core.edits import Edit, append, assign
from pcadesk.core.formatting import format_count, format_names, quote_text, select_plural
from pcadesk.core.messages import Diagnostic, InputError
from pcadesk.io.options import ReadOptions
from pcadesk.io.readers.spectra.alignment import format_range, get_range
from pcadesk.io.readers.spectra.collection import SpectrumCollection
from pcadesk.io.readers.spectra.screening import find_modal_text

_MAX_LISTED_FAILURE_COUNT = 5
_MIN_SPECTRUM_COUNT = 3  # that an edit must leave
_MAX_UNREMARKED_LOSS = 0.1  # the fraction of the median range that the common range may lack without a warning


def _build_skip_edit(names: Sequence[str]) -> Edit:
    return Edit(select_plural(len(names), "Skip it", "Skip them"), append(ReadOptions, skip_files=tuple(names)))


def _offer_skip_edit(names: Sequence[str], collection: SpectrumCollection) -> Edit | None:
    return _build_skip_edit(names) if 0 < len(names) <= len(collection.entries) - _MIN_SPECTRUM_COUNT else None


def _format_failures(collection: SpectrumCollection) -> str:
    failures = islice(collection.failures.items(), _MAX_LISTED_FAILURE_COUNT)
    sentences = [f"{quote_text(name)} {reason}." for name, reason in failures]
    if other_count := len(collection.failures) - len(sentences):
        sentences.append(f"{other_count:,} more cannot be used either.")
    return " ".join(sentences)


def build_failure_error(collection: SpectrumCollection) -> InputError:
    text, names = _format_failures(collection), list(collection.failures)
    if not collection.entries:
        return InputError(text or "Every spectrum is skipped, so there is nothing to read.")
    text += f" {format_count(len(collection.entries), 'other spectrum', 'other spectra')} can be read."
    if len(names) > _MAX_LISTED_FAILURE_COUNT:
        return InputError(text, Edit("Skip them", assign(ReadOptions, skip_unreadable=True)))
    return InputError(text, _build_skip_edit(names))


def describe_collection(collection: SpectrumCollection) -> list[Diagnostic]:
    """Describe what was left out, and warn if the spectra mix quantities."""
    diagnostics = []
    if count := len(collection.failures):
        text = f"{_format_failures(collection)} {select_plural(count, 'It is', 'They are')} skipped."
        diagnostics.append(Diagnostic("unreadable-files", text, is_warning=True))
    if names := collection.skipped_names:
        diagnostics.append(Diagnostic("skipped-spectra", f"{format_names(names)} {select_plural(len(names))} skipped."))
    if names := list(dict.fromkeys(collection.unread_sheets)):
        subject = select_plural(len(names), "The sheet", "The sheets")
        text = f"{subject} {format_names(names)} {select_plural(len(names))} not read."
        is_most_unread = len(collection.unread_sheets) > len(collection.entries)
        diagnostics.append(Diagnostic("unread-sheets", text, is_announced=is_most_unread))
    if count := collection.calibration_count:
        text = (
            f"{format_count(count, 'calibration scan')} (baseline, dark or reference) {select_plural(count)} left out."
        )
        diagnostics.append(Diagnostic("calibration-scans", text))
    quantity = find_modal_text(spectrum.quantity for spectrum in collection.spectra)
    others = {
        name: spectrum.quantity for spectrum, name, *_ in collection.entries if spectrum.quantity not in ("", quantity)
    }
    if names := list(others):
        text = (
            f"Most spectra are in {quantity}, but {format_names(names)} {select_plural(len(names))} in "
            f"{find_modal_text(others.values())}. They are not converted, so that difference may dominate."
        )
        edit = _offer_skip_edit(names, collection)
        diagnostics.append(Diagnostic("mixed-quantities", text, edit, is_prominent=True, is_warning=True))
    return diagnostics


def describe_interpolation(count: int, points: Floats, target: str) -> Diagnostic:
    """`count` spectra were interpolated onto `points`, which are those of `target`."""
    text = (
        f"The axes differ, so {format_count(count, 'spectrum was', 'spectra were')} interpolated linearly onto the "
        f"{len(points):,} points of {target} from {format_range(points.min(), points.max())}."
    )
    return Diagnostic("interpolated", text)


def describe_common_range(collection: SpectrumCollection, axes: Sequence[Floats], points: Floats) -> list[Diagnostic]:
    """State the common range if the ranges of `axes` differ, and name the spectra that make it much narrower.

    Raises InputError if it has fewer than two `points`.
    """
    ranges = np.array(list(map(get_range, axes)))
    low, high = np.median(ranges, axis=0)
    margin = _MAX_UNREMARKED_LOSS * (high - low)
    is_narrow = (ranges[:, 0] > low + margin) | (ranges[:, 1] < high - margin)
    names = [entry.name for entry in compress(collection.entries, is_narrow)]
    edit = _offer_skip_edit(names, collection)
    cause = f" {format_names(names)} {select_plural(len(names), 'covers', 'cover')} less than the others." * bool(names)
    if len(points) < 2:
        raise InputError(f"The spectra have no range of the axis in common.{cause}", *filter(None, [edit]))
    if np.ptp(ranges, axis=0).max() < np.abs(np.diff(points)).max():
        return []
    text = f"Only the range that all the spectra cover is kept: {format_range(*get_range(points))}.{cause}"
    return [Diagnostic("common-range", text, edit, is_prominent=bool(names), is_warning=bool(names))]
