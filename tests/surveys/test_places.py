"""What a table's coordinates mean: places, blocks and floors, and the slips that people make in them."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from driftloc.errors import DriftlocError
from driftloc.pipeline.site import Site
from driftloc.surveys.area import AreaParams
from driftloc.surveys.outline import blocks_of_space, outline, surveyed_area
from driftloc.surveys.places import snapped
from driftloc.surveys.survey import Label, Survey
from driftloc.surveys.table import read_survey

GRID = 2.0 * np.array(list(np.ndindex(10, 6))) + 1


@pytest.fixture
def read(tmp_path):
    def read(points, **columns):
        files = [f"p{index}.pcap" for index in range(len(points))]
        for file in files:
            (tmp_path / file).touch()
        x, y = np.transpose(points)
        pd.DataFrame({"file": files, "x": x, "y": y, "role": "reference", **columns}).to_csv(
            tmp_path / "survey.csv", index=False
        )
        return read_survey(tmp_path / "survey.csv")

    return read


def visits(count, jitter):
    points = np.repeat(GRID, count, axis=0)
    return points + np.random.default_rng(0).normal(0, jitter, points.shape)


def test_visits_with_jitter_are_one_place_and_spots_a_hand_apart_are_not():
    assert len(np.unique(snapped(visits(12, 0.01)), axis=0)) == len(GRID)
    np.testing.assert_array_equal(snapped(GRID / 20), GRID / 20)


@pytest.mark.parametrize("jitter", [0.01, 0.05, 0.1])
def test_jitter_leaves_the_area_whole(jitter):
    cells = surveyed_area(snapped(visits(12, jitter)), AreaParams()).cells
    floor = np.random.default_rng(1).uniform(GRID[0], GRID[-1], (300, 2))
    assert np.linalg.norm(floor[:, None] - cells, axis=2).min(axis=1).max() < 0.4


def test_a_block_is_one_point_of_a_grid_but_all_of_a_cluster_or_a_stretch_of_a_walk():
    def blocks(points):
        return len(set(blocks_of_space(("", x, y) for x, y in points.tolist()).values()))

    assert blocks(GRID) == blocks(visits(4, 0.08)) == len(GRID)
    walks = np.array([(x, y) for x in np.arange(0, 10, 0.1) for y in (0.0, 2.0, 4.0)])
    assert 20 < blocks(walks) < 50


def test_folds_keep_a_block_together():
    labels = {f"{index:02}": Label((float(index), 0.0), block=1 + index // 3) for index in range(12)}
    folds = Survey(labels, {"ap": labels}).folds("place", 9)
    assert sorted(map(sorted, folds)) == np.reshape(list(labels), (4, 3)).tolist()


@pytest.mark.parametrize(
    ("column", "typed", "names"),
    [
        ("floor", ["G", "1", "g", "01"], ["G", "1", "G", "1"]),
        ("Floor", [0, -1, 0.0, -1], ["0", "-1", "0", "-1"]),
        ("z", [0, 1, 0, 1], ["0", "1", "0", "1"]),
        ("Z (m)", [1.1, 4.3, 0.9, 4.1], ["0.9", "4.1", "0.9", "4.1"]),
        ("z", [1.1, 1.2, 0.9, 1.5], [""] * 4),
    ],
)
def test_floors_come_from_floor_or_z(read, column, typed, names):
    assert read(GRID[[0, 0, 1, 1]], **{column: typed})["floor"].tolist() == names


def test_a_row_without_its_floor_is_named(read):
    with pytest.raises(DriftlocError, match="row 3: floor is empty"):
        read(GRID[:3], floor=["1", "", "2"])


def test_another_column_that_tells_rows_apart_is_named(read):
    survey = read(np.tile(GRID[:4], (2, 1)), wing=list("AAAABBBB"), serial=range(8), who="me")
    (remark,) = filter(None, survey["remark"])
    assert "Rows 2 and 6 share x and y but differ in the column 'wing'" in remark
    assert "serial" not in remark


def test_each_floor_has_cells_of_its_own():
    places = [("up", *at) for at in GRID[:12].tolist()] + [("down", *at) for at in GRID.tolist()]
    labels = {f"{index:03}": Label((x, y), floor=floor) for index, (floor, x, y) in enumerate(places)}
    area = outline(Survey(labels, {"all": labels, "upstairs": dict(list(labels.items())[:12])}), AreaParams())
    assert (area.floors, area.points, set(area.point_numbers())) == (("down", "up"), 72, set(places))
    assert area.cells[area.floor == 1, 0].max() == 3 < area.cells[area.floor == 0, 0].max()
    assert (np.diff(area.floor[area.neighbours]) == 0).all()
    np.testing.assert_array_equal(area.support["upstairs"], np.flatnonzero(area.floor == 1))


@pytest.mark.parametrize(
    ("points", "message"),
    [
        (np.vstack([GRID, [170, 3]]), "row 62 is 151 m from any other"),
        (np.vstack([visits(3, 0.01), [170, 3]]), "row 182 is 151 m from any other"),
        (GRID * 100, "Are x and y in centimetres"),
        (GRID * 1000, "Are x and y in millimetres"),
    ],
)
def test_coordinates_that_cannot_be_right_are_refused(read, points, message):
    with pytest.raises(DriftlocError, match=message):
        read(points)


def test_a_folder_is_listed_once_however_many_names_have_the_wrong_case(read, tmp_path, monkeypatch):
    read(GRID)
    table, listed, glob = tmp_path / "survey.csv", [], Path.glob
    table.write_text(table.read_text().replace(".pcap", ".PCAP"))
    monkeypatch.setattr(Path, "glob", lambda *arguments: listed.append(1) or glob(*arguments))
    assert read_survey(table)["capture"].str.endswith(".pcap").all()
    assert len(listed) == 1


def test_long_session_names_get_state_files_of_their_own(tmp_path):
    first, second = (
        Site("site", tmp_path).state_file("\N{CYRILLIC SMALL LETTER YA}" * 50 + end, tmp_path) for end in "12"
    )
    first.touch()
    assert not second.exists()
