"""The running level of features/running_level.h, for a batch of clips."""

import torch
from torch import Tensor

SILENCE = 1e-24
PROOF_FRAMES = 16
LARGEST_RISE = 2
HEADROOM = 16


def running_level(powers: Tensor, level_decay: float, trend_decay: float, is_robust: bool) -> tuple[Tensor, Tensor]:
    """For mean powers of the shape (clips, frames): each frame's level, and its trend rate, which is 0 in silence."""
    zeros = torch.zeros_like(powers[:, 0])
    mean = weight = trend_weight = heard = zeros
    recent = zeros.repeat(PROOF_FRAMES, 1)
    levels, rates = [], []
    for power in powers.unbind(1):
        is_sound = (power > SILENCE) & (power < 1 / SILENCE)
        amplitude = power.where(is_sound, 1).sqrt()
        if is_robust:
            kept = (LARGEST_RISE * amplitude / mean).clamp(max=1).where(heard == PROOF_FRAMES, 1)
            proven = LARGEST_RISE * torch.maximum(mean * kept, recent[-1])
            counted = amplitude.where(heard < PROOF_FRAMES, torch.minimum(amplitude, proven))
            share = counted / amplitude
            weight = (weight * kept * level_decay + 1).where(is_sound, weight)
            mean = (mean * kept + (counted - mean * kept) / weight).where(is_sound, mean)
            trend = trend_weight * kept
            trend_weight = (trend + share * (1 - trend * (1 - trend_decay))).where(is_sound, trend_weight)
            recent = torch.cat([amplitude[None], recent[:-1]]).where(is_sound, recent)
            heard = heard + is_sound
            level, rate = torch.maximum(mean, amplitude / HEADROOM), share / trend_weight
        else:
            weight = weight * level_decay + is_sound
            trend_weight = trend_weight * trend_decay + is_sound
            mean = (mean + (amplitude - mean) / weight).where(is_sound, mean)
            level, rate = mean, 1 / trend_weight
        levels.append(level.square().where(is_sound, mean.square().clamp(min=SILENCE)))
        rates.append(rate.where(is_sound, 0))
    return torch.stack(levels, 1), torch.stack(rates, 1)
