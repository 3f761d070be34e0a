"""The band networks' step in PyTorch, as $QUELL_SHARED/peers/fullband_torch.py compiles and records it."""

import importlib
import math
import os
import sys
from pathlib import Path
from typing import Any

import torch
from torch_peers import repeated
from workloads import Band, Steps


class RecordedError(Exception):
    """Ends the peer's training at its first replay. Its traceback keeps the step's tensors alive."""


class CaughtGraph(torch.cuda.CUDAGraph):
    def replay(self) -> None:
        raise RecordedError(self)


def band_steps(net: Band) -> Steps:
    sys.path.append(str(Path(os.environ["QUELL_SHARED"], "peers")))
    peer: Any = importlib.import_module("fullband_torch")
    # Random samples for recordings, as in `quell bench train`.
    peer.read_all = lambda folder: [torch.randn(peer.RATE * (1 if folder == "rooms" else 3600), device="cuda").half()]
    mixer = peer.Mixer(["speech"], ["noise"], ["rooms"])
    batch = mixer()
    replay = torch.cuda.CUDAGraph.replay
    peer.torch.cuda.CUDAGraph = CaughtGraph
    network = peer.Network(net.looks_ahead, net.width).cuda()
    try:
        peer.train(network, mixer if net.mixes else lambda: batch, 1000, math.inf, 5e-3)
    except RecordedError as stop:
        kept = stop
    return repeated(lambda: replay(kept.args[0]))
