"""Classify the numeric columns of a feature table: a measure of one sample, or a property of the feature."""

import re
from typing import NamedTuple

from pcadesk.io.detection.name_patterns import to_lowercase_words

_MAX_HEADING_LENGTH = 500  # the search takes quadratic time
_MULTIPLICITY_SUFFIX = r"___\d$"  # MaxQuant splits the intensity of a modified site into these parts
_MARK = r"[\s_.:+/()\[\]%-]+"
_NOUN = (
    "intensity|intensities|lfq|maxlfq|ibaq|abundances?|quantity|area|height|counts?|tpm|fpkm|rpkm|cpm|signal|ratio|"
    "peptides|psms|coverage|pval|mz|rt|charge|fwhm|factor|scans|range|variability"
)
_MODIFIER = (
    f"{_NOUN}|reporter|corrected|peak|normali[sz]ed|norm|raw|read|expected|scaled|grouped|pg|eg|pep|ms|ms1|ms2|"
    "unique|razor|total|spectral|sequence|avg|detection|min|max|tailing|asymmetry|fragment|isotope|h/l|m/l|h/m"
)
# The measures that suit a PCA, the best first. Each is searched for in lowercase words.
_PREFERRED_MEASURES = (
    "ratio.*normali[sz]ed$",
    "lfq",
    "corrected$",
    "abundances? normali[sz]ed$|norm(ali[sz]ed)? (abundances?|area)$",
    "(quantity|area)$",
    "(intensity|abundances?|signal)$",
    "(height|ibaq)$",
    "^(raw |read |expected )?counts?$",
    "(tpm|cpm|fpkm|rpkm)$",
    "^spectral counts?$",
    "^(?!.*(ratio|intensity|abundance|ms ms)).*counts?$",
)
_PROPERTY = (
    r"(.* )?(m z|mz|rt|mass|weight|mw|length|score|probability|coverage|charges?|ccs|id|ids|index|pval|padj|fdr|pep|"
    r"[pq] ?values?|log ?2? ?fc|fold change|similarity|retention time|peak width|peptides|psms|proteins|sequences|"
    r"dot product|identifications|cv|gc|pi|position|base mean)"
    r"( (min|max|s|sec|da|k da|ppm|all|unique|med))*|"
    r"(mz|rt)(min|max|med)|n ?peaks|pepmass|kmd|max(imum)? (intensity|abundance)|"
    r"intensity( [lmh]| range .*)?|i ?baq|area|height|"
    r"(combined|total|summed|average|mean|median|number of|ms ms) \D*|start|end|strand|chr|fill|s n average|"
    r"(average|stdev) .*|(lfc )?(se|stat)|ave expr|log cpm"
)


class Measure(NamedTuple):
    """The two parts of a heading such as `LFQ intensity liver_1`."""

    family: str
    sample: str


def split_measure(heading: str) -> Measure | None:
    """Split `heading` if it starts or ends with the name of a measure, and names a sample besides."""
    if len(heading) > _MAX_HEADING_LENGTH or re.search(_MULTIPLICITY_SUFFIX, heading):
        return None
    phrase = rf"(?=(?:(?:{_MODIFIER}){_MARK})*?(?:{_NOUN})(?![^\W_]))(?:(?:{_MODIFIER}){_MARK})*(?:{_MODIFIER})\)?"
    if match := re.fullmatch(rf"(?i)({phrase}){_MARK}(.+)", heading):
        family, sample = match.groups()
    elif match := re.fullmatch(rf"(?i)(.+?){_MARK}((?!raw\.){phrase})", heading):
        sample, family = match.groups()
    else:
        return None
    return (
        None
        if re.match(r"(?i)(combined|total|summed|max|maximum|mean|median|average|all)\)?$", sample)
        else Measure(family, sample)
    )


def rank_family(family: str) -> int | None:
    """Return 0 for the family that suits a PCA best, and None for one that measures no amount."""
    words = to_lowercase_words(family.lower())
    return next((rank for rank, pattern in enumerate(_PREFERRED_MEASURES) if re.search(pattern, words)), None)


def is_feature_property(heading: str) -> bool:
    """Match a position, a quality score, a test statistic or a summary over the samples."""
    words = to_lowercase_words(re.sub(r" \(\d+\)$", "", heading))  # without the suffix of a repeated name
    return bool(re.fullmatch(_PROPERTY, words) or re.search(_MULTIPLICITY_SUFFIX, heading))
