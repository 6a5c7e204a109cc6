"""Times the model on this machine against the window length."""

from functools import partial

from driftloc import archive
from driftloc.evaluation.latency import LatencyParams, host, measure, one_window, recorded, synthetic, timed
from driftloc.model.files import load_model
from driftloc.pipeline.site import Site, run_stage
from driftloc.pipeline.store import read_reference
from driftloc.terms.network import Network


def main(site: Site) -> None:
    params, model = site.params[LatencyParams], load_model(site.model)
    if not model.csi_links:
        return site.write_metrics(
            "latency", {"host": host(), "windows": {"1": measure(model, synthetic(model, 1), 1, params.repeats)}}
        )
    # A piece of a walk, or a take of fixed receivers, is no one file.
    file = site.data / "collect" / "captures" / next(iter(read_reference(site)))
    workload_of = partial(recorded, file.read_bytes()) if file.exists() and not model.receivers else synthetic
    workloads = {length: workload_of(model, length) for length in params.windows}
    rows = {str(length): measure(model, workload, length, params.repeats) for length, workload in workloads.items()}
    machine = host()
    if not all(row["network"] for row in rows.values()):
        return site.write_metrics("latency", {"host": machine, "windows": rows})

    import torch  # Only now, so that the memory figure is not PyTorch's.

    from driftloc.network.training import Weights

    torch.set_num_threads(1)
    networks, term = archive.load(site.data / "train" / "networks.fit", dict[str, Weights]), model.terms[Network.name]
    assert isinstance(term, Network)
    for (length, workload), row in zip(workloads.items(), rows.values(), strict=True):
        link, window = one_window(model, term, workload, length)
        with torch.inference_mode():
            eager = partial(networks[link].build(), torch.tensor(window.spectra), torch.tensor(window.side))
            row["eager_network"] = timed(eager, params.repeats)
        row["onnx_speedup"] = row["eager_network"]["median_ms"] / row["network"]["median_ms"]
        print(
            f"W = {length}: network {row['network']['median_ms']:.3f} ms, "
            f"bytes to position {row['bytes_to_position']['median_ms']:.2f} ms"
        )
    site.write_metrics("latency", {"host": machine, "windows": rows})


if __name__ == "__main__":
    run_stage(main)
