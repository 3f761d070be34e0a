#!/usr/bin/env python3
"""Scores Quell beside RNNoise and GTCRN with the packages that papers use, and prints the table of models/README.md.

    pip install numpy scipy soundfile soxr pesq pystoi onnxruntime
    tests/bench/quality.py --rnnoise DIR/librnnoise.so --gtcrn DIR/gtcrn_simple.onnx SET...

enhancers.py says which files those are. Each SET is a folder with noisy/ and clean/, at 16 kHz. Every system starts
afresh for each file, and has its delay taken out.
"""

import argparse
import subprocess
import tempfile
from functools import cache, partial
from multiprocessing import Pool
from pathlib import Path

import numpy as np
import soundfile
import soxr
from enhancers import Gtcrn, Rnnoise
from pesq import pesq
from pystoi import stoi
from scipy.signal import ShortTimeFFT, get_window

RATE = 16000
SYSTEMS = ["Noisy", "RNNoise", "GTCRN", "Quell"]
gtcrn_of = cache(Gtcrn)


def through_rnnoise(library: Path, noisy: np.ndarray) -> np.ndarray:
    samples = soxr.resample(32768 * noisy, RATE, Rnnoise.RATE)
    padding = -len(samples) % Rnnoise.HOP + Rnnoise.HOP
    hops = np.pad(samples, (0, padding)).astype(np.float32).reshape(-1, Rnnoise.HOP)
    output = np.empty_like(hops)
    rnnoise = Rnnoise(library)
    for addresses in zip(Rnnoise.addresses(hops), Rnnoise.addresses(output), strict=True):
        rnnoise.process(*addresses)
    return soxr.resample(output[1:].ravel() / 32768, Rnnoise.RATE, RATE)[: len(noisy)]


def through_gtcrn(model: Path, noisy: np.ndarray) -> np.ndarray:
    transform = ShortTimeFFT(np.sqrt(get_window("hann", Gtcrn.FRAME)), Gtcrn.HOP, RATE, phase_shift=None)
    spectra = transform.stft(noisy).T.astype(np.complex64, order="C")
    gtcrn = gtcrn_of(model)
    gtcrn.reset()
    enhanced = [gtcrn.process(spectrum.view(np.float32).reshape(Gtcrn.SHAPE)).ravel() for spectrum in spectra]
    return transform.istft(np.stack(enhanced).view(np.complex64).T, k1=len(noisy))


def measures(clean: np.ndarray, found: np.ndarray) -> tuple[float, float, float]:
    reference, estimate = clean - clean.mean(), found - found.mean()
    target = reference * (estimate @ reference) / (reference @ reference)
    si_sdr = 10 * np.log10(np.sum(target**2) / np.sum((estimate - target) ** 2))
    return pesq(RATE, clean, found, "wb"), stoi(clean, found, RATE), si_sdr


def score_file(options: argparse.Namespace, folders: list[Path], name: str) -> list[tuple[float, float, float]]:
    clean, noisy, ours = (soundfile.read(folder / name)[0] for folder in folders)
    peers = through_rnnoise(options.rnnoise, noisy), through_gtcrn(options.gtcrn, noisy)
    return [measures(clean, found) for found in (noisy, *peers, ours)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sets", type=Path, nargs="+")
    parser.add_argument("--rnnoise", type=Path, required=True)
    parser.add_argument("--gtcrn", type=Path, required=True)
    parser.add_argument("--quell", default=Path(__file__).parents[2] / "build/quell")
    parser.add_argument("--model", default="built-in")
    options = parser.parse_args()

    print("| Set | System | Wide-band PESQ | STOI | SI-SDR, dB |\n|---|---|---|---|---|")
    for pairs in options.sets:
        names = sorted(path.name for path in (pairs / "noisy").iterdir())
        with tempfile.TemporaryDirectory() as ours, Pool() as pool:
            subprocess.run([options.quell, "enhance", pairs / "noisy", ours, "--model", options.model], check=True)
            scores = pool.map(partial(score_file, options, [pairs / "clean", pairs / "noisy", Path(ours)]), names)
        for system, means in zip(SYSTEMS, np.mean(scores, 0), strict=True):
            print(f"| {pairs.name} | {system} | {means[0]:.3f} | {means[1]:.4f} | {means[2]:.2f} |", flush=True)


if __name__ == "__main__":
    main()
