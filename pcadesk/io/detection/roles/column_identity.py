"""What the names and the values of numeric columns say about their being samples.

Sensors and repeated measures are also numbered and alike, so that counts only beside a sign that the rows are features.
"""

import re
from collections import Counter
from collections.abc import Iterator

import numpy as np

from pcadesk.core.arrays import Ints
from pcadesk.core.data import arrow
from pcadesk.core.data.arrow import match_pattern
from pcadesk.core.data.chunked_matrix import ChunkedMatrix
from pcadesk.core.data.table import FeatureKind, RoleReason
from pcadesk.core.evidence import STRONG, WEAK, Observation
from pcadesk.io.detection.omics.feature_names import classify_common_names
from pcadesk.io.detection.roles.column_likeness import compute_spreads, is_smooth
from pcadesk.io.detection.roles.row_identity import RowIdentity
from pcadesk.io.detection.roles.sample_families import Family
from pcadesk.io.parsed_table import ParsedTable

_MAX_INSPECTED_COLUMN_COUNT = 100
_MIN_CURVE_LENGTH = 100
_MIN_NAME_FRACTION = 0.8
_FILE_NAME_PATTERN = r"(?i)\.(bam|sam|raw|d|wiff|mzml|mzxml|cdf|cel|fastq|fq)\b|^(GSM|[SED]RR|SAMN|TCGA-|GTEX-)\w"
# A number other than a year, or a replicate's letter, before an optional file extension.
_REPLICATE_SUFFIX = r"(\d+(?<!\b(?:19|20)\d\d)(?<!_(?:19|20)\d\d)|[ _-][a-hA-H])(\.[A-Za-z]\w*)?$"


def observe_columns(parsed: ParsedTable, identity: RowIdentity, samples: Family, rows: Ints) -> Iterator[Observation]:
    """Inspect evenly spaced columns of `samples`, in the rows at the indices `rows`."""
    columns = list(samples)[:: len(samples) // _MAX_INSPECTED_COLUMN_COUNT + 1]
    matches = (re.search(_REPLICATE_SUFFIX, samples[column]) for column in columns)
    stem_counts = Counter(match.string[: match.start()] for match in matches if match)
    is_numbered = stem_counts.total() >= _MIN_NAME_FRACTION * len(columns)
    has_replicates = is_numbered and sum(count > 1 for count in stem_counts.values()) > 1
    rows_per_column = parsed.numbers.row_count / len(samples)
    names = arrow.from_strings([column.name for column in columns])
    yield from _observe_names(parsed, identity, names, is_numbered, rows_per_column)
    matrix = parsed.numbers.select_columns(np.array([column.index for column in columns]))
    yield from _observe_values(parsed, identity, matrix, rows, has_replicates, rows_per_column)


def _observe_names(
    parsed: ParsedTable, identity: RowIdentity, names: arrow.StringArray, is_numbered: bool, rows_per_column: float
) -> Iterator[Observation]:
    has_classes = any(row.line != parsed.plan.second_header_line or is_numbered for row in parsed.plan.class_rows)
    if match_pattern(names, _FILE_NAME_PATTERN).mean() >= _MIN_NAME_FRACTION:
        yield Observation(STRONG + WEAK * (rows_per_column > 1), "the columns are named like the files of samples")
    elif match_pattern(names, r"(?i)^sample[ _.-]?\d").all():
        yield Observation(STRONG + WEAK * (has_classes or identity.has_feature_names), "the columns are called samples")
    elif has_classes and (identity.has_feature_names or rows_per_column > (3 if is_numbered else 20)):
        yield Observation(STRONG, "the columns are in groups")
    elif is_numbered and identity.has_feature_names:
        yield Observation(WEAK, "the columns are numbered like samples")
    if match_pattern(names, r"(^|\D)(19|20)\d\d$").all() or classify_common_names(names) is FeatureKind.METABOLITE:
        yield Observation(-STRONG, "the columns are years or chemicals")


def _observe_values(
    parsed: ParsedTable,
    identity: RowIdentity,
    matrix: ChunkedMatrix,
    rows: Ints,
    has_replicates: bool,
    rows_per_column: float,
) -> Iterator[Observation]:
    label, values = identity.label, matrix.take_rows(rows)
    if (
        label
        and identity.has_axis
        and label.name == "V1"
        and matrix.row_count >= _MIN_CURVE_LENGTH
        and rows_per_column >= 5
        and is_smooth(matrix.take_rows(np.arange(_MIN_CURVE_LENGTH)))
    ):
        yield Observation(STRONG, "each column is a smooth curve over the first")
    row_spread, column_spread, residual_spread = compute_spreads(values)
    if column_spread > max(row_spread, residual_spread, 0.5):
        yield Observation(-STRONG, "the columns are in different units")
    elif row_spread > 1.5 * max(column_spread, residual_spread):
        has_row_names = (
            label and not identity.has_axis and parsed.plan.reasons.get(label.name) is not RoleReason.COUNTER
        )
        spans_decades = has_row_names and row_spread > 1 and not (values < 0).any()
        if identity.has_feature_names or spans_decades:
            is_tall = spans_decades and matrix.row_count >= 200 and rows_per_column >= 10
            yield Observation(STRONG if is_tall else WEAK, "the rows differ widely while the columns agree")
        if spans_decades and has_replicates and rows_per_column > 3:
            yield Observation(WEAK, "the columns are named like replicates")
