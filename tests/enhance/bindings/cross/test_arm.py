"""The installed program and library, under QEMU."""

import os
from pathlib import Path

import pytest
from support import KEPT, SOURCE, as_file, assert_alike, command_line, eventful, noisy_speech, piped, run

PREFIX = Path(os.environ["QUELL_CROSS"])


@pytest.fixture(params=["cortex-a72", "max"])
def qemu(request: pytest.FixtureRequest) -> list[object]:
    """The first is a Raspberry Pi 4's processor, which has no dot product."""
    return ["qemu-aarch64", "-cpu", request.param]


@pytest.mark.parametrize("model", ["built-in", KEPT / "studio.safetensors", KEPT / "dense.safetensors"])
def test_the_program_gives_what_x86_does(qemu: list[object], model: object) -> None:
    samples = noisy_speech(44100, channels=2)
    output = as_file(samples, 44100, "--model", model, program=[*qemu, PREFIX / "bin/quell"])
    assert_alike(output, as_file(samples, 44100, "--model", model))


def test_the_library_gives_what_x86_does(qemu: list[object], tmp_path: Path) -> None:
    sysroot, program = os.environ["QEMU_LD_PREFIX"], tmp_path / "enhance"
    library = [f"-I{PREFIX}/include", f"-L{PREFIX}/lib", "-lquell", f"-Wl,-rpath={PREFIX}/lib"]
    dependencies = f"-Wl,-rpath-link={sysroot}/usr/lib/aarch64-linux-gnu"
    run("aarch64-linux-gnu-gcc", SOURCE / "examples/enhance.c", *library, dependencies, "-o", program)
    samples = eventful(48000)
    assert_alike(piped(samples, *qemu, program, 48000), command_line(samples, 48000))
    with pytest.raises(AssertionError, match="the rate must be from 1000 to 768000 Hz, not 999"):
        run(*qemu, program, 999)
