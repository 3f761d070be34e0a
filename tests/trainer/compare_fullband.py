"""compare_fullband.py SHARED BATCH.safetensors: runs a batch of band_learner_test.cpp through peers/fullband_torch.py.

Fails unless PyTorch, given the same weights and clips, has the same output, loss and gradients within 1e-4. A
single parameter's gradient may be a small sum of large terms, so each by itself is held to 1e-3.
"""

import importlib
import json
import os
import sys
from pathlib import Path
from typing import Any

TOLERANCE = 1e-4
OUTER = {"first.band.weight": "band", "last.norm.weight": "norm.weight"}
INNER = {"conv.weight": "taps", "mix.weight": "mix"}

# The peer compiles and rounds to bf16 if it sees a GPU.
os.environ["CUDA_VISIBLE_DEVICES"] = ""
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
    """Relative to the largest value; infinite if there is a NaN."""
    part = (ours.flatten() - theirs.detach().flatten()).abs().max() / theirs.detach().abs().max()
    return float(part.nan_to_num(torch.inf))


def peer_name(name: str, layers_in_block: int) -> str:
    """Each of the peer's blocks is two of our layers."""
    if not name.startswith("blocks."):
        return OUTER.get(name, name)
    _, block, place, rest = name.split(".", 3)
    layer = int(block) * layers_in_block + int(place)
    return f"blocks.{layer // 2}.{INNER.get(rest, ('time_', 'band_')[layer % 2] + rest)}"


def scan(value: Any, gate: Any, reverse: bool) -> Any:
    """The peer's scan for autograd, since its own backward pass needs a GPU."""
    steps = list(zip(value.unbind(1), gate.sigmoid().unbind(1), strict=True))
    states = [torch.zeros_like(value[:, 0])]
    for step, rate in reversed(steps) if reverse else steps:
        states.append(torch.lerp(states[-1], step, rate))
    return torch.stack(states[:0:-1] if reverse else states[1:], 1)


def main(shared: str, batch: str) -> int:
    sys.path.insert(0, str(Path(shared, "peers")))
    peer: Any = importlib.import_module("fullband_torch")
    ours = read_tensors(Path(batch))
    # Our features go plane by plane, and the peer's point by point.
    for name in ("first.weight", "gradient.first.weight"):
        ours[name] = ours[name].unflatten(1, (4, 16)).transpose(1, 2).flatten(1)
    is_studio = "blocks.0.2.in.weight" in ours
    names = {peer_name(name[9:], 4 if is_studio else 2): name[9:] for name in ours if name.startswith("gradient.")}
    network = peer.Network(is_studio)
    assert set(names) == {name for name, _ in network.named_parameters()}
    network.load_state_dict({theirs: ours[name] for theirs, name in names.items()}, strict=False)

    with torch.no_grad():
        found = {"output": difference(ours["enhanced"], network(peer.stft(ours["noisy"])))}
    peer.Scan.apply = scan
    loss = peer.loss_of(network, ours["noisy"], ours["clean"])
    loss.backward()
    found["loss"] = difference(ours["losses"].mean(), loss)
    theirs = {name: parameter.grad.flatten() for name, parameter in network.named_parameters()}
    pairs = {name: (ours["gradient." + names[name]].flatten(), gradient) for name, gradient in theirs.items()}
    found["gradient"] = difference(*(torch.cat(side) for side in zip(*pairs.values(), strict=True)))
    worst, name = max((difference(*pair), name) for name, pair in pairs.items())
    figures = (f"{name}: {value:.1e}" for name, value in (found | {f"the worst part, {name}": worst}).items())
    print("studio" if is_studio else "live", *figures, sep="; ")
    return int(max(found.values()) > TOLERANCE or worst > 10 * TOLERANCE)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
