"""RNNoise and GTCRN, for the benchmarks of enhancement.

RNNoise is version 0.1.1 as a shared library, compiled with -O3 -march=native. GTCRN is the streaming ONNX model from
its repository, which has the DNS3 weights.
"""

import ctypes
from pathlib import Path

import numpy as np
import onnxruntime


class Rnnoise:
    """One stream at 48 kHz, on the 16-bit scale. The output is one hop late."""

    RATE, HOP = 48000, 480

    def __init__(self, library: Path) -> None:
        self.library = ctypes.CDLL(str(library.resolve()))
        self.library.rnnoise_create.restype = ctypes.c_void_p
        self.state = ctypes.c_void_p(self.library.rnnoise_create(None))

    def __del__(self) -> None:
        self.library.rnnoise_destroy(self.state)

    @staticmethod
    def addresses(hops: np.ndarray) -> list[ctypes.c_void_p]:
        """Of each row of float32 samples. They are taken beforehand, so that a timing holds little of Python's work."""
        return [ctypes.c_void_p(hop.ctypes.data) for hop in hops]

    def process(self, hop: ctypes.c_void_p, output: ctypes.c_void_p) -> None:
        self.library.rnnoise_process_frame(self.state, output, hop)


class Gtcrn:
    """One stream of 16 kHz spectra, each a float32 array of this shape, with real and imaginary parts last."""

    FRAME, HOP, SHAPE = 512, 256, (1, 257, 1, 2)

    def __init__(self, model: Path) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        self.session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
        spectrum, *self.caches = self.session.get_inputs()
        self.input = spectrum.name
        self.reset()

    def reset(self) -> None:
        self.state = {cache.name: np.zeros(cache.shape, np.float32) for cache in self.caches}

    def process(self, spectrum: np.ndarray) -> np.ndarray:
        enhanced, *state = self.session.run(None, {self.input: spectrum, **self.state})
        self.state = dict(zip(self.state, state, strict=True))
        return enhanced
