"""Uses only what `cmake --install` leaves, from another place than it was installed to."""

import json
import os
import re
import shlex
import subprocess
from pathlib import Path

import numpy as np
import pytest
import soundfile
from support import BUILD, QUELL, SOURCE, assert_same, command_line, noisy_speech, piped, run, speech


@pytest.fixture(scope="module")
def prefix(tmp_path_factory: pytest.TempPathFactory) -> Path:
    folder = tmp_path_factory.mktemp("install")
    run("cmake", "--install", BUILD, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved")


def find(prefix: Path, name: str) -> Path:
    (path,) = prefix.glob(f"lib*/**/{name}")
    return path


def test_the_library_offers_its_header_and_needs_little(prefix: Path) -> None:
    assert [path.name for path in (prefix / "include").iterdir()] == ["quell.h"]
    declared = re.findall(r"^QUELL_API .*?(\w+)\(", (prefix / "include/quell.h").read_text(), re.MULTILINE)
    for name, symbols in {"libquell.so.1": declared, "ladspa/quell.so": ["ladspa_descriptor"]}.items():
        assert run("nm", "-D", "--defined-only", "-j", find(prefix, name)).decode().split() == sorted(symbols)
        assert not re.search("sndfile|libav|soxr|cuda|blas|boost|onnx", run("ldd", find(prefix, name)).decode())


@pytest.mark.parametrize("way", ["find_package", "pkg-config"])
def test_the_c_example(prefix: Path, tmp_path: Path, dense_model: Path, way: str) -> None:
    examples, program = prefix / "share/doc/quell/examples", tmp_path / "enhance"
    libraries = find(prefix, "libquell.so").parent
    if way == "find_package":
        run("cmake", "-G", "Ninja", "-S", examples, "-B", tmp_path, f"-DCMAKE_PREFIX_PATH={prefix}")
        run("cmake", "--build", tmp_path)
    else:
        flags = run("env", f"PKG_CONFIG_PATH={libraries}/pkgconfig", "pkg-config", "--cflags", "--libs", "quell")
        strict = ["-std=c99", "-Wall", "-Wextra", "-Wpedantic", "-Werror", f"-Wl,-rpath,{libraries}"]
        run("cc", examples / "enhance.c", *strict, *shlex.split(flags.decode()), "-o", program)
    samples = noisy_speech(48000)
    assert_same(piped(samples, program, 48000), command_line(samples, 48000))
    assert_same(piped(samples, program, 8000, dense_model), command_line(samples, 8000, "--model", dense_model))


def ffmpeg(prefix: Path, rate: int, channels: int, settings: str) -> list[object]:
    label = "quell_mono" if channels == 1 else "quell_stereo"
    source = ["-f", "f32le", "-ar", rate, "-ac", channels, "-i", "-"]
    graph = ["-af", f"ladspa=file=quell:plugin={label}{settings}"]
    return [f"LADSPA_PATH={prefix}/lib/ladspa", "ffmpeg", "-v", "error", *source, *graph, "-f", "f32le", "-"]


@pytest.mark.parametrize("rate", [16000, 44100, 48000])
@pytest.mark.parametrize("channels", [1, 2])
def test_the_plug_in_in_ffmpeg(prefix: Path, rate: int, channels: int) -> None:
    """ffmpeg takes out the delay that the plug-in reports, so the two line up only if that is right."""
    samples = noisy_speech(rate, channels=channels)
    for controls, options in {"": [], ":controls=c0=12": ["--limit=12"]}.items():
        output = piped(samples, "env", *ffmpeg(prefix, rate, channels, f":latency=1{controls}"))
        assert_same(output, command_line(samples, rate, *options))


def test_the_plug_in_takes_another_model(prefix: Path, dense_model: Path) -> None:
    samples, choice = noisy_speech(8000), f"QUELL_LADSPA_MODEL={dense_model}"
    output = piped(samples, "env", choice, *ffmpeg(prefix, 8000, 1, ":latency=1"))
    # A host cannot flush: it sends silence, which the last frames' lookahead sees.
    assert_same(output[:-800], command_line(samples, 8000, "--model", dense_model)[:-800])
    with pytest.raises(AssertionError, match="takes audio at 8000 Hz, not 48000"):
        piped(samples, "env", choice, *ffmpeg(prefix, 48000, 1, ""))


def test_the_manual_and_the_completion_have_every_option(prefix: Path) -> None:
    page = subprocess.run(
        ["man", "--warnings", "-l", prefix / "share/man/man1/quell.1"], capture_output=True, text=True
    )
    assert page.returncode == 0 and not page.stderr

    def complete(*words: str) -> list[str]:
        script = 'source "$0"; COMP_WORDS=("$@") COMP_CWORD=$(($# - 1)); _quell "$1" "${@: -1}" "${@: -2:1}"'
        completion = prefix / "share/bash-completion/completions/quell"
        return run("bash", "-c", script + '; echo "${COMPREPLY[@]}"', completion, "quell", *words).decode().split()

    commands = re.findall(r"^  (\w+) ", run(QUELL, "--help").decode(), re.MULTILINE)
    assert "enhance" in commands and complete("") == [*commands, "--help", "--version"]
    sections = dict(zip(commands, re.split(r"^quell \w+$", page.stdout, flags=re.MULTILINE)[1:], strict=True))
    for command in commands:
        flags = set(re.findall(r"^  (--[\w-]+)", run(QUELL, command, "--help").decode(), re.MULTILINE)) - {"--version"}
        assert set(complete(command, "--")) == flags
        assert flags - {"--help"} <= set(sections[command].split())
    assert complete("train", "--device", "cu") == complete("train", "--device", "=", "cu") == ["cuda"]
    assert complete("bench", "") == ["train", "enhance"]
    assert complete("enhance", "noisy") == []


def test_a_recipe_works_under_the_current_folder(prefix: Path, tmp_path: Path) -> None:
    for index in range(2):
        for name, samples in {"speech": speech(32000, 16000), "noise": np.sin(np.arange(32000) ** 2) / 9}.items():
            (tmp_path / name).mkdir(exist_ok=True)
            soundfile.write(tmp_path / name / f"{index}.wav", samples, 16000)
    before = set(prefix.rglob("*"))
    options = ["--speech", "speech", "--noise", "noise", "--hidden=16", "--batch=32", "--device=cpu"]
    plain = {name: value for name, value in os.environ.items() if not name.startswith("QUELL_")}
    report = run(prefix / "share/quell/recipes/quickstart/run.sh", *options, cwd=tmp_path, env=plain)
    assert f"{(prefix / 'bin/quell').resolve()} enhance" in report.decode()
    assert json.loads(run(prefix / "bin/quell", "info", tmp_path / "work/quickstart/model/model.safetensors", "--json"))
    assert set(prefix.rglob("*")) == before


def test_the_licence_and_the_credits_come_along(prefix: Path) -> None:
    notice = (prefix / "share/doc/quell/copyright").read_text()
    assert (SOURCE / "LICENSE").read_text() in notice and (SOURCE / "models/README.md").read_text() in notice
