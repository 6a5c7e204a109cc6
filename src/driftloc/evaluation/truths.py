"""Sets each answer beside the truth: a take's place, or where a walk was at that moment."""

import numpy as np
import pandas as pd

from driftloc.surveys.paths import Waypoints
from driftloc.surveys.rooms import NO_WALLS, Walls


def beside_truth(answers: pd.DataFrame, truth: pd.DataFrame, walls: Walls = NO_WALLS) -> pd.DataFrame:
    """Each row of `truth` with its answers, if it has any. Along a walk, only those given on the move have a truth."""
    table = truth.drop(columns="waypoints").merge(answers, how="left", on="take")
    walks = truth.dropna(subset="waypoints").set_index("take")
    x, y, rooms = (table[name].to_numpy(copy=True) for name in ("true_x", "true_y", "true_room"))
    for take, rows in table.groupby("take").indices.items():
        if take in walks.index and np.isfinite(time_s := table["time_s"].to_numpy()[rows]).all():
            path, floor = Waypoints.from_cell(walks.loc[take, "waypoints"]), walks.loc[take, "true_floor"]
            moving, positions = path.covers(time_s) & path.moving(time_s), path.at(time_s)
            x[rows], y[rows] = np.where((moving if moving.any() else path.covers(time_s))[:, None], positions, np.nan).T
            rooms[rows] = walls.names_at(floor, positions) if walls.on(floor) else rooms[rows]
    return table.assign(true_x=x, true_y=y, true_room=rooms)
