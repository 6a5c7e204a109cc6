"""Nothing but the channel itself may inform a position."""

import shutil

import numpy as np
import pandas as pd
import pytest
from projects import TOP_ROW, from_table, make_site, run_stages

from driftloc.surveys.simulator.site import TINY, write_site

pytestmark = pytest.mark.slow

NULL_BINS = [0, 29, 30, 31, 32, 33, 34, 35]
PAYLOAD = 16 + 42  # Record header, then Ethernet, IP and UDP.


def disguised(pcap, rng):
    """The same channel with another clock, Wi-Fi channel, sequence numbers and null bins, parsed independently."""
    data, at = np.frombuffer(pcap, np.uint8).copy(), 24
    shift, channel, copies = rng.integers(10**6), rng.choice([36, 100, 149]), 0
    while at < len(data):
        header = data[at : at + 16].view("<u4")
        header[0] += shift
        data[at + PAYLOAD + 10 : at + PAYLOAD + 12] = rng.integers(256, size=2)
        data[at + PAYLOAD + 14] = channel
        bins = data[at + PAYLOAD + 18 : at + PAYLOAD + 18 + 256].view("<i2").reshape(64, 2)
        original = bins.copy()
        bins[NULL_BINS] = rng.integers(-12000, 12000, (len(NULL_BINS), 2))
        for index in (1, 36):
            while (original[index] == original[index - 1]).all():
                bins[index] = bins[index - 1]
                index, copies = index + 1, copies + 1
        at += 16 + int(header[2])
    return data.tobytes(), copies


def simulated(folder, _):
    return pd.read_csv(write_site(TINY, folder))


def real(folder, request):
    datasets = request.getfixturevalue("shared") / "datasets"
    survey = (
        pd.read_csv(datasets / "csu-points.csv")
        .query("ap == 5")
        .drop(columns="ap")
        .replace({"role": {"ref": "reference"}})
    )
    for file in survey["file"]:
        (folder / file).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(datasets / "csu" / file, folder / file)
    return survey


def predict(survey, table, project):
    survey.to_csv(table, index=False)
    site = make_site(project, collect=from_table(table))
    run_stages(site, (*TOP_ROW, "adapt", "predict", "evaluate"))
    return pd.read_parquet(site.reports / "predictions.parquet").set_index("file"), site.model.read_bytes()


@pytest.mark.parametrize("source", [simulated, real])
def test_disguising_the_test_captures_moves_no_prediction(source, tmp_path, request):
    survey = source(tmp_path, request)
    honest, honest_model = predict(survey, tmp_path / "honest.csv", tmp_path / "honest")

    rng = np.random.default_rng(0)
    test = survey[survey["role"] == "test"].sample(frac=1, random_state=0)
    names, stuck_copies = [f"other{index}.pcap" for index in range(len(test))], 0
    for old, new in zip(test["file"], names, strict=True):
        content, copies = disguised((tmp_path / old).read_bytes(), rng)
        (tmp_path / new).write_bytes(content)
        stuck_copies += copies
    scrambled = test.assign(
        file=names, point=names, x=rng.uniform(-50, 50, len(test)), y=rng.uniform(-50, 50, len(test))
    )
    blind, blind_model = predict(
        pd.concat([scrambled, survey.drop(test.index)]), tmp_path / "blind.csv", tmp_path / "blind"
    )

    answer = ["x", "y", "radius_90"]
    assert stuck_copies > 0
    assert honest["x"].std() > 0.5, "answers that never move would pass for nothing"
    assert np.abs(blind.loc[names, answer].to_numpy() - honest.loc[test["file"], answer].to_numpy()).max() < 1e-3
    assert blind_model == honest_model
