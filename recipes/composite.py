"""CSIG, CBAK and COVL: the composite measures of Hu and Loizou, "Evaluation of objective quality measures for speech
enhancement", 2008. Details that the paper leaves open follow the code that papers quote them from."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

TINY = np.finfo(float).eps
# Of 25 critical bands, in Hz. The first is centred on 50 Hz, and each is as far from the next as it is wide.
BANDWIDTHS = np.array(
    [70.0] * 7
    + [77.3724, 86.0056, 95.3398, 105.411, 116.256, 127.914, 140.423, 153.823, 168.154, 183.457, 199.776, 217.153]
    + [235.631, 255.255, 276.072, 298.126, 321.465, 346.136]
)


def frames_of(samples: np.ndarray, rate: int) -> np.ndarray:
    """30 ms under a Hann window at a hop of a quarter, without the last."""
    length = round(0.03 * rate)
    return sliding_window_view(samples + TINY, length)[:: length // 4][:-1] * np.hanning(length + 2)[1:-1]


def mean_without_worst(values: np.ndarray) -> float:
    return float(np.sort(values)[: round(0.95 * len(values))].mean())


def segmental_snr(clean: np.ndarray, scored: np.ndarray) -> float:
    ratios = np.square(clean).sum(1) / (np.square(clean - scored).sum(1) + TINY)
    return float((10 * np.log10(ratios + TINY)).clip(-10, 35).mean())


def linear_prediction(frames: np.ndarray, order: int) -> tuple[np.ndarray, np.ndarray]:
    """Each frame's autocorrelation, and its error filter by Levinson's recursion."""
    length = frames.shape[1]
    correlation = np.stack([(frames[:, lag:] * frames[:, : length - lag]).sum(1) for lag in range(order + 1)], 1)
    taps, error = np.ones((len(frames), 1)), correlation[:, :1]
    for step in range(1, order + 1):
        reflection = -(taps * correlation[:, step:0:-1]).sum(1, keepdims=True) / error
        taps = np.pad(taps, ((0, 0), (0, 1)))
        taps, error = taps + reflection * taps[:, ::-1], error * (1 - reflection**2)
    return correlation, taps


def log_likelihood_ratio(clean: np.ndarray, scored: np.ndarray, rate: int) -> float:
    order = 10 if rate < 10000 else 16
    lags = np.arange(order + 1)
    with np.errstate(all="ignore"):  # Digital silence has no predictor.
        correlation, own_taps = linear_prediction(clean, order)
        matrices = correlation[:, abs(lags[:, None] - lags)]
        other, own = (
            np.einsum("fi,fij,fj->f", taps, matrices, taps) for taps in (linear_prediction(scored, order)[1], own_taps)
        )
        ratios = other / own
    return mean_without_worst(np.log(np.where(np.isfinite(ratios) & (ratios > 0), ratios, 1000)))


def slopes_and_weights(frames: np.ndarray, rate: int) -> tuple[np.ndarray, np.ndarray]:
    """The rise from each critical band to the next, which counts most near the spectrum's peaks (Klatt, 1982)."""
    size = 1 << (2 * frames.shape[1] - 1).bit_length()
    centres, widths = (hertz[:, None] * size / rate for hertz in (50 + BANDWIDTHS.cumsum() - BANDWIDTHS, BANDWIDTHS))
    filters = np.exp(-11 * np.square((np.arange(size // 2) - np.floor(centres)) / widths)) * widths[0] / widths
    filters[filters <= np.exp(-30 / (2 * 2.303))] = 0
    levels = 10 * np.log10((filters @ np.square(abs(np.fft.rfft(frames, size)[:, :-1].T))).clip(min=1e-10))
    slopes = np.diff(levels, axis=0)

    # A falling slope looks back to its peak. A rising one looks ahead, and by custom stops one band short of it.
    rises = slopes > 0
    behind, ahead = levels[:-1].copy(), levels[:-1].copy()
    for band in range(1, len(slopes)):
        behind[band] = np.where(rises[band - 1], behind[band], behind[band - 1])
        ahead[-1 - band] = np.where(rises[-band], ahead[-band], ahead[-1 - band])
    return slopes, 20 / (20 + levels.max(0) - levels[:-1]) / (1 + np.where(rises, ahead, behind) - levels[:-1])


def weighted_spectral_slope(clean: np.ndarray, scored: np.ndarray, rate: int) -> float:
    (own, own_weights), (other, other_weights) = slopes_and_weights(clean, rate), slopes_and_weights(scored, rate)
    return mean_without_worst(np.average(np.square(own - other), 0, own_weights + other_weights))


def composite(clean: np.ndarray, scored: np.ndarray, rate: int, pesq: float) -> dict[str, float]:
    """Both signals are equally long. `pesq` is their MOS-LQO, which at 8 kHz goes back to the raw score of P.862."""
    if rate == 8000:
        pesq = (4.6607 - np.log(4 / (pesq - 0.999) - 1)) / 1.4945
    frames = frames_of(clean, rate), frames_of(scored, rate)
    llr, wss = log_likelihood_ratio(*frames, rate), weighted_spectral_slope(*frames, rate)
    scores = {
        "csig": 3.093 - 1.029 * llr + 0.603 * pesq - 0.009 * wss,
        "cbak": 1.634 + 0.478 * pesq - 0.007 * wss + 0.063 * segmental_snr(*frames),
        "covl": 1.594 + 0.805 * pesq - 0.512 * llr - 0.007 * wss,
    }
    return {name: float(np.clip(score, 1, 5)) for name, score in scores.items()}
