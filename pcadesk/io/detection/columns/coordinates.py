"""Detect positions on a map, a genome or a chromatogram."""

import re
from collections.abc import Iterable
from itertools import takewhile

import numpy as np

from pcadesk.core.data.table import RoleReason
from pcadesk.io.detection.columns.rule import ColumnEvidence, define_column_rule
from pcadesk.io.parsed_table import ParsedColumn

_LATITUDE = re.compile(r"(decimal |gps |site )?(lat|latitude)( (dd|deg|n|s|wgs84))*")
_LONGITUDE = re.compile(r"(decimal |gps |site )?(lon|long|lng|longitude)( (dd|deg|e|w|wgs84))*")
_EASTING = re.compile(r"(utm |gps |point )?(x|e|east|easting)( ?(m|utm|coord|coordinate))*")
_NORTHING = re.compile(r"(utm |gps |point )?(y|n|north|northing)( ?(m|utm|coord|coordinate))*")
_GENOMIC_START = re.compile(r"(gene |chrom |tx )?start( (bp|pos|position))?")
_GENOMIC_END = re.compile(r"(gene |chrom |tx )?(end|stop)( (bp|pos|position))?")
_GENOMIC_LENGTH = re.compile(r"(gene )?(length|width)")
_MASS_TO_CHARGE = re.compile(r"(row |average )?(m z|mz|mzmed)")
_RETENTION_TIME = re.compile(r"(row |average )?(rt|rtmed|retention time)( min| s| sec)?")
# The column names of each coordinate system. The first two are required, and a third is optional.
_COORDINATE_PATTERNS = {
    "geographic": (_LATITUDE, _LONGITUDE),
    "projected": (_EASTING, _NORTHING),
    "genomic": (_GENOMIC_START, _GENOMIC_END, _GENOMIC_LENGTH),
    "chromatographic": (_MASS_TO_CHARGE, _RETENTION_TIME),
}


@define_column_rule(RoleReason.POSITION)
def find_coordinates(evidence: ColumnEvidence) -> Iterable[ParsedColumn]:
    """Find pairs such as `Latitude` and `Longitude` that have plausible values, if two other candidates remain."""
    words_by_column, coordinates = dict(evidence.list_named_candidates()), []
    for system, patterns in _COORDINATE_PATTERNS.items():
        first_matches = (
            next((column for column, words in words_by_column.items() if pattern.fullmatch(words)), None)
            for pattern in patterns
        )
        if len(columns := list(filter(None, takewhile(bool, first_matches)))) < 2:
            continue
        first, second = (evidence.table.numbers.get_column(column.index) for column in columns[:2])
        is_plausible = {
            "geographic": np.nanmax(np.abs(first)) <= 90 and np.nanmax(np.abs(second)) <= 360,
            # `X` and `Y` can be measurements, so they need the magnitude of grid references in metres.
            "projected": min(np.nanmin(np.abs(first)), np.nanmin(np.abs(second))) > 10_000
            or words_by_column[columns[0]] == "easting",
            "chromatographic": len(evidence.table.columns) > 4,
            # In base pairs. The start can exceed the end on the reverse strand.
            "genomic": not (first % 1 > 0).any() and np.mean(second >= first) > 0.4 and np.nanmax(second) > 1000,
        }
        coordinates += columns if is_plausible[system] else []
    return coordinates if len(evidence.candidates) - len(coordinates) >= 2 else []
