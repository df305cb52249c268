"""The light and dark themes: colours, style sheet and icons."""

from functools import cache
from importlib.resources import files
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QFont, QIcon, QPainter, QPalette, QPen, QPixmap
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QApplication

from pcadesk.plots.drawing.colours import DARK_COLOURS, LIGHT_COLOURS

_LIGHT_THEME = LIGHT_COLOURS | {
    "window": "#f3f5f7",
    "line": "#d8dde3",
    "button": "#fbfcfd",
    "tint": "#e3effb",
    "banner": "#fff5d9",
    "failure": "#fde7e0",
    "on-accent": "#ffffff",
}
_DARK_THEME = DARK_COLOURS | {
    "window": "#1a1c20",
    "line": "#3a3f46",
    "button": "#30343a",
    "tint": "#263c55",
    "banner": "#453a1c",
    "failure": "#4d2a22",
    "on-accent": "#0d1b2a",
}
# `apply_theme` replaces each @name with the colour of that role, and @icons with the directory of the icons.
_STYLE_SHEET = """
QToolBar { border: none; spacing: 2px; padding: 1px 8px; background: @window; }
QToolBar::separator { background: @line; width: 1px; margin: 6px; }
QToolButton { border: none; border-radius: 5px; padding: 4px 6px; }
QToolButton:hover, QToolButton:focus { background: @line; }
QToolButton:checked { background: @tint; }
QToolButton::menu-indicator { image: none; }
QToolButton[link="true"] { color: @accent; padding: 1px 4px; }
QToolButton[link="true"]:disabled { color: @soft; }
QToolButton[compact="true"] { padding: 1px; }
QToolButton[tray="true"] { background: @base; border: 1px solid @line; color: @text; padding: 0 4px; }
QToolButton[tray="true"]:hover, QToolButton[tray="true"]:focus { border-color: @accent; }
QToolButton[section="true"] { color: @text; font-weight: 600; padding: 0; }
QFrame#decisions QToolButton, QFrame#banner QToolButton { padding: 0 2px; }
QFileDialog QToolButton { background: #d8dde3; margin: 1px; } /* their icons are dark in any theme */
QPushButton { background: @button; border: 1px solid @faint; border-radius: 5px; padding: 4px 12px; }
QPushButton[compact="true"] { padding: 1px 10px; }
QPushButton:hover, QPushButton:focus { border-color: @accent; }
QPushButton:pressed { background: @tint; }
QPushButton[primary="true"] { background: @accent; border-color: @accent; color: @on-accent; font-weight: 600; }
QPushButton[primary="true"]:focus { border-color: @text; }
QPushButton:disabled, QPushButton[primary="true"]:disabled { background: @window; border-color: @line; color: @soft; }
QLineEdit { border: 1px solid @faint; border-radius: 5px; padding: 3px 4px; background: @base; }
QLineEdit:focus { border-color: @accent; }
QAbstractSpinBox QLineEdit { border: none; padding: 0; }
QCheckBox::indicator, QListView::indicator { width: 11px; height: 11px; border: 1px solid @soft; border-radius: 3px; }
QCheckBox::indicator:checked, QListView::indicator:checked { background: #1773d1; image: url("@icons/tick.svg"); }
QCheckBox::indicator:checked, QListView::indicator:checked { border-color: #1773d1; }
QListView::indicator:indeterminate { background: @faint; border-color: @faint; image: url("@icons/tick.svg"); }
QCheckBox::indicator:disabled { border-color: @faint; }
QCheckBox:focus { color: @accent; }
QListView::item { padding: 1px 0; }
QComboBox { combobox-popup: 0; }
QTabWidget::pane { border: none; }
QTabBar::tab { padding: 4px 11px; margin-bottom: 4px; border-bottom: 2px solid transparent; color: @soft; }
QTabBar::tab:hover, QTabBar::tab:selected { color: @text; }
QTabBar::tab:selected { border-bottom-color: @accent; }
QTabBar::tab:selected:focus { background: @tint; }
QTabBar QToolButton { background: @window; padding: 0; }
QScrollBar { background: transparent; margin: 0; }
QScrollBar:vertical { width: 11px; }
QScrollBar:horizontal { height: 11px; }
QScrollBar::handle { background: @faint; border-radius: 3px; margin: 2px; }
QScrollBar::handle:vertical { min-height: 22px; }
QScrollBar::handle:horizontal { min-width: 22px; }
QScrollBar::handle:hover { background: @soft; }
QScrollBar::add-line, QScrollBar::sub-line { width: 0; height: 0; }
QScrollBar::add-page, QScrollBar::sub-page, QAbstractScrollArea::corner { background: none; border: none; }
QSplitter::handle { background: transparent; }
QSplitter::handle:horizontal { image: url("@icons/grip-vertical.svg"); }
QSplitter::handle:vertical { image: url("@icons/grip-horizontal.svg"); }
QSplitter::handle:pressed { background: @tint; }
QStatusBar::item { border: none; }
QHeaderView::section { background: @base; border: none; padding: 2px 6px; color: @soft; }
QHeaderView::section:horizontal { border-bottom: 1px solid @line; }
QHeaderView, QTableCornerButton::section { background: @base; border: none; }
QTableView QLineEdit { border-radius: 0; padding: 0; }
QTableView::item { padding: 0 3px; }
QTableView { gridline-color: @window; selection-background-color: @tint; selection-color: @text; }
QListView[boxed="true"], QTableView[boxed="true"] { border: 1px solid @line; border-radius: 5px; background: @base; }
QFrame#card { background: @base; border: 1px solid @line; border-radius: 8px; }
QFrame#overlay, QWidget#base { background: @base; }
QFrame#diagnostic { border: none; border-bottom: 1px solid @line; padding-bottom: 3px; }
QFrame#decisions { background: @tint; border-radius: 8px; }
QFrame#banner { background: @banner; border-radius: 8px; }
QFrame#failure { background: @failure; border-radius: 8px; }
QFrame#drop { border: 2px dashed @faint; border-radius: 14px; }
QLabel#hover { background: @base; border: 1px solid @faint; border-radius: 5px; padding: 5px 7px; }
QLabel[role="heading"] { font-weight: 600; }
QLabel[role="title"] { font-size: 20px; font-weight: 600; }
QLabel[role="soft"] { color: @soft; }
QLabel[role="frozen"] { background: @base; color: @soft; border-bottom: 1px solid @line; qproperty-indent: 6; }
QLabel[role="badge"] { background: @tint; border-radius: 8px; padding: 0 8px; margin: 3px 0; }
QLabel[role="error"] { color: @warm; }
"""
_current_colours = dict(_LIGHT_THEME)


def get_colour(name: str, opacity: float = 1) -> QColor:
    """Return the current theme's colour for the role `name`. `name` may also be a hex code."""
    colour = QColor(_current_colours.get(name, name))
    colour.setAlphaF(opacity)
    return colour


def create_pen(colour: str, width: float = 1, is_dashed: bool = False, opacity: float = 1) -> QPen:
    """Create a pen whose `width` no transform scales."""
    pen = QPen(get_colour(colour, opacity), width, Qt.PenStyle.DashLine if is_dashed else Qt.PenStyle.SolidLine)
    pen.setCosmetic(True)
    return pen


def load_font(description: str) -> QFont:
    """Return the font of a result of `QFont.toString`. Unlike a copy, it shares no font engine with another thread."""
    font = QFont()
    font.fromString(description)
    return font


def apply_theme(app: QApplication, theme_name: str) -> None:
    """Apply the theme `theme_name` to `app`: `light`, `dark` or `system`."""
    is_dark = app.styleHints().colorScheme() == Qt.ColorScheme.Dark if theme_name == "system" else theme_name == "dark"
    _current_colours.update(_DARK_THEME if is_dark else _LIGHT_THEME)
    role, palette = QPalette.ColorRole, QPalette(get_colour("button"), get_colour("window"))
    text_roles = (role.WindowText, role.Text, role.ButtonText, role.ToolTipText)
    for name, roles in {
        "text": text_roles,
        "base": (role.Base, role.ToolTipBase),
        "window": (role.AlternateBase,),
        "soft": (role.PlaceholderText,),
        "accent": (role.Highlight, role.Link, role.Accent),
        "on-accent": (role.HighlightedText,),
    }.items():
        for palette_role in roles:
            palette.setColor(palette_role, get_colour(name))
    for palette_role in text_roles:
        palette.setColor(QPalette.ColorGroup.Disabled, palette_role, get_colour("soft", 0.7))
    style_sheet = _STYLE_SHEET.replace("@icons", Path(str(files("pcadesk.resources")), "icons").as_posix())
    for name in sorted(_current_colours, key=len, reverse=True):
        style_sheet = style_sheet.replace(f"@{name}", _current_colours[name])
    if style_sheet != app.styleSheet():
        app.setStyle("Fusion")
        app.setPalette(palette)
        app.setStyleSheet(style_sheet)


@cache
def load_icon(name: str, colour: str = "#7d8590", size: int = 40) -> QIcon:
    """Render the bundled SVG icon `name` at `size` pixels. The default `colour` is visible in both themes."""
    svg = files("pcadesk.resources").joinpath("icons", f"{name}.svg").read_bytes()
    pixmap = QPixmap(size, size)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        QSvgRenderer(svg.replace(b"currentColor", colour.encode())).render(painter)
    return QIcon(pixmap)
