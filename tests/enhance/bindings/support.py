"""What the tests of the library's front ends share. The command line is the reference for all of them."""

import os
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import soundfile
from numpy.typing import NDArray

Samples = NDArray[np.float32]

SOURCE = Path(__file__).parents[3]
BUILD = Path(os.environ.get("QUELL_BIN", SOURCE / "build"))
QUELL = BUILD / "quell"
KEPT = SOURCE / "tests/kept/2"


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


def as_file(samples: Samples, rate: int, *options: object, program: Sequence[object] = (QUELL,)) -> Samples:
    """The same for a file, which a model that looks ahead needs."""
    with tempfile.TemporaryDirectory() as folder:
        soundfile.write(f"{folder}/noisy.wav", samples, rate, "FLOAT")
        run(*program, "enhance", f"{folder}/noisy.wav", f"{folder}/clean.wav", *options)
        return np.asarray(soundfile.read(f"{folder}/clean.wav", dtype="float32")[0])


def si_sdr(actual: NDArray[Any], expected: NDArray[Any]) -> float:
    """In dB."""
    assert actual.shape == expected.shape
    estimate, reference = actual.astype(np.float64).ravel(), expected.astype(np.float64).ravel()
    target = reference * (estimate @ reference) / (reference @ reference)
    return float(10 * np.log10(target @ target / max(np.sum((estimate - target) ** 2), 1e-30)))


def assert_alike(actual: NDArray[Any], expected: NDArray[Any]) -> None:
    """As close as another processor must come. SI-SDR alone would forgive a wrong level."""
    assert np.abs(expected).max() > 0.01, "silence would prove nothing"
    assert si_sdr(actual, expected) >= 40
    assert abs(np.linalg.norm(actual) / np.linalg.norm(expected) - 1) < 0.01


def assert_same(actual: NDArray[Any], expected: NDArray[Any]) -> None:
    assert np.abs(expected).max() > 0.01, "silence would prove nothing"
    assert actual.shape == expected.shape
    np.testing.assert_allclose(actual, expected, rtol=0, atol=1e-4, equal_nan=False)
