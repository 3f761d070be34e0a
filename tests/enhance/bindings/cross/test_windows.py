"""Programs that are linked to the installed library, under Wine."""

import os
import re
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

import pytest
from support import KEPT, SOURCE, as_file, assert_alike, command_line, eventful, noisy_speech, piped, run

PREFIX = Path(os.environ["QUELL_CROSS"])
MODEL = "modèle 声.safetensors"


@pytest.fixture(scope="module", autouse=True)
def programs(tmp_path_factory: pytest.TempPathFactory) -> Iterator[None]:
    """Goes to a folder that has the programs, and the DLL beside them."""
    folder = tmp_path_factory.mktemp("windows")
    toolchain = ["--toolchain", SOURCE / "cmake/cross/mingw.cmake", "-DCMAKE_EXE_LINKER_FLAGS=-static"]
    run("cmake", "-G", "Ninja", "-S", SOURCE / "examples", "-B", folder, *toolchain, f"-DCMAKE_PREFIX_PATH={PREFIX}")
    run("cmake", "--build", folder)
    shutil.copy(PREFIX / "bin/quell.dll", folder)
    source = Path(__file__).with_name("enhance_whole.c")
    run("x86_64-w64-mingw32-gcc-posix", source, f"-I{PREFIX}/include", "quell.dll", "-o", "whole.exe", cwd=folder)
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        for name, value in {"WINEPREFIX": folder / "wine", "WINEDEBUG": "-all", "LC_ALL": "C.UTF-8"}.items():
            patch.setenv(name, str(value))
        # Wine's services would hold a program's pipes open, and start anew for each one.
        (folder / "wine").mkdir()
        for command in (["wineserver", "-p"], ["wineboot"]):
            subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)
        yield
        run("wineserver", "-k")


def test_the_dll_offers_its_header_and_needs_only_windows() -> None:
    declared = re.findall(r"^QUELL_API .*?(\w+)\(", (PREFIX / "include/quell.h").read_text(), re.MULTILINE)
    tables = run("x86_64-w64-mingw32-objdump", "-p", PREFIX / "bin/quell.dll").decode()
    assert re.findall(r"^\t\[ *\d+\] (\w+)$", tables, re.MULTILINE) == sorted(declared)
    assert re.findall(r"(\w+) @", (PREFIX / "lib/quell.def").read_text()) == sorted(declared)
    assert set(re.findall(r"DLL Name: (\S+)", tables)) == {"KERNEL32.dll", "msvcrt.dll"}


@pytest.mark.parametrize("program", ["enhance.exe", "enhance_static.exe"])
@pytest.mark.parametrize("rate", [16000, 44100, 48000])
def test_a_stream_gives_what_linux_does(program: str, rate: int) -> None:
    samples = eventful(rate)
    assert_alike(piped(samples, "wine", program, rate), command_line(samples, rate))


@pytest.mark.parametrize("model", ["live", "studio"])
def test_a_whole_recording_with_a_model_file(model: str) -> None:
    shutil.copy(KEPT / f"{model}.safetensors", MODEL)
    samples = noisy_speech(48000, channels=2)
    expected = as_file(samples, 48000, "--model", MODEL, "--limit=20")
    assert_alike(piped(samples, "wine", "whole.exe", 48000, 2), expected)


def test_bad_input_gets_an_error() -> None:
    model = (KEPT / "live.safetensors").read_bytes()
    for contents, rate, channels, cause in [
        (model, 999, 1, "the rate must be from 1000 to 768000 Hz, not 999"),
        (model, 48000, 0, "channels must be from 1 to 256, not 0"),
        (model[:-9], 48000, 1, f"{MODEL}: not a usable model"),
    ]:
        Path(MODEL).write_bytes(contents)
        with pytest.raises(AssertionError, match=cause):
            run("wine", "whole.exe", rate, channels)
    with pytest.raises(AssertionError, match="none: cannot be read"):
        run("wine", "enhance.exe", 48000, "none")
