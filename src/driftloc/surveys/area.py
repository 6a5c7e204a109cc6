"""Where the moving device can be."""

from dataclasses import dataclass

from driftloc.arrays import Floats, Ints
from driftloc.options import option, section
from driftloc.schema import stored


@section("area")
class AreaParams:
    reach: float = option(2.0, "The widest walkable gap between points, as a multiple of their long steps.", gt=0)
    long_step: float = option(0.9, "The quantile of the steps between neighbouring points that is long.", ge=0, le=1)
    sparse_reach: float = option(1.5, "At a lonely point, the reach as a multiple of its nearest neighbour's.", ge=0)
    cells_per_reach: int = option(10, "Cells along one reach.", ge=1)
    most_cells: int = option(8000, "Beside the reference points. A larger site gets larger cells.", ge=1)
    finest: float = option(0.01, "The smallest cell, in metres.", gt=0)


@stored("cells", "points", "spacing", "reach", "neighbours", "support")
@dataclass(frozen=True)
class Area:
    """The surveyed part of a site, cut into cells.

    cells: metres [C, 2]. The first `points` of them are the distinct reference points.
    spacing: the usual distance between neighbouring cells, in metres.
    reach: the widest gap between reference points that counts as walkable, in metres.
    neighbours: pairs of neighbouring cells [L, 2], each pair once.
    support: by link, the ascending indices of the cells that its reference points speak for.
    """

    cells: Floats
    points: int
    spacing: float
    reach: float
    neighbours: Ints
    support: dict[str, Ints]

    def cells_of(self, link: str) -> Floats:
        """Metres [c, 2]."""
        return self.cells[self.support[link]]

    def point_numbers(self) -> dict[tuple[float, float], int]:
        """The cell of each reference point, by its position."""
        return {(x, y): cell for cell, (x, y) in enumerate(self.cells[: self.points].tolist())}
