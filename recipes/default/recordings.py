"""Measures one recording, and makes it fit to train on or says why it is not."""

import subprocess
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soundfile
import soxr
from noise_floor import without_floor
from numpy.typing import NDArray
from scipy import io as matlab
from scipy import signal

RATE = 48000
FRAME = RATE // 50
LEVEL = 0.035  # Of the sounding frames, which leaves 29 dB for peaks.

Samples = NDArray[np.float64]


@dataclass
class Measures:
    seconds: float = 0
    floor_db: float | None = None  # How far the quietest frames lie under the speech; unknown for a short file.
    rumble_db: float | None = None  # The power under 50 Hz, against the rest.
    clipped: float | None = None  # The part of the samples that lie flat at the peak.
    dropped_for: str = ""


def decode(path: Path) -> tuple[Samples, int]:
    """The first channel."""
    if path.suffix == ".mat":  # As the Aachen database keeps its responses.
        return matlab.loadmat(path)["h_air"].ravel().astype(np.float64), RATE
    if path.suffix[1:].upper() in soundfile.available_formats():
        samples, rate = soundfile.read(path, always_2d=True)
        return samples[:, 0], rate
    options = ["-af", "pan=mono|c0=c0", "-ar", str(RATE), "-f", "f64le", "-"]
    result = subprocess.run(["ffmpeg", "-nostdin", "-i", f"file:{path}", *options], capture_output=True, check=True)
    return np.frombuffer(result.stdout, "<f8"), RATE


def _frames_above(hertz: float, samples: Samples) -> Samples:
    passed: Samples = signal.sosfilt(signal.butter(4, hertz, "high", fs=RATE, output="sos"), samples)
    return passed[: len(passed) // FRAME * FRAME].reshape(-1, FRAME)


def _levelled(frames: Samples, power: float) -> Samples:
    """With short fades, since recordings are joined end to end."""
    faded: Samples = frames.ravel() * signal.windows.tukey(frames.size, 200 / frames.size)
    return faded * min(LEVEL / power**0.5, 0.99 / np.abs(faded).max())


def _speech(samples: Samples, measures: Measures, least_floor_db: float) -> Samples:
    frames = _frames_above(50, samples)
    powers = np.mean(frames**2, axis=1)
    sounding = np.flatnonzero(powers > 1e-3 * powers.max())
    level = powers[sounding].mean()
    low = signal.sosfilt(signal.butter(4, 50, fs=RATE, output="sos"), samples - samples.mean())
    measures.rumble_db = round(10 * np.log10(np.mean(low**2) / powers.mean()), 1)
    # Digital silence, as codecs and editors add it, says nothing of the noise under the speech.
    heard = powers[powers > 1e-9 * level]
    if len(heard) > 75:
        measures.floor_db = round(10 * np.log10(level / np.percentile(heard, 2)), 1)
    if measures.floor_db is not None and measures.floor_db < least_floor_db:
        measures.dropped_for = "noise"
    elif measures.rumble_db > 0:
        measures.dropped_for = "rumble"
    elif (measures.clipped or 0) > 1e-3:
        measures.dropped_for = "clipping"
    cleaned = without_floor(frames.ravel()).astype(np.float64).reshape(frames.shape)
    return _levelled(cleaned[max(sounding[0] - 10, 0) : sounding[-1] + 15], level)


def _noise(samples: Samples) -> Samples:
    frames = _frames_above(5, samples)
    powers = np.mean(frames**2, axis=1)
    sounds = powers > 1e-6 * powers.max()
    return _levelled(frames[sounds], powers[sounds].mean())


def _room(samples: Samples, measures: Measures) -> Samples:
    sizes = np.abs(samples)
    response: Samples = samples[max(int(np.argmax(sizes > sizes.max() / 2)) - RATE // 1000, 0) :][:RATE]
    early, late = np.split(response, [RATE // 20])
    if early @ early <= late @ late:
        measures.dropped_for = "distance"  # No one would record from there.
    return response * 0.9 / float(sizes.max())


def prepare(path: Path, kind: str, least_floor_db: float) -> tuple[Samples | None, Measures]:
    """The recording at 48 kHz, unless it is dropped."""
    try:
        samples, rate = decode(path)
    except (soundfile.LibsndfileError, subprocess.CalledProcessError):
        return None, Measures(dropped_for="damage")
    measures = Measures(round(len(samples) / rate, 2))
    if len(samples) < (1 if kind == "rooms" else rate / 5) or not 1e-4 < np.ptp(samples) < np.inf:
        measures.dropped_for = "silence"
        return None, measures
    at_peak = np.abs(samples) > 0.999 * np.abs(samples).max()
    measures.clipped = round(float(np.sum(at_peak[1:] & at_peak[:-1])) / len(samples), 5)
    samples = soxr.resample(samples, rate, RATE)
    if kind == "speech":
        samples = _speech(samples, measures, least_floor_db)
    else:
        samples = _noise(samples) if kind == "noise" else _room(samples, measures)
    return None if measures.dropped_for else samples, measures
