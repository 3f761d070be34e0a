#!/usr/bin/env python3
"""Compares `quell score` with pystoi on the same files and cores: their STOI and ESTOI, and their speed.

    pip install pystoi soundfile
    tests/bench/score_speed.py CLEAN_DIR DEGRADED_DIR

Both sides read and decode the files. Quell also computes its three other measures. Prints one JSON line.
"""

import argparse
import csv
import json
import multiprocessing
import os
import resource
import subprocess
import tempfile
import time
from pathlib import Path

# Each process gets one core; further threads in BLAS would only slow pystoi down.
os.environ["OPENBLAS_NUM_THREADS"] = "1"

import soundfile  # noqa: E402
from pystoi import stoi  # noqa: E402

Scores = dict[str, tuple[float, float]]


def pystoi_pair(clean_path: Path, degraded_path: Path) -> tuple[float, float]:
    clean, rate = soundfile.read(clean_path)
    degraded, _ = soundfile.read(degraded_path)
    return stoi(clean, degraded, rate), stoi(clean, degraded, rate, extended=True)


def with_pystoi(options: argparse.Namespace) -> Scores:
    degraded = {path.stem: path for path in options.degraded.iterdir()}
    clean = sorted(options.clean.iterdir())
    with multiprocessing.Pool(options.threads) as pool:
        scores = pool.starmap(pystoi_pair, [(path, degraded[path.stem]) for path in clean], chunksize=4)
    return {path.stem: pair for path, pair in zip(clean, scores, strict=True)}


def with_quell(options: argparse.Namespace) -> Scores:
    with tempfile.TemporaryDirectory() as folder:
        table = Path(folder, "scores.csv")
        command = [options.quell, "score", "--clean", options.clean, "--enhanced", options.degraded, "--csv", table]
        subprocess.run([*command, f"--threads={options.threads}", "--quiet"], check=True, stdout=subprocess.DEVNULL)
        with table.open(newline="") as rows:
            return {row["file"]: (float(row["stoi"]), float(row["estoi"])) for row in csv.DictReader(rows)}


def processor_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("clean", type=Path)
    parser.add_argument("degraded", type=Path)
    parser.add_argument("--quell", default=Path(__file__).parents[2] / "build/quell")
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    options = parser.parse_args()

    scores, seconds, processor = {}, {}, {}
    for name, score in (("quell", with_quell), ("pystoi", with_pystoi)):
        started, used = time.perf_counter(), processor_seconds()
        scores[name] = score(options)
        seconds[name], processor[name] = time.perf_counter() - started, processor_seconds() - used

    result: dict[str, float] = {"files": len(scores["pystoi"]), "threads": options.threads}
    for index, measure in enumerate(("stoi", "estoi")):
        differences = (abs(scores["quell"][file][index] - pair[index]) for file, pair in scores["pystoi"].items())
        result[f"largest_{measure}_difference"] = max(differences)
    result |= {f"{name}_seconds": round(taken, 2) for name, taken in seconds.items()}
    result["times_as_fast"] = round(seconds["pystoi"] / seconds["quell"], 1)
    result["times_less_processor"] = round(processor["pystoi"] / processor["quell"], 1)
    print(json.dumps(result))


if __name__ == "__main__":
    main()
