"""recipes/default/corpus.py, on a repository of synthetic recordings."""

import csv
import hashlib
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import soundfile

RECIPE = Path(__file__).parents[2] / "recipes/default"
HEADER = "kind\tname\tweight\tlicence\tcredit\taddress\tchecksum\tfiles\n"


def publish(folder):
    time = np.arange(48000) / 16000
    noise = np.random.default_rng(1).normal(size=len(time))
    voice = 0.2 * np.sin(2 * np.pi * 300 * time) * (time % 1 < 0.6) + 1e-4 * noise
    recordings = {
        "clean [1]": voice,
        "noise": voice + 0.01 * noise,
        "rumble": voice + 0.3 * np.sin(2 * np.pi * 8 * time),
        "clipping": np.clip(8 * voice, -1, 1),
        "silence": 0 * voice,
        "unlisted": voice,
    }
    folder.mkdir()
    for name, samples in recordings.items():
        soundfile.write(folder / f"{name}.wav", samples, 16000)
    (folder / "damage.wav").write_text("not audio")
    git = ["git", "-C", folder, "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for words in (["init"], ["add", "."], ["commit", "-m", "Add"]):
        subprocess.run(git + words, check=True, capture_output=True)
    return subprocess.check_output([*git, "rev-parse", "HEAD"], text=True).strip()


def test_bad_speech_is_dropped_and_a_wrong_commit_fails_without_stopping_the_rest(tmp_path):
    address = (tmp_path / "published").as_uri()
    good = f"speech\tvoices\t2\tCC0\tSynthetic\t{address}\t{publish(tmp_path / 'published')}\t^(?!unlisted).*wav$\n"
    table, out = tmp_path / "sources.tsv", tmp_path / "corpus"
    command = [sys.executable, "-B", RECIPE / "corpus.py", out, "--table", table]

    table.write_text(f"{HEADER}noise\twrong\t1\tCC0\tSynthetic\t{address}\t{'1' * 40}\twav$\n{good}")
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert result.returncode == 1
    assert "missing: wrong" in result.stderr
    assert not list((out / "noise").iterdir())
    assert not (out / "corpus.ini").exists()

    with (out / "speech/voices/measures.tsv").open() as file:
        reasons = {Path(row["file"]).stem: row["dropped_for"] for row in csv.DictReader(file, delimiter="\t")}
    assert reasons == {"clean [1]": ""} | {name: name for name in ("noise", "rumble", "clipping", "silence", "damage")}
    (kept,) = (out / "speech/voices").glob("*.flac")
    samples, rate = soundfile.read(kept)
    assert rate == 48000
    assert abs(np.std(samples[4800:24000]) / 0.035 - 1) < 0.05
    assert np.std(samples[32000:44000]) < 0.1 * 1e-4 * 0.035 / 0.1414, "the pause keeps its hiss"

    table.write_text(HEADER + good)
    subprocess.run(command, check=True)
    speech = out / "speech"
    assert (out / "corpus.ini").read_text() == (
        f"speech = {speech / 'voices'}\nspeech = {speech / 'singing'}\nspeech-weights = 2,0.35\n"
    )
    song, _ = soundfile.read(speech / "singing/00000.flac")
    assert len(song) > len(samples) + 2 * 0.2 * rate, "no vowel is held"
    assert np.abs(np.diff(song)).max() < 3 * np.abs(np.diff(samples)).max(), "a note starts or ends with a click"


def test_an_archive_gives_the_listed_files_only_if_its_checksum_is_right(tmp_path):
    publish(tmp_path / "published")
    archive = Path(shutil.make_archive(tmp_path / "sounds", "gztar", tmp_path, "published"))
    table, out = tmp_path / "sources.tsv", tmp_path / "corpus"

    def status_with(checksum):
        table.write_text(f"{HEADER}noise\tsounds\t1\tCC0\tSynthetic\t{archive.as_uri()}\t{checksum}\t/(clean|noise).*wav$\n")
        command = [sys.executable, "-B", RECIPE / "corpus.py", out, "--table", table]
        return subprocess.run(command, capture_output=True, check=False).returncode

    assert status_with("0" * 64) == 1
    assert not list((out / "noise").iterdir())
    assert status_with(hashlib.sha256(archive.read_bytes()).hexdigest()) == 0
    assert len(list((out / "noise/sounds").glob("*.flac"))) == 2
