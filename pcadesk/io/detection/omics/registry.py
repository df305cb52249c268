"""The rules for omics and species tables, which precede the general ones."""

from pcadesk.io.detection.cells.rule import CellRule
from pcadesk.io.detection.omics.cover_codes import find_cover_codes
from pcadesk.io.detection.omics.rows import find_flagged_proteins, find_parent_taxa, find_unassigned_reads
from pcadesk.io.detection.omics.zeros import find_unquantified_zeros
from pcadesk.io.detection.rows.rule import RowRule

OMICS_ROW_RULES: tuple[RowRule, ...] = (find_unassigned_reads, find_flagged_proteins, find_parent_taxa)
OMICS_CELL_RULES: tuple[CellRule, ...] = (find_unquantified_zeros, find_cover_codes)
