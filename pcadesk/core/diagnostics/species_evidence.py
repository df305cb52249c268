"""Evidence that a table holds the abundances of species at sites, in which a zero or a blank cell is an absence."""

import re
from collections.abc import Iterator, Sequence
from itertools import compress

import numpy as np

from pcadesk.core.arrays import Bools, Floats
from pcadesk.core.data.table import Table
from pcadesk.core.diagnostics.value_sample import sample_values
from pcadesk.core.evidence import STRONG, WEAK, Observation

MAX_SPECIES_COUNT = 3000
BINOMIAL_PATTERN = r"^[A-Z][a-z]+(a|us|um|is|es|x)[ _.]([a-z]{3,}(a|us|um|is|i|ae|ens)(\b|_)|sp)"
_MIN_SPECIES_COUNT, _MIN_SITE_COUNT = 6, 4
_MIN_UNNAMED_COUNT = 10  # of species that only their values show to be such
_MAX_COVER_CLASS_COUNT = 30
_NUMBERED_SPECIES = re.compile(r"(?i)(sp|spp|spec|species|taxon|morpho(species)?)[ _.-]?\d+")
# Abbreviations of the genus and the epithet: `Achimill`, `FestRubr`, `ACHMIL`, `Leo.aut`.
_SPECIES_CODE = re.compile(r"([A-Za-z]{7,8}|[A-Z]{6}|[A-Z][a-z]{1,3}([ _.][a-z]|[A-Z])[a-z]{1,3})\d?")
_TWO_WORDS = re.compile(r"[A-Z][a-z]*[ _.]+[a-z]{2}.*")
_SITE_HEADING = re.compile(r"(?i)(site|plot|quadrat|relev[eé]|transect|trap|stand)s?[ _.]?(id|no|name|code|number)?")
_ENVIRONMENT_NAME = re.compile(
    r"(?i)(?:^|[^a-z])(ph|elev|elevation|alt|altitude|depth|temp|temperature|moisture|slope|aspect|salinity|area|"
    r"conductivity|rainfall|precipitation|distance|latitude|longitude|manure|grazing|soil|total|richness|shannon)"
    r"(?:$|[^a-z])|^(x|y|lat|lon|long|year)$"
)
# Concentrations, chemicals, years, the items of a questionnaire, and numbered measurements.
_OTHER_NAME = re.compile(
    r"(?i)[mµμun]g[ /_.]?k?[gl]\b|pp[mb]\b|^(pcb|p?bde|pf[a-z]{2,3}\b)|(ene|ine|ol)$|^x?(19|20)\d\d$|"
    r"^(q|item)[ _.]?\d|^(?!spec|taxon|morpho)[a-z_]{4,}[ _.]\d+$|(?-i:^[A-Z][a-z]?$)"
)


def has_absences(values: Floats) -> bool:
    """A cheap test that rules out most tables."""
    return bool(np.mean((values == 0) | np.isnan(values)) > 0.15)


def mask_species(names: Sequence[str], values: Floats) -> Bools:
    """Return a mask of the columns of `values` that may be species, and not descriptions of the sites.

    Descriptions stand before or after the species. They are named so, or are seldom zero and unlike the other columns.
    """
    is_present = values > 0
    is_common, is_fractional = is_present.mean(axis=0) > 0.7, values % 1 > 0
    is_unlike = np.zeros(len(names), bool)
    if is_fractional[:, ~is_common].sum() < 0.1 * is_present[:, ~is_common].sum():
        is_unlike |= is_fractional.mean(axis=0) > 0.4
    for pattern in (_NUMBERED_SPECIES, _SPECIES_CODE, _TWO_WORDS):
        if (is_named := _mask_matches(pattern, names))[~is_common].sum() > 0.8 * (~is_common).sum():
            is_unlike |= ~is_named
            break
    is_certain = np.array([bool(_ENVIRONMENT_NAME.search(name)) for name in names]) & (is_present.mean(axis=0) > 0.4)
    is_certain |= (values < 0).any(axis=0)
    scores = np.where(is_certain | (is_common & is_unlike), 1, np.where(is_common, 0, -1))
    start, end_count = (int(np.cumsum([0, *ordered]).argmax()) for ordered in (scores, scores[::-1]))
    positions = np.arange(len(names))
    return ~is_certain & (start <= positions) & (positions < len(names) - end_count)


def list_site_descriptions(table: Table) -> list[str]:
    """Return the names of the variables of `table` that are no species. It must have a variable."""
    sample = sample_values(table)
    return list(compress(sample.names, ~mask_species(sample.names, sample.rows)))


def observe_species_names(names: Sequence[str]) -> Iterator[Observation]:
    if np.mean([bool(re.match(BINOMIAL_PATTERN, name)) for name in names]) > 0.3:
        yield Observation(STRONG, "the names are Latin binomials")
    elif _mask_matches(_NUMBERED_SPECIES, names).mean() > 0.8:
        yield Observation(STRONG, "the names are numbered species")
    elif _mask_matches(_SPECIES_CODE, names).mean() > 0.8:
        yield Observation(WEAK, "the names are like codes of species")


def observe_site_heading(heading: str) -> Iterator[Observation]:
    if _SITE_HEADING.fullmatch(heading):
        yield Observation(WEAK, "the samples are sites")


def observe_species(names: Sequence[str], values: Floats, context: Sequence[Observation] = ()) -> list[Observation]:
    """Observe `values` (sites, species), with NaN for the blank cells. Return nothing if they rule abundances out.

    `context` is what the heading of the labels suggests, and is included in the result.
    """
    is_present = values > 0
    is_found = is_present.any(axis=0)
    if (
        is_found.sum() < _MIN_SPECIES_COUNT
        or len(values) < _MIN_SITE_COUNT
        or not has_absences(values)
        or (values < 0).any()
        or np.mean([bool(_OTHER_NAME.search(name)) for name in names]) > 0.25
    ):
        return []
    observations = list(observe_species_names(names))
    has_rare_species = _has_rare_species(is_present[:, is_found])
    is_suggested = bool(observations) or (bool(context) and _is_discrete(values[is_present]))
    if has_rare_species and _are_counts_or_classes(values[:, is_found]):
        observations.append(Observation(STRONG, "a few variables are widespread and abundant while many are rare"))
    elif (has_rare_species and is_suggested) or any(item.weight == STRONG for item in (*observations, *context)):
        observations.append(Observation(WEAK, "many cells are absences"))
    else:
        return []
    if np.isnan(values).mean() > 0.25 and (values == 0).mean() < 0.02:
        observations.append(Observation(WEAK, "cells are blank in place of zeros"))
    return [*observations, *context]


def _has_rare_species(is_present: Bools) -> bool:
    """Whether the occupancies are mostly low and differ widely, while nearly every site has some species."""
    low, median, high = np.percentile(is_present.mean(axis=0), [10, 50, 90])
    has_enough = is_present.shape[1] >= _MIN_UNNAMED_COUNT and (is_present.sum(axis=1) >= 2).mean() > 0.8
    return bool(has_enough and median < 0.55 and high > 2.2 * low)


def _are_counts_or_classes(values: Floats) -> bool:
    """Whether `values` are discrete, start at a common unit, and reach the highest in the most widespread columns.

    Concentrations and intensities above a detection limit are continuous, or start at a different value in each column.
    Answers share their maximum, and indicators never exceed 1 however widespread they are.
    """
    is_present = values > 0
    positive_values, occupancies = values[is_present], is_present.mean(axis=0)
    minima, maxima = np.where(is_present, values, np.inf).min(axis=0), np.where(is_present, values, 0).max(axis=0)
    is_indicator = (maxima == 1) & (occupancies > max(0.2, 5 / len(values)))
    return bool(
        _is_discrete(positive_values)
        and np.percentile(minima, 40) <= 2 * np.percentile(positive_values, 1) <= 10
        and is_indicator.mean() < 0.06
        and (maxima == np.median(maxima)).mean() < 0.7
        and (maxima == maxima.max()).mean() < 0.4
        and np.corrcoef(np.log(occupancies), np.log(maxima))[0, 1] > 0.4
    )


def _is_discrete(values: Floats) -> bool:
    return bool((values % 1 == 0).mean() > 0.95 or len(np.unique(values)) <= _MAX_COVER_CLASS_COUNT)


def _mask_matches(pattern: re.Pattern[str], names: Sequence[str]) -> Bools:
    return np.array([bool(pattern.fullmatch(name)) for name in names])
