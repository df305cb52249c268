"""The rules for questionnaires. Their cell rules precede the general ones, and their column rules follow them."""

from pcadesk.io.detection.cells.rule import CellRule
from pcadesk.io.detection.columns.rule import ColumnRule
from pcadesk.io.detection.questionnaires.answers import find_answer_scales
from pcadesk.io.detection.questionnaires.items import find_background_columns
from pcadesk.io.detection.questionnaires.value_labels import find_labelled_groups, find_labelled_scales

QUESTIONNAIRE_CELL_RULES: tuple[CellRule, ...] = (find_labelled_scales, find_answer_scales)
QUESTIONNAIRE_COLUMN_RULES: tuple[ColumnRule, ...] = (find_labelled_groups, find_background_columns)
