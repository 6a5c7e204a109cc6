"""Simulated captures as survey tables, and how a model does on them."""

from dataclasses import replace

import numpy as np
import pandas as pd

from driftloc.captures.reader import decode_capture
from driftloc.surveys.simulator.site import SimulatorParams

OFFICE = SimulatorParams(columns=8, rows=5, packets=100, test_points=40, days=(1,))


def table_of(captures, folder):
    rows = []
    for index, capture in enumerate(captures):
        (folder / f"{index}.pcap").write_bytes(capture.pcap())
        rows.append((str(folder / f"{index}.pcap"), capture.x, capture.y, capture.role))
    return pd.DataFrame(rows, columns=["file", "x", "y", "role"])


def changed(capture, change):
    """With `change(codes, rssi)` in place of each AP's packets."""
    heard = {address: change(*own) for address, own in capture.heard.items()}
    return replace(capture, heard=heard, frame_control=capture.frame_control[: len(next(iter(heard.values()))[0])])


def located(locator, captures, change=lambda streams: streams):
    """A row per capture: its error, radius_90, familiar, x, y and floor."""
    model, rows = locator.model, []
    for capture in captures:
        fix = model.fix(model.observe(change(decode_capture(capture.pcap()).streams())))
        rows.append(
            (np.hypot(fix.x - capture.x, fix.y - capture.y), fix.radius_90, fix.familiar, fix.x, fix.y, fix.floor)
        )
    return pd.DataFrame(rows, columns=["error", "radius_90", "familiar", "x", "y", "floor"])


def coverage(found):
    return (found["error"] <= found["radius_90"]).mean()


def centroid_error(reference, test):
    centre = np.mean([(capture.x, capture.y) for capture in reference], axis=0)
    return np.mean([np.hypot(*(centre - (capture.x, capture.y))) for capture in test])
