"""The example tables that are bundled with the application."""

from dataclasses import dataclass
from importlib.resources import files

from pcadesk.io.source import Source

_SIMULATED_CREDIT = "Simulated for PCA Desk"


@dataclass(frozen=True)
class Example:
    title: str
    description: str
    credit: str = _SIMULATED_CREDIT

    @property
    def is_simulated(self) -> bool:
        return self.credit == _SIMULATED_CREDIT

    @property
    def source(self) -> Source:
        return Source(str(files("pcadesk.resources").joinpath("examples", f"{self.title.lower()}.csv")))


EXAMPLES = (
    Example(
        "Penguins",
        "Size and diet of 344 penguins of three species",
        "Gorman, Williams and Fraser (2014), Palmer Station LTER. CC0",
    ),
    Example(
        "Wine",
        "13 chemical analyses of 178 Italian wines",
        "Forina and others, UCI Machine Learning Repository. CC BY 4.0",
    ),
    Example("Iris", "Petals and sepals of 150 flowers", "Anderson (1935) and Fisher (1936). Public domain"),
    Example("Spectra", "Near-infrared scans of 45 flours"),
    Example("Counts", "600 genes in 12 plants under stress"),
    Example("Water", "Chemistry of 48 streams"),
    Example("Questionnaire", "200 students rate a course"),
)
