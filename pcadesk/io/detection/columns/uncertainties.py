"""Detect columns that hold the uncertainty of another column."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import chain, pairwise

from pcadesk.core.data.table import RoleReason
from pcadesk.io.detection.columns.rule import ColumnEvidence, define_column_rule
from pcadesk.io.detection.name_patterns import is_unit, to_lowercase_words
from pcadesk.io.parsed_table import ParsedColumn

_UNCERTAINTY = r"(?:[12] ?)?(?:error|err|sd|se|sem|std|stdev|std ?dev|std ?err|sigma|σ|unc|uncertainty|±)"
_SUBJECT_THEN_UNCERTAINTY = re.compile(rf"(.+?) {_UNCERTAINTY}")
_UNCERTAINTY_THEN_SUBJECT = re.compile(rf"{_UNCERTAINTY} (.+)")
_ENDS_IN_UNCERTAINTY = re.compile(rf"(?:(.+?) )?(?:{_UNCERTAINTY}|rsd)(?: (?:\d+|int|prop|abs|rel))?")
_ESTIMATE_SUFFIX = re.compile(r"(mean|avg|average|median|value|conc\w*)( .*)?|\d?o\d?|")  # `2o3` ends an oxide


@define_column_rule(RoleReason.UNCERTAINTY)
def find_named_uncertainties(evidence: ColumnEvidence) -> Iterable[ParsedColumn]:
    """Find columns such as `Fe Error`, if the table has a measured column `Fe` at any position."""
    subjects = {
        column: subject
        for column, _ in evidence.list_named_candidates()
        if (subject := _parse_uncertainty_subject(column.name))
    }
    measured_columns = chain(
        evidence.numeric_columns, (column for column in evidence.table.columns if len(column.below_limit_rows))
    )
    measured_names = {to_lowercase_words(column.name) for column in measured_columns} if subjects else set()
    return (column for column, subject in subjects.items() if subject in measured_names)


@define_column_rule(RoleReason.UNCERTAINTY)
def find_adjacent_uncertainties(evidence: ColumnEvidence) -> Iterable[ParsedColumn]:
    """Find `pH SD` directly after `pH Mean`, and a bare `SD` that follows each of several columns.

    The duplicates of a bare name have been renamed to `SD (2)` and so on. A trailing `Se` is selenium.
    """
    subjects = {
        column: subject
        for column, words in evidence.list_named_candidates()
        if (subject := _strip_uncertainty_suffix(words)) is not None
    }
    if not subjects:
        return
    pairs = [
        (previous, column)
        for previous, column in pairwise(evidence.numeric_columns)
        if column in subjects and previous not in subjects
    ]
    bare_name_counts = Counter(column.name.partition(" (")[0] for _, column in pairs if not subjects[column])
    for previous, column in pairs:
        follows_subject = subjects[column] and _is_estimate_of_subject(previous.name, subjects[column])
        if (follows_subject and "Se" not in column.name[-3:]) or bare_name_counts[column.name.partition(" (")[0]] > 1:
            yield column


def _parse_uncertainty_subject(name: str) -> str | None:
    """Return the quantity whose uncertainty `name` denotes (`fe` for `Fe Error` or `SD Fe`), or else None.

    `SE` and `se` denote a standard error, but `Se` is selenium.
    """
    words = to_lowercase_words(name)
    if not (match := _SUBJECT_THEN_UNCERTAINTY.fullmatch(words) or _UNCERTAINTY_THEN_SUBJECT.fullmatch(words)):
        return None
    return None if "Se" in re.split(r"[\W_]", name) and "se" not in match[1].split() else match[1]


def _strip_uncertainty_suffix(words: str) -> str | None:
    """Return `ph` for `ph sd`, an empty string for `sd` or `sd 2`, and None if `words` has no such suffix."""
    match = _ENDS_IN_UNCERTAINTY.fullmatch(words)
    return (match[1] or "") if match else None


def _is_estimate_of_subject(name: str, subject: str) -> bool:
    """Whether column `name` holds the value of `subject`, as `Al Mean`, `Al ppm` and `Al2O3` do for `al`."""
    words = to_lowercase_words(name)
    suffix = words.removeprefix(subject).strip()
    return words.startswith(subject) and bool(_ESTIMATE_SUFFIX.fullmatch(suffix) or is_unit(suffix))
