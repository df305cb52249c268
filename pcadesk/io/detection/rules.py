"""Every detection rule that shapes a ReadPlan, in the order of application."""

from collections.abc import Callable
from copy import replace

from msgspec import Struct

from pcadesk.io.detection.cells.codes.rule import find_missing_codes
from pcadesk.io.detection.cells.registry import CELL_RULES
from pcadesk.io.detection.cells.rule import CellRule
from pcadesk.io.detection.columns.registry import COLUMN_RULES
from pcadesk.io.detection.columns.rule import ColumnRule
from pcadesk.io.detection.columns.stored_types import find_stored_indices
from pcadesk.io.detection.file_format.delimiter import DelimiterVeto, is_only_inside_cells
from pcadesk.io.detection.file_format.encoding import EncodingGuess, guess_encoding_from_words
from pcadesk.io.detection.file_format.non_tables import reject_non_table
from pcadesk.io.detection.file_format.source_notes import SourceRule, describe_guessed_encoding, describe_hidden_cells
from pcadesk.io.detection.grid_sample import GridSample
from pcadesk.io.detection.layout.geo import find_table_end_marker
from pcadesk.io.detection.layout.header import HeaderLayout
from pcadesk.io.detection.layout.matrices import reject_matrix
from pcadesk.io.detection.layout.registry import HEADER_RULES
from pcadesk.io.detection.layout.row_statistics import SampleRowStatistics
from pcadesk.io.detection.layout.rule import HeaderRule
from pcadesk.io.detection.omics.registry import OMICS_CELL_RULES, OMICS_ROW_RULES
from pcadesk.io.detection.questionnaires.items import find_bookkeeping_columns
from pcadesk.io.detection.questionnaires.registry import QUESTIONNAIRE_CELL_RULES, QUESTIONNAIRE_COLUMN_RULES
from pcadesk.io.detection.rows.rule import RowRule
from pcadesk.io.detection.rows.summaries import find_summary_rows
from pcadesk.io.detection.rows.word_rows import find_repeated_headers
from pcadesk.io.detection.tables.selection import select_table
from pcadesk.io.grid import FileFormat
from pcadesk.io.options import ReadOptions
from pcadesk.io.readers.dialect import Dialect


class RuleSet(Struct, frozen=True, kw_only=True):
    """The replaceable parts of detection. Formats 1 and 2 stored no plan, so each has a RuleSet to rebuild one."""

    guess_encoding: EncodingGuess
    is_delimiter_vetoed: DelimiterVeto
    row_statistics_type: type[SampleRowStatistics]
    default_format: FileFormat
    reads_spectra: bool = False
    reads_count_files: bool = False
    offers_other_sheets: bool = False
    check_text: Callable[[str, list[str], Dialect], None] | None = None  # raises InputError for a file that is no table
    select_table: Callable[[GridSample, bool], GridSample] | None = None
    header_rules: tuple[HeaderRule, ...] = ()
    check_layout: Callable[[HeaderLayout, ReadOptions], None] | None = None  # raises InputError if there are no samples
    source_rules: tuple[SourceRule, ...] = ()
    row_rules: tuple[RowRule, ...]
    cell_rules: tuple[CellRule, ...]
    column_rules: tuple[ColumnRule, ...]


RULES = RuleSet(
    guess_encoding=guess_encoding_from_words,
    is_delimiter_vetoed=is_only_inside_cells,
    row_statistics_type=SampleRowStatistics,
    default_format=FileFormat(),
    reads_spectra=True,
    reads_count_files=True,
    offers_other_sheets=True,
    check_text=reject_non_table,
    select_table=select_table,
    header_rules=HEADER_RULES,
    check_layout=reject_matrix,
    source_rules=(describe_guessed_encoding, describe_hidden_cells),
    row_rules=(find_table_end_marker, *OMICS_ROW_RULES, find_repeated_headers, find_summary_rows),
    cell_rules=(*OMICS_CELL_RULES, *QUESTIONNAIRE_CELL_RULES, *CELL_RULES),
    column_rules=(find_bookkeeping_columns, *COLUMN_RULES, *QUESTIONNAIRE_COLUMN_RULES),
)
# The grid of files of spectra has only a label and intensities, whose layout is known.
SPECTRA_RULES = replace(
    RULES,
    select_table=None,
    check_layout=None,
    row_rules=(),
    cell_rules=(find_missing_codes,),
    column_rules=(find_stored_indices,),
)
COUNT_FILE_RULES = replace(SPECTRA_RULES, cell_rules=())
