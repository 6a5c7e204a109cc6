from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from driftloc.evaluation.studies.ablation import observed_under, run_seeds, score_group
from driftloc.evaluation.studies.discarding import damaged, saturated
from driftloc.evaluation.studies.observed import held_out_captures, thin
from driftloc.evaluation.studies.protocols import as_trained, network_cost
from driftloc.evaluation.studies.transfer import TransferParams, draw_points, transfer_answers
from driftloc.evaluation.studies.variants import AblationsParams, Group, Setting, Variant, plan
from driftloc.physics.features import multipath_names
from driftloc.physics.recovery import fit_receiver
from driftloc.pipeline.thinned import observe_site
from driftloc.pipeline.traffic import read_traffic
from driftloc.training.fit import FitParams
from projects import read_reference

from driftloc.captures.stream import Layout, Stream

LAYOUT = Layout(64, tuple(range(-8, 9)), (*range(-8, 0), *range(1, 9)), full_scale=8191.0)


@pytest.fixture(scope="module")
def observed(tiny_site):
    return observe_site(tiny_site, 1000)


def noise(packets):
    codes = np.random.default_rng(0).integers(-900, 900, (packets, 1, 17, 2)) @ [1, 1j]
    codes[..., 8] = 0
    return Stream("ap", LAYOUT, codes.astype(np.complex64), np.arange(packets, dtype=np.float32)[:, None])


def test_each_kind_of_discarding_finds_its_own_packets():
    stream = noise(200)
    receiver = fit_receiver(lambda: [stream])
    stream.csi[3, 0, 8] = 5000
    stream.csi[5, 0, 2] = 8191
    stream.csi[7, 0, 12] = stream.csi[7, 0, 11]
    assert np.flatnonzero(saturated(stream, receiver)).tolist() == [3, 5]
    assert np.flatnonzero(damaged(stream, receiver)).tolist() == [5, 7]


def test_thinning_keeps_whole_runs_from_end_to_end():
    assert thin(noise(23), 9, 3).rssi.ravel().tolist() == [0, 1, 2, 10, 11, 12, 20, 21, 22]
    assert len(thin(noise(8), 9, 3)) == 8


def test_held_out_parts_cover_the_reference_once_and_leave_no_trace(observed):
    parts = [held_out_captures(observed.labels, fold, 3) for fold in range(3)]
    assert sorted(capture for part in parts for capture in part) == sorted(label.capture for label in observed.labels)
    rest = observed.holding_out(parts[0])
    assert {capture for session in rest.sessions for capture in session} == parts[0]
    assert not parts[0] & {capture for own in rest.prepared.values() for capture in own.observations}
    assert not parts[0] & {label.capture for label in rest.labels}


def test_every_physical_block_is_ablated_in_reference_and_traffic(observed):
    blocks = next(iter(observed.surveyed()[0].heard.values()))
    variants = plan(observed, AblationsParams(groups=("features",)))["features"].variants
    assert set(variants) == {*multipath_names(blocks), "noise_floor"}
    name = multipath_names(blocks)[0]
    pruned = observed_under(variants[name].setting, observed, {}, [], 1000)
    heard = [
        *pruned.surveyed()[0].heard.values(),
        *(s.blocks for s in next(iter(pruned.sessions[0].values())).values()),
    ]
    assert all(set(own) == set(blocks) - {name} for own in heard)


def test_discarding_every_packet_answers_nothing(tiny_site, observed):
    setting = Setting(as_trained, observed.params, discard=lambda stream, _: np.ones(len(stream), bool))
    reference = {ap: streams.items() for ap, streams in read_reference(tiny_site).items()}
    assert run_seeds(setting, observed_under(setting, observed, reference, read_traffic(tiny_site), 1000), 2) == {}


def test_an_expert_costs_what_its_two_layers_do(observed):
    shape = observed.params.network
    one, two, dense = (
        network_cost(observed, replace(observed.params, network=replace(shape, active_experts=active)))
        for active in (1, 2, 3)
    )
    expert = (shape.channels + 16) * shape.channels + shape.channels * 2
    assert two.multiply_adds - one.multiply_adds == dense.multiply_adds - two.multiply_adds == expert
    assert one.parameters == dense.parameters == dense.active_parameters
    assert two.active_parameters - one.active_parameters == expert + shape.channels + 2


def test_giving_up_costs_the_centroid_and_a_verdict_is_about_its_subject():
    def tables(**errors):
        rows = [
            (seed, method, "a", capture, error, False)
            for seed in range(3)
            for method, own in errors.items()
            for capture, error in enumerate(own)
        ]
        table = pd.DataFrame(rows, columns=["seed", "method", "ap", "capture", "error", "right"])
        return {"validation": table, "test": table}

    default, choosy, mute, better = (Setting(as_trained, FitParams(), dropped=(name,)) for name in "abcd")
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
    (ap, streams), traffic = next(iter(read_reference(tiny_site).items())), read_traffic(tiny_site)[:1]
    params = TransferParams(points=(5,), draws=1)
    drawn = draw_points([label for label in observed.labels if label.capture in streams], 5, 0)
    assert len({label.point for label in drawn}) == 5

    def answers(observed, streams):
        table = transfer_answers(observed, ap, streams, traffic, params)
        return {method: own[["x", "y"]].to_numpy() for method, own in table.groupby("method")}

    honest = answers(observed, streams)
    only_drawn = dict.fromkeys(streams) | {label.capture: streams[label.capture] for label in drawn}
    unread = answers(replace(observed, prepared={**observed.prepared, ap: None}), only_drawn)
    assert all(np.array_equal(honest[method], unread[method]) for method in honest)
    fewer = answers(replace(observed, prepared=dict(list(observed.prepared.items())[:2])), streams)
    assert np.array_equal(honest["alone"], fewer["alone"])
    assert not np.allclose(honest["with_others"], fewer["with_others"])
