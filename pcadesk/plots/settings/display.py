"""The settings that control what the plots show. None of them affects the fit."""

from typing import Annotated, Literal

from msgspec import Meta, field

from pcadesk.core.data.table import LABEL_GROUPS_NAME
from pcadesk.core.options import Choice, Option, Settings
from pcadesk.plots.drawing.pins import LabelSettings
from pcadesk.plots.settings.overlay_settings import MAX_ARROW_COUNT, BiplotSettings, OverlaySettings, parse_arrow_count
from pcadesk.plots.settings.style import PlotStyle

POINT_LABELS = {
    "none": Choice("None", ""),
    "few": Choice("Selected samples, if few", ""),
    "selected": Choice("Selected samples", ""),
    "outliers": Choice("Outliers", ""),
    "all": Choice("All samples", ""),
}
ELLIPSES = {  # "{}" is the confidence level
    "none": Choice("None", ""),
    "points": Choice("{} data ellipses", "{} data ellipses are shown"),
    "mean": Choice("{} confidence of the mean", "ellipses are {} confidence regions of the means"),
}
DISTANCE_NAMES = ("T²", "Q")

ComponentIndex = Annotated[int, Meta(ge=0)]


class StyleKey(Settings, frozen=True):
    """What is mapped to the colour, shape, size or order of the points, or to the labels of the variables.

    The `kind` "label-groups" stands for the groups that the row labels suggest, which are no column of the table.
    """

    name: str
    kind: Literal["column", "distance", "label-groups"] = "column"

    def __str__(self) -> str:
        return self.name


LABEL_GROUPS_KEY = StyleKey(LABEL_GROUPS_NAME, "label-groups")


class FigureTitles(Settings, frozen=True):
    """The user's titles for a figure. An empty axis title keeps the plot's default."""

    top: str = ""
    x: str = ""
    y: str = ""


class DisplaySettings(Settings, frozen=True):
    """A field that is `auto` gets its value from the derived state, except `variable_labels` and the switches."""

    axes: tuple[ComponentIndex, ComponentIndex, ComponentIndex] = (0, 1, 2)  # on the x, y and z axes
    colour: Annotated[
        StyleKey | Literal["auto"] | None,
        Option(
            "--colour-by",
            "Colour",
            "Colour the samples in figures by this annotation or variable, or by T² or Q.",
            convert=lambda text: text if text == "auto" else StyleKey(text),
            metavar="COLUMN",
        ),
    ] = "auto"
    shape: StyleKey | None = None
    size: StyleKey | None = None
    order: StyleKey | None = None  # the x axis of the score sequence; None means the row number
    point_labels: Literal["none", "few", "selected", "outliers", "all", "auto"] = "auto"
    variable_labels: StyleKey | Literal["auto"] | None = "auto"  # a variable annotation; None means the names
    ellipses: Literal["none", "points", "mean", "auto"] = "auto"
    hidden: tuple[str, ...] = ()  # the hidden groups of `colour`
    excluded: bool = True  # draw the rows that are excluded from the fit
    equal: bool = True  # use the same scale on both axes
    arrows: Annotated[
        int,
        Meta(ge=1, le=MAX_ARROW_COUNT),
        Option(
            "--arrow-count",
            "Number of arrows",
            f"How many of the longest arrows are drawn, from 1 to {MAX_ARROW_COUNT}.",
            convert=parse_arrow_count,
            metavar="N",
        ),
    ] = 10
    heat_map_variables: Annotated[int, Meta(ge=2, le=200)] = 20  # the number in the clustered heat map
    supplementary: bool = True  # draw numeric annotations in the correlation circle
    levels: bool = True  # draw the levels of the categorical variables among the scores
    intervals: bool = False  # draw bootstrap intervals
    reverse: bool | Literal["auto"] = "auto"  # a spectral axis descends; its title decides `auto`
    centred: bool | Literal["auto"] = (
        "auto"  # the preprocessed profiles; `auto` is true unless they are changed spectra
    )
    turn: tuple[float, float] = (30.0, 20.0)  # azimuth and elevation of the 3-D view, in degrees
    component: ComponentIndex | None = None  # for plots of a single component; None means `axes[0]`
    names: dict[str, str] = field(default_factory=dict)  # display names of variables, groups and rows
    titles: dict[str, FigureTitles] = field(default_factory=dict)  # keyed by the figure's name
    style: PlotStyle = field(default_factory=PlotStyle)
    labels: LabelSettings = LabelSettings()
    overlays: OverlaySettings = OverlaySettings()
    biplot: BiplotSettings = BiplotSettings()

    def get_display_name(self, original: str) -> str:
        return self.names.get(original, original)
