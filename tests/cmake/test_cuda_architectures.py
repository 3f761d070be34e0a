"""cmake/CudaArchitectures.cmake, with stand-ins for nvidia-smi and nvcc."""

import os
import subprocess
from pathlib import Path

import pytest

MODULE = Path(__file__).parents[2] / "cmake/CudaArchitectures.cmake"
NO_DRIVER = "NVIDIA-SMI has failed because it could not communicate with driver 550.54"


@pytest.mark.parametrize(
    ("cards", "toolkit", "given", "chosen", "notice"),
    [
        ("8.6", "12.4", "", "86", ""),
        ("8.6\n8.6\n10.0", "13.0", "", "86;100", ""),
        (NO_DRIVER, "13.0", "", "90", ""),
        ("6.1", "13.0", "", "", "6.1 is older than Turing"),
        ("6.1\n7.5", "13.0", "", "75", "6.1 is older than Turing"),
        ("6.1", "13.0", "80;90", "80;90", ""),
        ("12.0", "12.8", "", "100-virtual", "12.0 is newer than CUDA 12.8"),
        ("8.6", "11.8", "", "", "A GPU was found, but Quell will use only the CPU"),
        (NO_DRIVER, "11.8", "", "", ""),
    ],
)
def test_it_chooses_what_will_build_and_says_what_it_gave_up(tmp_path, cards, toolkit, given, chosen, notice):
    for name, output in {"nvidia-smi": cards, "nvcc": "compute_75\ncompute_100\ncompute_86\ncompute_90"}.items():
        (tmp_path / name).write_text(f"#!/bin/sh\necho '{output}'\n")
        (tmp_path / name).chmod(0o755)
    (tmp_path / "choose.cmake").write_text(
        f'cmake_minimum_required(VERSION 3.22)\ninclude("{MODULE}")\n'
        f'choose_cuda_architectures(chosen nvcc {toolkit})\nfile(WRITE chosen "${{chosen}}")\n'
    )
    environment = {"PATH": f"{tmp_path}:{os.environ['PATH']}", "CUDAARCHS": given}
    result = subprocess.run(
        ["cmake", "-P", "choose.cmake"], cwd=tmp_path, env=environment, capture_output=True, text=True, check=True
    )
    assert (tmp_path / "chosen").read_text() == chosen
    assert notice in result.stderr
    assert len(result.stderr.splitlines()) == (1 if notice else 0)
