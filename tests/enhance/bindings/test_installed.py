"""Uses only what `cmake --install` leaves, from another place than it was installed to."""

import json
import os
import re
import shlex
import subprocess
from pathlib import Path

import numpy as np
import pytest
import quell
import soundfile
from support import BUILD, QUELL, SOURCE, Samples, assert_same, command_line, noisy_speech, piped, run, speech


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
    plug_ins = {"ladspa/quell.so": ["ladspa_descriptor"], "lv2/quell.lv2/quell.so": ["lv2_descriptor"]}
    for name, symbols in {"libquell.so.1": declared, **plug_ins}.items():
        assert run("nm", "-D", "--defined-only", "-j", find(prefix, name)).decode().split() == sorted(symbols)
        assert not re.search("sndfile|libav|soxr|cuda|blas|boost|onnx", run("ldd", find(prefix, name)).decode())


@pytest.mark.parametrize("way", ["find_package", "pkg-config"])
@pytest.mark.parametrize("is_static", [False, True], ids=["shared", "static"])
def test_the_c_example(prefix: Path, tmp_path: Path, dense_model: Path, way: str, is_static: bool) -> None:
    examples, program = prefix / "share/doc/quell/examples", tmp_path / ("enhance_static" if is_static else "enhance")
    libraries = find(prefix, "libquell.so").parent
    if way == "find_package":
        run("cmake", "-G", "Ninja", "-S", examples, "-B", tmp_path, f"-DCMAKE_PREFIX_PATH={prefix}")
        run("cmake", "--build", tmp_path, "--target", program.name)
    else:
        query = ["pkg-config", "--cflags", "--libs", "quell", *(["--static"] if is_static else [])]
        flags = shlex.split(run("env", f"PKG_CONFIG_PATH={libraries}/pkgconfig", *query).decode())
        archive = ["-l:libquell.a", "-Wl,--as-needed"] if is_static else []
        strict = ["-std=c99", "-Wall", "-Wextra", "-Wpedantic", "-Werror", f"-Wl,-rpath,{libraries}"]
        run("cc", examples / "enhance.c", *strict, *archive, *flags, "-o", program)
    assert ("libquell" in run("ldd", program).decode()) != is_static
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


def lv2apply(prefix: Path, folder: Path, samples: Samples, rate: int, *controls: object) -> Samples:
    soundfile.write(folder / "noisy.wav", samples, rate, "FLOAT")
    files = ["-i", folder / "noisy.wav", "-o", folder / "clean.wav"]
    uri = "urn:quell:mono" if samples.ndim == 1 else "urn:quell:stereo"
    run("env", f"LV2_PATH={prefix}/lib/lv2", "lv2apply", *files, *controls, uri)
    return np.asarray(soundfile.read(folder / "clean.wav", dtype="float32")[0])


@pytest.mark.parametrize(("rate", "channels"), [(48000, 1), (44100, 2)])
def test_the_lv2_plug_in_in_lv2apply(prefix: Path, tmp_path: Path, rate: int, channels: int) -> None:
    """lv2apply leaves the latency in."""
    samples, delay = noisy_speech(rate, channels=channels), quell.Enhancer(rate).delay
    for controls, expected in [
        ([], command_line(samples, rate)),
        (["-c", "limit", 12], command_line(samples, rate, "--limit=12")),
        (["-c", "enabled", 0], samples),
    ]:
        assert_same(lv2apply(prefix, tmp_path, samples, rate, *controls)[delay:], expected[:-delay])


def test_the_lv2_plug_in_says_why_it_cannot_start(
    prefix: Path, tmp_path: Path, dense_model: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    for model, cause in {dense_model: "takes audio at 8000 Hz, not 48000", QUELL: "quell: not a usable model"}.items():
        monkeypatch.setenv("QUELL_LV2_MODEL", str(model))
        with pytest.raises(AssertionError, match=cause):
            lv2apply(prefix, tmp_path, noisy_speech(48000), 48000)


def test_the_lv2_plug_in_is_valid_and_declares_its_latency(prefix: Path) -> None:
    assert b"Found 0 errors" in run("lv2_validate", *(prefix / "lib/lv2/quell.lv2").glob("*.ttl"))
    for uri in ["urn:quell:mono", "urn:quell:stereo"]:
        description = run("env", f"LV2_PATH={prefix}/lib/lv2", "lv2info", uri).decode()
        assert re.search(r"Has latency: +yes, reported by port 2", description)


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
