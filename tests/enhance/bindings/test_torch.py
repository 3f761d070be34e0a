"""These run only where PyTorch is installed, which it is not in CI."""

import copy
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pytest
import quell
import soundfile
from support import QUELL, SOURCE, Samples, assert_same, eventful, noisy_speech, run, speech

torch = pytest.importorskip("torch")

BAND = "--width=16 --depth=2 --batch=2 --clip-seconds=0.5 --steps=10 --learning-rate=0.01"
DENSE = "--rate=8000 --hidden=16,16 --batch=32 --steps=20"
MODELS = {
    "live": BAND,
    "studio": BAND + " --rate=24000 --block='recurrence band-gate backward-recurrence band-gate'",
    "robust": BAND + " --block='taps band-gate' --features=robust",
    "mask": DENSE + " --hop=100 --noise-frames=0 --lookahead=1 --mfcc-weight=0.1",
    "spectrum": DENSE + " --steps=1000 --target=spectrum --equalise=beta --binary-mask-weight=1 --post-process",
}


def assert_matches(module: Any, model: Path | str, samples: Samples, folder: Path, *options: str) -> None:
    soundfile.write(folder / "in.wav", samples, module.rate, "FLOAT")
    run(QUELL, "enhance", folder / "in.wav", folder / "out.wav", "--model", model, "--overwrite", *options)
    expected = soundfile.read(folder / "out.wav")[0]
    full_scale = max(1, np.abs(expected).max())  # A barely trained estimate of the spectrum is far too loud.
    with torch.no_grad():
        assert_same(module(torch.from_numpy(samples)).numpy() / full_scale, expected / full_scale)


@pytest.mark.parametrize("name", MODELS)
def test_it_matches_enhance_before_and_after_it_learns(train: Callable[[str], Path], tmp_path: Path, name: str) -> None:
    path = train(MODELS[name])
    module = quell.torch.load(path)
    rate = module.rate
    # Long enough for a network that looks ahead to take it in pieces.
    samples = np.concatenate([eventful(rate), noisy_speech(rate, 30 if name == "studio" else 1)])
    assert_matches(module, path, samples, tmp_path)
    module.save(tmp_path / "same.safetensors")
    assert (tmp_path / "same.safetensors").read_bytes() == path.read_bytes()

    noisy = torch.from_numpy(noisy_speech(rate, 0.5, channels=2).T.copy())
    clean = torch.from_numpy(speech(noisy.shape[1], rate)) / torch.tensor([[1], [2]])
    learner = copy.deepcopy(module).train()
    # An estimated spectrum passes through an exponential, where a large step overshoots.
    optimiser = torch.optim.Adam(learner.parameters(), 1e-4 if name == "spectrum" else 3e-3)
    losses = []
    for _ in range(10):
        optimiser.zero_grad()
        loss = (learner(noisy) - clean).square().mean()
        loss.backward()
        optimiser.step()
        losses.append(loss.item())
    assert losses[-1] < 0.9 * losses[0]
    assert all(not torch.equal(*pair) for pair in zip(module.parameters(), learner.parameters(), strict=True))
    learner.eval().save(tmp_path / "new.safetensors")
    assert_matches(learner, tmp_path / "new.safetensors", samples, tmp_path)


@pytest.mark.parametrize("rate", [8000, 16000, 44100, 48000, 96000])
def test_the_built_in_model_takes_any_rate(rate: int, tmp_path: Path) -> None:
    assert_matches(quell.torch.load(rate=rate), "built-in", eventful(rate), tmp_path, "--int8=false")


def test_a_model_of_format_1_is_saved_in_the_present_one(tmp_path: Path) -> None:
    quell.torch.load(SOURCE / "tests/kept/1/graded.safetensors").save(tmp_path / "new.safetensors")
    assert json.loads(run(QUELL, "info", tmp_path / "new.safetensors", "--json"))["model"]["features"] == "robust"


def test_it_refuses_what_would_go_wrong(dense_model: Path, tmp_path: Path) -> None:
    with pytest.raises(ValueError, match="its own rate is 8000"):
        quell.torch.load(dense_model, rate=16000)
    with pytest.raises(ValueError, match="nowhere"):
        quell.torch.load(tmp_path / "nowhere")
    module = quell.torch.load(dense_model)
    with pytest.raises(FileExistsError):
        module.save(dense_model)
    next(module.parameters()).data.fill_(np.nan)
    with pytest.raises(ValueError, match="not finite"):
        module.save(tmp_path / "model.safetensors")
    assert not list(tmp_path.iterdir())
