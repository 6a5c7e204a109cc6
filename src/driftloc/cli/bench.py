"""driftloc bench"""

import json
from pathlib import Path
from typing import Annotated

import typer


def bench(
    model: Annotated[Path, typer.Argument(help="A model.driftloc file.")],
    capture: Annotated[Path | None, typer.Option(help="Time this capture's packets instead of synthetic ones.")] = None,
    repeats: Annotated[int, typer.Option(min=2, help="Timed calls for each figure.")] = 200,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Measure latency on this device, against the window length W."""
    from driftloc.evaluation.latency import LatencyParams, host, measure, recorded, synthetic
    from driftloc.locator import Locator

    locator = Locator.load(model)
    if capture is not None:
        locator.observe(capture)  # Says what is wrong with a capture that the model cannot use.
    rows = {}
    for length in LatencyParams().windows if locator.model.csi_links else (1,):
        workload = (
            recorded(capture.read_bytes(), locator.model, length) if capture else synthetic(locator.model, length)
        )
        rows[length] = measure(locator.model, workload, length, repeats)
    machine, source = host(), str(capture or "synthetic beacons, decoded from a Raspberry Pi's format")
    if as_json:
        print(json.dumps({"host": machine, "input": source, "windows": rows}))
        return
    print(f"{machine['processor']}, {machine['system']}, one thread, peak memory {machine['peak_memory_mb']:.0f} MB")
    print(f"Input: {source}\n")
    print("     network, ms     bytes to position, ms     energy   to collect")
    print("  W  median    p99   median     p99     CPU        mJ            s")
    for length, row in rows.items():
        whole = row["bytes_to_position"]
        network = "{median_ms:7.3f} {p99_ms:6.3f}".format(**row["network"]) if row["network"] else f"{'none':>14}"
        energy = "unknown" if whole["energy_mj"] is None else f"{whole['energy_mj']:.1f}"
        print(
            f"{length:3d} {network} {whole['median_ms']:8.2f} "
            f"{whole['p99_ms']:7.2f} {whole['cpu_ms']:7.2f} {energy:>9} {row['collect_s']:12.1f}"
        )
