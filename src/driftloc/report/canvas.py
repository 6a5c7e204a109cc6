"""What every figure shares."""

from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path
from typing import Any

import matplotlib as mpl
from matplotlib.figure import Figure

from driftloc.atomic import replacing

# Names come from users, so a dollar sign must not start a formula.
STYLE: Any = {
    "text.parse_math": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "font.size": 9,
    "legend.frameon": False,
}


class ShownFigure(Figure):
    """A notebook shows it without pyplot."""

    def _repr_png_(self) -> bytes:
        image = BytesIO()
        with mpl.rc_context(STYLE):
            self.savefig(image, format="png", dpi=90, metadata={"Software": None})
        return image.getvalue()


@contextmanager
def canvas(
    path: Path | None, title: str, panels: int = 1, columns: int = 3, size: tuple[float, float] = (4.0, 3.0)
) -> Iterator[list[Any]]:
    """Yields the axes of `panels` panels, each `size` inches, then writes the PNG if there is a `path`."""
    columns = min(columns, panels)
    rows = -(-panels // columns)
    with mpl.rc_context(STYLE):
        figure = ShownFigure(figsize=(size[0] * columns, size[1] * rows + 0.3), layout="constrained")
        figure.suptitle(title)
        yield [figure.add_subplot(rows, columns, panel + 1) for panel in range(panels)]
        for axis in (axis for axes in figure.axes for axis in (axes.xaxis, axes.yaxis) if axis.get_scale() != "linear"):
            axis.set(major_formatter="{x:g}", minor_formatter="")  # The usual labels are formulas.
        if path is not None:
            with replacing(path) as draft:
                draft.write_bytes(figure._repr_png_())
