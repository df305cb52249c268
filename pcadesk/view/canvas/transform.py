"""The mapping between a plot's data coordinates and its pixels."""

from typing import Any, NamedTuple


class ViewTransform(NamedTuple):
    """Pixels count from the top left corner of the rectangle within the axes."""

    extent: tuple[float, float, float, float]  # the left, right, top and bottom edges, in data units
    size: tuple[int, int]  # in pixels

    @property
    def ranges(self) -> list[list[float]]:
        """The low and high limits of x, and those of y."""
        return [sorted(self.extent[:2]), sorted(self.extent[2:])]

    @property
    def pixel_size(self) -> tuple[float, float]:
        """The width and height of a pixel, in data units."""
        left, right, top, bottom = self.extent
        return abs(right - left) / self.size[0], abs(bottom - top) / self.size[1]

    def to_pixels(self, x: Any, y: Any) -> tuple[Any, Any]:
        left, right, top, bottom = self.extent
        return (x - left) * (self.size[0] / (right - left)), (y - top) * (self.size[1] / (bottom - top))

    def to_data(self, x: float, y: float) -> tuple[float, float]:
        left, right, top, bottom = self.extent
        return left + x * (right - left) / self.size[0], top + y * (bottom - top) / self.size[1]
