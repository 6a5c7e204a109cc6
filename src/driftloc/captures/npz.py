"""CSI that someone has saved as NumPy arrays, from any radio or dataset."""

import io
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from tokenize import TokenError
from typing import Any

import numpy as np
from numpy.typing import NDArray

from driftloc.arrays import Complexes
from driftloc.captures.grids import EXTENT, sent_subcarriers
from driftloc.captures.packets import EMPTY, UNTIMED_NS, Fields, Frames, Packets, known_dbm
from driftloc.captures.records import WholeFileScanner, check_size, keep
from driftloc.captures.scans import LATEST_S, ap_name
from driftloc.captures.stream import RSSI_RANGE_DBM, Layout
from driftloc.errors import DriftlocError

MAGIC = b"PK\x03\x04"
REQUIRED, OPTIONAL = ("csi", "subcarriers", "fft_size"), ("rssi", "time", "transmitter")
MOST_CHAINS, LARGEST_FFT = 64, 2048
AMPLITUDES = 1e-3, 1e9  # Of the median. Beyond them, products leave the range of float32.
Arrays = Mapping[str, NDArray[Any]]


@dataclass(frozen=True)
class Saved:
    """Codes are the complex64 values [frames, chains, bins]. Fields may have `rssi`, or `rssi_0` and on."""

    layout: Layout
    name = "npz"

    def values(self, codes: Complexes) -> Complexes:
        return codes

    def frames(self, packets: Packets, unframed: Counter[str]) -> Iterator[Frames]:
        levels = [column for name, column in packets.fields.items() if name.startswith("rssi")]
        rssi = known_dbm(np.column_stack(levels or [np.zeros(len(packets))]))
        filled = np.any(packets.codes[..., self.layout.columns(self.layout.occupied)], axis=(1, 2))
        (rows,) = keep(filled, EMPTY, unframed, np.arange(len(packets)))
        yield Frames(self.layout, rows[:, None], rssi[rows], rotation="none")


class NpzScanner(WholeFileScanner):
    def read(self, file: io.BytesIO) -> list[Packets]:
        arrays = _load(file)
        csi = arrays["csi"].reshape(len(arrays["csi"]), -1, arrays["csi"].shape[-1])
        layout = _layout(arrays)
        with np.errstate(over="ignore"):
            csi = csi.astype(np.complex64, copy=False)
        broken = ~np.isfinite(csi)
        csi[broken] = 0
        used = layout.columns(layout.occupied)
        _check_values(csi[:: 1 + len(csi) // 1000, :, used], layout)
        # Some tools write NaN for the pilots.
        whole = ~np.any((broken & ~broken.all(axis=0))[..., used], axis=(1, 2))
        packets = Packets(Saved(layout), _fields(arrays, layout), csi)
        self.skipped += Counter({"frame with NaN or infinite values": int((~whole).sum())})
        return [packets if whole.all() else packets[whole]] if whole.any() else []


def _load(file: io.BytesIO) -> Arrays:
    try:
        with np.load(file) as archive:
            if not any(name.endswith(".npy") for name in archive.zip.namelist()):
                raise DriftlocError("it is compressed. Unpack it first.")
            check_size(sum(member.file_size for member in archive.zip.infolist()), file.getbuffer().nbytes)
            arrays = {name.casefold(): archive[name] for name in archive if name.casefold() in REQUIRED + OPTIONAL}
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, NotImplementedError, RuntimeError) as error:
        raise DriftlocError(
            f"it is a zip or .npz file that is cut or damaged ({error}). Unpack or save it again."
        ) from None
    except ValueError, SyntaxError, MemoryError, TypeError, TokenError:
        raise DriftlocError("it holds Python objects, or is damaged. Save arrays of numbers or of str.") from None
    if missing := [name for name in REQUIRED if not isinstance(arrays.get(name), np.ndarray)]:
        raise DriftlocError(f"it has no array named {missing[0]}. An .npz needs {', '.join(REQUIRED)}.")
    csi = arrays["csi"]
    if csi.dtype.kind not in "iufc" or csi.ndim not in (2, 3, 4) or not csi.size:
        raise DriftlocError(f"its csi is {csi.dtype} {list(csi.shape)}. Save numbers as [frames, chains, bins].")
    return arrays


def _layout(arrays: Arrays) -> Layout:
    csi, size, k = arrays["csi"], arrays["fft_size"], arrays["subcarriers"].ravel()
    if size.size != 1 or size.dtype.kind not in "iuf" or size.item() not in range(16, LARGEST_FFT + 1):
        raise DriftlocError("its fft_size is no FFT's. Give 64, 128, 256 or 512 for 20, 40, 80 or 160 MHz.")
    fft_size, (antennas, streams) = int(size.item()), [*csi.shape[1:-1], 1, 1][:2]
    if len(k) != csi.shape[-1] or antennas * streams > MOST_CHAINS:
        raise DriftlocError(
            f"its csi is {list(csi.shape)}, with {len(k)} subcarriers. Put the axes as [frames, chains, bins]."
        )
    if k.dtype.kind not in "iuf" or not np.isin(k, np.arange(fft_size) - fft_size // 2).all() or len(set(k)) < len(k):
        raise DriftlocError(
            f"its subcarriers must be distinct whole numbers from {-(fft_size // 2)} to {(fft_size - 1) // 2}. "
            "Count them from the centre of the band."
        )
    subcarriers = tuple(k.astype(int).tolist())
    # Null bins hold what the radio left there, which must not tell places apart.
    occupied = set(subcarriers) & set(sent_subcarriers(fft_size)) if fft_size in EXTENT else set(subcarriers) - {0}
    if not occupied:
        raise DriftlocError("none of its subcarriers carries a signal. Count them from the centre of the band.")
    return Layout(fft_size, subcarriers, tuple(sorted(occupied)), antennas, streams, has_phase=csi.dtype.kind == "c")


def _check_values(sample: Complexes, layout: Layout) -> None:
    if not layout.has_phase and (sample.real < 0).any():
        raise DriftlocError("its csi is real and has negative values. Save complex values, or amplitudes not in dB.")
    if sample.any() and not AMPLITUDES[0] <= (usual := np.median(np.abs(sample[sample != 0]))) <= AMPLITUDES[1]:
        raise DriftlocError(f"its amplitudes are about {usual:.0e}. Scale every file's by one factor, to about 100.")


def _fields(arrays: Arrays, layout: Layout) -> Fields:
    count = len(arrays["csi"])
    fields: Fields = {"record": np.arange(count), "time_ns": np.arange(count) * UNTIMED_NS}
    if "time" in arrays:
        seconds = _each(arrays, "time", "iuf")[:, 0].astype(float)
        if not (np.abs(seconds) < LATEST_S).all():
            raise DriftlocError("its time is not in seconds, or has NaN. Convert it, or leave it out.")
        fields["time_ns"] = np.rint(seconds * 1e6).astype(np.int64) * 1000
    if "rssi" in arrays:
        rssi = _each(arrays, "rssi", "iuf", layout.antennas).astype(np.float32)
        if ((rssi > 0) | (rssi < RSSI_RANGE_DBM[0] - 1)).any():
            raise DriftlocError("its rssi is not in dBm, such as -55. Convert it, or leave it out.")
        fields |= {f"rssi_{at}" if rssi.shape[1] > 1 else "rssi": own for at, own in enumerate(rssi.T)}
    if "transmitter" in arrays:
        names, which = np.unique(_each(arrays, "transmitter", "iuSU")[:, 0], return_inverse=True)
        texts = (name.decode(errors="replace") if isinstance(name, bytes) else str(name) for name in names.tolist())
        fields["ap"] = np.array([ap_name(text) or Saved.name for text in texts], object)[which]
    return fields


def _each(arrays: Arrays, name: str, kinds: str, width: int = 1) -> NDArray[Any]:
    """[frames, 1 or width]. One value stands for every frame."""
    values, count = arrays[name], len(arrays["csi"])
    if values.dtype.kind not in kinds or not (values.size in (1, count) or values.shape == (count, width)):
        raise DriftlocError(f"its {name} is {values.dtype} {list(values.shape)}. Give one for each of {count} frames.")
    return np.resize(values, (count, max(1, values.size // count)))
