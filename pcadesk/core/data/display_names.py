"""Puts the user's names for columns into text that was written with their original names."""

import re
from collections.abc import Iterable
from copy import replace

from pcadesk.core.data.table import LABEL_GROUPS_NAME, Table
from pcadesk.core.formatting import quote_text
from pcadesk.core.messages import Diagnostic


def replace_quoted_names(text: str, table: Table) -> str:
    """Replace each renamed column of `table` that `text` names with `quote_text`."""
    names = {LABEL_GROUPS_NAME: table.get_display_name(LABEL_GROUPS_NAME), **table.display_names}
    replacements = {quote_text(old): quote_text(new) for old, new in names.items()}
    return re.sub("“[^“”]*”", lambda match: replacements.get(match[0], match[0]), text)


def rename_in_diagnostics(diagnostics: Iterable[Diagnostic], table: Table) -> list[Diagnostic]:
    """Return `diagnostics` with the new names in their texts. Their `columns` and edits keep the original ones."""
    return [
        item if (text := replace_quoted_names(item.text, table)) == item.text else replace(item, text=text)
        for item in diagnostics
    ]
