"""Detect map coordinates under longer names, such as `coord_x` and `SiteLatitude`."""

import re
from collections.abc import Iterable

from pcadesk.core.data.table import RoleReason
from pcadesk.core.evidence import STRONG, WEAK
from pcadesk.io.detection.columns.profile import ColumnProfile
from pcadesk.io.detection.columns.rule import ColumnEvidence, Proposal, build_proposal, define_weighed_rule

# A word that places an axis on a map. Beside any other, `lat` and `long` can mean lateral and longitudinal.
_MAP_WORDS = (
    "coord|coords|coordinate|coordinates|utm|gps|gis|wgs|wgs84|etrs89|nad83|osgb|bng|lambert|geo|map|proj|centroid|"
    "decimal|dec|dd|site|station|plot|location|loc"
)
# The names of the two axes, by whether they are in degrees.
_AXES = {
    True: ("latitude|latitud|lat", "longitude|longitud|long|lon|lng"),
    False: ("easting|east|rechtswert|x|e", "northing|north|hochwert|y|n"),
}
_UNAMBIGUOUS_AXIS = r"latitud|easting|rechtswert"
_MIN_GRID_DISTANCE = 10_000  # in metres
_MAX_PAIR_COUNT = 3  # more pairs are the landmarks of a shape


@define_weighed_rule(RoleReason.POSITION)
def find_map_positions(evidence: ColumnEvidence) -> Iterable[Proposal]:
    """Weigh pairs of columns whose names differ only in the axis, if two other candidates remain."""
    profiles = evidence.list_profiles()
    for is_geographic, axes in _AXES.items():
        firsts, seconds = (_index_by_stem(profiles, axis) for axis in axes)
        stems = [stem for stem in firsts if stem in seconds]
        if len(stems) > _MAX_PAIR_COUNT or len(evidence.candidates) - 2 * len(stems) < 2:
            continue
        for stem in stems:
            first, second = firsts[stem], seconds[stem]
            if is_geographic and not (first.is_within(-90, 90) and second.is_within(-180, 360)):
                continue
            has_clear_axis = re.search(_UNAMBIGUOUS_AXIS, first.words) or re.search(r"\b(lon|lng)\b", second.words)
            has_map_name = bool(has_clear_axis or set(stem.split()) & set(_MAP_WORDS.split("|")))
            # A study area is small against its distance from the origin, as the range of a measurement seldom is.
            is_remote = _is_far_from_origin(first) and _is_far_from_origin(second)
            is_plausible = is_geographic or is_remote or bool(has_clear_axis or re.search("coord|utm", stem))
            for profile in (first, second):
                yield build_proposal(
                    profile,
                    (True, WEAK, "it is one of a pair of axes"),
                    (has_map_name, STRONG if is_plausible else 0, "its name is that of a map coordinate"),
                    (is_remote, WEAK, "its values are those of a map grid"),
                )


def _index_by_stem(profiles: list[ColumnProfile], axis: str) -> dict[str, ColumnProfile]:
    """Return the `profiles` with `axis` in their names, by the other words. `xcoord` counts as `x coord`."""
    axis_names, map_words = axis.split("|"), _MAP_WORDS.split("|")
    # What remains of each spelling of the axis.
    remainders = {joined: word for name in axis_names for word in map_words for joined in (name + word, word + name)}
    remainders |= dict.fromkeys(axis_names, "")
    return {
        " ".join(filter(None, (remainders.get(word, word) for word in words))): profile
        for profile in profiles
        if not remainders.keys().isdisjoint(words := profile.words.split())
    }


def _is_far_from_origin(profile: ColumnProfile) -> bool:
    distance = max(profile.minimum, -profile.maximum)
    return distance > max(_MIN_GRID_DISTANCE, profile.maximum - profile.minimum)
