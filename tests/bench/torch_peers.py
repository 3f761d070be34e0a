"""The dense network's step in PyTorch, and the card's own limits."""

import itertools
from collections.abc import Callable

import torch
from torch import nn
from workloads import (
    HIDDEN_DROPOUT,
    INPUT_DROPOUT,
    MOMENTUM,
    RATE,
    SENTENCE_FRAMES,
    Dense,
    Steps,
    corpus_frames,
    seconds_per_step,
)


def repeated(step: Callable[[], object], device: str = "cuda") -> Steps:
    def run(count: int) -> None:
        for _ in range(count):
            step()
        if device == "cuda":
            torch.cuda.synchronize()

    return run


def as_graph(step: Callable[[], object]) -> Steps:
    side = torch.cuda.Stream()
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        repeated(step)(3)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        step()
    # The graph holds only addresses, so the closure keeps the step's tensors alive.
    return repeated(lambda: (graph.replay(), step))


def dense_steps(net: Dense, batch: int, device: str, compiled: bool) -> Steps:
    """Eager and in float32, or else compiled, in bf16 and replayed as a CUDA graph."""
    frames = corpus_frames(device)
    noisy, clean = (torch.randn(frames, net.bins, device=device) for _ in range(2))
    noise = torch.randn(frames // SENTENCE_FRAMES, net.bins, device=device)
    offsets = torch.arange(net.context, device=device)
    layers: list[nn.Module] = [nn.Dropout(INPUT_DROPOUT)]
    for inputs, outputs in itertools.pairwise(net.sizes[:-1]):
        activation = nn.Sigmoid() if net.activation == "sigmoid" else nn.ReLU()
        layers += [nn.Linear(inputs, outputs), activation, nn.Dropout(HIDDEN_DROPOUT)]
    model = nn.Sequential(*layers, nn.Linear(net.width, net.bins)).to(device)
    optimiser = torch.optim.SGD(model.parameters(), RATE, MOMENTUM, fused=True)

    def loss_of(first: torch.Tensor) -> torch.Tensor:
        window = noisy[first[:, None] + offsets].flatten(1)
        with torch.autocast(device, torch.bfloat16, enabled=compiled, cache_enabled=False):
            estimate = model(torch.cat([window, noise[first // SENTENCE_FRAMES]], 1))
        return (estimate.float() - clean[first + net.context // 2]).square().mean()

    loss = torch.compile(loss_of, dynamic=False) if compiled else loss_of

    def step() -> None:
        optimiser.zero_grad(set_to_none=True)
        loss(torch.randint(frames - net.context, (batch,), device=device)).backward()
        optimiser.step()

    return as_graph(step) if compiled else repeated(step, device)


def limits() -> tuple[float, float]:
    """The bytes per second of a large copy, and the operations per second of a large bf16 product."""
    side = 8192
    source = torch.randn(1 << 28, device="cuda")
    target = torch.empty_like(source)
    a, b = (torch.randn(side, side, device="cuda", dtype=torch.bfloat16) for _ in range(2))
    copy = seconds_per_step(repeated(lambda: target.copy_(source)), 10)
    product = seconds_per_step(repeated(lambda: a @ b.T), 3)
    return 2 * source.nbytes / copy, 2 * side**3 / product
