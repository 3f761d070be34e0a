#!/usr/bin/env python3
"""Builds the built-in models' corpus from its public sources.

Writes OUT/{speech,noise,rooms}/NAME/*.flac at 48 kHz, each source with the measures of all its files in measures.tsv.
Then OUT/speech/singing, which is made of that speech, OUT/credits.md, and OUT/corpus.ini with the keys that give
`quell train` the corpus. A source that is finished is passed over, and one that fails does not stop the rest.
"""

import argparse
import csv
import dataclasses
import random
import sys
import tempfile
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import soundfile
from recordings import RATE, Measures, prepare
from singing import sung
from sources import Source, SourceError, read_sources

SINGING_WEIGHT, SONGS, SECONDS_IN_SONG = 0.35, 144, 5


def convert(number: int, path: Path, *, kind: str, folder: Path, least_floor_db: float) -> Measures:
    samples, measures = prepare(path, kind, least_floor_db)
    if samples is not None:
        soundfile.write(folder / f"{number:05}.flac", samples, RATE)
    return measures


def build(source: Source, out: Path, least_floor_db: float) -> None:
    """The folder `out` appears whole, or not at all."""
    with tempfile.TemporaryDirectory(prefix=".", dir=out.parent) as name, ProcessPoolExecutor() as workers:
        downloads, folder = Path(name, "downloads"), Path(name, "converted")
        downloads.mkdir()
        folder.mkdir()
        files = source.download(downloads)
        job = partial(convert, kind=source.kind, folder=folder, least_floor_db=least_floor_db)
        found = list(workers.map(job, range(len(files)), files, chunksize=8))
        dropped = Counter(measures.dropped_for for measures in found if measures.dropped_for)
        reasons = ", ".join(f"{count} for {reason}" for reason, count in dropped.most_common()) or "none"
        if dropped.total() == len(files):
            raise SourceError(f"all its files are dropped: {reasons}")
        with (folder / "measures.tsv").open("w", encoding="utf-8", newline="") as file:
            table = csv.writer(file, delimiter="\t", lineterminator="\n")
            table.writerow(["number", "file", *(field.name for field in dataclasses.fields(Measures))])
            for number, (path, measures) in enumerate(zip(files, found, strict=True)):
                table.writerow([number, f"./{path.relative_to(downloads)}", *dataclasses.astuple(measures)])
        folder.rename(out)
    hours = sum(measures.seconds for measures in found if not measures.dropped_for) / 3600
    print(f"{source.kind}/{source.name}: {hours:.2f} h; of {len(files)} files, dropped {reasons}", flush=True)


def add_singing(speech: list[Path], out: Path) -> None:
    files = sorted(path for folder in speech for path in folder.glob("*.flac"))
    with tempfile.TemporaryDirectory(prefix=".", dir=out.parent) as name:
        folder = Path(name, "songs")
        folder.mkdir()
        for number, path in enumerate(random.Random(0).sample(files, min(SONGS, len(files)))):
            words, _ = soundfile.read(path, frames=SECONDS_IN_SONG * RATE)
            soundfile.write(folder / f"{number:05}.flac", sung(words, number), RATE)
        folder.rename(out)


def training_keys(weights: dict[Path, float], out: Path) -> str:
    lines = [f"rooms = {out / 'rooms'}"] if any(folder.parent.name == "rooms" for folder in weights) else []
    for kind in ("speech", "noise"):
        if chosen := [folder for folder in weights if folder.parent.name == kind]:
            lines += [f"{kind} = {folder}" for folder in chosen]
            lines.append(f"{kind}-weights = {','.join(f'{weights[folder]:g}' for folder in chosen)}")
    return "".join(f"{line}\n" for line in lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("out", type=Path)
    parser.add_argument("--table", type=Path, default=Path(__file__).with_name("sources.tsv"))
    parser.add_argument("--least-floor", type=float, default=35, help="drop speech whose pauses are fewer dB down")
    options = parser.parse_args()
    out, sources = options.out.resolve(), read_sources(options.table)

    failed = []
    for source in sources:
        folder = out / source.kind / source.name
        folder.parent.mkdir(parents=True, exist_ok=True)
        try:
            if not folder.exists():
                build(source, folder, options.least_floor)
        except SourceError as error:
            print(f"{source.kind}/{source.name}: {error}", file=sys.stderr)
            failed.append(source.name)
    if failed:
        sys.exit(f"These sources are missing: {', '.join(failed)}. Try again, or take them out of {options.table}")
    weights = {out / source.kind / source.name: source.weight for source in sources}
    singing = out / "speech/singing"
    if speech := [folder for folder in weights if folder.parent == singing.parent]:
        if not singing.exists():
            add_singing(speech, singing)
        weights[singing] = SINGING_WEIGHT
    (out / "corpus.ini").write_text(training_keys(weights, out), "utf-8")
    (out / "credits.md").write_text("".join(f"- {s.credit} ({s.licence}): {s.address}\n" for s in sources), "utf-8")


if __name__ == "__main__":
    main()
