"""Times every stage, command and Python call on simulated sites of three sizes, with peak memory.

    python benchmarks/pipeline.py [SIZE ...]

Each figure is one fresh process with its workers, start-up included. The large size needs 10 GB of scratch space.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import pandas as pd
import psutil
import yaml

BIN = Path(sys.executable).parent
# Another building than the demo's, with 4 APs heard in each capture.
SIZES = {
    "small": {"access_points": 4, "columns": 6, "rows": 4, "packets": 300, "test_points": 8},
    "usual": {"access_points": 6, "columns": 12, "rows": 10, "packets": 1250, "test_points": 20},
    "large": {"access_points": 60, "columns": 40, "rows": 30, "packets": 1250, "test_points": 200},
}
EPOCHS = 2  # Training's cost is linear in them.
TO_WINDOWS = ["decode", "forensics", "mfsd", "esc", "features", "coral", "augment"]
AFTER = [
    "train",
    "routes",
    "export",
    "adapt",
    "predict",
    "evaluate",
    "gradcam",
    "latency",
    "probes",
    "diagnostics",
    "report",
]
PYTHON_CALLS = """
import sys, timeit
from driftloc import Locator, read_capture
model, path = sys.argv[1:]
locator, capture = Locator.load(model), read_capture(path)
for call in (lambda: read_capture(path), lambda: Locator.load(model), lambda: locator.locate(capture)):
    print(min(timeit.repeat(call, number=1, repeat=5)))
"""


def measure(command: list[object], folder: Path) -> tuple[float, float]:
    """Seconds, and the peak in MB of the process and its workers, with shared pages counted once where possible."""
    start, peak = time.perf_counter(), 0
    with tempfile.TemporaryFile("w+") as log:
        process = psutil.Popen(list(map(str, command)), cwd=folder, stdout=log, stderr=log)
        while process.poll() is None:
            with suppress(psutil.Error, psutil.TimeoutExpired):
                usage = [each.memory_full_info() for each in (process, *process.children(recursive=True))]
                peak = max(peak, sum(getattr(each, "pss", each.rss) for each in usage))
                process.wait(min(0.2, 0.02 + (time.perf_counter() - start) / 20))
        if process.returncode:
            log.seek(0)
            sys.exit(f"{command} failed:\n{log.read()}")
    return time.perf_counter() - start, peak / 1e6


def one_size(size: str, folder: Path) -> dict[str, str]:
    project, driftloc = folder / "project", BIN / "driftloc"
    figures = {"`driftloc init`": measure([driftloc, "init", project, "--demo"], folder)}
    params = yaml.safe_load((project / "params.yaml").read_text())
    params["simulator"] |= {"seed": 11, "days": [1, 30], **SIZES[size]}
    params["train"]["epochs"] = EPOCHS
    (project / "params.yaml").write_text(yaml.safe_dump(params))
    for stage in ("collect", *TO_WINDOWS, *AFTER):
        figures[stage] = measure([sys.executable, f"stages/{stage}.py", "site"], project)
        print(size, stage, "{:.1f} s, {:.0f} MB".format(*figures[stage]), file=sys.stderr, flush=True)
    seconds, peaks = zip(*(figures[stage] for stage in TO_WINDOWS), strict=True)
    figures["**decode to windows**"] = sum(seconds), max(peaks)

    data = project / "data" / "site"
    survey = pd.read_parquet(data / "collect" / "survey.parquet")
    survey["file"] = [data / "collect" / "captures" / capture for capture in survey["take"]]
    survey[["file", "x", "y", "role", "session"]].to_csv(folder / "survey.csv", index=False)
    model, long, short = data / "model.driftloc", survey["file"].iloc[0], survey["file"].iloc[-1]
    session = survey["file"][survey["session"] == survey["session"].iloc[-1]]
    session.to_csv(folder / "session.csv", index=False)
    commands = {
        "--help": [],
        "info": [long],
        "convert": [long, "-o", "packets.parquet"],
        "check": ["survey.csv"],
        "fit": ["survey.csv", "-o", "fitted.driftloc"],
        "compare": ["--survey", "survey.csv"],
        "locate": [model, short],
        "locate --table": ["session.csv", model],
        "adapt": [model, *session, "--state", "site.state"],
        "status": [model, "--state", "site.state"],
        "track": [model, long],
        "bench": [model],
    }
    for name, arguments in commands.items():
        figures[f"`driftloc {name}`"] = measure([driftloc, *name.split(), *arguments], folder)
    cells = {name: f"{seconds:.2f} s, {peak:.0f} MB" for name, (seconds, peak) in figures.items()}
    timings = subprocess.check_output([sys.executable, "-c", PYTHON_CALLS, model, short], text=True).split()
    calls = zip(("`read_capture`", "`Locator.load`", "`Locator.locate`"), timings, strict=True)
    return cells | {name: f"{float(seconds) * 1e3:.1f} ms" for name, seconds in calls}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sizes", nargs="*", default=list(SIZES), help=", ".join(SIZES))
    columns = {}
    for size in parser.parse_args().sizes:
        with tempfile.TemporaryDirectory() as folder:
            columns[size] = one_size(size, Path(folder))
    print(f"On {os.cpu_count()} cores\n\n| | {' | '.join(columns)} |\n|---|{'---|' * len(columns)}")
    for name, row in pd.DataFrame(columns).iterrows():
        print(f"| {name} | {' | '.join(row)} |")


if __name__ == "__main__":
    main()
