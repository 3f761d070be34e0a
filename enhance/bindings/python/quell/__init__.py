"""Removes noise from speech, in NumPy arrays.

An array has the shape (frames,) or (frames, channels). It holds floats from -1 to 1, or int16 or int32 at their full
scale, and comes back with the same shape and type. The GIL is released while samples are enhanced.
"""

import functools
import importlib
import math
import os
from pathlib import Path
from typing import Any, TypeGuard, TypeVar

import numpy as np
from numpy.typing import NDArray

from . import _native

__all__ = ["Enhancer", "Model", "enhance"]
__version__: str = _native.version()

_Sample = TypeVar("_Sample", bound=np.floating[Any] | np.int16 | np.int32)


def __getattr__(name: str) -> Any:
    """PyTorch is optional and slow to import, so `quell.torch` comes at its first use."""
    if name == "torch":
        return importlib.import_module(".torch", __name__)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


class Model:
    """A built-in model by its name, a file from `quell train`, or such a file's contents. Threads may share it."""

    def __init__(self, source: str | os.PathLike[str] | bytes | None = None) -> None:
        if source is None or _is_built_in(source):
            self._native = _native.Model.named(source or "live")
        elif isinstance(source, bytes):
            self._native = _native.Model(source)
        else:
            if Path(source).stat().st_size > _native.MAX_MODEL_MIB * 2**20:
                raise ValueError(f"{source}: is larger than the limit of {_native.MAX_MODEL_MIB} MiB")
            contents = Path(source).read_bytes()
            try:
                self._native = _native.Model(contents)
            except ValueError as error:
                raise ValueError(f"{source}: {error}") from None

    @property
    def rate(self) -> int | None:
        """The only sample rate that it takes, or None if it takes any."""
        return self._native.rate() or None


_built_in_model = functools.cache(Model)


def _is_built_in(source: object) -> TypeGuard[str]:
    return isinstance(source, str) and source.isascii() and _native.is_built_in(source)


def _open(model: Model | str | os.PathLike[str]) -> _native.Model:
    if not isinstance(model, Model):
        model = _built_in_model(model) if _is_built_in(model) else Model(model)
    return model._native


def _to_int(name: str, value: int) -> int:
    """The library judges the range of whatever fits a C int."""
    if not (abs(value) < 2**31 and value == int(value)):
        raise ValueError(f"{name} must be a whole number of 32 bits, not {value}")
    return int(value)


class Enhancer:
    """One live stream. Each block gives as many frames as it has, `delay` frames late."""

    def __init__(
        self,
        rate: int,
        channels: int = 1,
        *,
        model: Model | str | os.PathLike[str] | None = None,
        limit: float | None = None,
        link_channels: bool = False,
    ) -> None:
        rate, channels = _to_int("the rate", rate), _to_int("channels", channels)
        self._stream = _native.Stream(_open("live" if model is None else model), rate, channels, link_channels)
        self._channels = channels
        # An empty array like the latest block, for `flush` to match.
        self._like: NDArray[Any] = np.empty((0,) if channels == 1 else (0, channels), np.float32)
        if limit is not None:
            self.limit = limit

    @property
    def delay(self) -> int:
        """By how many frames the output trails the input. It opens with that much silence."""
        return self._stream.delay()

    @property
    def speech_probability(self) -> float:
        """From 0 to 1, in the latest 32 ms that have been enhanced."""
        return self._stream.speech_probability()

    @property
    def limit(self) -> float:
        """The most that is removed, in dB: 0 changes nothing, and math.inf is no limit. It may change at any time."""
        return self._stream.limit()

    @limit.setter
    def limit(self, decibels: float) -> None:
        self._stream.set_limit(decibels)

    def process(self, samples: NDArray[_Sample]) -> NDArray[_Sample]:
        """Enhances the next block, of any length. Samples that are not finite count as zeros."""
        samples = np.asarray(samples)
        if _channels_of(samples) != self._channels:
            raise ValueError(f"the shape must be (frames, {self._channels}), not {samples.shape}")
        block = _to_floats(samples)
        self._stream.process(block)
        self._like = np.empty_like(samples[:0])
        return _from_floats(block, samples.dtype)

    def flush(self) -> NDArray[Any]:
        """Ends the recording: gives its last `delay` frames, of the latest block's type, and resets."""
        block = np.empty((self.delay, *self._like.shape[1:]), np.float32)
        self._stream.flush(block)
        return _from_floats(block, self._like.dtype)

    def reset(self) -> None:
        """Forgets the recording, and keeps the limit."""
        self._stream.reset()


def enhance(
    samples: NDArray[_Sample],
    rate: int,
    *,
    model: Model | str | os.PathLike[str] | None = None,
    limit: float | None = None,
    link_channels: bool = False,
) -> NDArray[_Sample]:
    """A whole recording without its noise, lined up with the input. `limit` is the most to remove, in dB."""
    samples = np.asarray(samples)
    rate, channels, block = _to_int("the rate", rate), _channels_of(samples), _to_floats(samples)
    native = _open("studio" if model is None else model)
    native.enhance(block, rate, channels, link_channels, math.inf if limit is None else limit)
    return _from_floats(block, samples.dtype)


def _channels_of(samples: NDArray[Any]) -> int:
    if samples.ndim not in (1, 2):
        raise ValueError(f"the shape must be (frames,) or (frames, channels), not {samples.shape}")
    return 1 if samples.ndim == 1 else int(samples.shape[1])


def _to_floats(samples: NDArray[Any]) -> NDArray[np.float32]:
    is_integer = samples.dtype.kind == "i" and samples.itemsize in (2, 4)
    if samples.dtype.kind != "f" and not is_integer:
        raise TypeError(f"samples must be floats, int16 or int32, not {samples.dtype}")
    block = np.array(samples, np.float32, order="C")
    if is_integer:
        block /= -np.iinfo(samples.dtype).min
    return block


def _from_floats(block: NDArray[np.float32], dtype: np.dtype[Any]) -> NDArray[Any]:
    if dtype.kind == "f":
        return block.astype(dtype, copy=False)
    scale = np.iinfo(dtype)
    integers: NDArray[Any] = np.rint(block.astype(np.float64) * -scale.min).clip(scale.min, scale.max).astype(dtype)
    return integers
