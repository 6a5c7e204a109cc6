"""Assembles Nexmon packets, one per core and spatial stream, into frames."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from driftloc.arrays import Ints
from driftloc.captures.grids import fft_layout, fft_order, trusted_bins
from driftloc.captures.packets import EMPTY, Frames, Packets, commonest, known_dbm, split_by
from driftloc.captures.subbands import find_subbands

BLOCK = 512  # Frames whose values are in memory at once.
NOT_SENT = "a spatial stream that was not sent (ask for fewer with makecsiparams -N)"
DEAD_CORE = "a core whose values are all zero (leave it out with makecsiparams -C)"
INCOMPLETE = "frame with a core or stream missing (ask for fewer with makecsiparams -C and -N, or send more slowly)"


def assemble(
    packets: Packets, value_bits: int, full_scale: float | None, lost: tuple[int, ...], unframed: Counter[str]
) -> Iterator[Frames]:
    """Whole frames, each cropped to its own sub-band and to the streams that were sent.

    value_bits: the bits of a bin's word that are 0 when its value is. lost: the k that hold no estimate.
    """
    bins, fields = packets.codes.shape[1], packets.fields
    words = packets.codes.reshape(len(packets), -1).view("<u4")
    for whole in _whole_frames(packets, unframed):
        rows = _live_cores(whole, words, value_bits, unframed)
        shapes = []
        for block in np.split(rows, range(BLOCK, len(rows), BLOCK)):
            sizes, centres = np.full(len(block), bins), np.zeros(len(block), int)
            if bins > 64:
                csi = packets.format.values(packets.codes[block[:, :, 0]])
                sizes, centres = find_subbands(csi, fields["chanspec"][block[:, 0, 0]].astype(int) >> 8 & 7)
            sent = _streams_sent(words[block], value_bits)
            shapes.append(np.ravel_multi_index((sent, sizes, centres % bins), (9, bins + 1, bins)))
        for shape, chosen in split_by(np.concatenate(shapes)):
            streams, size, centre = map(int, np.unravel_index(shape, (9, bins + 1, bins)))
            unframed[NOT_SENT if streams else EMPTY] += rows[chosen, :, streams:].size
            if streams == 0:
                continue
            cropped = size < bins
            layout = fft_layout(
                size,
                full_scale,
                legacy=cropped and size == 64,
                lost=() if cropped else lost,
                antennas=rows.shape[1],
                streams=streams,
            )
            chains = rows[chosen, :, :streams].reshape(len(chosen), -1)
            rssi = fields["rssi"][chains[:, :1]] if "rssi" in fields else np.zeros((len(chosen), 1))
            yield Frames(layout, chains, known_dbm(rssi), (fft_order(size) + centre) % bins if cropped else None)


def _whole_frames(packets: Packets, unframed: Counter[str]) -> Iterator[Ints]:
    """Rows [frames, cores, streams] of the frames that have every stream on each of the receiver's usual cores."""
    core, stream = packets.fields["core"].astype(int), packets.fields["stream"].astype(int)
    chain = 8 * core + stream
    if (chain == chain[0]).all():
        yield np.arange(len(packets)).reshape(-1, 1, 1)
        return
    order = np.argsort(packets.fields["mac"], kind="stable")
    frame = _frame_numbers(packets.fields["mac"][order], packets.fields["sequence"][order], chain[order])
    order = order[np.lexsort((chain[order], frame))]
    sizes = np.bincount(frame)
    firsts = np.cumsum(sizes) - sizes
    cores = np.bitwise_or.reduceat(1 << core[order], firsts)
    streams = np.bitwise_or.reduceat(1 << stream[order], firsts)
    usual = commonest(np.repeat(cores, sizes))
    # Streams count up from the first that was asked for: a frame with a hole in them lost a packet.
    counted = streams // (1 << int(stream.min()))
    whole = (cores == usual) & (sizes == usual.bit_count() * np.bitwise_count(streams)) & (counted & counted + 1 == 0)
    unframed[INCOMPLETE] += int(sizes[~whole].sum())
    for size, chosen in split_by(sizes[whole]):
        yield order[firsts[whole][chosen, None] + np.arange(size)].reshape(len(chosen), usual.bit_count(), -1)


def _live_cores(rows: Ints, words: Ints, value_bits: int, unframed: Counter[str]) -> Ints:
    """Rows [frames, cores, streams] without the cores that are silent in most frames where another is not."""
    if rows.shape[1] == 1:
        return rows
    lit = (np.bitwise_or.reduce(words, axis=1, where=trusted_bins(words.shape[1])) & value_bits != 0)[rows[:, :, 0]]
    live = 2 * lit.sum(axis=0) >= lit.any(axis=1).sum()
    unframed[DEAD_CORE] += rows[:, ~live].size * int(live.any())
    return rows[:, live] if live.any() else rows


def _frame_numbers(mac: Ints, sequence: Ints, chain: Ints) -> Ints:
    """Numbers the frames, which are runs of one transmitter and sequence value in which no chain repeats."""
    opens = np.r_[True, (mac[1:] != mac[:-1]) | (sequence[1:] != sequence[:-1])]
    run = np.cumsum(opens) - 1
    # Retries and block acks reuse a value. Firmware sends chains in ascending order, and going by that keeps a
    # lost packet from pairing each later frame with half of the next.
    pairs, counts = np.unique(64 * run + chain, return_counts=True)
    opens[1:] |= np.isin(run[1:], pairs[counts > 1] // 64) & (chain[1:] <= chain[:-1])
    return np.cumsum(opens) - 1


def _streams_sent(words: Ints, value_bits: int) -> Ints:
    """How many leading streams of [frames, cores, streams, bins] are neither empty nor a copy of the first."""
    inner = words[..., trusted_bins(words.shape[-1])]
    sent = (np.bitwise_or.reduce(inner, axis=-1) & value_bits).all(axis=1)
    sent[:, 1:] &= (inner[:, :, 1:] != inner[:, :, :1]).any(axis=(1, 3))
    return np.logical_and.accumulate(sent, axis=1).sum(axis=1)
