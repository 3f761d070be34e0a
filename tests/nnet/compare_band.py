"""compare_band.py SHARED BATCH.safetensors: runs a batch of band_network_test.cpp through peers/band_torch.py.

Fails unless PyTorch, given the same weights and features, has the same output, loss and gradients within 1e-4.
"""

import importlib
import itertools
import json
import sys
from pathlib import Path
from typing import Any

TOLERANCE = 1e-4
KINK = 1e-5

# Imported by name, so that linting needs no PyTorch.
torch: Any = importlib.import_module("torch")


def read_tensors(path: Path) -> dict[str, Any]:
    data = path.read_bytes()
    start = 8 + int.from_bytes(data[:8], "little")
    header = json.loads(data[8:start])
    header.pop("__metadata__", None)
    values = torch.frombuffer(bytearray(data[start:]), dtype=torch.float32)
    return {
        name: values[entry["data_offsets"][0] // 4 : entry["data_offsets"][1] // 4].view(entry["shape"])
        for name, entry in header.items()
    }


def difference(ours: Any, theirs: Any) -> float:
    """As a share of the largest value; infinite if there is a NaN."""
    share = (ours.flatten() - theirs.detach().flatten()).abs().max() / theirs.detach().abs().max()
    return float(share.nan_to_num(torch.inf))


def share_kinks(ours: dict[str, Any]) -> None:
    """Where a ReLU's input is within KINK of zero, makes PyTorch take the side that we took.

    Rounding decides a few of these in every batch, and each moves a gradient by more than the tolerance: PyTorch's own
    float32 and float64 gradients differ by 1e-3 for that reason.
    """
    calls = itertools.count()

    def relu(x: Any) -> Any:
        return x * torch.where(x.abs() < KINK, ours[f"relu.{next(calls)}"].view(x.shape) > 0, x > 0)

    torch.Tensor.relu = relu


def main(shared: Path, batch: Path) -> int:
    sys.dont_write_bytecode = True
    sys.path.append(str(shared / "peers"))
    peer: Any = importlib.import_module("band_torch")
    ours = read_tensors(batch)
    clips = len(ours["losses"])
    noisy, clean = (ours[name].view(clips, -1, peer.BINS, 2) for name in ("noisy", "clean"))
    peer.features = lambda _: ours["features"].view(clips, -1, peer.BANDS, 64)
    share_kinks(ours)

    network = peer.BandNet()
    network.load_state_dict({name: ours[name] for name in network.state_dict()})
    outputs: list[Any] = []
    network.last.register_forward_hook(lambda _layer, _input, output: outputs.append(output))
    loss = peer.loss_of(network, noisy, clean)
    loss.backward()

    differences = {
        "output": difference(ours["output"], outputs[0]),
        "loss": difference(ours["losses"].mean(), loss),
        "worst gradient": max(difference(ours[f"gradient.{name}"], p.grad) for name, p in network.named_parameters()),
    }
    print(", ".join(f"{name} {value:.1e}" for name, value in differences.items()))
    return int(max(differences.values()) > TOLERANCE)


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), Path(sys.argv[2])))
