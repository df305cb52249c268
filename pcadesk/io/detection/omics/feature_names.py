"""Recognise genes, proteins, metabolites and taxa by their identifiers, or by the heading above them."""

import re

import numpy as np

from pcadesk.core.arrays import Bools
from pcadesk.core.data import arrow
from pcadesk.core.data.arrow import match_pattern
from pcadesk.core.data.table import FeatureKind
from pcadesk.core.diagnostics.species_evidence import BINOMIAL_PATTERN
from pcadesk.io.detection.name_patterns import is_analyte_heading, to_lowercase_words

_MIN_IDENTIFIER_FRACTION = 0.6
_MIN_NAME_COUNT = 10  # symbols and chemical names are recognised only as a population

# RE2 patterns for the start of a database's accession, or of a name that a program generates.
_IDENTIFIER_PATTERNS = {
    FeatureKind.GENE: (
        r"ENS[A-Z]{0,4}[GT]\d{6}|[NX][MR]_\d{5}|LOC\d{5}|FBgn\d|WBGene\d|Y[A-P][LR]\d{3}[WC]|AT[1-5CM]G\d{5}|"
        r"MSTRG\.\d|XLOC_\d|TRINITY_|(?:LOC_)?[A-Z][a-z]+\.?\d\d[gG]\d{5}|[A-Z][A-Za-z0-9]+_RS\d{5}|(?i:gene)[-:_]?\w*\d|"
        r"\d+_(?:[a-z]_)?[as]t$|ILMN_\d|A_\d\d_P\d|cg\d{8}|(?:[a-z]{3}-)?(?:miR|let)-\d"
    ),
    FeatureKind.PROTEIN: (
        r"(?:sp\||tr\|)?(?:[OPQ]\d[A-Z\d]{3}\d|[A-NR-Z]\d(?:[A-Z][A-Z\d]{2}\d){1,2})(?:$|[-;|_])|"
        r"ENS[A-Z]{0,4}P\d{6}|[NXW]P_\d{5}|\w+_(?:HUMAN|MOUSE|RAT|YEAST)\b"
    ),
    FeatureKind.METABOLITE: (
        r"HMDB\d{5}|CHEBI:\d|M\d+(?:\.\d+)?T\d|FT\d{3,}$|\d+\.\d+_\d+\.\d+(?:n|m/z)$|\d+\.\d+(?:/|@|__)\d|"
        r"[A-Z][A-Za-z]{1,6}[ (_.](?:a[ae]? C|[dOPt]-?)?\d\d:\d"
    ),
    FeatureKind.TAXON: r"(?i:z?otu|asv|denovo)[ _.-]?\d|[\da-f]{32}$|[ACGT]{60}|(?:.*[;| ])?[dkpgs]__\w",
}
_CHEMICAL_NAME_PATTERN = r"(?i)(?:[a-z]{2}(?:ate|ine|ose|ol|amide|one)|acid)$"
_SYMBOL_PATTERN = r"^[A-Z][A-Za-z]{1,7}\d[A-Za-z\d.-]*(?:$| \()"  # TP53, Slc2a1

# These match a heading as lowercase words.
_HEADING_PATTERNS = {
    FeatureKind.GENE: r"(\w+ )?(gene|transcript|probe|probeset|probe set|mi ?rna)s?|locus tag|ensembl|entrez|id ref",
    FeatureKind.PROTEIN: r"(\w+ )?(protein|peptide)s?( groups?| accessions?| sequence)?|uniprot|modified sequence",
    FeatureKind.METABOLITE: r"(metabolite|lipid|bucket)s?|(row |average )?(m z|mz|mzmed)",
    FeatureKind.TAXON: r"(no )?(z?otu|asv)s?",
}


def mask_identifiers(names: arrow.StringArray, kind: FeatureKind) -> Bools:
    return match_pattern(names, f"^(?:{_IDENTIFIER_PATTERNS[kind]})")


def classify_identifiers(names: arrow.StringArray) -> FeatureKind | None:
    """Return the kind of feature whose identifiers most of `names` are."""
    kinds = (kind for kind in _IDENTIFIER_PATTERNS if mask_identifiers(names, kind).mean() >= _MIN_IDENTIFIER_FRACTION)
    return next(kinds, None)


def classify_common_names(names: arrow.StringArray) -> FeatureKind | None:
    """Recognise gene symbols, which have many stems unlike numbered samples, and the names of chemicals."""
    if len(names) < _MIN_NAME_COUNT:
        return None
    symbols = arrow.take_rows(names, match_pattern(names, _SYMBOL_PATTERN)).to_pylist()
    stems = {re.split(r"\d", symbol)[0] for symbol in symbols}
    if len(symbols) >= 0.4 * len(names) and len(stems) >= max(0.4 * len(symbols), _MIN_NAME_COUNT):
        return FeatureKind.GENE
    return FeatureKind.METABOLITE if np.mean(match_pattern(names, _CHEMICAL_NAME_PATTERN)) >= 0.5 else None


def are_lineages(heading: str, names: arrow.StringArray) -> bool:
    """Whether `heading` is a high rank, or most of `names` list several ranks, as `Bacteria;Firmicutes` does."""
    return heading.lower() in ("kingdom", "domain", "phylum") or bool(
        match_pattern(names, r"^(\w__|(Root; ?)?(Bacteria|Archaea|Eukaryota|Fungi)\b.*[;|])").mean() > 0.5
    )


def are_species(heading: str, names: arrow.StringArray) -> bool:
    """Whether `heading` is a taxonomic rank, or most of `names` are Latin binomials."""
    is_rank = re.fullmatch(r"(?i)(species|genus|family|phylum|tax(on|a|onomy)|clade)(.name)?", heading)
    return bool(is_rank or match_pattern(names, BINOMIAL_PATTERN).mean() > 0.4)


def classify_heading(heading: str) -> FeatureKind | None:
    """Return the kind of feature that a column with `heading` identifies, as `Gene ID` and `PG.ProteinGroups` do."""
    words = to_lowercase_words(heading)
    kinds = (
        kind for kind, pattern in _HEADING_PATTERNS.items() if re.fullmatch(f"({pattern}) ?(id|name|symbol)?s?", words)
    )
    return next(kinds, None)


def is_generic_heading(heading: str) -> bool:
    """Match a heading of features that does not tell their kind, such as `Feature ID`, `Compound` or `Analyte`."""
    return is_analyte_heading(heading) or bool(re.fullmatch(r"(?i)(feature|compound)s?.?(id)?", heading))
