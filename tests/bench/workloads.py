"""What the training benchmark times, for Quell and its peers alike."""

import itertools
import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

RATE, MOMENTUM, INPUT_DROPOUT, HIDDEN_DROPOUT = 1e-3, 0.9, 0.1, 0.2
SENTENCE_FRAMES = 200

# Takes this many steps and waits for them.
Steps = Callable[[int], object]


@dataclass(frozen=True)
class Dense:
    """A step gathers shuffled windows and a noise estimate, and trains with dropout and momentum."""

    bins: int
    context: int
    width: int
    activation: str

    @property
    def sizes(self) -> list[int]:
        return [(self.context + 1) * self.bins, self.width, self.width, self.width, self.bins]

    def quell_options(self) -> list[str]:
        frame = 2 * (self.bins - 1)
        return (
            f"--network=dense --target=spectrum --rate={frame * 1000 // 32} --context={self.context}"
            f" --hidden={self.width},{self.width},{self.width} --activation={self.activation} --optimiser=sgd"
            f" --learning-rate={RATE} --momentum={MOMENTUM}"
            f" --input-dropout={INPUT_DROPOUT} --hidden-dropout={HIDDEN_DROPOUT}"
        ).split()

    def least_seconds(self, batch: int, bytes_per_s: float, flops: float) -> float:
        """With memory and arithmetic overlapping perfectly. The first layer passes no error down."""
        weights = [inputs * outputs for inputs, outputs in itertools.pairwise(self.sizes)]
        # A master and a velocity are read and written, and a bf16 copy is written once and read twice.
        return max(22 * sum(weights) / bytes_per_s, 2 * batch * (3 * sum(weights) - weights[0]) / flops)


@dataclass(frozen=True)
class Band:
    """A step of 32 clips of 4 s at 48 kHz, with the whole loss, Muon and the default mixing, which the peer has too."""

    looks_ahead: bool
    width: int
    mixes: bool = True

    @property
    def blocks(self) -> int:
        return 8 if self.looks_ahead else 6

    def quell_options(self) -> list[str]:
        config = Path(__file__).resolve().parents[2] / "recipes/default/one-minute.ini"
        studio = ["--block=recurrence band-gate backward-recurrence band-gate", f"--depth={self.blocks // 2}"]
        live = [f"--config={config}", f"--width={self.width}", f"--draw-batches={self.mixes}"]
        return live + studio if self.looks_ahead else live

    def least_seconds(self, batch: int, bytes_per_s: float, flops: float) -> float:
        """Of the layers alone. Each has a product forward and two backward, and passes through memory five times."""
        values = batch * 251 * 32 * self.width * self.blocks
        return max(2 * 5 * 2 * values / bytes_per_s, 2 * 3 * values * (7 * self.width + 32) / flops)


NETWORKS: dict[str, Dense | Band] = {
    "published": Dense(129, 11, 2048, "sigmoid"),
    "wide": Dense(257, 7, 2500, "relu"),
    "live": Band(False, 64),
    "live-unmixed": Band(False, 64, mixes=False),
    "studio": Band(True, 128),
    "studio-unmixed": Band(True, 128, mixes=False),
    "width-80": Band(False, 80),
}


def corpus_frames(device: str) -> int:
    return 100_000 if device == "cpu" else 2_000_000


def seconds_per_step(run: Steps, steps: int) -> float:
    """The median of five runs, after one to warm up."""
    times = []
    for _ in range(6):
        start = time.perf_counter()
        run(steps)
        times.append((time.perf_counter() - start) / steps)
    return statistics.median(times[1:])
