"""Every coding that a ReadPlan can hold, in the order of application."""

from pcadesk.io.coding import Coding
from pcadesk.io.parsing.codings.above_limit import AboveLimit
from pcadesk.io.parsing.codings.answer_scale import AnswerScale
from pcadesk.io.parsing.codings.cover_codes import CoverCodes
from pcadesk.io.parsing.codings.fill_down import FillDown
from pcadesk.io.parsing.codings.missing_codes import MissingCodes, TableMissingCode
from pcadesk.io.parsing.codings.missing_words import MissingWords
from pcadesk.io.parsing.codings.quality_flags import QualityFlags
from pcadesk.io.parsing.codings.unit_suffix import UnitSuffix

CODINGS: tuple[type[Coding], ...] = (
    CoverCodes,
    AnswerScale,
    FillDown,
    MissingWords,
    QualityFlags,
    UnitSuffix,
    AboveLimit,
    MissingCodes,
    TableMissingCode,
)
