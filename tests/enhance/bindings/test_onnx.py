import subprocess
from collections.abc import Callable
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest
from enhance_onnx import enhance
from support import QUELL, assert_same, command_line, eventful, noisy_speech, run, si_sdr


def export(folder: Path, *options: object) -> onnxruntime.InferenceSession:
    path = folder / "model.onnx"
    run(QUELL, "export", path, *options)
    onnx.checker.check_model(path, full_check=True)
    settings = onnxruntime.SessionOptions()
    settings.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(path, settings)


@pytest.mark.parametrize("rate", [8000, 16000, 44100, 48000])
def test_the_built_in_model(tmp_path: Path, rate: int) -> None:
    samples = eventful(rate)
    exported = enhance(export(tmp_path, "--rate", rate), samples, rate)
    assert_same(exported, command_line(samples, rate, "--int8=false"))
    assert si_sdr(exported, command_line(samples, rate)) > 40


def test_a_restart_comes_after_the_same_silence(tmp_path: Path) -> None:
    sound = noisy_speech(16000, 0.256)[1:]
    samples = np.concatenate([np.pad(sound, (0, 256 * hops)) for hops in (15, 16, 17, 18, 0)])
    assert_same(enhance(export(tmp_path), samples, 16000), command_line(samples, 16000, "--int8=false"))


@pytest.mark.parametrize(
    "options",
    [
        "--network=band --width=136 --depth=1 --batch=1 --steps=3 --clip-seconds=0.5",
        "--network=band --width=16 --depth=7 --band-spacing=graded --batch=1 --steps=3 --clip-seconds=0.5",
        "--block='band-gate taps recurrence recurrence' --width=24 --depth=2 --batch=1 --steps=3 --clip-seconds=0.5",
        "--hidden=24,16",
        "--hidden=16 --context=1 --noise-frames=0 --activation=linear --target=ratio-mask --mfcc-weight=1",
        "--hidden=16 --context=6 --lookahead=4 --noise-frames=2 --frame=400 --hop=160 --window=sqrt-hann",
        "--hidden=16 --activation=sigmoid --target=spectrum --equalise=beta",
        "--hidden=32 --target=spectrum --equalise=alpha --binary-mask-weight=0.01 --post-process",
    ],
    ids=["wide-band", "deep-band", "any-order", "mask", "ratio-mask", "framing", "spectrum", "post-process"],
)
def test_a_trained_model(tmp_path: Path, train: Callable[[str], Path], options: str) -> None:
    model = train(f"--batch=32 --steps=2000 {options}")
    samples = eventful(16000)
    for limit in ([], ["--limit=9"]):
        expected = command_line(samples, 16000, "--model", model, *limit)
        assert_same(enhance(export(tmp_path, "--model", model, *limit), samples, 16000), expected)


def test_a_nan_does_not_stay_in_the_state(tmp_path: Path, dense_model: Path) -> None:
    samples = noisy_speech(8000)
    samples[300] = np.nan
    for model in ("built-in", dense_model):
        output = enhance(export(tmp_path, "--model", model, "--rate=8000"), samples, 8000)
        assert np.isfinite(output).all() and np.abs(output[8000:]).max() > 0.01


def test_wrong_calls_write_nothing(tmp_path: Path, dense_model: Path) -> None:
    calls = {
        "8000 Hz, not 16000": ["a.onnx", f"--model={dense_model}", "--rate=16000"],
        "--dropout goes with .wts": ["a.onnx", "--dropout=0.1,0.2"],
        "go with .onnx": ["a.wts", "--limit=3"],
        "must end in .onnx, .safetensors or .wts": ["a.pt"],
    }
    for message, words in calls.items():
        result = subprocess.run([QUELL, "export", *words], cwd=tmp_path, capture_output=True, text=True)
        assert result.returncode == 2 and message in result.stderr
    assert not list(tmp_path.iterdir())
