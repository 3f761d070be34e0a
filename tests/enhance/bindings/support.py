"""What the tests of the library's front ends share. The command line is the reference for all of them."""

import os
import subprocess
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Samples = NDArray[np.float32]

SOURCE = Path(__file__).parents[3]
BUILD = Path(os.environ.get("QUELL_BIN", SOURCE / "build"))
QUELL = BUILD / "quell"


def run(*words: object, stdin: bytes = b"", **options: Any) -> bytes:
    result = subprocess.run([str(word) for word in words], input=stdin, capture_output=True, **options)
    assert result.returncode == 0, result.stderr.decode()
    return bytes(result.stdout)


def speech(frames: int, rate: int) -> Samples:
    """Syllables of harmonics on a moving pitch."""
    time = np.arange(frames) / rate
    phase = 2 * np.pi * np.cumsum(140 + 30 * np.sin(5 * time)) / rate
    voice = sum(np.sin(harmonic * phase) / harmonic for harmonic in range(1, 20))
    return np.asarray(0.2 * voice * np.maximum(np.sin(-17 * time), 0), np.float32)


def noisy_speech(rate: int, seconds: float = 1.5, channels: int = 1) -> Samples:
    frames = int(rate * seconds) + 1
    noise = np.random.default_rng(1).normal(0, 0.02, (frames, channels))
    samples = (speech(frames, rate)[:, None] / np.arange(1, channels + 1) + noise).astype(np.float32)
    return samples[:, 0] if channels == 1 else samples


def eventful(rate: int) -> Samples:
    """Reaches each branch of the running level: knocks, a pause, a silence that restarts it, and a quiet talker."""
    sound = noisy_speech(rate, 0.7)
    knock = np.random.default_rng(2).normal(0, 0.5, rate // 10)
    parts: list[NDArray[Any]] = [
        knock,
        sound / 30,
        knock,
        sound,
        np.zeros(rate // 8),
        sound,
        np.zeros(rate // 2),
        sound / 10,
    ]
    return np.concatenate(parts).astype(np.float32)


def piped(samples: Samples, *words: object, **options: Any) -> Samples:
    """What a program writes for these bare samples."""
    return np.frombuffer(run(*words, stdin=samples.tobytes(), **options), np.float32).reshape(-1, *samples.shape[1:])


def command_line(samples: Samples, rate: int, *options: object) -> Samples:
    channels = samples.size // len(samples)
    return piped(samples, QUELL, "enhance", "-", "-", "--raw=f32le", "--rate", rate, "--channels", channels, *options)


def assert_same(actual: NDArray[Any], expected: NDArray[Any]) -> None:
    assert np.abs(expected).max() > 0.01, "silence would prove nothing"
    assert actual.shape == expected.shape
    np.testing.assert_allclose(actual, expected, rtol=0, atol=1e-4, equal_nan=False)
