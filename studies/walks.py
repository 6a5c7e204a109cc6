"""In simulation: a survey by walking against one by standing, and rooms from fixed receivers."""

from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd

from driftloc.captures.reader import read_capture
from driftloc.captures.stream import Stream
from driftloc.fitting import fit_table
from driftloc.live.following import Follower, located
from driftloc.live.replay import windows_of
from driftloc.model.model import Model
from driftloc.model.state import State
from driftloc.options import option, section
from driftloc.parallel import parallel_map
from driftloc.params import Params
from driftloc.pipeline.site import Site, run_stage
from driftloc.surveys.recordings import Recording, take_streams
from studies.inputs import study_params
from studies.walk_sites import CLOCKS_S, TAG, Building, Flat, Walk, lanes

FLOOR_M, WALK_HZ, FLAT_HZ = 20.0, 20, 40
SHOWN_WITHIN_S = 5.0


@section("walks")
class WalksParams:
    seed: int = option(100, "Of the first building. Settings were chosen on those below 10.", ge=0)
    floors: int = option(2, "Buildings of 400 square metres.", ge=1)
    lanes: int = option(24, "Of the walk across each. That takes ten minutes.", ge=2)
    grid: int = option(10, "Points along each side of the standing survey.", ge=2)
    tests: int = option(100, "Places at which a tag then rests.", ge=1)
    flats: int = option(4, "Of two floors and eight rooms.", ge=1)
    stays: int = option(15, "In each, one after another.", ge=1)
    stay_s: float = option(180.0, "How long each lasts.", gt=SHOWN_WITHIN_S)


def streams_of(files: dict[str, Path]) -> list[Stream]:
    return take_streams([Recording(read_capture(file), receiver) for receiver, file in files.items()], TAG)


def floor_errors(
    params: WalksParams, rng: np.random.Generator, folder: Path
) -> Iterator[tuple[str, float, bool, bool]]:
    """For each test and survey: its name, the error, whether the radius holds it, and whether the take is familiar."""
    site, inside = Building.of(np.full(2, FLOOR_M), 1, 7.0, folder, True, rng), np.array([0.5, FLOOR_M - 0.5])
    grid = (np.array(list(np.ndindex(params.grid, params.grid))) + 0.5) * FLOOR_M / params.grid
    walk = Walk.through(lanes(np.full(2, inside[0]), np.full(2, inside[1]), params.lanes), WALK_HZ, rng)
    tables = {"walked": site.walked("walk", walk, rng), "stood": site.stood("point", grid, 1000, rng)}
    models = {name: fit_table(pd.DataFrame(rows), Params()).model for name, rows in tables.items()}
    for index, spot in enumerate(rng.uniform(inside[0], inside[1], (params.tests, 2))):
        streams = streams_of(site.write("test", site.day.listen(spot, 100, rng)))
        cases = {name: (model, streams) for name, model in models.items()}
        cases["walked, one receiver lost"] = (
            models["walked"],
            [own for at, own in enumerate(streams) if at != index % 4],
        )
        for name, (model, heard) in cases.items():
            fix = located(model, model.observe(heard), State(), TAG)
            error = float(np.hypot(*(spot - (fix.x, fix.y))))
            yield name, error, error <= fix.radius_90, fix.familiar
        yield "centroid", float(np.hypot(*(spot - FLOOR_M / 2))), False, True


def rooms_shown(flat: Flat, model: Model, params: WalksParams, rng: np.random.Generator) -> pd.DataFrame:
    """A row per window: seconds, the true room, the one shown, that of the window alone, and whether the tag rests."""
    follower, rows, start_s = Follower(model, model.params.tracker, TAG), [], 0.0
    for route, floors in flat.life(params.stays, params.stay_s, rng):
        streams, truth = (
            streams_of(flat.site.write("life", flat.site.day.walk(route, rng, floors, flat.rate))),
            flat.room_at(route, floors),
        )
        for window in windows_of(model, streams):
            found, seconds = follower.follow(window, window.seconds, State()), (window.time_ns or 0) / 1e9 - CLOCKS_S[0]
            frame, shown = min(round(seconds * flat.rate), len(route) - 1), found and found.tracked
            resting = (route[max(0, frame - round(SHOWN_WITHIN_S * flat.rate))] == route[-1]).all()
            rows.append((start_s + seconds, truth[frame], shown and shown.room, found and found.single.room, resting))
        start_s += len(route) / flat.rate
    return pd.DataFrame(rows, columns=["time_s", "room", "shown", "alone", "resting"])


def room_scores(lives: list[pd.DataFrame]) -> dict[str, Any]:
    """A change at rest is false unless it puts the room right. A real one is timed from the last window before it."""
    delays, false = [], 0
    for life in lives:
        for before, last in pairwise([*np.flatnonzero(life["room"] != life["room"].shift())[1:], len(life)]):
            stay = life[before:last]
            delays.append(stay["time_s"][stay["shown"] == stay["room"]].min() - life["time_s"][before - 1])
        known = life.dropna(subset="shown")
        false += ((known["shown"] != known["shown"].shift()) & (known["shown"] != known["room"]) & known["resting"])[
            1:
        ].sum()
    every = pd.concat(lives)
    hours = sum(life["time_s"].diff()[life["resting"]].sum() for life in lives) / 3600
    return {
        **{
            name: (every[column] == every["room"]).mean()
            for name, column in (("right", "shown"), ("right_alone", "alone"))
        },
        "commonest": every["room"].value_counts(normalize=True).max(),
        "hours_at_rest": hours,
        "false_changes": false,
        "changes": len(delays),
        "median_delay_s": np.median(np.nan_to_num(delays, nan=np.inf)),
        "shown_in_time": np.mean(np.array(delays) <= SHOWN_WITHIN_S),
    }


def main(site: Site) -> None:
    params = study_params(site, WalksParams)

    def one_building(index: int) -> pd.DataFrame:
        rng = np.random.default_rng(params.seed + index)
        with TemporaryDirectory() as folder:
            if index >= params.flats:
                return pd.DataFrame(
                    floor_errors(params, rng, Path(folder)), columns=["survey", "mde_m", "coverage_90", "familiar"]
                )
            flat = Flat(Path(folder), rng, FLAT_HZ)
            return rooms_shown(flat, fit_table(flat.survey(rng), Params(), rooms=flat.rooms()).model, params, rng)

    found = parallel_map(one_building, range(params.flats + params.floors), "buildings")
    floor, rooms = (
        pd.concat(found[params.flats :]).groupby("survey").mean().to_dict("index"),
        room_scores(found[: params.flats]),
    )
    site.write_metrics("walks", {"simulated": True, "floor": floor, "flat": rooms})
    print(f"Simulated: walked {floor['walked']['mde_m']:.2f} m, stood {floor['stood']['mde_m']:.2f} m")
    print(f"Simulated: right room {rooms['right']:.1%}, with {rooms['false_changes']} false changes at rest")


if __name__ == "__main__":
    run_stage(main)
