"""A Quell model as a PyTorch module, which trains, and whose weights go back to a model file."""

import os
import shutil
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from .. import _native
from .band import BandCoding
from .dense import DenseCoding
from .operations import run_layer
from .stft import Stft

__all__ = ["Denoiser", "load"]


class Denoiser(nn.Module):
    """Takes noisy samples to enhanced ones, lined up. Its parameters have the names that they have in the file."""

    def __init__(self, file: _native.ModelFile, rate: int | None = None) -> None:
        super().__init__()
        description = file.describe(rate)
        self.rate: int = description["rate"]
        self._file = file
        self._layers: list[list[dict[str, Any]]] = description["layers"]
        learnt = {name for layer in self._layers for node in layer for name in node["parameters"]}
        for name, (shape, contents) in description["arrays"].items():
            self._register(name, torch.tensor(np.frombuffer(contents, np.float32)).reshape(shape), name in learnt)
        self.stft = Stft(description["analysis_window"], description["synthesis_window"], description["hop"])
        self.coding = (BandCoding if description["network"] == "band" else DenseCoding)(**description["coding"])

    def _register(self, name: str, values: Tensor, is_learnt: bool) -> None:
        *path, last = name.split(".")
        owner: nn.Module = self
        for step in path:
            if not hasattr(owner, step):
                owner.add_module(step, nn.Module())
            owner = getattr(owner, step)
        if is_learnt:
            owner.register_parameter(last, nn.Parameter(values))
        else:
            owner.register_buffer(last, values)

    def network(self, features: Tensor) -> Tensor:
        """The graph alone, on features of the shape (clips, frames, bands, channels)."""
        for layer in self._layers:
            features = run_layer(layer, features, self)
        return features

    def forward(self, samples: Tensor) -> Tensor:
        """`samples` has the shape (..., time), at `rate` and with full scale at 1. Each row is a recording."""
        if not samples.is_floating_point():
            raise TypeError(f"samples must be floats, not {samples.dtype}")
        if samples.numel() == 0:
            return samples.clone()
        length = samples.shape[-1]
        spectra = self.stft(samples.reshape(-1, length))
        return self.stft.inverse(spectra * self.coding(spectra.detach(), self), length).reshape(samples.shape)

    def save(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Writes a model file with the present weights. It appears whole or not at all."""
        arrays = {name: values.float().cpu().numpy().tobytes() for name, values in self.state_dict().items()}
        contents = self._file.encode(arrays)
        place = Path(path).resolve()
        if place.exists() and not overwrite:
            raise FileExistsError(f"{path} exists already; overwrite=True replaces it")
        with tempfile.TemporaryDirectory(prefix=".quell-", dir=place.parent) as folder:
            unfinished = Path(folder) / "model"
            with unfinished.open("wb") as file:
                file.write(contents)
                file.flush()
                os.fsync(file.fileno())
            if place.exists():
                shutil.copymode(place, unfinished)
            unfinished.replace(place)


def load(model: str | os.PathLike[str] = "live", *, rate: int | None = None) -> Denoiser:
    """A model file, or a built-in model by its name, in evaluation mode. A band model takes any `rate`."""
    return Denoiser(_native.ModelFile(os.fsencode(model)), rate).eval()
