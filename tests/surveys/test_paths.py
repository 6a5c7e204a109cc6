import numpy as np
import pandas as pd
import pytest

from driftloc import DriftlocError
from driftloc.captures.reader import decode_capture
from driftloc.surveys.blocks import with_blocks
from driftloc.surveys.links import DecodeParams
from driftloc.surveys.paths import Waypoints, read_path
from driftloc.surveys.pieces import walk_pieces
from driftloc.surveys.simulator.pcap import pcap_bytes
from driftloc.surveys.survey import Label
from driftloc.surveys.table import read_survey

CLEAN = "time,x,y\n0,0,0\n10,0,0\n20.5,10.5,0\n"


def read(tmp_path, text, encoding="utf-8"):
    (tmp_path / "path.csv").write_text(text, encoding)
    return read_path(tmp_path / "path.csv", "path.csv")


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Walk 3\n\nTime (s);X (m);Y (m)\n0;0;0\n\n10;0;0\n20,5;10,5;0\n", "utf-16"),
        ("y\tx\ttimestamp\tnote\n0\t10.5\t20.5\tend\n0\t0\t0\t\n0\t0\t10\t\n0\t0\t10\t\n", "utf-8-sig"),
        ("time,x,y\n1970-01-01T00:00:00,0,0\n1970-01-01 00:00:10,0,0\n1970-01-01T00:00:20.5Z,10.5,0\n", "utf-8"),
    ],
)
def test_a_path_as_users_save_it_is_the_clean_one(tmp_path, text, encoding):
    np.testing.assert_array_equal(read(tmp_path, text, encoding).cell(), read(tmp_path, CLEAN).cell())


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("0,0,0\n1,1,1\n", "no column is named"),
        ("time,x,y\n0,0,0\n", "two waypoints or more"),
        ("time,x,y\n0,0,0\n5,400,0\n", "80 m/s"),
        ("time,x,y\n0,0,0\n0,4,0\n9,4,4\n", "two waypoints have the time 0"),
        ("time,x,y\n0,0,0\nnoon,4,0\n", "row 3: time is 'noon'"),
        ("time,x,y\n0,0,0\n4,4,\n", "row 3: x or y is empty"),
        ("time,x,y,floor\n0,0,0,1\n9,4,4,2\n", "several floors"),
    ],
)
def test_a_faulty_path_is_refused_by_name(tmp_path, text, said):
    with pytest.raises(DriftlocError, match=f"path.csv.*{said}"):
        read(tmp_path, text)


def test_jitter_at_rest_is_neither_distance_nor_motion():
    time_s = np.arange(0, 20, 0.01)
    x = np.maximum(time_s - 10, 0) * 0.1
    path = Waypoints(time_s, np.column_stack([x, 0 * x]) + np.random.default_rng(0).normal(0, 5e-4, (len(x), 2)))
    assert path.walked(np.array([9.0, 19.0])) == pytest.approx([0, 0.9], abs=0.015)
    assert path.moving(np.array([5.0, 15.0])).tolist() == [False, True]


def test_a_pause_is_one_piece_and_doubt_is_greatest_midway_between_waypoints(tmp_path):
    streams = decode_capture(pcap_bytes(np.full((500, 64), 100j), time_s=np.arange(500) / 20)).streams()
    pause, *moving = walk_pieces(streams, read(tmp_path, CLEAN), Label(None), DecodeParams())
    assert (pause.label.position, pause.label.moving, pause.label.trust) == ((0, 0), False, 1)
    assert [own.label.position[0] for own in moving] == pytest.approx([0.9, 3, 5.1, 7.3, 9.4], abs=0.2)
    doubts = [own.label.doubt for own in moving]
    assert doubts[2] == pytest.approx(0.2 * 10.5 / 4, abs=0.02)
    assert max(doubts[0], doubts[-1]) < doubts[2] / 2
    assert sum(len(own.of(streams)[0]) for own in (pause, *moving)) == 411  # All up to 20.5 s, once each.


def test_a_path_on_another_clock_is_refused(tmp_path):
    streams = decode_capture(pcap_bytes(np.full((50, 64), 100j), time_s=1e9 + np.arange(50))).streams()
    with pytest.raises(DriftlocError, match=r"from 0\.0 to 20\.5 s, and its capture from 1000000000\.0"):
        walk_pieces(streams, read(tmp_path, CLEAN), Label(None), DecodeParams())


@pytest.mark.parametrize(("apart_m", "blocks"), [(0.3, 4), (6.0, 16)])
def test_a_walk_is_held_out_whole_unless_it_alone_covers_its_ground(apart_m, blocks):
    labels = {
        f"{walk}-{at:02d}": Label((2.0 * at, apart_m * walk), walk=f"w{walk}", moving=True, track=np.zeros((2, 5)))
        for walk, at in np.ndindex(4, 12)
    }
    found = with_blocks(labels, {})
    assert (
        len({own.block for own in found.values()}) == len({(own.walk, own.block) for own in found.values()}) == blocks
    )


def takes(tmp_path, columns, *rows):
    (tmp_path / "walk.csv").write_text(CLEAN)
    for index in range(len(rows)):
        (tmp_path / f"{index}.pcap").write_bytes(bytes([index]))
    table = pd.DataFrame(rows, columns=columns.split()).assign(
        file=[f"{at}.pcap" for at in range(len(rows))], role="ref"
    )
    table.to_csv(tmp_path / "survey.csv", index=False)
    return (read_survey(tmp_path / "survey.csv")["first_row"] - 2).tolist()


@pytest.mark.parametrize(
    ("columns", "rows", "firsts"),
    [
        ("x y receiver", [(0, 0, "a"), (1, 0, "a"), ("0.0", 0, "b"), (0, 0, "A"), (0, 0, "B")], [0, 1, 0, 3, 3]),
        ("path receiver", [("walk.csv", "a"), ("WALK.csv", "b")], [0, 0]),
        ("x y receiver take", [(0, 0, "a", "t"), ("", "", "b", "T"), (0, 0, "b", "u")], [0, 0, 2]),
        ("x y take", [(0, 0, 1), (0, 0, 2), (1, 0, 1)], [0, 1, 2]),
        ("x y path", [(0, 0, "north corridor"), (1, 0, "north corridor")], [0, 1]),
        ("room receiver", [("hall", "a"), ("Hall", "b"), ("bed", "a")], [0, 0, 2]),
    ],
)
def test_rows_that_were_recorded_together_are_one_take(tmp_path, columns, rows, firsts):
    assert takes(tmp_path, columns, *rows) == firsts


@pytest.mark.parametrize(
    ("columns", "rows", "said"),
    [
        ("x y receiver take", [(0, 0, "a", 1), (9, 0, "b", 1)], "rows 2 and 3 are one take but differ"),
        ("x y path", [(0, 0, "walk.csv")], "both a path and x and y"),
        ("path", [("gone.csv",)], "row 2: there is no file 'gone.csv'"),
        ("x y room", [(0, 0, "hall"), ("", "", "bed")], "row 3: x and y are empty"),
        ("room", [("hall",), ("",)], "row 3: room is empty"),
    ],
)
def test_a_place_in_doubt_is_refused(tmp_path, columns, rows, said):
    with pytest.raises(DriftlocError, match=said):
        takes(tmp_path, columns, *rows)
