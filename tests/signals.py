"""Simulated packets with faults of a test's own choosing, and small surveys of them."""

import numpy as np

from driftloc.captures.reader import decode_capture
from driftloc.model.fit import Prepared, fit_model
from driftloc.params import Params
from driftloc.steps.bursts import Bursts
from driftloc.surveys.simulator import radio
from driftloc.surveys.simulator.channel import channel_states, random_building
from driftloc.surveys.simulator.pcap import pcap_bytes
from driftloc.surveys.survey import Label, Survey


def clean_codes(seed, packets=300, states=3):
    """[packets, 64] at a random place of one building, with no fault. The channel jumps between `states`."""
    building = random_building(20, 12, np.random.default_rng(0))
    rng = np.random.default_rng(seed)
    place = np.append(rng.uniform([1, 1], [19, 11]), 1.0)
    channel = channel_states(building, np.array([4.0, 5.0, 2.4]), place, states, rng)[
        np.arange(packets) * states // packets
    ]
    noisy = radio.add_noise(radio.add_timing_offset(channel * radio.front_end(), rng), 28.0, rng)
    return radio.pin_null_bins(radio.quantise(radio.control_gain(noisy, rng)), rng)


def stream_of(codes):
    (stream,) = decode_capture(pcap_bytes(codes)).streams()
    return stream


def lone_link(values, positions=None, sessions=None):
    """A survey of the link "ap", with a take for each of `values`. By default they lie a metre apart."""
    positions = [(float(x), 0.0) for x in range(len(values))] if positions is None else positions
    takes = [f"{index:04}" for index in range(len(values))]
    labels = map(Label, map(tuple, positions), sessions or [0] * len(values), strict=True)
    return Survey(dict(zip(takes, labels, strict=True)), {"ap": dict(zip(takes, values, strict=True))})


def bursts_of(spectra=None, packets=None, **blocks):
    """By default one burst, of all the `spectra`."""
    spectra = np.zeros((1, 1)) if spectra is None else spectra
    packets = np.array(packets or [len(spectra)])
    return Bursts(blocks, packets, np.zeros(len(packets)), spectra)


def fitted(takes, labels, params=None):
    """What `fit_model` gives for streams by take, each in a list."""
    survey = Survey.of_takes(
        labels, {take: {own.transmitter: own for own in streams} for take, streams in takes.items()}
    )
    prepared = Prepared.of(survey).through(params or Params())
    return fit_model(prepared.survey, prepared.links, params or Params())
