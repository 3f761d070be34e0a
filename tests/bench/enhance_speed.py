#!/usr/bin/env python3
"""Times `quell bench enhance` beside RNNoise and GTCRN: hop by hop, on one core, by processor time.

    pip install numpy onnxruntime
    tests/bench/enhance_speed.py --rnnoise DIR/librnnoise.so --gtcrn DIR/gtcrn_simple.onnx

enhancers.py says which files those are. Quell and RNNoise work at 48 kHz with their transforms included; GTCRN works
at 16 kHz, and its transforms are not counted. The three take turns, so that a change in the machine's load falls on all
of them. Prints one JSON line with the medians over the rounds.
"""

import argparse
import json
import os
import statistics
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from enhancers import Gtcrn, Rnnoise

Timing = dict[str, float]


def time_hops(process: Callable[[int], object], hops: int, hop_seconds: float) -> Timing:
    times = []
    for hop in range(hops):
        start = time.thread_time()
        process(hop)
        times.append(time.thread_time() - start)
    return {"times_real_time": hop_seconds / statistics.mean(times), "slowest_hop_us": 1e6 * max(times)}


def time_rnnoise(path: Path, seconds: int) -> Timing:
    rnnoise = Rnnoise(path)
    hops = np.random.default_rng(1).uniform(-3277, 3277, (101, Rnnoise.HOP)).astype(np.float32)
    *noise, output = Rnnoise.addresses(hops)
    return time_hops(lambda hop: rnnoise.process(noise[hop % 100], output), 100 * seconds, 0.01)


def time_gtcrn(path: Path, seconds: int) -> Timing:
    gtcrn = Gtcrn(path)
    noise = np.random.default_rng(1).normal(size=(100, *Gtcrn.SHAPE)).astype(np.float32)
    return time_hops(lambda hop: gtcrn.process(noise[hop % 100]), round(seconds / 0.016), 0.016)


def time_quell(options: argparse.Namespace) -> Timing:
    command = [options.quell, "bench", "enhance", "--quiet", f"--seconds={options.seconds}"]
    model = ["--model", options.model] if options.model else []
    result = json.loads(subprocess.run(command + model, check=True, stdout=subprocess.PIPE).stdout)
    return {key: result[key] for key in ("times_real_time", "slowest_hop_us")}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rnnoise", type=Path, required=True)
    parser.add_argument("--gtcrn", type=Path)
    parser.add_argument("--quell", default=Path(__file__).parents[2] / "build/quell")
    parser.add_argument("--model", help="the built-in model, unless given")
    parser.add_argument("--seconds", type=int, default=10, help="of audio in each round")
    parser.add_argument("--rounds", type=int, default=9)
    options = parser.parse_args()
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})

    rounds = []
    for _ in range(options.rounds):
        timings = {"quell": time_quell(options), "rnnoise": time_rnnoise(options.rnnoise, options.seconds)}
        if options.gtcrn:
            timings["gtcrn"] = time_gtcrn(options.gtcrn, options.seconds)
        for timing in timings.values():
            timing["quell_times_as_fast"] = timings["quell"]["times_real_time"] / timing["times_real_time"]
        del timings["quell"]["quell_times_as_fast"]
        rounds.append(timings)

    def median(name: str, key: str) -> float:
        return round(statistics.median(timings[name][key] for timings in rounds), 2)

    print(json.dumps({name: {key: median(name, key) for key in timing} for name, timing in rounds[0].items()}))


if __name__ == "__main__":
    main()
