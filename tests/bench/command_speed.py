#!/usr/bin/env python3
"""Times the whole of `quell enhance` on a long recording, beside RNNoise's own example program.

    tests/bench/command_speed.py --rnnoise DIR/rnnoise_demo talk.wav live run/model.safetensors

The recording is a mono 16-bit WAV file at 48 kHz. RNNoise is version 0.1.1, compiled with -O3 -march=native. Both run
on one core and take turns, so that a change in the machine's load falls on both. With --cores, Quell is also timed on
that many, and so are as many separate runs at once, which show what the machine's cores can give. Prints a JSON line
for each model and instruction set, with the medians over the rounds. A busy neighbour on a shared core slows vector
code more than RNNoise's, so `fastest_times_rnnoise` compares each side's fastest round.
"""

import argparse
import json
import os
import statistics
import subprocess
import tempfile
import time
import wave
from pathlib import Path


def seconds_of(commands: list[list[str | Path]], cores: int = 1, simd: str | None = None) -> float:
    """Runs the commands side by side. The last word of each is its output, which is then removed."""
    allowed = os.sched_getaffinity(0)
    environment = os.environ | ({"QUELL_MAX_SIMD": simd} if simd else {})
    os.sched_setaffinity(0, sorted(allowed)[-cores:])
    start = time.perf_counter()
    for process in [subprocess.Popen(command, env=environment) for command in commands]:
        if process.wait() != 0:
            raise subprocess.CalledProcessError(process.returncode, process.args)
    seconds = time.perf_counter() - start
    os.sched_setaffinity(0, allowed)
    for command in commands:
        os.unlink(command[-1])
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("recording", type=Path)
    parser.add_argument("models", nargs="+")
    parser.add_argument("--rnnoise", type=Path, required=True)
    parser.add_argument("--quell", default=Path(__file__).parents[2] / "build/quell")
    parser.add_argument("--simd", nargs="+", default=[None], help="values of QUELL_MAX_SIMD")
    parser.add_argument("--cores", type=int, default=1)
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as name, wave.open(str(options.recording)) as recording:
        if recording.getparams()[:3] != (1, 2, 48000):
            parser.error(f"{options.recording} is not mono, 16-bit and at 48 kHz")
        bare, outputs = Path(name, "noisy.raw"), [Path(name, f"{core}.wav") for core in range(options.cores)]
        bare.write_bytes(recording.readframes(recording.getnframes()))
        length = recording.getnframes() / 48000
        rounds: dict[tuple[str, str | None], list[dict[str, float]]] = {}
        peers = []
        for _ in range(options.rounds):
            peer = seconds_of([[options.rnnoise, bare, Path(name, "enhanced.raw")]])
            peers.append(peer)
            for model in options.models:
                command = [options.quell, "enhance", "--quiet", "--model", model, options.recording]
                for simd in options.simd:
                    alone = seconds_of([[*command, outputs[0]]], 1, simd)
                    figures = {"times_real_time": length / alone, "times_rnnoise": peer / alone}
                    if options.cores > 1:
                        separate = [[*command, "--threads=1", output] for output in outputs]
                        figures["times_one_core"] = alone / seconds_of([[*command, outputs[0]]], options.cores, simd)
                        figures["separate_runs"] = options.cores * alone / seconds_of(separate, options.cores, simd)
                    rounds.setdefault((model, simd), []).append(figures)

    for (model, simd), results in rounds.items():
        medians = {key: round(statistics.median(result[key] for result in results), 2) for key in results[0]}
        fastest = max(result["times_real_time"] for result in results) / (length / min(peers))
        print(json.dumps({"model": model, "simd": simd, **medians, "fastest_times_rnnoise": round(fastest, 2)}))


if __name__ == "__main__":
    main()
