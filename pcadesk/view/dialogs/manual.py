"""Shows the manual from the Markdown files that are packaged with the application."""

from importlib.resources import files

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QImage, QTextDocument
from PySide6.QtWidgets import QListWidget, QTextBrowser, QWidget

from pcadesk.view.layouts import build_row
from pcadesk.view.widgets import Dialog

PAGE_TITLES = {
    "tour.md": "A five-minute tour",
    "walk-throughs.md": "Walk-throughs",
    "reading-files.md": "Reading files",
    "samples-in-columns.md": "Samples in columns",
    "questionnaires.md": "Questionnaires",
    "spectra.md": "Spectra",
    "shaping.md": "Shaping the table",
    "categories.md": "Categories as variables",
    "preprocessing.md": "Preprocessing",
    "missing-values.md": "Missing values",
    "filters.md": "Filtering variables",
    "batches.md": "Removing a batch effect",
    "analysis.md": "Reading a PCA",
    "groups.md": "Testing groups",
    "clusters.md": "Clusters",
    "loadings-table.md": "The loadings table",
    "comparing.md": "Comparing analyses",
    "style.md": "Styling a plot",
    "figures.md": "Figures for print",
    "methods.md": "Methods and conventions",
    "exporting.md": "Exporting and saving",
    "command-line.md": "Command line",
    "python.md": "Python API",
    "formats.md": "Saved formats",
    "performance.md": "Performance",
}
_IMAGE_WIDTH = 720


class _PageBrowser(QTextBrowser):
    def loadResource(self, resource_type: int, name: QUrl | str) -> object:
        file = files("pcadesk.docs").joinpath(QUrl(name).path())
        if not file.is_file():
            return None
        if resource_type != QTextDocument.ResourceType.ImageResource.value:
            return file.read_text("utf-8")
        image = QImage.fromData(file.read_bytes())
        image = image.scaledToWidth(
            min(image.width(), round(_IMAGE_WIDTH * self.devicePixelRatio())),
            Qt.TransformationMode.SmoothTransformation,
        )
        image.setDevicePixelRatio(max(image.width() / _IMAGE_WIDTH, 1))
        return image


class ManualDialog(Dialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent, "PCA Desk manual", is_reused=True)
        self.page_list, self.browser = QListWidget(), _PageBrowser(openLinks=False)
        self.page_list.addItems(list(PAGE_TITLES.values()))
        self.page_list.setSpacing(3)
        self.page_list.setFixedWidth(self.page_list.sizeHintForColumn(0) + 16)
        self.page_list.currentRowChanged.connect(self._show_page)
        self.browser.anchorClicked.connect(self._on_link_clicked)
        self.browser.document().setDocumentMargin(18)
        self.setLayout(build_row(self.page_list, self.browser, margin=10))
        self.resize(1040, 680)
        self.page_list.setCurrentRow(0)

    def _show_page(self, index: int) -> None:
        self.browser.setSource(QUrl(list(PAGE_TITLES)[index]), QTextDocument.ResourceType.MarkdownResource)

    def _on_link_clicked(self, url: QUrl) -> None:
        if url.path() in PAGE_TITLES:
            self.page_list.setCurrentRow(list(PAGE_TITLES).index(url.path()))
