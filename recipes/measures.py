#!/usr/bin/env python3
"""Prints PESQ, CSIG, CBAK, COVL and DNSMOS for each file, as a table for `quell score --with`.

    pip install pesq soundfile soxr speechmos onnxruntime librosa requests     # the last four are for DNSMOS

    quell score --clean clean/ --enhanced a/ b/ --csv scores.csv
    recipes/measures.py scores.csv > more.csv
    quell score --clean clean/ --enhanced a/ b/ --with more.csv

    recipes/measures.py noisy/ enhanced/ > more.csv                            # no references, so DNSMOS alone
    quell score --noisy noisy/ --enhanced enhanced/ --with more.csv

It takes the pairs that the CSV names, so run it from the same folder as `quell score`.
"""

import argparse
import csv
import math
import os
import sys
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile
import soxr
from composite import composite

COLUMNS = {
    "pesq": ["pesq"],
    "composite": ["csig", "cbak", "covl"],
    "dnsmos": ["dnsmos_sig", "dnsmos_bak", "dnsmos_ovrl", "dnsmos_p808"],
}
PESQ_MODES = {8000: "nb", 16000: "wb"}
DNSMOS_RATE = 16000
AUDIO_SUFFIXES = {".aif", ".aiff", ".flac", ".mp3", ".ogg", ".opus", ".sph", ".wav"}


class Recording(NamedTuple):
    name: str
    path: Path
    clean: Path | None = None
    seconds: float = math.inf


def recordings_in(source: Path) -> list[Recording]:
    if source.is_dir():
        paths = sorted(Path(folder, name) for folder, _, names in os.walk(source, followlinks=True) for name in names)
        audio = [path for path in paths if path.suffix.lower() in AUDIO_SUFFIXES and not path.name.startswith(".")]
        if not audio:
            raise ValueError(f"{source}: holds no audio")
        return [Recording(str(path.relative_to(source).with_suffix("")), path) for path in audio]
    if source.suffix.lower() in AUDIO_SUFFIXES:
        return [Recording(source.stem, source)]
    with source.open(newline="", encoding="utf-8-sig", errors="surrogateescape") as file:
        table = csv.DictReader(file, restval="")
        if not {"file", "seconds", "clean_path", "enhanced_path", "noisy_path"} <= set(table.fieldnames or []):
            raise ValueError(f"{source}: is neither audio nor a file from `quell score --csv`")
        # A first apostrophe only guards against spreadsheets.
        rows = [{key: row[key].removeprefix("'") for key in table.fieldnames or []} for row in table]
    recordings = []
    for row in rows:
        clean = Path(row["clean_path"]) if row["clean_path"] else None
        for path in filter(None, (row["noisy_path"], row["enhanced_path"])):
            recordings.append(Recording(row["file"], Path(path), clean, float(row["seconds"])))
    return recordings


def read_mono(path: Path, rate: int) -> np.ndarray:
    with path.open("rb") as file:
        try:
            samples, own_rate = soundfile.read(file, always_2d=True)
        except soundfile.LibsndfileError as error:
            raise ValueError(f"{path}: {error.error_string}") from None
    if len(samples) == 0:
        raise ValueError(f"{path}: is empty")
    return samples.mean(1) if own_rate == rate else soxr.resample(samples.mean(1), own_rate, rate)


def against_reference(recording: Recording, clean_path: Path, rate: int, with_composite: bool) -> dict[str, float]:
    from pesq import PesqError, pesq

    clean, scored = read_mono(clean_path, rate), read_mono(recording.path, rate)
    if len(clean) / rate > recording.seconds + 0.01:
        raise ValueError(f"{clean_path}: only a segment of it was scored; save the segments as files")
    clean, scored = clean[: len(scored)], scored[: len(clean)]
    if np.ptp(scored) <= 2 / 32768:
        # The bottom of each scale, since leaving it out would flatter the system.
        return dict.fromkeys(COLUMNS["pesq"] + COLUMNS["composite"], 1.0)
    try:
        quality = pesq(rate, clean, scored, PESQ_MODES[rate])
    except PesqError as error:
        print(f"{recording.path}: has no PESQ: {type(error).__name__}", file=sys.stderr)
        return {}
    return {"pesq": quality, **(composite(clean, scored, rate, quality) if with_composite else {})}


def without_reference(path: Path) -> dict[str, float]:
    from speechmos import dnsmos

    scores = dnsmos.run(read_mono(path, DNSMOS_RATE).clip(-1, 1), DNSMOS_RATE)
    return {column: float(scores[column.removeprefix("dnsmos_") + "_mos"]) for column in COLUMNS["dnsmos"]}


def measure(recording: Recording, measures: list[str], rate: int) -> dict[str, float]:
    scores = without_reference(recording.path) if "dnsmos" in measures else {}
    if recording.clean and measures != ["dnsmos"]:
        scores |= against_reference(recording, recording.clean, rate, "composite" in measures)
    return scores


def guarded(text: str) -> str:
    """As in the CSV files of quell, so that a spreadsheet runs no name as a formula."""
    return "'" + text if text.startswith(tuple("=+-@' \t\r\n")) else text


def print_table(sources: list[Path], measures: list[str], rate: int) -> None:
    # The rows of several systems name the same noisy files.
    recordings = list(dict.fromkeys(recording for source in sources for recording in recordings_in(source)))
    if not any(recording.clean for recording in recordings):
        if "dnsmos" not in measures:
            raise ValueError("only DNSMOS goes without references; give a file from `quell score --csv`")
        measures = ["dnsmos"]
    results = []
    with ProcessPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        for scores in pool.map(partial(measure, measures=measures, rate=rate), recordings):
            results.append(scores)
            if sys.stderr.isatty():
                print(f"Measuring: {len(results)} of {len(recordings)}", end="\r", file=sys.stderr)

    columns = [column for name in measures for column in COLUMNS[name]]
    with open(sys.stdout.fileno(), "w", newline="", encoding="utf-8", errors="surrogateescape", closefd=False) as file:
        table = csv.writer(file)
        table.writerow(["file", "path", *columns])
        for recording, scores in zip(recordings, results, strict=True):
            values = [f"{scores[column]:.6f}" if column in scores else "" for column in columns]
            table.writerow([guarded(recording.name), guarded(str(recording.path)), *values])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sources", nargs="+", type=Path, help="files from `quell score --csv`, folders or recordings")
    parser.add_argument("--measures", default=",".join(COLUMNS), help="some of %(default)s")
    parser.add_argument("--rate", type=int, choices=PESQ_MODES, default=16000, help="8000 gives narrow-band PESQ")
    options = parser.parse_args()
    measures = list(dict.fromkeys(options.measures.split(",")))
    if not set(measures) <= set(COLUMNS):
        parser.error(f"--measures takes {', '.join(COLUMNS)}, not '{options.measures}'")
    try:
        print_table(options.sources, measures, options.rate)
    except ModuleNotFoundError as error:
        sys.exit(f"{parser.prog}: the package {error.name} is missing; see --help")
    except BrokenProcessPool:
        sys.exit(f"{parser.prog}: a measure crashed, as PESQ's code does on more than 50 utterances in a file")
    except (OSError, ValueError) as error:
        sys.exit(f"{parser.prog}: {error}")


if __name__ == "__main__":
    main()
