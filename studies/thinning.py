"""Poorer versions of a decoded survey, as a hurried surveyor or a smaller installation would have it."""

from collections import Counter
from dataclasses import replace

import numpy as np

from driftloc.captures.stream import SCANS, Stream
from driftloc.surveys.blocks import with_blocks
from driftloc.surveys.decoding import Decoded
from driftloc.surveys.survey import Survey

SHARE, PACKETS, FEWEST_POINTS = 4, 10, 3


def quarter_of_points(decoded: Decoded, seed: int) -> Decoded:
    """Drawn at random. A walk is kept or left whole."""
    reference = decoded.reference
    unit = {take: own.walk or repr(own.place) for take, own in reference.labels.items()}
    units = np.random.default_rng(seed).permutation(sorted(set(unit.values())))
    kept = set(units[: max(FEWEST_POINTS, round(len(units) / SHARE))].tolist())
    labels = {take: own for take, own in reference.labels.items() if unit[take] in kept}
    reference = Survey(with_blocks(labels, {take: take for take in labels}), reference.links)
    mapped = [link for link, takes in reference.links.items() if len(set(map(reference.place, takes))) >= FEWEST_POINTS]
    return _on_links(replace(decoded, reference=reference), mapped)


def few_packets(decoded: Decoded) -> Decoded:
    """Of each link in each take at rest, test takes too. A take of scans keeps one."""

    def brief(survey: Survey[Stream]) -> Survey[Stream]:
        def first(link: str, take: str, stream: Stream) -> Stream:
            is_whole_walk = survey.labels[take].walk and survey.labels[take].position is None
            return stream if is_whole_walk else stream[: 1 if link == SCANS else PACKETS]

        return survey.map(first)

    return replace(decoded, reference=brief(decoded.reference), test=brief(decoded.test))


def one_link(decoded: Decoded) -> Decoded:
    """The one that the most reference takes hear. Of scans, one access point that is much heard later too."""
    reference = decoded.reference
    if (link := reference.largest_first()[0]) != SCANS:
        return _on_links(decoded, [link])
    surveyed, later = (
        Counter(name for scans in own.links[SCANS].values() for name in scans.aps) for own in (reference, decoded.test)
    )
    kept = max(sorted(surveyed), key=lambda name: surveyed[name] * later[name])

    def alone(link: str, take: str, stream: Stream) -> Stream:
        rssi = stream.rssi[:, [name == kept for name in stream.aps]]
        return replace(stream, rssi=rssi, aps=(kept,))[np.isfinite(rssi).any(axis=1)]

    reference, test = (
        own.select(links=[SCANS]).map(alone).where(lambda own: len(own) > 0) for own in (reference, decoded.test)
    )
    return replace(decoded, reference=reference, test=test)


def without_rssi(decoded: Decoded) -> Decoded:
    def hidden(link: str, take: str, stream: Stream) -> Stream:
        return replace(stream, rssi=np.full_like(stream.rssi, np.nan))

    return replace(
        decoded, reference=decoded.reference.with_csi().map(hidden), test=decoded.test.with_csi().map(hidden)
    )


def _on_links(decoded: Decoded, links: list[str]) -> Decoded:
    test = decoded.test.select(links=decoded.test.links.keys() & links)
    return replace(decoded, reference=decoded.reference.select(links=links), test=test, strangers={})
