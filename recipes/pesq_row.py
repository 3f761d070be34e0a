#!/usr/bin/env python3
"""Prints wide-band PESQ (ITU-T P.862.2) as one more row for the table of `quell score`.

    pip install pesq numpy scipy soundfile soxr
    quell score --clean C --noisy N --enhanced E --csv scores.csv
    recipes/pesq_row.py scores.csv

It takes the files that the CSV names, so both score the same pairs. Run it from the same folder as `quell score`.
"""

import argparse
import csv
import os
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import soundfile
import soxr
from pesq import PesqError, pesq
from scipy import stats

RATE = 16000


def read_mono(field: str) -> np.ndarray:
    """Reads the file in a CSV field, whose first apostrophe only guards against spreadsheets."""
    samples, rate = soundfile.read(os.fsencode(field.removeprefix("'")), always_2d=True)
    mono = samples.mean(axis=1)
    return mono if rate == RATE else soxr.resample(mono, rate, RATE)


def score_row(row: dict[str, str]) -> list[float] | None:
    """PESQ of the noisy file, if there is one, and of the enhanced file."""
    try:
        clean = read_mono(row["clean_path"])
        return [pesq(RATE, clean, read_mono(row[key]), "wb") for key in ("noisy_path", "enhanced_path") if row[key]]
    except (PesqError, soundfile.LibsndfileError) as error:
        print(f"{row['enhanced_path']}: left out of PESQ: {error}", file=sys.stderr)
        return None


def format_mean(values: np.ndarray, sign: str = "") -> str:
    margin = f" ± {stats.t.ppf(0.975, len(values) - 1) * stats.sem(values):.2f}" if len(values) > 1 else ""
    return f"{values.mean():{sign}.2f}{margin}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("csv", type=Path, help="a file from `quell score --csv`")
    with parser.parse_args().csv.open(newline="", encoding="utf-8", errors="surrogateescape") as file:
        rows = list(csv.DictReader(file))
    with ProcessPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        scores = np.array([score for score in pool.map(score_row, rows) if score is not None])
    if len(scores) == 0:
        sys.exit("PESQ could score no file")

    cells = [format_mean(column) for column in scores.T]
    if len(cells) == 2:
        cells.append(format_mean(scores[:, 1] - scores[:, 0], sign="+"))
    remark = f"  ({len(scores)} of the files)" if len(scores) < len(rows) else ""
    print(f"{'PESQ':<12}" + "".join(f"{cell:>18}" for cell in cells) + remark)


if __name__ == "__main__":
    main()
