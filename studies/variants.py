"""What the ablations compare with the default."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from driftloc.arrays import Bools
from driftloc.captures.stream import Stream
from driftloc.model.params import NetworkParams, TrainParams
from driftloc.options import option, section
from driftloc.params import Params
from driftloc.physics.multipath import NOISE_FLOOR_BLOCKS
from driftloc.physics.spectra import at_rail, power
from driftloc.steps.coral import CoralParams
from driftloc.steps.esc import EscParams
from driftloc.steps.mfsd import MfsdParams
from driftloc.steps.repair import Repair
from driftloc.steps.windows import AugmentParams
from driftloc.terms.maps import MultipathMapParams
from studies.observed import Observed, held_out_words
from studies.protocols import Protocol, as_traffic, as_trained, network_alone

Fault = Callable[[Stream, Repair], Bools]
"""Marks the packets that conventional pipelines throw away in place of repairing them."""


GroupName = Literal["packets", "alignment", "features", "window", "network"]
NO_NETWORK = "The network is left out here, for the default too."


@section("ablations")
class AblationsParams:
    groups: tuple[GroupName, ...] = option(
        ("packets", "alignment", "features", "window", "network"), "Which kinds of ablation to run.", min_length=1
    )
    seeds: int = option(3, "Runs of each variant, from train.seed upwards.", ge=1)
    packets: int = option(1200, "Reference captures are thinned to this many packets of each access point.", ge=1)
    windows: tuple[int, ...] = option((20, 70, 100), "The values of W to compare with augment.window.")


@dataclass(frozen=True)
class Setting:
    """One thing to run. `discard` marks packets to throw away."""

    protocol: Protocol
    params: Params
    discard: Fault | None = None

    def changing(self, section: type, **values: Any) -> Setting:
        return replace(self, params=self.params.changing(section, **values))


@dataclass(frozen=True)
class Variant:
    """The verdict is about `subject`: what the variant takes from the default, or else what it `adds`."""

    title: str
    subject: str
    setting: Setting
    adds: bool = False


@dataclass(frozen=True)
class Group:
    """Variants that share a default, and the method whose answers are scored."""

    title: str
    notes: list[str]
    method: str
    default: Setting
    variants: dict[str, Variant]

    @property
    def settings(self) -> list[Setting]:
        return [self.default, *(variant.setting for variant in self.variants.values())]


def plan(observed: Observed, params: AblationsParams) -> dict[str, Group]:
    """The chosen groups, less any variant that is the site's default already."""
    fit = observed.params
    maps = Setting(as_trained, fit)
    unit = held_out_words(observed.reference)
    trained = [f"Validation is the train stage's: whole reference {unit} are held out.", NO_NETWORK]
    part = f"Each seed holds out another of {fit[TrainParams].network_folds} parts of the reference {unit}"
    alone = [f"{part}. The network trained on the rest answers, alone, both that part and the test captures."]
    network = Setting(network_alone, fit)
    builders: dict[GroupName, Callable[[], dict[str, Group]]] = {
        "packets": lambda: _packets(maps, trained),
        "alignment": lambda: _alignment(
            replace(maps, protocol=as_traffic), [f"{part}, which then arrives as unlabelled traffic.", NO_NETWORK]
        ),
        "features": lambda: _features(maps, trained, observed),
        "window": lambda: _window(network, alone, params.windows),
        "network": lambda: _network(network, alone),
    }
    return {
        key: replace(group, variants=variants)
        for name in params.groups
        for key, group in builders[name]().items()
        if (variants := {key: each for key, each in group.variants.items() if each.setting != group.default})
    }


def _without(subject: str, setting: Setting) -> Variant:
    return Variant(f"Without {subject}", subject, setting)


def _instead(subject: str, setting: Setting) -> Variant:
    return Variant(subject, subject, setting, adds=True)


def _packets(default: Setting, notes: list[str]) -> dict[str, Group]:
    variants = {
        "saturation_recovery": Variant(
            "Discarding pinned or clipped packets", "saturation recovery", replace(default, discard=saturated)
        ),
        "bin_repair": Variant(
            "Discarding packets with a stuck or clipped bin", "bin repair", replace(default, discard=damaged)
        ),
        "mfsd": _without("MFSD", default.changing(MfsdParams, enabled=False)),
        "esc": _without("ESC", default.changing(EscParams, enabled=False)),
    }
    discarding = "Packets are discarded before thinning. A capture left without an answer is given the centroid."
    return {"packets": Group("Recovery and filters", [*notes, discarding], "default", default, variants)}


def _alignment(default: Setting, notes: list[str]) -> dict[str, Group]:
    variants = {
        "adaptation": _without("adaptation", default.changing(CoralParams, method="none")),
        "coral": Variant("CORAL as the aligner", "CORAL", default.changing(CoralParams, method="coral"), adds=True),
    }
    return {"alignment": Group("Alignment", notes, "default", default, variants)}


def _features(default: Setting, notes: list[str], observed: Observed) -> dict[str, Group]:
    mapped = default.params[MultipathMapParams].blocks

    def dropping(*names: str) -> Setting:
        return default.changing(MultipathMapParams, blocks=tuple(name for name in mapped if name not in names))

    present = {name for heard in observed.reference.values() for bursts in heard.values() for name in bursts.blocks}
    variants = {name: _without(name.replace("_", " "), dropping(name)) for name in mapped if name in present}
    variants["noise_floor"] = _without("the whole noise floor", dropping(*NOISE_FLOOR_BLOCKS))
    notes = [*notes, "Blocks overlap, so one that the others can stand in for shows no effect."]
    return {
        "features": Group("Physical features", notes, "default", default, variants),
        "features_csi_only": Group("Physical features, without RSSI", notes, "csi_only", default, variants),
    }


def _window(default: Setting, notes: list[str], windows: tuple[int, ...]) -> dict[str, Group]:
    variants = {f"w{size}": _instead(f"W = {size}", default.changing(AugmentParams, window=size)) for size in windows}
    notes = [*notes, "W cuts the spectra only: the side features and the maps come from whole bursts."]
    return {
        "window": Group(
            f"Window length, against W = {default.params[AugmentParams].window}", notes, "network", default, variants
        )
    }


def _network(default: Setting, notes: list[str]) -> dict[str, Group]:
    shape = default.params[NetworkParams]
    variants = {
        "augment": _without("varied batches", default.changing(AugmentParams, enabled=False)),
        "coordinates": _instead("x and y as the output", default.changing(NetworkParams, cells=0)),
        "instance_norm": _without("instance norm", default.changing(NetworkParams, instance_norm=False)),
        "excitation": _without("squeeze-and-excitation", default.changing(NetworkParams, excitation=False)),
    }
    for active in range(1, shape.experts + 1):
        kind = "Dense" if active == shape.experts else "Sparse"
        subject = f"{kind}: {active} of {shape.experts} experts"
        variants[f"experts_{active}"] = _instead(subject, default.changing(NetworkParams, active_experts=active))
    title = f"Network, against {shape.active_experts} of {shape.experts} experts"
    return {"network": Group(title, notes, "network", default, variants)}


def saturated(stream: Stream, repair: Repair) -> Bools:
    """Packets with a chain that is pinned (its maximum is at DC) or clipped (an occupied bin is at the rail)."""
    layout = repair.layout
    occupied = stream.csi[..., layout.columns(layout.occupied)]
    faulty = at_rail(occupied, layout)
    if 0 in layout.subcarriers:
        faulty |= power(stream.csi[..., layout.columns([0])]) >= power(occupied).max(axis=2, keepdims=True)
    return np.any(faulty, axis=(1, 2))


def damaged(stream: Stream, repair: Repair) -> Bools:
    """Packets with a stuck or clipped bin. A repair may leave a clipped one as it was."""
    recorded = stream.csi[..., repair.columns]
    return ((repair(stream).csi != recorded) | at_rail(recorded, repair.layout)).any(axis=(1, 2))
