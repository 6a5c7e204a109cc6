import json

import numpy as np
import pandas as pd
import pytest
from offices import table_of
from scanned import GRID, Building, anywhere
from typer.testing import CliRunner

import driftloc
from driftloc import DriftlocError, Locator
from driftloc.cli.main import app
from driftloc.live.following import ShownRoom
from driftloc.live.tracker import Diffusion
from driftloc.model.params import TrackerParams
from driftloc.surveys.area import AreaParams
from driftloc.surveys.outline import outline
from driftloc.surveys.paths import Waypoints
from driftloc.surveys.rooms import read_walls
from driftloc.surveys.survey import Label, Survey
from studies.walks import WalksParams, room_scores, rooms_shown

ROOMS = [("West", 0, 0), ("", 4, 6), ("east", 4, 0), ("East", 8, 6)]


def walls_of(*rows):
    return read_walls(pd.DataFrame(rows, columns=["room", "x", "y"]), [""])


def area_with(walls):
    labels = {f"{x},{y}": Label((x + 0.5, y + 0.5)) for x, y in np.ndindex(8, 6)}
    return outline(Survey(labels, {"link": labels}), AreaParams(), walls)


def crossing(area):
    """Where along the wall a walker who starts at its middle, to the west, is just east of it a moment later."""
    start = np.eye(len(area.cells))[area.nearest_cell(("", 3.5, 3))[0]]
    east = Diffusion(area).spread(start, 1.5) * (area.cells[:, 0] > 4)
    return east.sum(), east @ area.cells[:, 1] / east.sum()


def test_a_walker_passes_a_wall_only_by_its_door_or_where_a_walk_did():
    open_share, open_y = crossing(area_with(walls_of(*ROOMS)))
    share, y = crossing(area_with(walls_of(*ROOMS, ("Door", 4, 5))))
    assert open_y == pytest.approx(3, abs=0.3)
    assert share < open_share / 3
    assert y > 4.2
    walk = Waypoints(np.arange(2.0), np.array([[1.0, 1], [7, 1]]))
    assert crossing(area_with(walls_of(*ROOMS).with_crossings([("", walk)])))[1] < 1.8


def test_no_cell_lies_in_the_void_between_rooms():
    area = area_with(walls_of(("west", 0, 0), ("west", 3.55, 6), ("east", 4.45, 0), ("east", 8, 6)))
    assert np.abs(area.cells[:, 0] - 4).min() > 0.29
    assert [area.room_at(("", x, 3)) for x in (1, 7)] == ["west", "east"]


@pytest.mark.parametrize("corners", [[(0, 0)], [(0, 0), (1, 1), (1, 0), (0, 1)]])
def test_a_room_without_an_outline_is_refused(corners):
    with pytest.raises(DriftlocError, match="'hall' has no outline"):
        walls_of(*(("hall", *own) for own in corners))


def test_the_room_does_not_flicker_at_a_wall_but_follows_a_real_change():
    area = area_with(walls_of(*ROOMS))
    shown, west = ShownRoom(area, TrackerParams()), area.room == area.rooms.index("West")

    def rooms(chances, at_rest):
        beliefs = (np.where(west, own / west.sum(), (1 - own) / (~west).sum()) for own in chances)
        return [area.rooms[shown.update(belief, 1.0, at_rest)[0]] for belief in beliefs]

    assert set(rooms([0.6] * 6 + [0.1, 0.8, 0.2] * 100, at_rest=True)) == {"West"}
    assert rooms([0.1] * 2, at_rest=False)[-1] == "east"


@pytest.mark.slow
def test_a_tag_is_shown_in_the_right_room(flat_model):
    flat, model = flat_model
    life = rooms_shown(flat, Locator.load(model).model, WalksParams(stays=6, stay_s=40), np.random.default_rng(0))
    found = room_scores([life])
    assert found["right"] > 0.9 > found["commonest"]
    assert found["false_changes"] == 0
    assert found["median_delay_s"] < 5


def room_of(x, y):
    return ("north" if y > 6 else "south") + ("east" if x > 12 else "west")


def test_scans_with_room_names_alone_give_a_room_and_no_metres(tmp_path):
    site, places = Building(), anywhere(60, 3)
    table = pd.concat([site.table(tmp_path, GRID), site.table(tmp_path, places, "test", 1, 1)])
    table.assign(room=list(map(room_of, table.pop("x"), table.pop("y"), strict=True))).to_csv(
        tmp_path / "survey.csv", index=False
    )
    arguments = [
        "fit",
        tmp_path / "survey.csv",
        "-o",
        tmp_path / "model",
        "--json",
        "--report",
        tmp_path / "report.html",
    ]
    said = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stdout
    scores = json.loads(said)["test"]
    assert scores["room_accuracy"] > 0.75 > 0.3 > scores["centroid"]["room_accuracy"]
    assert '_m"' not in said
    assert "southwest" in (tmp_path / "report.html").read_text()
    locator = Locator.load(tmp_path / "model")
    (line,) = locator.locate_table(table[-1:][["file"]])
    assert (line["x"], line["radius_90"], line["reason"], line["floor"]) == (None, None, None, places[-1][0])
    assert line["room"] == room_of(*places[-1][1:])
    assert 0.5 < line["room_probability"] <= 1
    assert locator.adapt(pd.read_csv(tmp_path / "survey.csv")[:3]).state.sessions == 1


def test_one_wandering_take_in_each_room_is_a_survey(flat_model):
    (flat, _), rng = flat_model, np.random.default_rng(1)
    locator = driftloc.fit(flat.survey(rng).drop(columns=["path", "floor"]))
    rights = []
    for floor, room in np.ndindex(2, 4):
        fix = locator.locate(
            flat.site.write("middle", flat.site.day.listen(flat.boxes[room].mean(axis=0), 60, rng, floor))
        )
        rights.append(fix.familiar and fix.room == flat.room_at(flat.boxes[room].mean(axis=0)[None], [floor])[0])
    assert sum(rights) >= 7


def test_rooms_come_from_the_column_too(office, tmp_path):
    reference, test, _ = office
    table = table_of([*reference[::2], *test[:10]], tmp_path)
    locator = driftloc.fit(table.assign(room=np.where(table["x"] > 8, "<east>", "west")))
    assert locator.validation["room_accuracy"] > 0.75
    assert {line["room"] for line in locator.locate_table(table)} == {"<east>", "west"}
