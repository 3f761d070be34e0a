"""Enhances a mono recording with a graph from `quell export`, one frame at a time as a live stream would.

python enhance_onnx.py denoiser.onnx noisy.wav clean.wav
"""

import sys

import numpy as np
import onnxruntime
import soundfile
from numpy.typing import NDArray


def enhance(session: onnxruntime.InferenceSession, samples: NDArray[np.float32], rate: int) -> NDArray[np.float32]:
    about = session.get_modelmeta().custom_metadata_map
    if samples.ndim != 1 or rate != int(about["rate"]):
        raise ValueError(f"this graph takes one channel at {about['rate']} Hz")
    frame, hop, lag = int(about["frame"]), int(about["hop"]), int(about["lag"])
    window = np.hamming(frame) if about["window"] == "hamming" else np.sin(np.pi * np.arange(frame) / frame)
    place = np.arange(frame) % hop
    synthesis_window = window / np.bincount(place, window**2)[place]

    padded = np.pad(samples, (frame - hop, frame))
    starts = range(0, frame - hop + len(samples), hop)
    output = np.zeros_like(padded)
    state = {entry.name: np.zeros(entry.shape, np.float32) for entry in session.get_inputs()[1:]}
    # The graph answers `lag` frames late, so the last frame is repeated to bring out the rest.
    for index, start in enumerate([*starts, *[starts[-1]] * lag]):
        spectrum = np.fft.rfft(padded[start : start + frame] * window)
        parts = np.stack([spectrum.real, spectrum.imag], axis=1).astype(np.float32)
        enhanced, *following = session.run(None, {"spectrum": parts, **state})
        state = dict(zip(state, following, strict=True))
        if index >= lag:
            output[starts[index - lag] :][:frame] += np.fft.irfft(enhanced @ [1, 1j]) * synthesis_window
    return output[frame - hop :][: len(samples)]


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    graph, noisy_path, clean_path = sys.argv[1:]
    noisy, noisy_rate = soundfile.read(noisy_path, dtype="float32")
    soundfile.write(clean_path, enhance(onnxruntime.InferenceSession(graph), noisy, noisy_rate), noisy_rate)
