"""Taxonomic lineages, such as `k__Bacteria; p__Firmicutes; g__`, as QIIME, mothur and MetaPhlAn write them."""

import re

_RANK_PREFIX = r"(?:[a-z]|sk|D_\d+)__|[dkpcofgs]:"
# Matches the start of a lineage: a prefixed rank, or the name of a domain before a separator.
LINEAGE_PATTERN = rf"^(?:{_RANK_PREFIX}|(?:Root|Bacteria|Archaea|Eukaryota|Fungi|Viruses)(?:\(\d+\))?\s*[;|])"
_UNNAMED_RANK = r"(?i)uncultured|unclassified|unidentified|unassigned|unknown|metagenome|incertae|^(?:other|na|sp\.?|)$"


def shorten_lineage(lineage: str) -> str:
    """Return the last named rank of `lineage`, or an empty string. A bare species epithet follows its genus."""
    ranks = (
        re.sub(rf"^(?:{_RANK_PREFIX})|\([\d.]+\)$|^_+$", "", rank.strip())
        for rank in re.split(rf"[;|]|[,.](?={_RANK_PREFIX})", lineage)
    )
    names = [rank.replace("_", " ") for rank in ranks if not re.search(_UNNAMED_RANK, rank)]
    is_epithet = names and names[-1].isalpha() and names[-1].islower()
    return " ".join(names[-2 if is_epithet else -1 :])
