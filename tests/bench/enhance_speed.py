#!/usr/bin/env python3
"""Times `quell bench enhance` beside RNNoise and GTCRN: hop by hop, on one core, by processor time.

    pip install numpy onnxruntime
    tests/bench/enhance_speed.py --rnnoise DIR/librnnoise.so --gtcrn DIR/gtcrn_simple.onnx

RNNoise is version 0.1.1 as a shared library, compiled with -O3 -march=native. GTCRN is the streaming ONNX model
from its repository. Quell and RNNoise work at 48 kHz with their transforms included; GTCRN works at 16 kHz, and its
transforms are not counted. The three take turns, so that a change in the machine's load falls on all of them.
Prints one JSON line with the medians over the rounds.
"""

import argparse
import ctypes
import json
import os
import statistics
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import onnxruntime

Timing = dict[str, float]


def time_hops(process: Callable[[int], None], hops: int, hop_seconds: float) -> Timing:
    times = []
    for hop in range(hops):
        start = time.thread_time()
        process(hop)
        times.append(time.thread_time() - start)
    return {"times_real_time": hop_seconds / statistics.mean(times), "slowest_hop_us": 1e6 * max(times)}


def time_rnnoise(path: Path, seconds: int) -> Timing:
    library = ctypes.CDLL(str(path.resolve()))
    library.rnnoise_create.restype = ctypes.c_void_p
    state = ctypes.c_void_p(library.rnnoise_create(None))
    noise = np.random.default_rng(1).uniform(-3277, 3277, (100, 480)).astype(np.float32)  # On the 16-bit scale.
    inputs = [ctypes.c_void_p(row.ctypes.data) for row in noise]
    output = (ctypes.c_float * 480)()
    process = library.rnnoise_process_frame
    timing = time_hops(lambda hop: process(state, output, inputs[hop % 100]), 100 * seconds, 0.01)
    library.rnnoise_destroy(state)
    return timing


def time_gtcrn(path: Path, seconds: int) -> Timing:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    spectrum, *caches = session.get_inputs()
    noise = np.random.default_rng(1).normal(size=(100, *spectrum.shape)).astype(np.float32)
    state = {cache.name: np.zeros(cache.shape, np.float32) for cache in caches}

    def process(hop: int) -> None:
        _, *new_state = session.run(None, {spectrum.name: noise[hop % 100], **state})
        state.update(zip(list(state), new_state, strict=True))

    return time_hops(process, round(seconds / 0.016), 0.016)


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
