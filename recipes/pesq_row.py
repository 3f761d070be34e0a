#!/usr/bin/env python3
"""Prints PESQ as one more row for the table of `quell score`.

    pip install pesq numpy scipy soundfile soxr
    quell score --clean C --noisy N --enhanced E --csv scores.csv
    recipes/pesq_row.py scores.csv

It is wide-band (ITU-T P.862.2), or with --rate 8000 narrow-band (P.862.1).

It takes the files that the CSV names, so both score the same pairs. Run it from the same folder as `quell score`.
"""

import argparse
import csv
import os
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import soundfile
import soxr
from pesq import PesqError, pesq
from scipy import stats

MODES = {8000: "nb", 16000: "wb"}


def read_mono(field: str, rate: int) -> np.ndarray:
    """Reads the file in a CSV field, whose first apostrophe only guards against spreadsheets."""
    samples, own_rate = soundfile.read(os.fsencode(field.removeprefix("'")), always_2d=True)
    mono = samples.mean(axis=1)
    return mono if own_rate == rate else soxr.resample(mono, own_rate, rate)


def score_row(row: dict[str, str], rate: int) -> list[float] | None:
    """PESQ of the noisy file, if there is one, and of the enhanced file."""
    try:
        clean = read_mono(row["clean_path"], rate)
        fields = [row[key] for key in ("noisy_path", "enhanced_path") if row[key]]
        return [pesq(rate, clean, read_mono(field, rate), MODES[rate]) for field in fields]
    except (PesqError, soundfile.LibsndfileError) as error:
        print(f"{row['enhanced_path']}: left out of PESQ: {error}", file=sys.stderr)
        return None


def format_mean(values: np.ndarray, sign: str = "") -> str:
    margin = f" ± {stats.t.ppf(0.975, len(values) - 1) * stats.sem(values):.2f}" if len(values) > 1 else ""
    return f"{values.mean():{sign}.2f}{margin}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("csv", type=Path, help="a file from `quell score --csv`")
    parser.add_argument("--rate", type=int, choices=MODES, default=16000, help="the sample rate to score at")
    options = parser.parse_args()
    with options.csv.open(newline="", encoding="utf-8", errors="surrogateescape") as file:
        rows = list(csv.DictReader(file))
    with ProcessPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = pool.map(partial(score_row, rate=options.rate), rows)
        scores = np.array([score for score in results if score is not None])
    if len(scores) == 0:
        sys.exit("PESQ could score no file")

    cells = [format_mean(column) for column in scores.T]
    if len(cells) == 2:
        cells.append(format_mean(scores[:, 1] - scores[:, 0], sign="+"))
    remark = f"  ({len(scores)} of the files)" if len(scores) < len(rows) else ""
    print(f"{'PESQ':<12}" + "".join(f"{cell:>18}" for cell in cells) + remark)


if __name__ == "__main__":
    main()
