"""RNNoise, GTCRN and DeepFilterNet3, for the benchmarks of enhancement.

RNNoise is version 0.1.1 as a shared library, compiled with -O3 -march=native. GTCRN is the streaming ONNX model from
its repository, which has the DNS3 weights. DeepFilterNet3 is a folder with enc.onnx, erb_dec.onnx and df_dec.onnx of
its authors' export.
"""

import ctypes
from pathlib import Path

import numpy as np
import onnxruntime


def one_thread_session(model: Path) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])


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

    def enhance(self, noisy: np.ndarray) -> np.ndarray:
        """A whole recording, with full scale at 1."""
        hops = np.pad(32768 * noisy, (0, -len(noisy) % self.HOP + self.HOP)).astype(np.float32).reshape(-1, self.HOP)
        output = np.empty_like(hops)
        for addresses in zip(self.addresses(hops), self.addresses(output), strict=True):
            self.process(*addresses)
        return output[1:].ravel()[: len(noisy)] / 32768


class Gtcrn:
    """One stream of 16 kHz spectra, each a float32 array of this shape, with real and imaginary parts last."""

    FRAME, HOP, SHAPE = 512, 256, (1, 257, 1, 2)

    def __init__(self, model: Path) -> None:
        self.session = one_thread_session(model)
        spectrum, *self.caches = self.session.get_inputs()
        self.input = spectrum.name
        self.reset()

    def reset(self) -> None:
        self.state = {cache.name: np.zeros(cache.shape, np.float32) for cache in self.caches}

    def process(self, spectrum: np.ndarray) -> np.ndarray:
        enhanced, *state = self.session.run(None, {self.input: spectrum, **self.state})
        self.state = dict(zip(self.state, state, strict=True))
        return enhanced


class DeepFilterNet:
    """Whole recordings at 48 kHz, without a post-filter or a limit."""

    HOP, BANDS, FILTERED_BINS, AHEAD, DECAY = 480, 32, 96, 2, 0.99

    def __init__(self, folder: Path) -> None:
        self.sessions = [one_thread_session(folder / f"{name}.onnx") for name in ("enc", "erb_dec", "df_dec")]

    def enhance(self, noisy: np.ndarray) -> np.ndarray:
        import libdf

        transform = libdf.DF(48000, 2 * self.HOP, self.HOP, self.BANDS, 2)
        spectra = transform.analysis(np.pad(noisy, (0, 2 * self.HOP)).astype(np.float32)[None])
        bands = libdf.erb_norm(libdf.erb(spectra, transform.erb_widths()), self.DECAY)
        bins = libdf.unit_norm(spectra[..., : self.FILTERED_BINS].copy(), self.DECAY)
        values = {
            name: np.pad(planes[None, :, self.AHEAD :], ((0, 0), (0, 0), (0, self.AHEAD), (0, 0)))
            for name, planes in (("feat_erb", bands), ("feat_spec", np.concatenate([bins.real, bins.imag])))
        }
        for session in self.sessions:
            results = session.run(None, {given.name: values[given.name] for given in session.get_inputs()})
            values |= zip([output.name for output in session.get_outputs()], results, strict=True)

        enhanced = spectra[0] * values["m"][0, 0].repeat(transform.erb_widths().astype(int), 1)
        taps = values["coefs"].view(np.complex64).reshape(len(enhanced), self.FILTERED_BINS, -1)
        padded = np.pad(spectra[0, :, : self.FILTERED_BINS], ((self.AHEAD, self.AHEAD), (0, 0)))
        around = np.lib.stride_tricks.sliding_window_view(padded, taps.shape[2], 0)
        enhanced[:, : self.FILTERED_BINS] = (taps * around).sum(2)
        return transform.synthesis(enhanced[None])[0, self.HOP :][: len(noisy)]
