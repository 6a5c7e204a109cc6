"""Turns the content of format 1 files into format 2. Both sides are released, so nothing here may change.

Format 1 stored few options. OPTIONS holds the values that release 0.1.0 had built in, and its defaults for those
that only fitting reads. Upkeep that it lacked has the first values that it had.
"""

from typing import Any

import numpy as np

from driftloc import archive
from driftloc.schema import KIND, Tree, to_tree

_KRIGING = {"lengths": [0.0625, 0.125, 0.25, 0.5, 1.0, 2.0], "ratios": [0.01, 10000.0, 25], "most_points": 300}
_KRIGING |= {"most_sightings": 96, "change_length": 0.35, "change_nats": [2.0, 4.0]}
_MULTIPATH = ["timing", "power", "profile", "paths", "half_band_paths", "noise", "variation", "balance"]
# fmt: off
OPTIONS: dict[str, dict[str, Any]] = {
    "decode": {"names": {}, "ignore": [], "min_points": 3, "min_frames": 10, "brief_frames": 10},
    "repair": {"sample": 200, "silent_db": 25.0, "negligible_copies": 1e-4, "delay_ns": 400.0, "prior_packets": 20,
               "loading": 1e-3, "edge_coherence": -1.0},
    "mfsd": {"cutoff": 5.0, "most_rejected": 0.4, "delay_ns": 400.0, "smallest_scale": 0.02},
    "esc": {"most_rejected": 0.4, "staggers": 3, "harmless_misfit": 0.002},
    "features": {"quantiles": [0.05, 0.25, 0.5, 0.75, 0.95], "moments": 5, "same_state": 0.96, "run": 20,
                 "run_ranks": [1, 2, 3, 4, 6, 9, 13, 18], "noise_bands": 14, "channel_delays": [-8.0, 14.0],
                 "profile_delays": [-6.0, 12.0], "paths": 16, "half_band_paths": 10, "edge": 2, "largest_subarray": 48,
                 "fading_bands": 30, "echo_reach": 5, "sample": 128, "deepest_fade": 1e-4},
    "coral": {"ridge": 1e-3, "widest": 256, "landmarks": 512, "blur": 0.05, "iterations": 200},
    "area": {"reach": 2.0, "long_step": 0.9, "sparse_reach": 1.5, "cells_per_reach": 10, "most_cells": 8000,
             "finest": 0.01, "stride": 0.0, "aisle": [0.0, 0.0]},
    "train": {"seed": 0, "sources": ["map", "rssi", "network", "spots"], "folds": 9, "network_folds": 3, "epochs": 15,
              "batch": 64, "fewest_steps": 16, "learning_rate": 0.005, "weight_decay": 0.05, "device": "auto"},
    "network": {"channels": 32, "blocks": 3, "experts": 3, "active_experts": 2, "instance_norm": True,
                "excitation": True, "side_input": True, "side_width": 16, "side_limit": 5.0, "dropout": 0.3,
                "balance": 0.1},
    "fusion": {"unsurveyed_penalty": 2.0, "map_say": 0.5, "fewest_packets": 15, "median_steps": 20,
               "sampled_bursts": 6, "weight_folds": 3, "largest_weight": 5.0, "sparsity": 1.0, "misfit_quantile": 0.99,
               "misfit_margin": 3.0, "median_boost": 1.0, "flat": 1e9},
    "alarm": {"limit": 3.0, "slack": 0.15, "agreement_slack": 0.25, "most_per_visit": 1.5, "memory": 0.5,
              "same_error": 0.15, "wide_traffic": 0.6, "most_visits": 48, "largest_offset_db": 20,
              "offset_nats": 2.0, "notable_db": 3.0, "gone_after": 6.0, "retake": 6, "fewest_retaken": 3},
    "tracker": {"speed": 0.8, "memory": 60.0, "smoothing": 0.7, "new_place": 2.0, "still": 0.01, "moved": 0.08,
                "new_fading": 2.0, "rest_memory": 60.0, "moving_say": 1.0},
    "terms.map": {**_KRIGING, "directions": 8, "neighbours": 4, "burst_penalty": 4.0, "ridge": 0.01,
                  "selection_discount": 0.5, "degrees": 15.0, "blocks": _MULTIPATH, "fewest_packets": [1, 1]},
    "terms.rssi": {**_KRIGING, "degrees": 4.0, "step_db": 1.0, "fewest_visits": 6, "most_adopted": 32},
    "terms.network": {"degrees": 4.0},
    "terms.spots": {"ridge": 1.5, "chance_folds": 8, "prior_spread": 0.35, "prior_pairs": 4,
                    "separations": [0.0, 0.5, 1.0, 1.5, 2.0, 2.5, 3.0, 3.5], "sharpness": 1.5, "aged_match": 0.55,
                    "least_share": 0.0005, "most_share": 0.98,
                    "blocks": {"fading": 0.5, "echoes": 2.0, "antenna_phase": 1.0, "stream_phase": 1.0,
                               "stream_echoes": 1.0, "crossed_phase": 0.6, "rssi": 1.0},
                    "full_width": 3, "same_visit": 0.9, "most_evidence": 10.0, "most_visits": 256,
                    "revised_sessions": 24, "sweeps": 4, "elsewhere": 0.2, "same_place": 0.6, "revisit": 0.1,
                    "share_prior_visits": 48, "nearest_visit": 0.0, "most_labelled": 32},
}
# fmt: on


def migrate_model(old: Tree) -> Tree:
    atlas = old["atlas"]
    area = dict(atlas["area"])
    area["neighbours"], area["support"] = area.pop("links"), {ap: own["cells"] for ap, own in atlas["coverage"].items()}
    sections = "decode", "area", "train", "network", "fusion", "alarm", "tracker"
    return {
        "id": archive.digest(old),  # What format 1 states know the model by.
        "links": {address: _link(old, address) for address in old["preparations"]},
        "area": area,
        "terms": _terms(old),
        "fusions": atlas["fusions"],
        "misfit_limits": dict(zip(("map", "rssi"), atlas["misfit_limit"].tolist(), strict=True)),
        "params": {name: OPTIONS[name] for name in sections},
        "simulated": old["simulated"],
        "validation": {},
        "point_errors": None,
    }


def migrate_history(old: Tree, spots: object) -> Tree:
    """A state held only the links that it had heard. The others' are in `spots`, the model's own term."""
    surveyed = to_tree(spots)

    def state(own: Tree) -> Tree:
        aligned = {address: each for address, each in own["aps"].items() if each["traffic"]}
        learnt = {
            address: each["spots"] for address, each in own["aps"].items() if len(each["spots"]["traffic"]["odds"])
        }
        return {
            "terms": {"spots": surveyed | {"links": surveyed["links"] | learnt}} if learnt else {},
            "alignments": {
                address: {key: each[key] for key in ("traffic", "correction")} for address, each in aligned.items()
            },
            **{key: own[key] for key in ("seen", "sessions", "drift")},
        }

    return {"model": old["model"], "states": list(map(state, old["states"]))}


def _link(old: Tree, address: str) -> Tree:
    own, anchor = old["preparations"][address], old["anchor"]
    layout = dict(own["receiver"]["layout"])
    layout["antennas"] = layout.pop("receivers")
    depth = {key: value for key, value in own["depth"].items() if key != "subcarriers"}
    steps = {
        "repair": ({}, own["receiver"] | {"layout": layout}),
        "mfsd": ({"enabled": depth["limit"] != float("inf")}, depth),
        "esc": (own["esc"], {}),
        "features": (own["features"], {"front_end": own["front_end"]}),
        "coral": (anchor["options"], {"source": anchor["source"][address], "sessions": {}}),
    }
    return {
        "name": old["names"][address],
        "layout": layout,
        "rotation": _rotation(own["receiver"]),
        "steps": [{KIND: name, "params": OPTIONS[name] | options, **rest} for name, (options, rest) in steps.items()],
    }


def _rotation(receiver: Tree) -> int:
    """The covariance of the bins shows which way a Pi's firmware gave the quarter turn of a 40 MHz frame."""
    above = int(np.searchsorted(receiver["subcarriers"], 0))
    if receiver["layout"]["full_scale"] != 8191 or receiver["layout"]["fft_size"] != 128:
        return 1
    step = np.linalg.inv(receiver["precision"])[above, above - 1]
    return -1 if -step.imag > 0.5 * abs(step) else 1


def _terms(old: Tree) -> Tree:
    terms: Tree = {}
    for address, coverage in old["atlas"]["coverage"].items():
        for name, link_map in coverage["terms"].items():
            options = OPTIONS["terms." + name.removeprefix("quiet_")]
            terms.setdefault(name, {KIND: name, "maps": {}, "params": options})["maps"][address] = link_map
    if "network" in terms:
        terms["network"] |= {"inputs": {"window": old["window"], "side": _MULTIPATH}, "graphs": old["networks"]}
    return terms | {"spots": {KIND: "spots", "links": old["anchor"]["spots"], "params": OPTIONS["terms.spots"]}}
