"""The operations of nnet/ops/. Each takes its inputs, shaped (clips, frames, bands, channels), then its parameters."""

from collections.abc import Callable
from operator import attrgetter
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional


def activate(x: Tensor, *, activation: str) -> Tensor:
    return x if activation == "linear" else x.relu() if activation == "relu" else x.sigmoid()


def convolve(x: Tensor, weight: Tensor, bias: Tensor | None = None, *, dilation: int, taps_ahead: int) -> Tensor:
    padded = functional.pad(x, (0, 0, 0, 0, (len(weight) - 1 - taps_ahead) * dilation, taps_ahead * dilation))
    total = sum(padded.narrow(1, tap * dilation, x.shape[1]) * row for tap, row in enumerate(weight))
    return total if bias is None else total + bias


def linear(x: Tensor, weight: Tensor, bias: Tensor, *, activation: str) -> Tensor:
    return activate(functional.linear(x, weight, bias), activation=activation)


def mix_bands(x: Tensor, weight: Tensor, *, offset: float) -> Tensor:
    return offset + weight @ x


def rms_norm(x: Tensor, weight: Tensor, *, epsilon: float) -> Tensor:
    return x * weight * (x.square().mean(-1, keepdim=True) + epsilon).rsqrt()


def running_mean(values: Tensor, rates: Tensor) -> Tensor:
    """From zero on, each frame moves the state towards its value by its rate."""
    state, states = torch.zeros_like(values[:, 0]), []
    for value, rate in zip(values.unbind(1), rates.unbind(1), strict=True):
        state = state + rate * (value - state)
        states.append(state)
    return torch.stack(states, 1)


def scan(value: Tensor, gate: Tensor, *, backward: bool) -> Tensor:
    if backward:
        return running_mean(value.flip(1), gate.sigmoid().flip(1)).flip(1)
    return running_mean(value, gate.sigmoid())


FUNCTIONS: dict[str, Callable[..., Tensor]] = {
    "activate": activate,
    "add": torch.add,
    "convolve": convolve,
    "gate": lambda a, b: a * functional.silu(b),
    "linear": linear,
    "mix_bands": mix_bands,
    "multiply": torch.mul,
    "residual": lambda x, residual, weight, bias: functional.linear(x, weight, bias) + residual,
    "rms_norm": rms_norm,
    "scan": scan,
    "silu": functional.silu,
}


def run_layer(nodes: list[dict[str, Any]], x: Tensor, model: nn.Module) -> Tensor:
    """`nodes` are as model_file.cpp describes them. An input is some channels of an earlier value."""
    values = {0: x}
    for node in nodes:
        inputs = [values[value].narrow(-1, first, count) for value, first, count in node["inputs"]]
        parameters = [attrgetter(name)(model) for name in node["parameters"]]
        result = FUNCTIONS[node["function"]](*inputs, *parameters, **node["arguments"])
        values[node["output"]] = functional.dropout(result, node["dropout"], model.training)
    return values[nodes[-1]["output"]]
