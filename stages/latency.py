"""Times the model on this machine against the window length."""

from functools import partial
from typing import Any

from driftloc import archive
from driftloc.evaluation.latency import LatencyParams, Workload, host, measure, one_window, recorded, synthetic, timed
from driftloc.model.files import load_model
from driftloc.model.model import Model
from driftloc.pipeline.site import Site, run_stage
from driftloc.pipeline.store import read_reference
from driftloc.terms.network import Network


def main(site: Site) -> None:
    params, model = site.params[LatencyParams], load_model(site.model)
    workloads = _workloads(site, model, params)
    rows = {str(length): measure(model, workload, length, params.repeats) for length, workload in workloads.items()}
    machine = host()
    if all(row["network"] for row in rows.values()):
        _add_eager(site, model, workloads, rows)
    site.write_metrics("latency", {"host": machine, "windows": rows})


def _workloads(site: Site, model: Model, params: LatencyParams) -> dict[int, Workload]:
    """By window length."""
    if not model.csi_links:
        return {1: synthetic(model, 1)}
    # A piece of a walk, or a take of fixed receivers, is no one file.
    file = site.data / "collect" / "captures" / next(iter(read_reference(site)))
    workload_of = partial(recorded, file.read_bytes()) if file.exists() and not model.receivers else synthetic
    return {length: workload_of(model, length) for length in params.windows}


def _add_eager(site: Site, model: Model, workloads: dict[int, Workload], rows: dict[str, Any]) -> None:
    """Adds to each of `rows` the network's time in PyTorch."""
    import torch  # Only now, so that the memory figure is not PyTorch's.

    from driftloc.network.training import Weights

    torch.set_num_threads(1)
    networks, term = archive.load(site.data / "train" / "networks.fit", dict[str, Weights]), model.terms[Network.name]
    assert isinstance(term, Network)
    for (length, workload), row in zip(workloads.items(), rows.values(), strict=True):
        link, window = one_window(model, term, workload, length)
        with torch.inference_mode():
            eager = partial(networks[link].build(), torch.tensor(window.spectra), torch.tensor(window.side))
            row["eager_network"] = timed(eager, site.params[LatencyParams].repeats)
        row["onnx_speedup"] = row["eager_network"]["median_ms"] / row["network"]["median_ms"]
        print(
            f"W = {length}: network {row['network']['median_ms']:.3f} ms, "
            f"bytes to position {row['bytes_to_position']['median_ms']:.2f} ms"
        )


if __name__ == "__main__":
    run_stage(main)
