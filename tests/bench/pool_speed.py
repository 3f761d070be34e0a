#!/usr/bin/env python3
"""Trains the band network on a WAV corpus that just fits the pool, then on one ten times as large, and compares the
speed and the peak memory of the two runs.

    pip install numpy
    tests/bench/pool_speed.py [--pool-mb 512] [options of quell train]

The files are random, of 2 to 8 s at 16 kHz; three quarters serve as speech and the rest as noise. They have just been
written, so they are read from the system's cache: a slow disk would give less. Both runs last the ten epochs that take
the large corpus through the pool once. The speed is that from the log's first line to its last, with every wait for
the loader. Prints one JSON line.
"""

import argparse
import json
import os
import subprocess
import tempfile
import time
import wave
from pathlib import Path

import numpy as np

RATE = 16000
ROOT = Path(__file__).parents[2]


def write_corpus(folder: Path, megabytes: float) -> list[str]:
    """Returns the options that name it."""
    random = np.random.default_rng(1)
    tape = random.normal(0, 2000, 60 * RATE).astype(np.int16)
    for kind, share in [("speech", 0.75), ("noise", 0.25)]:
        (folder / kind).mkdir(parents=True)
        left = round(share * megabytes * 2**20 / tape.itemsize)
        while left > 0:
            length = min(left, int(random.integers(2 * RATE, 8 * RATE)))
            start = random.integers(len(tape) - length)
            with wave.open(str(folder / kind / f"{left}.wav"), "wb") as file:
                file.setparams((1, 2, RATE, length, "NONE", ""))
                file.writeframes(tape[start : start + length].tobytes())
            left -= length
    return ["--speech", str(folder / "speech"), "--noise", str(folder / "noise")]


def card_megabytes() -> int:
    query = ["nvidia-smi", "--query-gpu=memory.used", "--format=csv,noheader,nounits"]
    return sum(map(int, subprocess.check_output(query).split()))


def measure(command: list[str], out: Path, on_card: bool) -> dict[str, float]:
    card = [card_megabytes() if on_card else 0]
    process = subprocess.Popen([*command, "--out", out])
    while (ended := os.wait4(process.pid, os.WNOHANG))[0] == 0:
        time.sleep(0.5)
        card.append(card_megabytes() if on_card else 0)
    if ended[1] != 0:
        raise SystemExit("quell train failed")
    first, *_, last = map(json.loads, (out / "log.jsonl").read_text().splitlines())
    return {
        "steps": last["step"],
        "step_us": round(1e6 * (last["seconds"] - first["seconds"]) / (last["step"] - first["step"])),
        "host_mb": round(ended[2].ru_maxrss / 1024),
        "card_mb": max(card) - card[0],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--quell", default=str(ROOT / "build/quell"))
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--pool-mb", type=float, default=512)
    parser.add_argument("--steps", type=int, help="a shorter run, for a slow device")
    options, more = parser.parse_known_args()
    command = [options.quell, "train", "--config", str(ROOT / "recipes/default/train.ini"), "--log-every=20"]
    command += ["--device", options.device, f"--pool-mb={options.pool_mb}", *more]
    on_card = options.device != "cpu"

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        corpus = write_corpus(folder / "large", 10 * options.pool_mb)
        length = f"--steps={options.steps}" if options.steps else "--epochs=10"
        large = measure([*command, *corpus, length], folder / "large-run", on_card)
        corpus = write_corpus(folder / "fitting", 0.99 * options.pool_mb)
        fitting = measure([*command, *corpus, f"--steps={large['steps']}"], folder / "fitting-run", on_card)

    result = {"fitting": fitting, "ten_times": large, "speed_kept": round(fitting["step_us"] / large["step_us"], 3)}
    for memory in ["host_mb", "card_mb"] if on_card else ["host_mb"]:
        result[memory.replace("mb", "memory_ratio")] = round(large[memory] / fitting[memory], 3)
    print(json.dumps(result))


if __name__ == "__main__":
    main()
