"""Links with CSI: offsets, the alarm, access points that come and go, and repair."""

from dataclasses import replace
from itertools import islice

import numpy as np
import pytest
from offices import OFFICE, centroid_error, table_of

import driftloc
from driftloc import Locator
from driftloc.captures.reader import decode_capture
from driftloc.cli.status import describe
from driftloc.live.watch import DriftWatch
from driftloc.model.state import Health, State
from driftloc.surveys.simulator.site import simulate
from driftloc.upkeep.adaptation import adapt, check
from driftloc.upkeep.status import status
from studies import faults

FIRST, SECOND, THIRD = (f"02:00:00:00:00:0{number}" for number in (1, 2, 3))


def later(**changes):
    return [own for own in simulate(replace(OFFICE, test_packets=50, **changes)) if own.role == "test"]


def observed(model, captures, change=lambda take: take):
    takes = ({own.transmitter: own for own in decode_capture(capture.pcap()).streams()} for capture in captures)
    return [model.observe(change(take).values()) for take in takes]


def scores(model, state, heard, captures):
    """The mean error, and the share within the radius."""
    fixes = [model.fix(own, state) for own in heard]
    errors = np.array([np.hypot(fix.x - own.x, fix.y - own.y) for fix, own in zip(fixes, captures, strict=True)])
    return errors.mean(), np.mean(errors <= [fix.radius_90 for fix in fixes])


def words(model, state):
    return [own["status"] for own in status(model, state)["links"].values()]


def nearest_to_advice(locator, captures):
    advised = [(own["x"], own["y"]) for own in locator.status()["retake"]]
    nearest = (min(captures, key=lambda own: np.hypot(own.x - x, own.y - y)) for x, y in advised)
    return list({id(own): own for own in nearest}.values())


def test_healthy_traffic_is_left_alone_from_wherever_it_comes(office):
    _, test, locator = office
    model, heard = locator.model, observed(locator.model, test)
    for part in (heard, [own for own, capture in zip(heard, test, strict=True) if capture.x < 6], heard[:1] * 30):
        state = adapt(model, State(), part)
        assert (words(model, state), state.alarm, status(model, state)["retake"]) == (["ok"] * 3, False, [])


def test_changes_of_power_are_measured_and_taken_out(office):
    model, captures = office[2].model, later(power_db={1: -10.0, 2: 7.0})
    heard = observed(model, captures)
    state = adapt(model, State(), heard[20:])
    assert [own["offset_db"] for own in status(model, state)["links"].values()] == pytest.approx([-10, 7, 0], abs=2.5)
    assert (words(model, state), state.alarm) == (["offset", "offset", "ok"], False)
    assert (
        scores(model, state, heard[:20], captures[:20])[0] < 0.7 * scores(model, State(), heard[:20], captures[:20])[0]
    )
    assert words(model, adapt(model, state, observed(model, office[1]))) == ["ok"] * 3, "and forgotten when they end"


def test_another_device_shifts_every_link(office):
    _, test, locator = office
    heard = observed(locator.model, test, lambda take: faults.shifted(take, dict.fromkeys(take, -8)))
    assert status(locator.model, adapt(locator.model, State(), heard))["device_offset_db"] == pytest.approx(-8, abs=1.5)


def swapped(take):
    return faults.renamed(take, {FIRST: SECOND, SECOND: FIRST})


def test_a_broken_link_is_named_within_one_session(office):
    _, test, locator = office
    heard = observed(locator.model, test, lambda take: faults.garbled(take, FIRST, np.random.default_rng(0)))
    state = adapt(locator.model, State(), heard)
    assert (words(locator.model, state), state.alarm) == (["changed", "ok", "ok"], True)


def with_four_links(seed, folder):
    """The model and the test captures of an office with a fourth access point."""
    captures = list(simulate(replace(OFFICE, access_points=4, seed=seed)))
    reference, test = ([own for own in captures if own.role == role] for role in ("reference", "test"))
    return driftloc.fit(table_of(reference, folder)).model, test


@pytest.fixture(scope="module")
def four_links(tmp_path_factory):
    """The access points stand unevenly, so that no swap is another's mirror image."""
    return with_four_links(1, tmp_path_factory.mktemp("four"))


@pytest.mark.slow
def test_a_swap_that_mirrors_another_is_flagged_and_not_acted_on(tmp_path):
    model, test = with_four_links(0, tmp_path)
    state = adapt(model, State(), observed(model, test, swapped))
    assert (words(model, state), state.alarm, state.read_as) == (["changed"] * 4, True, {})


def test_swapped_access_points_are_read_as_each_other_until_they_are_put_back(four_links):
    model, test = four_links
    heard = observed(model, test, swapped)
    state = adapt(model, State(), heard)
    links = status(model, state)["links"]
    assert (words(model, state), state.alarm) == (["changed", "changed", "ok", "ok"], False)
    assert [own.get("read_as") for own in links.values()] == [SECOND, FIRST, None, None]
    assert f"{FIRST} has taken the place of {SECOND}" in "\n".join(describe(status(model, state)))
    assert scores(model, replace(state, terms={}), heard, test) == scores(model, State(), observed(model, test), test)
    assert words(model, adapt(model, state, observed(model, later(access_points=4, seed=1)))) == ["ok"] * 4


def test_a_swap_that_is_only_likely_is_flagged_and_not_acted_on(four_links):
    model, test = four_links
    heard = observed(model, test, swapped)
    states = (check(model, State(), heard[:count]) for count in range(2, len(heard)))
    first = next(state for state in states if state.alarm or state.read_as)
    assert (first.alarm, first.read_as) == (True, {})


def test_among_three_a_swap_looks_like_a_move_until_points_are_retaken(office, tmp_path):
    _, test, locator = office
    model, heard = locator.model, observed(locator.model, test, swapped)
    locator = Locator(model, adapt(model, State(), heard[::2]))
    assert (words(model, locator.state), locator.state.alarm, locator.state.read_as) == (["changed"] * 3, True, {})
    frozen, flagged = (scores(model, state, heard[1::2], test[1::2]) for state in (State(), locator.state))
    assert flagged[0] == pytest.approx(frozen[0])
    assert not any(model.fix(own, locator.state).familiar for own in heard)

    names = {FIRST: SECOND, SECOND: FIRST}
    retaken = [
        replace(own, heard={names.get(address, address): packets for address, packets in own.heard.items()})
        for own in nearest_to_advice(locator, test[::2])
    ]
    locator.adapt(table_of(retaken, tmp_path))
    assert (locator.state.alarm, locator.state.read_as) == (False, names)
    sound = scores(model, State(), observed(model, test[1::2]), test[1::2])[0]
    assert scores(model, locator.state, heard[1::2], test[1::2])[0] < 1.1 * sound < frozen[0]


@pytest.mark.slow
def test_among_three_a_move_that_looks_like_a_swap_is_settled_by_retaken_points(office, tmp_path):
    model, captures = office[2].model, later(moved=(1,), test_points=80)
    heard = observed(model, captures)
    locator = Locator(model, adapt(model, State(), heard[::2]))
    assert (words(model, locator.state), locator.state.alarm, locator.state.read_as) == (["changed"] * 3, True, {})
    locator.adapt(table_of(nearest_to_advice(locator, captures[::2]), tmp_path))
    assert (words(model, locator.state), locator.state.alarm) == (["changed", "ok", "ok"], False)
    frozen, repaired = (scores(model, state, heard[1::2], captures[1::2])[0] for state in (State(), locator.state))
    assert repaired < 0.85 * frozen


@pytest.mark.slow
def test_among_four_a_move_is_not_taken_for_a_swap_of_two_others(four_links):
    model, captures = four_links[0], later(moved=(3,), test_points=80, access_points=4, seed=1)
    heard = observed(model, captures)
    state = adapt(model, State(), heard[::2])
    assert (words(model, state)[2], state.alarm, state.read_as) == ("changed", True, {})
    frozen, flagged = (scores(model, own, heard[1::2], captures[1::2])[0] for own in (State(), state))
    assert flagged < 1.05 * frozen


def test_a_link_that_was_broken_for_a_while_is_as_surveyed_afterwards(office):
    _, test, locator = office
    model = locator.model
    state = adapt(
        model, State(), observed(model, test, lambda take: faults.garbled(take, FIRST, np.random.default_rng(0)))
    )
    state = adapt(model, state, observed(model, test))
    assert (words(model, state), state.alarm) == (["ok"] * 3, False)


@pytest.mark.slow
def test_a_moved_access_point_loses_its_say_and_retaken_points_give_it_back(office, tmp_path):
    model, captures = office[2].model, later(moved=(2,), test_points=80)
    heard = observed(model, captures)
    locator = Locator(model, adapt(model, State(), heard[::2]))
    assert (words(model, locator.state), locator.state.alarm) == (["ok", "changed", "ok"], True)
    frozen, silenced = (scores(model, state, heard[1::2], captures[1::2]) for state in (State(), locator.state))
    assert (silenced[0] < 0.9 * frozen[0], silenced[1] > max(0.85, frozen[1])) == (True, True)

    locator.adapt(table_of(nearest_to_advice(locator, captures[::2]), tmp_path))
    assert (locator.state.alarm, locator.status()["links"][SECOND]["has_say"]) == (False, True)
    assert scores(model, locator.state, heard[1::2], captures[1::2])[0] < 0.85 * frozen[0]
    # The other two links do nearly as well as three, so the repair shows in what the moved one says alone.
    alone = [{SECOND: own[SECOND]} for own in heard[1::2]]
    repaired, stale = (scores(model, state, alone, captures[1::2])[0] for state in (locator.state, State()))
    assert repaired < 0.9 * centroid_error(office[0], captures[1::2]) < stale


def test_an_answer_from_suspect_links_alone_is_a_guess_with_a_wide_radius(office):
    _, test, locator = office
    model, (heard,) = locator.model, observed(locator.model, test[:1])
    sure, guess = model.fix(heard), model.fix(heard, State(health=dict.fromkeys(heard, Health(evidence=1))))
    assert (guess.x, guess.y, sure.familiar, guess.familiar) == (sure.x, sure.y, True, False)
    assert guess.radius_90 > max(7, sure.radius_90)


@pytest.mark.slow
def test_one_under_a_new_address_is_mapped_by_the_others_and_a_phone_is_not(office):
    model, captures, rng = office[2].model, later(test_points=100), np.random.default_rng(0)

    def replaced(take):
        phone = replace(take[THIRD], transmitter="phone", rssi=0 * take[THIRD].rssi + rng.normal(-45, 3))
        return faults.renamed(take, {FIRST: "new"}) | {"phone": phone}

    heard = observed(model, captures, replaced)
    state = adapt(model, State(), heard[::2])
    links = status(model, state)["links"]
    assert (links[FIRST]["status"], links["new"], links["phone"]["has_say"]) == (
        "gone",
        {"status": "new", "offset_db": 0, "has_say": True},
        False,
    )
    without = replace(state, terms=state.terms | {"rssi": replace(state.terms["rssi"], adopted={})})
    assert scores(model, state, heard[1::2], captures[1::2])[0] < scores(model, without, heard[1::2], captures[1::2])[0]


def test_track_corrects_an_offset_and_silences_a_link_with_nothing_adapted(office):
    _, test, locator = office
    model = locator.model

    def broken(take):
        return faults.shifted(faults.garbled(take, FIRST, np.random.default_rng(0)), {SECOND: 12})

    watch = DriftWatch(model, before := State())
    for count, heard in enumerate(islice(observed(model, test, broken), 30), 1):
        watch.add(heard)
        assert watch.state.alarm == (count >= 4)
    assert (words(model, watch.state), watch.learnt) == (["changed", "offset", "ok"], before)


def test_advised_points_lie_closer_to_the_rest_than_random_ones_do(office):
    area, rng = office[2].model.area, np.random.default_rng(0)

    def gap(points):
        return np.linalg.norm(area.cells[:, None] - area.cells[points], axis=2).min(axis=1).mean()

    chance = [gap(rng.choice(area.points, 6, replace=False)) for _ in range(50)]
    assert gap(area.spread_evenly(np.arange(area.points), 6)) < np.quantile(chance, 0.1)
