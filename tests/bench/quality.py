#!/usr/bin/env python3
"""Scores Quell beside its peers with the packages that papers use, and prints the tables of models/README.md.

    pip install numpy soundfile soxr pesq pystoi onnxruntime speechmos librosa requests DeepFilterLib
    tests/bench/quality.py --rnnoise DIR/librnnoise.so --deepfilternet DIR --earlier DIR/quell SET...

enhancers.py says which files those are. A SET with noisy/ and clean/ is scored against the latter, at 16 kHz; any other
folder by DNSMOS. Every system starts afresh for each file, and has its delay taken out.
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
from enhancers import DeepFilterNet, Rnnoise
from pesq import pesq
from pystoi import stoi
from speechmos import dnsmos

RATE, PEER_RATE = 16000, 48000
deepfilternet_in = cache(DeepFilterNet)


def read(path: Path, rate: int) -> np.ndarray:
    samples, own_rate = soundfile.read(path, always_2d=True)
    return soxr.resample(samples.mean(1), own_rate, rate)


def through_peers(options: argparse.Namespace, noisy: np.ndarray) -> dict[str, np.ndarray]:
    found = {}
    if options.rnnoise:
        found["RNNoise"] = Rnnoise(options.rnnoise).enhance(noisy)
    if options.deepfilternet:
        found["DeepFilterNet3"] = deepfilternet_in(options.deepfilternet).enhance(noisy)
    return {name: soxr.resample(samples, PEER_RATE, RATE) for name, samples in found.items()}


def against(clean: np.ndarray, found: np.ndarray) -> tuple[float, float, float]:
    clean, found = clean[: len(found)], found[: len(clean)]
    reference, estimate = clean - clean.mean(), found - found.mean()
    target = reference * (estimate @ reference) / (reference @ reference)
    si_sdr = 10 * np.log10(np.sum(target**2) / np.sum((estimate - target) ** 2))
    return pesq(RATE, clean, found, "wb"), stoi(clean, found, RATE), si_sdr


def by_dnsmos(found: np.ndarray) -> tuple[float, float, float]:
    scores = dnsmos.run(found.clip(-1, 1), RATE)
    return scores["sig_mos"], scores["bak_mos"], scores["ovrl_mos"]


def score_file(
    options: argparse.Namespace, clean: Path, ours: dict[str, Path], noisy: Path
) -> dict[str, tuple[float, float, float]]:
    found = {"Noisy": read(noisy, RATE)} | through_peers(options, read(noisy, PEER_RATE))
    found |= {system: read(folder / noisy.name, RATE) for system, folder in ours.items()}
    measure = partial(against, read(clean / noisy.name, RATE)) if clean.is_dir() else by_dnsmos
    return {system: measure(samples) for system, samples in found.items()}


def print_table(options: argparse.Namespace, folder: Path) -> None:
    has_pairs = (folder / "clean").is_dir()
    noisy = folder / "noisy" if has_pairs else folder
    commands = {"Earlier Quell": [options.earlier, "enhance"]} if options.earlier else {}
    commands |= {model: [options.quell, "enhance", "--model", model] for model in options.models}
    with tempfile.TemporaryDirectory() as scratch, Pool() as pool:
        ours = {system: Path(scratch, str(number)) for number, system in enumerate(commands)}
        for system, command in commands.items():
            subprocess.run([*command, "--quiet", noisy, ours[system]], check=True)
        files = sorted(path for path in noisy.iterdir() if path.suffix in (".wav", ".flac"))
        scores = pool.map(partial(score_file, options, folder / "clean", ours), files)
    measures = "Wide-band PESQ | STOI | SI-SDR, dB" if has_pairs else "SIG | BAK | OVRL"
    print(f"| {folder.name} | {measures} |\n|---|---|---|---|")
    for system in scores[0]:
        means = np.mean([of_file[system] for of_file in scores], 0)
        print(f"| {system} | {' | '.join(f'{mean:.3f}' for mean in means)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sets", type=Path, nargs="+")
    parser.add_argument("--rnnoise", type=Path)
    parser.add_argument("--deepfilternet", type=Path)
    parser.add_argument("--earlier", help="the program of another release, with its default model")
    parser.add_argument("--quell", default=Path(__file__).parents[2] / "build/quell")
    parser.add_argument("--models", type=lambda text: text.split(","), default="tiny,live,studio")
    options = parser.parse_args()
    for folder in options.sets:
        print_table(options, folder)


if __name__ == "__main__":
    main()
