"""The page that the window shows until a table is opened."""

from functools import partial
from itertools import groupby
from operator import attrgetter
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QSizePolicy, QWidget

from pcadesk.core.formatting import shorten_text
from pcadesk.model.examples import EXAMPLES, Example
from pcadesk.view.intents import Intents
from pcadesk.view.layouts import build_column, build_row, create_panel, replace_widgets, wrap_layout
from pcadesk.view.theme import load_icon
from pcadesk.view.widgets import create_button, create_label, create_link


class WelcomePage(QWidget):
    def __init__(self, intents: Intents) -> None:
        super().__init__()
        self.intents, self.recent_layout = intents, build_row(spacing=2)
        self.recent_title = create_label("Recent", "heading")
        icon_label = create_label()
        icon_label.setPixmap(load_icon("drop", "#3b8be0", 128).pixmap(56))
        labels = [
            icon_label,
            create_label("Drop a table or spectra here", "title"),
            create_label(
                "CSV, Excel, OpenDocument, SPSS, Stata, SAS, Parquet, JCAMP-DX, SPC, OPUS or a project.", "soft"
            ),
        ]
        for widget in labels:
            widget.setAlignment(Qt.AlignmentFlag.AlignCenter)
        buttons = build_row(
            None,
            create_button(
                "Open a file…",
                "Choose a table, a project or several spectra.",
                lambda: intents.opening.open_file(),
                is_primary=True,
            ),
            create_button(
                "Open a folder…",
                "Choose a folder of spectra, or of the parts of a table.",
                lambda: intents.opening.open_directory(),
            ),
            create_button(
                "Paste a table",
                "Analyse cells that you copied from a spreadsheet.",
                lambda: intents.opening.paste_table(),
            ),
            None,
        )
        drop_area = create_panel("drop", build_column(*labels, buttons, spacing=10, margin=28))
        card_rows = (map(self._build_example_card, items) for _, items in groupby(EXAMPLES, attrgetter("is_simulated")))
        examples = build_column(*(build_row(*cards, spacing=10) for cards in card_rows), spacing=10)
        page = wrap_layout(
            build_column(
                drop_area,
                create_label("Or try an example", "heading"),
                examples,
                self.recent_title,
                self.recent_layout,
                spacing=12,
            )
        )
        page.setFixedWidth(820)
        self.setLayout(build_column(None, build_row(None, page, None), None))

    def _build_example_card(self, example: Example) -> QFrame:
        open_button = create_button(
            example.title,
            f"Open the {example.title.lower()} example.",
            lambda: self.intents.opening.open_source(example.source),
        )
        card = create_panel(
            "card",
            build_column(
                open_button,
                create_label(example.description, word_wrap=True),
                None,
                create_label(example.credit, "soft", word_wrap=True),
                margin=12,
            ),
        )
        card.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)  # the cards of a row are equal
        return card

    def _open_path(self, path: str) -> None:
        self.intents.opening.open_paths([path])

    def show_recent_files(self, paths: list[str]) -> None:
        self.recent_title.setVisible(bool(paths))
        links = [
            create_link(shorten_text(Path(path).name, 26), path, partial(self._open_path, path)) for path in paths[:4]
        ]
        replace_widgets(self.recent_layout, [*links, None])
