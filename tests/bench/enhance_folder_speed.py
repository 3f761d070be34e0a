#!/usr/bin/env python3
"""Times `quell enhance` on a folder of 16 kHz WAV files on the GPU, and compares some of its output with the CPU's.

    pip install numpy
    tests/bench/enhance_folder_speed.py NOISY_DIR [--hours 10] [--clip-seconds 3] [options of quell enhance]

NOISY_DIR holds 16 kHz 16-bit mono WAV files, as `quell mix` writes them. They are cut into clips of varying length,
again and again, until the folder is full. The time is that of the whole command: starting, reading, and writing and
syncing each file. Prints one JSON line.
"""

import argparse
import json
import os
import resource
import subprocess
import tempfile
import time
import wave
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

RATE = 16000
COMPARED_SECONDS = 600


def read(path: Path) -> NDArray[np.int16]:
    with wave.open(str(path)) as file:
        return np.frombuffer(file.readframes(file.getnframes()), np.int16)


def fill_folder(folder: Path, options: argparse.Namespace) -> list[Path]:
    tape = np.concatenate([read(path) for path in sorted(options.noisy.rglob("*.wav"))])
    random = np.random.default_rng(1)
    paths: list[Path] = []
    left = round(options.hours * 3600 * RATE)
    folder.mkdir()
    while left > 0:
        length = min(left, len(tape), round(random.uniform(0.5, 1.5) * options.clip_seconds * RATE))
        start = random.integers(len(tape) - length + 1)
        paths.append(folder / f"{len(paths):06}.wav")
        with wave.open(str(paths[-1]), "wb") as file:
            file.setparams((1, 2, RATE, length, "NONE", ""))
            file.writeframes(tape[start : start + length].tobytes())
        left -= length
    return paths


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("noisy", type=Path)
    parser.add_argument("--quell", default=Path(__file__).parents[2] / "build/quell")
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--hours", type=float, default=10)
    parser.add_argument("--clip-seconds", type=float, default=3, help="the files' mean length")
    options, more = parser.parse_known_args()

    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)

        def enhance(source: str, target: str, device: str) -> None:
            command = [options.quell, "enhance", scratch / source, scratch / target, "--device", device, "--quiet"]
            subprocess.run(command + more, check=True)

        paths = fill_folder(scratch / "in", options)
        os.sync()  # Or the first outputs would wait for the inputs to reach the disk.
        start = time.perf_counter()
        enhance("in", "out", options.device)
        seconds = time.perf_counter() - start
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)

        some = paths[:: max(round(options.hours * 3600 / COMPARED_SECONDS), 1)]
        (scratch / "some").mkdir()
        for path in some:
            (scratch / "some" / path.name).symlink_to(path)
        enhance("some", "cpu", "cpu")
        steps = max(
            np.abs(read(scratch / "out" / path.name).astype(int) - read(scratch / "cpu" / path.name)).max()
            for path in some
        )
        result = {
            "files": len(paths),
            "seconds": round(seconds, 2),
            "user_seconds": round(usage.ru_utime, 1),
            "system_seconds": round(usage.ru_stime, 1),
            "times_real_time": round(options.hours * 3600 / seconds),
            "files_compared": len(some),
            "largest_difference_from_cpu": float(steps) / 32768,
        }
        print(json.dumps(result), flush=True)


if __name__ == "__main__":
    main()
