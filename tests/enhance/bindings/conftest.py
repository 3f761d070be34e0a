import shlex
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pytest
import soundfile
from support import QUELL, eventful, run


@pytest.fixture(scope="session")
def train(tmp_path_factory: pytest.TempPathFactory) -> Callable[[str], Path]:
    """Trains a model for a moment, with these options."""
    pair = tmp_path_factory.mktemp("pair")
    noisy = eventful(16000)
    soundfile.write(pair / "noisy.wav", noisy, 16000)
    soundfile.write(pair / "clean.wav", np.convolve(noisy, np.ones(3) / 3, "same"), 16000)

    def with_options(options: str) -> Path:
        out = tmp_path_factory.mktemp("run")
        sources = ["--noisy", pair / "noisy.wav", "--clean", pair / "clean.wav"]
        run(QUELL, "train", *sources, "--out", out, "--device=cpu", "--threads=1", *shlex.split(options))
        return out / "model.safetensors"

    return with_options


@pytest.fixture(scope="session")
def dense_model(train: Callable[[str], Path]) -> Path:
    return train("--rate=8000 --hidden=16 --batch=32 --steps=20")
