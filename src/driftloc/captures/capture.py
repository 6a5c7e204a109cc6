"""A decoded capture: its packets as recorded, and the frames that they make."""

from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from driftloc.arrays import Complexes, Ints
from driftloc.captures.packets import Fields, Frames, Packets, split_by
from driftloc.captures.rotation import undo_rotation
from driftloc.captures.stream import KINDS, UNKNOWN_KIND, Layout, Stream

BLOCK_VALUES = 1 << 18  # Converted at once, which bounds the temporary arrays.
Parts = list[tuple[Packets, Frames]]


@dataclass(frozen=True)
class Capture:
    """groups: the packets, one group for each format and shape.

    skipped: the number of records that gave no packet, by reason.
    truncated: whether the file ends inside a record.
    """

    groups: tuple[Packets, ...]
    skipped: dict[str, int]
    truncated: bool = False

    def __len__(self) -> int:
        return sum(map(len, self.groups))

    def __repr__(self) -> str:
        return f"<Capture of {len(self)} packets, {sum(self.skipped.values())} skipped, truncated={self.truncated}>"

    @cached_property
    def csi(self) -> Complexes:
        """complex64 [packets, bins], or [packets, receivers, streams, tones] for a PC's card, as the file has them.

        Where packets differ in shape, the smaller ones are padded with NaN.
        """
        if len(self.groups) == 1:
            return self.groups[0].csi
        places = _places([group.fields["record"] for group in self.groups])
        (_, most), *others = sorted(zip(places, self.groups, strict=True), key=lambda own: -len(own[0]))
        # Spreading the commonest packets' codes over every row is far cheaper than moving their values.
        is_most = np.ones(len(self), bool)
        is_most[np.concatenate([rows for rows, _ in others])] = False
        csi = most.format.values(most.codes.take(is_most.cumsum() - 1, axis=0))
        parts = [group.csi for _, group in others]
        if (shape := tuple(map(max, csi.shape, *(part.shape for part in parts), strict=True))) != csi.shape:
            csi, smaller = np.empty(shape, np.complex64), csi
            csi[0] = np.nan
            csi[1:] = csi[0]  # Copying rows is quicker than filling them.
            csi[*map(slice, smaller.shape)] = smaller
        for (rows, _), part in zip(others, parts, strict=True):
            csi[rows] = np.nan
            csi[rows, *map(slice, part.shape[1:])] = part
        return csi

    @cached_property
    def fields(self) -> Fields:
        """The header fields that every packet has, each [packets] in file order, and `transmitter` as text."""
        tables = [group.columns() for group in self.groups]
        order = np.argsort(np.concatenate([table["record"] for table in tables]))
        shared = [name for name in tables[0] if all(name in table for table in tables)]
        return {name: np.concatenate([table[name] for table in tables])[order] for name in shared}

    @cached_property
    def transmitters(self) -> dict[str, int]:
        """Packets by transmitter, the busiest first."""
        counts: Counter[str] = Counter()
        for group in self.groups:
            names, which = group.transmitters()
            counts.update(dict(zip(names, np.bincount(which).tolist(), strict=True)))
        return dict(counts.most_common())

    @property
    def unframed(self) -> dict[str, int]:
        """The number of packets that are in no stream, by reason."""
        return self._framing[1]

    def frame_counts(self) -> dict[tuple[str, Layout], int]:
        """The length of each of `streams()`, by transmitter and layout, without building them."""
        return {key: _length(parts) for key, parts in self._framing[0].items()}

    def median_rssi(self) -> dict[tuple[str, Layout], float]:
        """Likewise, the dBm of each one's strongest antenna. NaN where the packets carry none."""
        return {key: _median_rssi(parts) for key, parts in self._framing[0].items()}

    def kind_counts(self) -> dict[tuple[str, Layout], dict[str, int]]:
        """Likewise, the number of each one's frames by their 802.11 type."""
        kinds = {key: np.concatenate([_kinds(*own) for own in parts]) for key, parts in self._framing[0].items()}
        return {key: {KINDS[kind]: len(rows) for kind, rows in split_by(own)} for key, own in kinds.items()}

    def why_no_frames(self) -> str:
        """What to say after the name of a capture that has packets but no stream."""
        reasons = "; ".join(f"{count:,} x {reason}" for reason, count in Counter(self.unframed).most_common(3))
        return f"has no usable CSI or scan in its packets: {reasons}."

    def streams(self) -> list[Stream]:
        """One stream for each transmitter and layout, the longest first."""
        return [_stream(*key, parts) for key, parts in self._framing[0].items()]

    def frame_records(self) -> list[Ints]:
        """For each of `streams()`, the record at which each frame starts, which orders frames across streams."""
        return [np.sort(np.concatenate(_records(parts))) for parts in self._framing[0].values()]

    @cached_property
    def _framing(self) -> tuple[dict[tuple[str, Layout], Parts], dict[str, int]]:
        found: defaultdict[tuple[str, Layout], Parts] = defaultdict(list)
        unframed: Counter[str] = Counter()
        for group in self.groups:
            names, which = group.transmitters()
            for frames in group.format.frames(group, unframed):
                for index, chosen in split_by(which[frames.rows[:, 0]]):
                    part = replace(frames, rows=frames.rows[chosen], rssi=frames.rssi.take(chosen, axis=0))
                    found[names[index], frames.layout].append((group, part))
        return dict(sorted(found.items(), key=lambda item: (-_length(item[1]), item[0][0]))), dict(+unframed)


def _length(parts: Parts) -> int:
    return sum(len(frames.rows) for _, frames in parts)


def _median_rssi(parts: Parts) -> float:
    rssi = np.concatenate([np.fmax.reduce(frames.rssi, axis=1) for _, frames in parts])
    return float(np.median(rssi[known])) if (known := np.isfinite(rssi)).any() else np.nan


def _records(parts: Parts) -> list[Ints]:
    return [group.fields["record"][frames.rows[:, 0]] for group, frames in parts]


def _places(records: list[Ints]) -> list[Ints]:
    """Where the items of each array fall when all are merged in ascending order."""
    if len(records) == 1 and (records[0][1:] > records[0][:-1]).all():
        return [np.arange(len(records[0]))]
    merged = np.sort(np.concatenate(records), kind="stable")
    return [merged.searchsorted(part) for part in records]


def _stream(transmitter: str, layout: Layout, parts: Parts) -> Stream:
    length = _length(parts)
    csi = np.empty((length, layout.chains, len(layout.subcarriers)), np.complex64)
    rssi, time_ns = np.empty((length, parts[0][1].rssi.shape[1]), np.float32), np.empty(length, np.int64)
    kind = np.empty(length, np.uint8)
    for place, (group, frames) in zip(_places(_records(parts)), parts, strict=True):
        rssi[place], time_ns[place] = frames.rssi, group.fields["time_ns"][frames.rows[:, 0]]
        kind[place] = _kinds(group, frames)
        step = max(1, BLOCK_VALUES // csi[0].size)
        for start in range(0, len(place), step):
            values = _values(group, frames, frames.rows[start : start + step])
            if len(values) == length and (place[1:] > place[:-1]).all():
                csi = values
            else:
                csi[place[start : start + step]] = values
    return Stream(transmitter, layout, csi, rssi, time_ns, kind)


def _values(group: Packets, frames: Frames, rows: Ints) -> Complexes:
    """[frames, chains, bins] of some of the `frames`."""
    values = group.format.values(group.codes.take(rows, axis=0)).reshape(len(rows), frames.layout.chains, -1)
    if frames.bins is not None:
        values = values.take(frames.bins, axis=-1)
        values[..., frames.bins < 0] = 0
    undo_rotation(values, frames.layout, frames.rotation)
    return values


def _kinds(group: Packets, frames: Frames) -> Ints:
    """Each frame's index into KINDS."""
    if "frame_control" not in group.fields:
        return np.full(len(frames.rows), UNKNOWN_KIND)
    return group.fields["frame_control"][frames.rows[:, 0]] >> 2 & 3
