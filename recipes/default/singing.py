"""Makes something like singing out of speech, since a model that has heard none takes a held note for noise."""

import numpy as np
from numpy.typing import NDArray
from recordings import RATE, Samples
from scipy import ndimage, signal

SHORTEST_PERIOD, LONGEST_PERIOD = RATE // 450, RATE // 70
NEAR = 2  # A note is made of the periods that lie this near to the middle of its vowel.


def _vowels(speech: Samples) -> list[tuple[int, int]]:
    """For each clearly voiced syllable, the peak of a period in its middle, and that period."""
    powers = ndimage.uniform_filter1d(speech**2, RATE // 20)
    margin = (NEAR + 2) * LONGEST_PERIOD
    found = []
    for middle in signal.find_peaks(powers, powers.mean() / 2, distance=RATE // 6)[0]:
        if not margin < middle < len(speech) - margin:
            continue
        around = speech[middle - 2 * LONGEST_PERIOD : middle + 2 * LONGEST_PERIOD]
        likeness = signal.correlate(around, around)[len(around) - 1 :][:LONGEST_PERIOD]
        period = SHORTEST_PERIOD + int(likeness[SHORTEST_PERIOD:].argmax())
        if likeness[period] > 0.7 * likeness[0]:
            found.append((middle + int(speech[middle : middle + period].argmax()), period))
    return found


def _pulses(period: int, random: np.random.Generator) -> NDArray[np.float64]:
    """When the periods of a note start. It glides from the spoken pitch and back, with vibrato, drift and jitter."""
    times = np.arange(int(RATE * 0.2 * 12 ** random.random())) / RATE
    held = (np.minimum(times, times[::-1]) / random.uniform(0.04, 0.1)).clip(0, 1)
    vibrato = random.uniform(0, 0.8) * np.sin(2 * np.pi * random.uniform(4.5, 7) * times) * (4 * times).clip(0, 1)
    drift = np.interp(times, np.arange(40) / 12, random.normal(0, 0.08, 40))
    semitones = held * (random.uniform(-2, 12) + vibrato + drift)
    periods = np.cumsum(2 ** (semitones / 12) / period)
    pulses: NDArray[np.float64] = np.interp(np.arange(int(periods[-1])), periods, RATE * times)
    return pulses + random.normal(0, 0.001 * period, len(pulses)).cumsum()


def _note(speech: Samples, peak: int, period: int, random: np.random.Generator) -> Samples:
    """By pitch-synchronous overlap-add, which keeps the vowel's formants."""
    pulses = _pulses(period, random).clip(0)
    places = np.arange(-period, period + 1)
    note = np.zeros(int(pulses[-1]) + 2 * period + 1)
    sources = np.interp(pulses, np.arange(16) * RATE / 6, random.uniform(-NEAR, NEAR, 16))
    for pulse, source in zip(pulses, sources, strict=True):
        below, later = int(source // 1), source % 1
        around = peak + below * period + places
        grain = (1 - later) * speech[around] + later * speech[around + period]
        note[int(pulse) + period + places] += np.interp(places - pulse % 1, places, grain * np.hanning(len(places)))
    whole: Samples = note[period:-period] * (speech[peak + places].std() / note.std())
    fade = np.hanning(2 * period)
    whole[:period] += fade[period:] * (speech[peak : peak + period] - whole[:period])
    whole[-period:] += fade[:period] * (speech[peak - period : peak] - whole[-period:])
    return whole


def sung(speech: Samples, seed: int) -> Samples:
    """Holds the vowels, each on a note of its own."""
    random = np.random.default_rng(seed)
    parts, start = [], 0
    for peak, period in _vowels(speech):
        parts += [speech[start:peak], _note(speech, peak, period, random)]
        start = peak
    song = np.concatenate([*parts, speech[start:]])
    return song * min(1, 0.99 / float(np.abs(song).max()))
