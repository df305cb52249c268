"""The header rules. The first that applies decides, so the most specific come first."""

from pcadesk.io.detection.layout import geo, metadata_rows, programs, surveys, word_tables
from pcadesk.io.detection.layout.rule import HeaderRule

HEADER_RULES: tuple[HeaderRule, ...] = (
    geo.find_geo_header,
    programs.find_gct_header,
    programs.find_toa5_header,
    programs.find_captioned_class_rows,
    surveys.find_surveymonkey_header,
    surveys.find_question_row,
    metadata_rows.find_metadata_rows,
    word_tables.find_word_table_header,
)
