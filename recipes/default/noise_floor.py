"""Takes the steady hiss and hum out of nearly clean speech, since a model learns to keep what its targets keep."""

import numpy as np
from numpy.typing import NDArray
from scipy import fft, ndimage

HOP = 768  # 16 ms at 48 kHz.
BINS_IN_BAND = 4
PAUSE_FRAMES = 8  # The shortest pause in which the floor is heard,
SEARCH_FRAMES = 250  # and how long it may take one to come.
MARGIN = 8  # From the least power of a steady noise to more than most of its peaks.
LEAST_SNR = 1000  # The floor stays 30 dB under the loudest band, in case no pause came.


def without_floor(samples: NDArray[np.floating]) -> NDArray[np.float32]:
    """By minimum statistics and a soft gate."""
    window = np.sin(np.pi * np.arange(2 * HOP) / (2 * HOP)).astype(np.float32)
    padded = np.pad(samples.astype(np.float32), (HOP, HOP + -len(samples) % HOP))
    spectra = fft.rfft(np.lib.stride_tricks.sliding_window_view(padded, 2 * HOP)[::HOP] * window)
    powers = (np.abs(spectra[:, :HOP]) ** 2).reshape(len(spectra), -1, BINS_IN_BAND).mean(2)

    def mean_over(frames: int, bands: int) -> NDArray[np.float32]:
        means: NDArray[np.float32] = ndimage.uniform_filter(powers, (frames, bands)).clip(0)
        return means

    floor = MARGIN * ndimage.grey_opening(mean_over(PAUSE_FRAMES, 3), (SEARCH_FRAMES, 1))
    floor = np.minimum(floor, mean_over(SEARCH_FRAMES, 1).max(1, keepdims=True) / LEAST_SNR)
    heard = np.maximum(mean_over(3, 1), mean_over(3, 3)).astype(np.float64) ** 2
    gains = (heard / (heard + floor.astype(np.float64) ** 2 + 1e-60)).astype(np.float32)
    frames = fft.irfft(spectra * np.pad(gains.repeat(BINS_IN_BAND, 1), ((0, 0), (0, 1)), "edge")) * window
    cleaned: NDArray[np.float32] = (frames[:-1, HOP:] + frames[1:, :HOP]).ravel()[: len(samples)]
    return cleaned
