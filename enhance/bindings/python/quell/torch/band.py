"""What a band network sees and predicts, as in features/band_formulas.h, and how enhance/ cuts a recording for it."""

from collections.abc import Iterator
from itertools import groupby, pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from .level import running_level
from .operations import running_mean


class BandCoding(nn.Module):
    def __init__(
        self,
        *,
        first_bins: list[int],
        fine_points: int,
        fine_points_seen: int,
        first_seen: list[int],
        points_seen: int,
        mask_of_bin: list[int],
        first_high_bin: int,
        level_decay: float,
        trend_decay: float,
        is_robust: bool,
        longest_pause: int,
        piece_frames: int,
        piece_margin: int,
    ) -> None:
        super().__init__()
        self.bins, self.fine, self.first_high_bin = len(mask_of_bin), fine_points_seen, first_high_bin
        self.pools = list(pairwise(first_bins[fine_points:]))
        self.level_rule = (level_decay, trend_decay, is_robust)
        self.longest_pause, self.piece_frames, self.piece_margin = longest_pause, piece_frames, piece_margin
        self.edge = points_seen // 2
        seen = torch.tensor(first_seen)[:, None] + torch.arange(points_seen) + self.edge
        self.register_buffer("seen", seen, persistent=False)
        self.register_buffer("mask_of_bin", torch.tensor(mask_of_bin), persistent=False)
        is_turned = torch.arange(self.bins) < (fine_points if self.pools else self.bins)
        self.register_buffer("is_turned", is_turned, persistent=False)

    def forward(self, spectra: Tensor, model: nn.Module) -> Tensor:
        """The complex gain on each bin. In training each clip goes through whole, as it does in `quell train`."""
        whole = [(0, 0, spectra.shape[1], spectra.shape[1])]
        cuts = [] if self.training else [list(self._pieces(clip)) for clip in spectra]
        if all(pieces == whole for pieces in cuts):
            return self._gains(spectra, model)
        gains = torch.zeros_like(spectra)
        for clip, pieces in enumerate(cuts):
            for start, first, last, end in pieces:
                piece = self._gains(spectra[clip : clip + 1, start:end], model)
                gains[clip, first:last] = piece[0, first - start : last - start]
        return gains

    def _streams(self, spectra: Tensor) -> Iterator[tuple[int, int]]:
        """The network starts anew after a long digital silence."""
        start = frame = 0
        for is_silent, run in groupby((spectra == 0).all(-1).tolist()):
            length = len(list(run))
            if is_silent and length >= self.longest_pause:
                yield start, frame + self.longest_pause
                start = frame + length
            frame += length
        if start < frame:
            yield start, frame

    def _pieces(self, spectra: Tensor) -> Iterator[tuple[int, int, int, int]]:
        """The frames from `start` to `end` give the gains from `first` to `last`."""
        for start, end in self._streams(spectra):
            first = start
            while self.piece_frames and end - start > self.piece_frames:
                last = start + self.piece_frames - self.piece_margin
                yield start, first, last, last + self.piece_margin
                start, first = last - self.piece_margin, last
            yield start, first, end, end

    def _gains(self, spectra: Tensor, model: nn.Module) -> Tensor:
        bins = spectra.shape[-1]
        outputs = model.network(self.features(functional.pad(spectra, (0, self.bins - bins))))
        masks = outputs.to(spectra.real.dtype).flatten(2).unflatten(2, (-1, 2))[:, :, self.mask_of_bin]
        gain = masks[..., 0].sigmoid()
        gains = torch.complex(gain, gain * masks[..., 1].tanh() * self.is_turned)
        high = gain[..., self.first_high_bin :].mean(-1, keepdim=True).expand(-1, -1, max(bins - self.bins, 0))
        return torch.cat([gains[..., :bins], high], -1)

    def features(self, spectra: Tensor) -> Tensor:
        """From spectra with the model's own bins to the network's input."""
        bin_powers = spectra.real.square() + spectra.imag.square()
        pooled = [bin_powers[..., first:end].mean(-1, keepdim=True) for first, end in self.pools]
        powers = torch.cat([bin_powers[..., : self.fine], *pooled], -1)
        levels, rates = running_level(powers[..., : self.fine].mean(-1), *self.level_rule)
        level, rate = levels[..., None], rates[..., None]
        is_sound = rate > 0
        log_power = (powers * is_sound + 1e-7 * level).log()

        signs = 1 - 2 * (torch.arange(self.fine, device=spectra.device) % 2)
        relative = spectra[..., : self.fine] * is_sound * signs * level.rsqrt()
        compressed = relative * (relative.real.square() + relative.imag.square() + 1e-8) ** ((0.3 - 1) / 2)
        compressed = functional.pad(compressed, (0, len(self.pools)))
        over_level = (log_power - level.log() + 4) / 4
        over_trend = (log_power - running_mean(log_power, rate)) * is_sound / 3
        planes = torch.stack([over_level, over_trend, compressed.real, compressed.imag], 2)
        return functional.pad(planes, (self.edge, self.edge))[..., self.seen].transpose(2, 3).flatten(3)
