import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from signals import lone_link

from driftloc.surveys.survey import Label, OnDemand, Survey

LABELS = {"c": Label((1.0, 0.0), 0), "a": Label((2.0, 0.0), 1), "b": Label((0.0, 5.0), 1), "deaf": Label((9.0, 9.0), 0)}
TAKES = {"a": {"x": 1, "y": 2}, "b": {"y": 3}, "c": {"x": 4}, "unlabelled": {"z": 5}}


@given(st.permutations(list(LABELS.items())), st.permutations(list(TAKES.items())))
def test_the_order_in_which_takes_are_given_reaches_nothing(labels, takes):
    survey = Survey.of_takes(dict(labels), dict(takes))
    assert list(survey.items()) == [("c", {"x": 4}), ("a", {"x": 1, "y": 2}), ("b", {"y": 3})]
    assert {link: list(own) for link, own in survey.links.items()} == {"x": ["c", "a"], "y": ["a", "b"]}
    assert survey.points.tolist() == [[0, 5], [1, 0], [2, 0]]
    assert survey.by_point() == ["b", "c", "a"]


def test_a_part_holds_only_its_own_takes_links_and_points():
    survey = Survey.of_takes(LABELS, TAKES)
    assert dict(survey.without({"a", "c"})) == {"b": {"y": 3}}
    assert survey.select(links=["x"]).points.tolist() == [[1, 0], [2, 0]]
    assert {number: list(own) for number, own in survey.sessions().items()} == {0: ["c"], 1: ["a", "b"]}


def test_nothing_is_read_until_it_is_asked_for():
    read = []
    survey = Survey(LABELS, {"x": OnDemand("abc", lambda take: read.append(take) or take)})
    part = survey.map(lambda link, take, value: link + value).without({"a"})
    assert (len(part), "b" in part, len(part.folds("take", 2)), read) == (2, True, 2, [])
    assert (part["b"], read) == ({"x": "xb"}, ["b"])


@pytest.mark.parametrize(("unit", "sizes"), [("place", [8, 8, 8]), ("session", [12, 12]), ("take", [8, 8, 8])])
def test_folds_share_out_each_group_and_never_split_a_unit(unit, sizes):
    survey = lone_link(range(24), np.repeat(np.arange(12.0), 4).reshape(24, 2), [0, 1] * 12)
    groups = {take: "ab"[int(take) >= 12] for take in survey}
    folds = survey.folds(unit, 3, 5, groups)
    assert list(map(len, folds)) == sizes
    assert [sum(groups[take] == "a" for take in fold) for fold in folds] == [size // 2 for size in sizes]
    key = {"place": survey.position, "session": lambda take: survey.labels[take].session, "take": str}[unit]
    assert sum(len(set(map(key, fold))) for fold in folds) == len(set(map(key, survey)))
