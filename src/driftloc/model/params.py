"""The options that belong to a model as a whole. Those of a step or a term stand beside it."""

from dataclasses import dataclass
from typing import Literal

from driftloc.options import option, section
from driftloc.schema import stored
from driftloc.surveys.area import AreaParams
from driftloc.surveys.links import DecodeParams


@section("train")
class TrainParams:
    seed: int = option(0, "Seeds the folds, the weights and the batches.", ge=0)
    sources: tuple[str, ...] = option(
        ("map", "rssi", "network", "spots"),
        "The terms that a position may draw on. Validation weighs each. [network] gives the network's own answer.",
        min_length=1,
    )
    folds: int = option(9, "Folds of whole blocks of space that validate the maps.", ge=2)
    most_held_out: int = option(800, "Takes that validation answers. A larger survey uses fewer of its folds.", ge=10)
    network_folds: int = option(3, "Folds of whole blocks of space that validate the network.", ge=2)
    epochs: int = option(8, "Passes over a link's windows. A small survey repeats within a pass.", ge=1)
    batch: int = option(64, "Windows per step.", ge=2)
    fewest_steps: int = option(16, "Steps in a pass over a small survey.", ge=1)
    learning_rate: float = option(0.005, "The peak of the one-cycle schedule.", gt=0)
    weight_decay: float = option(0.05, "AdamW's weight decay.", ge=0)
    device: Literal["auto", "cpu", "cuda"] = option("auto", "Where to train. auto takes a GPU when there is one.")


@section("network")
class NetworkParams:
    channels: int = option(32, "Width of the residual blocks and of each expert.", ge=4)
    blocks: int = option(3, "Residual blocks. Each halves the time axis.", ge=1)
    experts: int = option(3, "Experts in the mixture.", ge=1)
    active_experts: int = option(2, "Experts that run for each window. As many as `experts` makes it dense.", ge=1)
    instance_norm: bool = option(True, "Standardise each window as a whole, which removes gain.")
    excitation: bool = option(True, "Squeeze-and-excitation in each block.")
    side_input: bool = option(True, "Also give the experts the burst's physical features.")
    side_width: int = option(64, "The width that those features are reduced to.", ge=1)
    side_limit: float = option(5.0, "Standard deviations at which each is clipped, so that none swamps the rest.", gt=0)
    cells: int = option(64, "The most points over which the experts give a posterior. With 0 they give x and y.", ge=0)
    blur: float = option(0.5, "How far the truth is spread over those points, as a share of their spacing.", gt=0)
    dropout: float = option(0.3, "Dropout before the experts.", ge=0, lt=1)
    balance: float = option(0.1, "The weight of the loss that spreads windows over the experts.", ge=0)


@section("fusion")
class FusionParams:
    unsurveyed_penalty: float = option(2.0, "Nats against a cell for each link heard now but not surveyed there.", ge=0)
    map_say: float = option(0.5, "How much the maps count among spots, which hold some of the same evidence.", ge=0)
    fewest_packets: int = option(15, "A take with fewer, after the filters, cannot measure the noise floor.", ge=1)
    median_steps: int = option(200, "The most Weiszfeld iterations towards the posterior's geometric median.", ge=1)
    median_boost: float = option(2.0, "The factor by which their stride grows while it helps.", ge=1)
    flat: float = option(0.3, "Nats from even under which a posterior's median may lie outside the area.", ge=0)
    sampled_bursts: int = option(6, "Bursts of each held-out take on which the weights are fitted.", ge=1)
    weight_folds: int = option(3, "Folds that keep a take's own evidence out of the weights that answer it.", ge=2)
    largest_weight: float = option(5.0, "The most that a term can count.", gt=0)
    sparsity: float = option(1.0, "Nats over the survey per unit of weight, so that luck earns a term nothing.", ge=0)
    luck: float = option(
        2.0, "Nats of gain over the survey that vouch for nothing. Weights shrink by their share.", ge=0
    )
    usual_spread: float = option(0.5, "How far from its usual weight a term's is expected to lie on a new site.", gt=0)
    doubt: float = option(2.5, "Radii by which a held-out take must miss for its coordinates to be doubted.", gt=0)
    misfit_quantile: float = option(0.99, "The share of held-out bursts that fit better than the limit.", ge=0, le=1)
    misfit_margin: float = option(3.0, "Nats added to that limit, beyond which a take is unfamiliar.")
    motion_db: float = option(20.0, "The spread of a burst's `variation` from which the device may be moving.", gt=0)
    motion_margin: float = option(30.0, "More nats that are then allowed, without the noise floor.", ge=0)


@section("alarm")
class AlarmParams:
    limit: float = option(
        3.0, "Nats of evidence against a link's maps that make it suspect, and raise the alarm.", gt=0
    )
    slack: float = option(0.15, "Nats forgiven on each visit, so that traffic which says nothing never adds up.", ge=0)
    agreement_slack: float = option(0.25, "More, where the evidence is that of the maps, which is noisy.", ge=0)
    most_per_visit: float = option(1.5, "Nats from one visit, so that no odd take raises the alarm alone.", gt=0)
    memory: float = option(0.5, "The share of that evidence that is carried to the next session.", ge=0, le=1)
    same_error: float = option(0.15, "Visits this near, as a share of the area's reach, err alike.", gt=0)
    wide_traffic: float = option(0.6, "Traffic counts less if it ranges over less than this share of a link.", gt=0)
    most_visits: int = option(48, "Of a session, for each strongest link, on which links are judged.", ge=1)
    largest_offset_db: int = option(20, "Of a link's RSSI or noise floor, that is looked for.", ge=0)
    offset_nats: float = option(2.0, "By which another offset must beat the one in force.", ge=0)
    notable_db: float = option(3.0, "The least offset that `status` speaks of.", gt=0)
    gone_after: float = option(6.0, "Visits that should have heard a link with CSI, after which it is gone.", ge=0)
    retake: int = option(6, "Points that `status` advises, for each suspect link or else each floor.", ge=1)
    fewest_retaken: int = option(3, "Retaken points that give a suspect link its say again.", ge=1)


@section("tracker")
class TrackerParams:
    speed: float = option(0.8, "Typical speed of the device while it moves, in metres a second.", gt=0)
    memory: float = option(60.0, "Seconds over which earlier places are forgotten, which ends a wrong lock.", gt=0)
    smoothing: float = option(0.7, "Seconds over which fixes are averaged, which is also the lag.", gt=0)
    new_place: float = option(2.0, "The least seconds in which a walker reaches a place whose errors are new.", gt=0)
    new_fading: float = option(0.8, "The same while the CSI shows motion, when each fix averages over fading.", gt=0)
    still: float = option(0.01, "The squared Hellinger distance between fixes of a device at rest.", ge=0)
    moved: float = option(0.08, "The same, of one that is elsewhere.", gt=0)
    moving_say: float = option(0.5, "How much earlier places count while the CSI shows motion.", ge=0, le=1)
    rest_memory: float = option(86400.0, "In place of `memory`, while the fading shows the device to be at rest.", gt=0)
    room_margin: tuple[float, float] = option(
        (0.3, 0.9), "By which another room must be likelier to gain on the one shown: on the move, and at rest."
    )
    room_patience: float = option(0.3, "What it must gain to be shown, in seconds times that excess.", ge=0)
    device_db: float = option(
        6.0, "How much louder or quieter than the surveyed one another moving device may be.", gt=0
    )


@stored("decode", "area", "train", "network", "fusion", "alarm", "tracker")
@dataclass(frozen=True)
class ModelParams:
    decode: DecodeParams
    area: AreaParams
    train: TrainParams
    network: NetworkParams
    fusion: FusionParams
    alarm: AlarmParams
    tracker: TrackerParams
