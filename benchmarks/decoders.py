"""Times `read_capture` beside csiread, nexcsi and CSIKit, on one thread, and measures a 1 GB capture.

    python benchmarks/decoders.py SHARED [--environment DIR] [--python PYTHON]

SHARED holds datasets/csu, datasets/polyu and captures/other-radios. The peers need NumPy 1 and so a PYTHON up to 3.12,
with which the first run makes their environment. Each measurement is a fresh process, of this file with --measure.
"""

import argparse
import json
import os
import platform
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

HERE = Path(__file__).parent
ROUNDS = 5
SLOW_PEER_SECONDS = 2  # A reader that has used this much CPU time is not given the remaining files.
KINDS = ("Nexmon", "Intel", "ESP32", "Atheros", "PicoScenes 5300", "PicoScenes AX200", "PicoScenes 5300, long")
SAMPLES = dict(
    zip(KINDS[3:6], ("atheros_little_endian.dat", "picoscenes_iwl5300.csi", "picoscenes_ax200.csi"), strict=True)
)
SAMPLE_READS = 100
LONG_REPEATS = 16  # Of the sample, which makes a minute at 100 packets a second.
READERS = {
    "read_capture": KINDS,
    "read_capture + .csi": KINDS,
    "read_capture + .streams()": KINDS,
    "csiread": KINDS,
    "nexcsi": KINDS[:1],
    "CSIKit": KINDS[:3],
}
ESP32_HEADER = (
    "type,role,mac,rssi,rate,sig_mode,mcs,bandwidth,smoothing,not_sounding,aggregation,stbc,fec_coding,sgi,"
    "noise_floor,ampdu_cnt,channel,secondary_channel,local_timestamp,ant,sig_len,rx_state,real_time_set,"
    "real_timestamp,len,CSI_DATA\n"
)


def packet_counter(reader: str, kind: str) -> Callable[[str], int]:
    """A function that reads a file with `reader` and returns the number of packets."""
    if reader.startswith("read_capture"):
        from driftloc import read_capture

        return {
            "read_capture": lambda path: len(read_capture(path)),
            "read_capture + .csi": lambda path: len(read_capture(path).csi),
            "read_capture + .streams()": lambda path: sum(map(len, read_capture(path).streams())),
        }[reader]
    if reader == "nexcsi":
        from nexcsi import decoder

        pi = decoder("raspberrypi")
        return lambda path: len(pi.unpack(pi.read_pcap(path)["csi"]))
    if reader == "CSIKit":
        from CSIKit.reader import CSVBeamformReader, IWLBeamformReader, NEXBeamformReader

        csikit = {"Nexmon": NEXBeamformReader, "Intel": IWLBeamformReader, "ESP32": CSVBeamformReader}[kind]
        return lambda path: len(csikit().read_file(path).frames)
    import csiread

    def with_csiread(path: str) -> int:
        data = {
            "Nexmon": lambda: csiread.Nexmon(path, "43455c0", 20, if_report=False),
            "Intel": lambda: csiread.Intel(path, 3, 2, if_report=False),
            "ESP32": lambda: csiread.ESP32(path, if_report=False),
            "Atheros": lambda: csiread.Atheros(path, 3, 2, if_report=False),
            "PicoScenes 5300": lambda: csiread.Picoscenes(path, {"CSI": (30, 3, 2)}, if_report=False),
            "PicoScenes AX200": lambda: csiread.Picoscenes(path, {"CSI": (57, 2, 2)}, if_report=False),
        }[kind.removesuffix(", long")]()
        data.read()
        return data.count

    return with_csiread


def measure(reader: str, kind: str, *paths: str) -> None:
    count_packets, packets = packet_counter(reader, kind), 0
    start = time.process_time()
    for path in paths:
        packets += count_packets(path)
        if time.process_time() - start > SLOW_PEER_SECONDS:
            break
    print(json.dumps({"packets": packets, "seconds": time.process_time() - start}))


def run(python: Path, reader: str, kind: str, paths: list[Path]) -> dict[str, float]:
    command = [python, __file__, "--measure", reader, kind, *paths]
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=environment, text=True) as process:
        lines = process.stdout.readlines()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{reader} failed on the {kind} files")
    return {**json.loads(lines[-1]), "peak_gb": usage.ru_maxrss / (1e9 if sys.platform == "darwin" else 1e6)}


def peers_python(folder: Path, base: str) -> Path:
    python, ready = folder / "bin/python", folder / "ready"
    if not ready.exists():
        subprocess.run([base, "-m", "venv", folder], check=True)
        install = [python, "-m", "pip", "install", "--quiet"]
        subprocess.run([*install, "numpy<2", "cython<3.1", "setuptools", "wheel"], check=True)
        subprocess.run([*install, "--no-build-isolation", "-r", HERE / "requirements-peers.txt"], check=True)
        ready.touch()
    return python


def write_esp32_log(path: Path, header: str, lines: int = 20_000) -> Path:
    """In ESP32-CSI-Tool's form, the only one that csiread reads."""
    rng = random.Random(0)
    with path.open("w") as file:
        file.write(header)
        for line in range(lines):
            radio = f"-{rng.randint(50, 80)},11,1,4,0,1,1,1,1,0,0,-97,2,6,0,{10_000 * line},0,1554,0"
            values = " ".join(str(round(rng.gauss(0, 15))) for _ in range(128))
            file.write(f"CSI_DATA,PASSIVE,02:00:00:00:00:01,{radio},0,{line / 100:.6f},384,[{values} ]\n")
    return path


def write_large_pcap(path: Path, sources: list[Path], size: int = 10**9) -> Path:
    with path.open("wb") as file:
        file.write(sources[0].read_bytes()[:24])
        while file.tell() < size:
            file.writelines(source.read_bytes()[24:] for source in sources if file.tell() < size)
    return path


def compare(inputs: dict[str, list[Path]], exceptions: dict[tuple[str, str], list[Path]], peers: Path) -> None:
    print(f"Thousands of packets per CPU second, best of {ROUNDS}, on {platform.platform()}\n")
    rates: dict[tuple[str, str], float] = {}
    for _ in range(ROUNDS):
        for reader, kinds in READERS.items():
            for kind in kinds:
                python = Path(sys.executable) if reader.startswith("read_capture") else peers
                result = run(python, reader, kind, exceptions.get((reader, kind), inputs[kind]))
                rates[reader, kind] = max(rates.get((reader, kind), 0), result["packets"] / result["seconds"])
    print(f"| Reader | {' | '.join(inputs)} |\n|---|{'---|' * len(inputs)}")
    for reader, kinds in READERS.items():
        cells = (
            f"{rates[reader, kind] / 1e3:,.1f} ({rates[reader, kind] / rates['csiread', kind]:.2f}x)"
            if kind in kinds
            else "not read"
            for kind in inputs
        )
        print(f"| {reader} | {' | '.join(cells)} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("shared", type=Path)
    parser.add_argument("--environment", type=Path, default=HERE.parent / "data/.peers")
    parser.add_argument("--python", default="python3.12")
    arguments = parser.parse_args()
    pcaps, logs = (sorted(arguments.shared.glob(f"datasets/{own}")) for own in ("csu/**/*.pcap", "polyu/**/*.dat"))
    if not pcaps or not logs:
        parser.error(f"{arguments.shared} must hold the surveys datasets/csu and datasets/polyu")
    with tempfile.TemporaryDirectory() as folder:
        inputs = {"Nexmon": pcaps, "Intel": logs, "ESP32": [write_esp32_log(Path(folder, "bare.csv"), "")]}
        samples = arguments.shared / "captures/other-radios"
        inputs |= {kind: [samples / name] * SAMPLE_READS for kind, name in SAMPLES.items()}
        (long := Path(folder, "long.csi")).write_bytes(inputs["PicoScenes 5300"][0].read_bytes() * LONG_REPEATS)
        inputs[KINDS[-1]] = [long] * (SAMPLE_READS // LONG_REPEATS)
        # CSIKit needs the header line, and csiread fails on it.
        with_header = write_esp32_log(Path(folder, "headed.csv"), ESP32_HEADER)
        compare(inputs, {("CSIKit", "ESP32"): [with_header]}, peers_python(arguments.environment, arguments.python))
        large = write_large_pcap(Path(folder, "large.pcap"), pcaps)
        print("\n| One 1 GB pcap | Packets | CPU time, s | Peak memory, GB |\n|---|---|---|---|")
        for reader in ("read_capture", "read_capture + .streams()"):
            result = run(Path(sys.executable), reader, "Nexmon", [large])
            print(f"| {reader} | {result['packets']:,} | {result['seconds']:.1f} | {result['peak_gb']:.1f} |")


if __name__ == "__main__":
    if sys.argv[1:2] == ["--measure"]:
        measure(*sys.argv[2:])
    else:
        main()
