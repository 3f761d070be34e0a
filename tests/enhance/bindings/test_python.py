import math
import sys
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import quell
from support import QUELL, as_file, assert_same, command_line, noisy_speech, run, speech


@pytest.mark.parametrize(("rate", "channels"), [(16000, 1), (44100, 2)])
def test_it_gives_what_the_command_line_gives(rate: int, channels: int) -> None:
    samples = noisy_speech(rate, channels=channels)
    assert_same(quell.enhance(samples, rate), as_file(samples, rate))
    assert_same(quell.enhance(samples, rate, model="live", limit=6), command_line(samples, rate, "--limit=6"))
    twin = quell.enhance(samples, rate, model="tiny-keep-room")
    assert_same(twin, as_file(samples, rate, "--model=tiny", "--keep-room"))
    assert np.array_equal(samples, noisy_speech(rate, channels=channels)), "the input must stay as it was"
    assert run(QUELL, "--version").decode() == f"quell {quell.__version__}\n"


def test_channels_have_their_own_masks_unless_they_are_linked() -> None:
    samples = noisy_speech(16000, channels=2)
    separate = quell.enhance(samples, 16000, model="live")
    assert_same(separate[:, 1], quell.enhance(samples[:, 1], 16000, model="live"))
    linked = command_line(samples, 16000, "--link-channels")
    assert np.abs(linked - separate).max() > 0.005
    assert_same(quell.enhance(samples, 16000, model="live", link_channels=True), linked)
    stream = quell.Enhancer(16000, 2, link_channels=True)
    assert_same(np.concatenate([stream.process(samples), stream.flush()])[stream.delay :], linked)


def test_a_model_that_looks_ahead_takes_only_whole_recordings(train: Callable[[str], Path], tmp_path: Path) -> None:
    model = train("--block=backward-recurrence --width=8 --depth=1 --batch=1 --steps=3 --clip-seconds=0.5")
    samples = noisy_speech(16000, 20)
    samples.tofile(tmp_path / "in")
    layout = ["--raw=f32le", "--rate=16000", "--channels=1"]
    run(QUELL, "enhance", tmp_path / "in", tmp_path / "out", "--model", model, *layout)
    assert_same(quell.enhance(samples, 16000, model=model), np.fromfile(tmp_path / "out", np.float32))
    with pytest.raises(ValueError, match="look ahead"):
        quell.Enhancer(16000, model=model)


def test_a_stream_tells_speech_from_noise_whatever_its_level_and_limit() -> None:
    noise = np.random.default_rng(3).normal(0, 0.02, 32000).astype(np.float32)
    samples = np.concatenate([noise, noisy_speech(16000, 2)[1:], noise])
    is_voiced = speech(32000, 16000).reshape(-1, 256).std(axis=1) > 0.02
    for gain, limit in ((1, None), (0.01, 0)):
        stream = quell.Enhancer(16000, limit=limit)
        found = []
        for hop in (gain * samples).reshape(-1, 256):
            stream.process(hop)
            found.append(stream.speech_probability)
        before, during, after = np.split(np.array(found), 3)
        assert max(before[30:].mean(), after[30:].mean()) < 0.2 < 0.7 < np.median(during[is_voiced])
        stream.reset()
        assert stream.speech_probability == 0


def test_a_model_comes_from_a_file_or_from_memory(dense_model: Path) -> None:
    samples = noisy_speech(8000)
    expected = command_line(samples, 8000, "--model", dense_model)
    assert_same(quell.enhance(samples, 8000, model=dense_model), expected)
    assert_same(quell.enhance(samples, 8000, model=quell.Model(dense_model.read_bytes())), expected)
    assert (quell.Model(str(dense_model)).rate, quell.Model().rate) == (8000, None)


def test_a_stream_takes_blocks_of_any_size() -> None:
    samples = noisy_speech(48000, channels=2)
    enhancer = quell.Enhancer(48000, 2)
    enhancer.process(samples[:999])
    enhancer.reset()
    for _ in range(2):
        blocks = [enhancer.process(block) for block in np.split(samples, [0, 1, 480, 481, 30000])]
        expected = np.pad(command_line(samples, 48000), [(enhancer.delay, 0), (0, 0)])
        assert_same(np.concatenate([*blocks, enhancer.flush()]), expected)
    enhancer.limit = 0
    assert enhancer.limit == 0
    assert_same(enhancer.process(samples)[enhancer.delay :], samples[: -enhancer.delay])


@pytest.mark.parametrize(("dtype", "scale"), [("f8", 1), (">f4", 1), ("i2", 2**15), (">i2", 2**15), ("i4", 2**31)])
def test_an_array_keeps_its_type_in_any_layout(dtype: str, scale: int) -> None:
    samples = np.asfortranarray(noisy_speech(16000, channels=2) * scale).astype(dtype)[::-1]
    samples.flags.writeable = False
    enhanced = quell.enhance(samples, 16000, model="live")
    assert enhanced.dtype.str[1:] == samples.dtype.str[1:]
    assert_same(enhanced / scale, command_line((samples / scale).astype(np.float32), 16000))


def test_odd_recordings_keep_their_shape_and_range() -> None:
    for shape in [(0,), (1,), (0, 2), (1, 2), (700, 1)]:
        assert quell.enhance(np.ones(shape), 16000).shape == shape
    assert np.isfinite(quell.enhance(np.array([0.1, math.nan, math.inf, -0.1] * 999), 16000)).all()
    loudest = np.array([32767, -32768] * 999, np.int16)
    assert np.array_equal(quell.enhance(loudest, 16000, limit=0), loudest)


def test_bad_input_raises(tmp_path: Path, dense_model: Path) -> None:
    samples = noisy_speech(16000)
    (tmp_path / "cut").write_bytes(dense_model.read_bytes()[:-1])
    with (tmp_path / "huge").open("wb") as sparse:
        sparse.truncate(2**31 + 1)
    calls = {
        "huge: is larger than the limit of 2048 MiB": lambda: quell.Model(tmp_path / "huge"),
        "8000 Hz, not 16000": lambda: quell.enhance(samples, 16000, model=dense_model),
        "Hz, not 0": lambda: quell.enhance(samples, 0),
        "rate must be a whole number": lambda: quell.enhance(samples, 2**40),
        "channels must be a whole number": lambda: quell.Enhancer(16000, 2**40),
        "cut: not a usable model": lambda: quell.enhance(samples, 16000, model=tmp_path / "cut"),
        "limit must be": lambda: quell.enhance(samples, 16000, limit=math.nan),
        "channels must be": lambda: quell.enhance(samples[None], 16000),
        "shape must be": lambda: quell.enhance(samples[:, None, None], 16000),
        r"must be \(frames, 2\)": lambda: quell.Enhancer(16000, 2).process(samples),
    }
    for message, call in calls.items():
        with pytest.raises(ValueError, match=message):
            call()
    with pytest.raises(TypeError, match="complex"):
        quell.enhance(samples * 1j, 16000)  # type: ignore[type-var]
    with pytest.raises(FileNotFoundError):
        quell.Model(tmp_path / "none")


def test_running_out_of_memory_raises() -> None:
    script = """
import resource, quell
streams = [quell.Enhancer(16000)]
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 10**7,) * 2)
try:
    while True:
        streams.append(quell.Enhancer(16000))
except MemoryError:
    streams.clear()
    print(quell.Enhancer(16000).delay)
"""
    assert int(run(sys.executable, "-c", script)) == quell.Enhancer(16000).delay


def test_other_threads_run_while_it_works() -> None:
    """Python takes the GIL from no thread here, so this one can see a half-done block only if it was released."""
    enhancer = quell.Enhancer(16000)
    before = noisy_speech(16000, 30)
    block = before.copy()
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        worker = threading.Thread(target=enhancer._stream.process, args=[block])
        worker.start()
        last_sample = block[-1]
        worker.join()
    finally:
        sys.setswitchinterval(interval)
    assert last_sample == before[-1] != block[-1]


def test_threads_that_share_a_stream_take_turns() -> None:
    samples = noisy_speech(16000)
    shared, alone = quell.Enhancer(16000), quell.Enhancer(16000)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(shared.process, [samples] * 8))
    alone.process(np.tile(samples, 8))
    assert_same(shared.process(samples), alone.process(samples))
