#!/usr/bin/env python3
"""Times Quell's training step beside PyTorch and JAX on this machine, and prints the table of docs/performance.md.

    tests/bench/train_speed.py [--device cpu] [--cases published:128,live:32] [--quell build/quell]

Each peer compiles in a process of its own, several at once. Nothing is timed until those are ready, and then only one
runs at a time. TORCHINDUCTOR_MAX_AUTOTUNE=1 lets PyTorch search for faster products, which takes many minutes.
The band networks' peer is $QUELL_SHARED/peers/fullband_torch.py; without it, Quell is timed alone.
"""

import argparse
import json
import multiprocessing
import os
import subprocess
import sys
from multiprocessing.connection import Connection
from pathlib import Path

from workloads import NETWORKS, Band, Steps, seconds_per_step

ROOT = Path(__file__).resolve().parents[2]
EAGER, COMPILED, JAX = "PyTorch, eager", "PyTorch, compiled", "JAX"
CASES = {
    "cuda": "published:128,published:1024,published:8192,wide:1024,"
    "live:32,live-unmixed:32,studio:32,studio-unmixed:32,width-80:32",
    "cpu": "published:128,published:1024",
}
CASES_AT_ONCE = 4  # A band network's peer takes up to 14 GB of the card.
Case = tuple[str, int]


def peers_of(network: str, device: str) -> list[str]:
    if device == "cpu":
        return [EAGER]
    if isinstance(NETWORKS[network], Band):
        return [COMPILED] if "QUELL_SHARED" in os.environ else []
    return [EAGER, COMPILED, JAX]


def make_steps(peer: str, network: str, batch: int, device: str) -> Steps:
    # Imported here, so that each process loads one framework and the first loads none.
    net = NETWORKS[network]
    if isinstance(net, Band):
        import band_peer

        return band_peer.band_steps(net)
    if peer == JAX:
        os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
        import jax_peer

        return jax_peer.dense_steps(net, batch)
    import torch_peers

    return torch_peers.dense_steps(net, batch, device, compiled=peer == COMPILED)


def serve(pipe: Connection, peer: str, network: str, batch: int, device: str) -> None:
    run = make_steps(peer, network, batch, device)
    steps = 3 if device == "cpu" else 10 if peer == EAGER or isinstance(NETWORKS[network], Band) else 100
    run(steps)
    pipe.send("ready")
    pipe.recv()
    pipe.send(seconds_per_step(run, steps))


def start(peer: str, case: Case, device: str) -> Connection:
    ours, theirs = multiprocessing.Pipe()
    multiprocessing.get_context("spawn").Process(target=serve, args=(theirs, peer, *case, device), daemon=True).start()
    return ours


def prepare_peers(cases: list[Case], device: str) -> dict[tuple[Case, str], Connection]:
    wanted = [(case, peer) for case in cases for peer in peers_of(case[0], device)]
    pipes = {(case, peer): start(peer, case, device) for case, peer in wanted if peer != JAX}
    for pipe in pipes.values():
        pipe.recv()
    # XLA chooses its kernels by timing them, so it has the card to itself.
    for case, peer in wanted:
        if peer == JAX:
            pipes[case, peer] = start(peer, case, device)
            pipes[case, peer].recv()
    return pipes


def quell_seconds(quell: Path, network: str, batch: int, device: str) -> float:
    options = NETWORKS[network].quell_options()
    command = [str(quell), "bench", "train", f"--device={device}", f"--batch={batch}", *options]
    return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)["step_us"] / 1e6


def time_cases(cases: list[Case], quell: Path, device: str) -> dict[tuple[Case, str], float]:
    pipes = prepare_peers(cases, device)
    seconds = {}
    for case in cases:
        for peer in peers_of(case[0], device):
            pipes[case, peer].send("go")
            seconds[case, peer] = pipes[case, peer].recv()
        seconds[case, "Quell"] = quell_seconds(quell, *case, device)
        print(*case, {name: round(time * 1e6) for (of, name), time in seconds.items() if of == case}, file=sys.stderr)
    return seconds


def print_table(cases: list[Case], seconds: dict[tuple[Case, str], float], device: str) -> None:
    def row(name: str, cells: list[str]) -> None:
        print(f"| {name} | {' | '.join(cells)} |")

    row("µs a step", [f"{network}, batch {batch:,}" for network, batch in cases])
    print("|---" * (len(cases) + 1) + "|")
    for name in dict.fromkeys(name for _, name in seconds):
        row(name, [f"{seconds[case, name] * 1e6:,.0f}" if (case, name) in seconds else "" for case in cases])
    ratios = [[seconds[case, peer] / seconds[case, "Quell"] for peer in peers_of(case[0], device)] for case in cases]
    row("**Quell over the fastest peer**", [f"**{min(of_case):.2f}**" if of_case else "" for of_case in ratios])
    if device == "cuda":
        import torch_peers

        bandwidth, flops = torch_peers.limits()
        least = {case: NETWORKS[case[0]].least_seconds(case[1], bandwidth, flops) for case in cases}
        row(
            f"Share of the limit: {bandwidth / 1e12:.1f} TB/s, {flops / 1e12:.0f} TFLOP/s",
            [f"{least[case] / seconds[case, 'Quell']:.0%}" for case in cases],
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--device", choices=CASES, default="cuda")
    parser.add_argument("--cases", help=f"network:batch,... of {', '.join(NETWORKS)}")
    parser.add_argument("--quell", type=Path, default=Path(os.environ.get("QUELL_BIN", ROOT / "build")) / "quell")
    options = parser.parse_args()
    words = (options.cases or CASES[options.device]).split(",")
    cases = [(network, int(batch)) for network, batch in (word.split(":") for word in words)]

    if any(isinstance(NETWORKS[network], Band) and batch != 32 for network, batch in cases):
        parser.error("the band networks' peer has a batch of 32")

    seconds: dict[tuple[Case, str], float] = {}
    for first in range(0, len(cases), CASES_AT_ONCE):
        seconds |= time_cases(cases[first : first + CASES_AT_ONCE], options.quell, options.device)
    print_table(cases, seconds, options.device)


if __name__ == "__main__":
    main()
