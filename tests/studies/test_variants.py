from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from signals import lone_link

from driftloc.captures.stream import Layout, Stream
from driftloc.model.params import NetworkParams, TrainParams
from driftloc.params import Params
from driftloc.physics.multipath import MULTIPATH_BLOCKS
from driftloc.pipeline.store import read_reference, read_test
from driftloc.steps.repair import Repair, RepairParams
from studies.ablations import observed_under, run_seeds, score_group
from studies.inputs import thin
from studies.observed import Observed, held_out_takes
from studies.protocols import as_trained, network_cost
from studies.transfer import TransferParams, draw_points, transfer_answers
from studies.variants import AblationsParams, Group, Setting, Variant, damaged, plan, saturated

LAYOUT = Layout(64, tuple(range(-8, 9)), (*range(-8, 0), *range(1, 9)), full_scale=8191.0)


@pytest.fixture(scope="module")
def observed(tiny_site):
    return Observed.of(read_reference(tiny_site), read_test(tiny_site), tiny_site.params)


def noise(packets):
    codes = np.random.default_rng(0).integers(-900, 900, (packets, 1, 17, 2)) @ [1, 1j]
    codes[..., 8] = 0
    return Stream("ap", LAYOUT, codes.astype(np.complex64), np.arange(packets, dtype=np.float32)[:, None])


def test_each_kind_of_discarding_finds_its_own_packets():
    stream = noise(200)
    repair = Repair.fit(lone_link([stream]), "ap", RepairParams())
    stream.csi[3, 0, 8] = 5000
    stream.csi[5, 0, 2] = 8191
    stream.csi[7, 0, 12] = stream.csi[7, 0, 11]
    assert np.flatnonzero(saturated(stream, repair)).tolist() == [3, 5]
    assert np.flatnonzero(damaged(stream, repair)).tolist() == [5, 7]


def test_thinning_keeps_whole_runs_from_end_to_end():
    assert thin(noise(23), 9, 3).rssi.ravel().tolist() == [0, 1, 2, 10, 11, 12, 20, 21, 22]
    assert len(thin(noise(8), 9, 3)) == 8


def test_held_out_parts_cover_the_reference_once_and_leave_no_trace(observed):
    parts = [held_out_takes(observed.reference, fold, 3) for fold in range(3)]
    assert sorted(take for part in parts for take in part) == sorted(observed.reference)
    rest = observed.holding_out(parts[0])
    assert set(rest.traffic) == parts[0]
    assert {label.position for label in rest.traffic.labels.values()} == {None}
    assert not parts[0] & {take for own in rest.reference.links.values() for take in own}
    assert not parts[0] & set(rest.reference.labels)


def test_every_physical_block_is_ablated(observed):
    physical = set(MULTIPATH_BLOCKS) - {"balance"}  # One antenna has none.
    variants = plan(observed, AblationsParams(groups=("features",)))["features"].variants
    assert set(variants) == {*physical, "noise_floor"}
    terms = observed.fit(variants["timing"].setting.params).model.terms
    assert terms["map"].needs() == physical - {"timing"}
    assert not any("timing" in term.needs() for term in terms.values())


def test_discarding_every_packet_answers_nothing(tiny_site, observed):
    setting = Setting(as_trained, observed.params, discard=lambda stream, _: np.ones(len(stream), bool))
    left = observed_under(setting, observed, read_reference(tiny_site), read_test(tiny_site), 1000)
    assert run_seeds(setting, left, 2) == {}


def test_an_expert_costs_what_its_two_layers_do(observed):
    shape = observed.params[NetworkParams]
    one, two, dense = (
        network_cost(observed, observed.params.changing(NetworkParams, active_experts=active)) for active in (1, 2, 3)
    )
    expert = (shape.channels + shape.side_width) * shape.channels + shape.channels * shape.cells
    assert two.multiply_adds - one.multiply_adds == dense.multiply_adds - two.multiply_adds == expert
    assert one.parameters == dense.parameters == dense.active_parameters
    assert two.active_parameters - one.active_parameters == expert + shape.channels + shape.cells


def test_giving_up_costs_the_centroid_and_a_verdict_is_about_its_subject():
    def tables(**errors):
        rows = [
            (seed, method, "a", capture, error, False)
            for seed in range(3)
            for method, own in errors.items()
            for capture, error in enumerate(own)
        ]
        table = pd.DataFrame(rows, columns=["seed", "method", "ap", "take", "error", "right"])
        return {"validation": table, "test": table}

    default, choosy, mute, better = (
        Setting(as_trained, Params().changing(TrainParams, seed=seed)) for seed in range(4)
    )
    scored = {
        default: tables(default=[2.0] * 20, centroid=[6.0] * 20),
        choosy: tables(default=[1.0] * 5),
        mute: {},
        better: tables(default=[1.5] * 20),
    }
    variants = {
        "choosy": Variant("", "", choosy),
        "mute": Variant("", "", mute),
        "removed": Variant("", "", better),
        "added": Variant("", "", better, adds=True),
    }
    figures = score_group(Group("", [], "default", default, variants), scored, None)["variants"]
    assert {
        key: (own["test"]["answered"], own["test"]["mde_m"], own["test"]["verdict"]) for key, own in figures.items()
    } == {
        "choosy": (0.25, 4.75, "helps"),
        "mute": (0, 6, "helps"),
        "removed": (1, 1.5, "hurts"),
        "added": (1, 1.5, "helps"),
    }
    assert figures["choosy"]["test"]["when_answered"]["difference_m"] == -1


def test_transfer_sees_only_the_drawn_captures_and_only_one_arm_sees_the_others(tiny_site, observed):
    link, *others = observed.links
    own, traffic = read_reference(tiny_site).select(links=[link]).loaded(), read_test(tiny_site).sessions()[0]
    drawn = draw_points(own, 5, 0)
    assert len(own.select(drawn).points) == 5

    def answers(reference, own):
        table = transfer_answers(replace(observed, reference=reference), own, traffic, TransferParams((5,), draws=1))
        return {method: rows[["x", "y"]].to_numpy() for method, rows in table.groupby("method")}

    honest = answers(observed.reference, own)
    unread = answers(
        observed.reference.map(lambda each, take, bursts: None if each == link else bursts),
        own.map(lambda _, take, stream: stream if take in drawn else None),
    )
    assert all(np.array_equal(honest[method], unread[method]) for method in honest)
    fewer = answers(observed.reference.select(links=[link, others[0]]), own)
    assert np.array_equal(honest["alone"], fewer["alone"])
    assert not np.allclose(honest["with_others"], fewer["with_others"])
