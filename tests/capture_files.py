"""Writes captures byte by byte from the formats' descriptions, sharing no code with the decoders."""

import io
import struct

import numpy as np

MAC = "02:00:00:00:00:01"
CHANSPECS = {64: 0xD024, 128: 0xD826, 256: 0xE02A}


def subcarriers(bins):
    return np.r_[: bins // 2, -bins // 2 : 0]


def channel(bins, seed=0, scale=400):
    """A smooth multipath response in whole codes, in FFT order."""
    rng = np.random.default_rng(seed)
    gains = (rng.normal(size=5) + 1j * rng.normal(size=5)) * np.exp(-np.arange(5) / 2)
    response = np.exp(-2j * np.pi * np.outer(subcarriers(bins) * 312.5e3, rng.uniform(0, 150e-9, 5))) @ gains
    return np.round(scale * response / np.sqrt(np.mean(np.abs(response) ** 2)))


def rotated(csi, k=None):
    """As a transmitter sends it: IEEE 802.11-2020, 19.3.7 and 21.3.7.5. The last axis is the subcarriers `k`."""
    k = subcarriers(csi.shape[-1]) if k is None else np.array(k)
    if k.max() < 64:
        return csi * np.where((k > 0) & (k.max() > 32), 1j, 1)
    lowest = (k < -192) | ((k >= 0) & (k < 64)) if k.max() > 128 else k < -64
    return csi * np.where(lowest, 1, -1)


def tones(inner, outer, centres=(0,)):
    return np.array([centre + k for centre in centres for k in range(-outer, outer + 1) if abs(k) >= inner])


def int16_words(csi):
    return np.stack([csi.real, csi.imag], axis=-1).astype("<i2").tobytes()


def float_words(csi, exponent, magnitude_bits, exponent_bits):
    words = []
    for value in csi:
        word = 0
        for part in (int(value.real), int(value.imag)):
            word = (word << 1 | (part < 0)) << magnitude_bits | abs(part)
        words.append(word << exponent_bits | exponent % 2**exponent_bits)
    return struct.pack(f"<{len(words)}I", *words)


def nexmon(csi, header="magic4", mac=MAC, sequence=16, core=0, stream=0, chip=0x65, rssi=-50, chanspec=None):
    """One datagram. `csi` is complex codes, or their bytes."""
    words = csi if isinstance(csi, bytes) else int16_words(csi)
    address = bytes.fromhex(mac.replace(":", ""))
    chain = 4 * core + stream if header == "ubilocate" else core | stream << 3
    tail = struct.pack("<3H", chain, chanspec or CHANSPECS[len(words) // 4], chip)
    common, signal = address + struct.pack("<H", sequence) + tail, struct.pack("<bB", rssi, 0x80)
    heads = {
        "magic4": b"\x11" * 4 + common,
        "rssi18": b"\x11" * 2 + signal + common,
        "rssi20": b"\x11\x11\0\0" + signal + common,
        "gain70": b"\x11" * 2 + signal + common + bytes(range(48)) + struct.pack("<h2x", 321),
        "plus44": b"\x11" * 4 + b"\xaa" * 6 + address + b"\xbb" * 6 + struct.pack("<HHh10x", 8, sequence, rssi) + tail,
        "ubilocate": b"\x11\x11\x0f\x0f" + common,
    }
    return heads[header] + words + bytes(128 * (header == "ubilocate"))


def link_frame(payload, link=1, vlan=False, ip_options=b""):
    udp = struct.pack(">4H", 5500, 5500, 8 + len(payload), 0) + payload
    size = 20 + len(ip_options)
    ip = struct.pack(">BxH4xBB10x", 0x40 + size // 4, size + len(udp), 1, 17) + ip_options
    ethernet = b"\xff" * 6 + b"NEXMON" + b"\x81\0\0\x05" * vlan + b"\x08\0"
    return {1: ethernet, 101: b"", 113: bytes(14) + b"\x08\0", 276: b"\x08\0" + bytes(18)}[link] + ip + udp


def pcap(payloads, order="<", link=1, step_us=100_000, **framing):
    records = [struct.pack(f"{order}IHH8xII", 0xA1B2C3D4, 2, 4, 1 << 18, link)]
    for index, payload in enumerate(payloads):
        frame = link_frame(payload, link, **framing)
        records += struct.pack(f"{order}4I", *divmod(index * step_us, 10**6), len(frame), len(frame)), frame
    return b"".join(records)


def pcapng(payloads, order="<", links=(1,), resolution=6):
    """Packets go to the interfaces in turn, 1024 ticks apart."""

    def block(kind, body):
        body += bytes(-len(body) % 4)
        size = struct.pack(f"{order}I", len(body) + 12)
        return struct.pack(f"{order}I", kind) + size + body + size

    blocks = [block(0x0A0D0D0A, struct.pack(f"{order}IHHq", 0x1A2B3C4D, 1, 0, -1))]
    blocks += [block(1, struct.pack(f"{order}H2xIHHB3x4x", link, 0, 9, 1, resolution)) for link in links]
    for index, payload in enumerate(payloads):
        frame = link_frame(payload, links[index % len(links)])
        head = struct.pack(f"{order}5I", index % len(links), 0, 1024 * index, len(frame), len(frame))
        blocks.append(block(6, head + frame))
    return b"".join([*blocks, block(5, bytes(12))])


def intel(csi, antennas=(0, 1, 2), clock_us=0, rssi=(40, 41, 42), agc=30, rate=0):
    """One record. csi: [receive chains, streams, 30]."""
    receivers, streams, _ = csi.shape
    bits = at = 0
    for subcarrier in np.moveaxis(csi, -1, 0):
        at += 3
        for value in subcarrier.ravel():
            bits |= (int(value.real) % 256 | int(value.imag) % 256 << 8) << at
            at += 16
    values = bits.to_bytes((at + 7) // 8, "little")
    selection = sum(antenna << 2 * chain for chain, antenna in enumerate(antennas))
    head = struct.pack("<IH2x5BbBBHH", clock_us, 7, receivers, streams, *rssi, -92, agc, selection, len(values), rate)
    return struct.pack(">HB", 21 + len(values), 0xBB) + head + values


def esp32(csi, tool="esp-csi", length=None, secondary=0, bandwidth=0, clock_us=1000, first_word=1, mac=MAC, rssi=-60):
    """One line, with its end."""
    values = [str(int(part)) for value in csi for part in (value.imag, value.real)]
    length, listed = length or len(values), ",".join(values)
    radio = f"{rssi},11,1,0,{bandwidth},1,1,0,0,0,0,-93,0,6,{secondary},{clock_us},0,44,0"
    return {
        "esp32-csi-tool": f"CSI_DATA,AP,{mac.upper()},{radio},0,80.36,{length},[{' '.join(values)} ]\n",
        "esp-csi": f'CSI_DATA,5,{mac},{radio},{length},{first_word},"[{listed}]"\r\n',
        "esp-csi radar": f'CSI_DATA,5,2024-01-02 03:04,0,sit,{mac},{radio},9,8,{length},{first_word},"[{listed}]"\n',
        "esp-csi c5/c6": f'CSI_DATA,5,{mac},{rssi},11,-93,8,9,6,{clock_us},44,0,{length},{first_word},"[{listed}]"\n',
    }[tool].encode()


def frame_head(mac=MAC, control=0x08):
    return struct.pack("<BxH6x6s6xH", control, 0, bytes.fromhex(mac.replace(":", "")), 16)


def ten_bit_stream(csi):
    """From [receivers, streams, tones]."""
    parts = [int(part) % 1024 for value in csi.T.ravel() for part in (value.imag, value.real)]
    return sum(part << 10 * at for at, part in enumerate(parts)).to_bytes(-(-len(parts) * 10 // 32) * 4, "little")


def atheros(csi, order="<", clock_us=0, mac=MAC, rssi=(40, 41, 42)):
    """One record. csi: [receivers, streams, 56 or 114]."""
    (receivers, streams, count), values, payload = csi.shape, ten_bit_stream(csi), frame_head(mac)
    head = clock_us, len(values), 2437, 0, 0, 0x80, count > 56, count, receivers, streams, 45, *rssi, len(payload)
    return struct.pack(f"{order}HQHH11BH", 25 + len(values) + len(payload), *head) + values + payload


def feitcsi(csi, megahertz=20, clock_us=0, mac=MAC, rssi=(50, 53)):
    """One record. csi: [receivers, streams, tones]."""
    values, address = int16_words(csi), bytes.fromhex(mac.replace(":", ""))
    rate = 3 << 8 | (20, 40, 80, 160).index(megahertz) << 11
    return struct.pack("<I42xBB4xI4xII6s14xII176x", len(values), *csi.shape, *rssi, address, clock_us, rate) + values


def picoscenes(csi, device=0x2000, megahertz=20, clock_us=0, mac=MAC, control=0x08):
    """One frame, with RxSBasic of version 3 and CSI of version 4. csi: [receivers, streams, tones]."""

    def segment(name, version, body):
        rest = bytes([len(name) + 1]) + name + b"\0" + struct.pack("<H", version) + body
        return struct.pack("<I", len(rest)) + rest

    values = {0x5300: lambda csi: intel(csi)[23:], 0x9300: ten_bit_stream}.get(device, int16_words)(csi)
    receivers, streams, count = csi.shape
    head = struct.pack(
        "<HBbH20xHBBBHBhI", device, 0, 1, megahertz, count, streams, receivers, 0, 1, 0x24, 0, len(values)
    )
    basic = struct.pack("<HQ17x5b", device, clock_us, -92, -50, -52, -55, -128)
    segments = segment(b"RxSBasic", 3, basic), segment(b"ExtraInfo", 1, bytes(30)), segment(b"CSI", 4, head + values)
    rest = struct.pack("<IHB", 0x20150315, 1, len(segments)) + b"".join(segments) + frame_head(mac, control)
    return struct.pack("<I", len(rest)) + rest


def npz(**arrays):
    file = io.BytesIO()
    np.savez(file, **arrays)
    return file.getvalue()
