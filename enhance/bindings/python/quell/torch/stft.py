"""The short-time Fourier transform with Quell's frames: frame t ends at sample (t + 1) * hop."""

import torch
from torch import Tensor, nn
from torch.nn import functional


class Stft(nn.Module):
    def __init__(self, analysis_window: list[float], synthesis_window: list[float], hop: int) -> None:
        super().__init__()
        self.frame, self.hop = len(analysis_window), hop
        self.register_buffer("analysis_window", torch.tensor(analysis_window), persistent=False)
        self.register_buffer("synthesis_window", torch.tensor(synthesis_window), persistent=False)

    def forward(self, samples: Tensor) -> Tensor:
        """From (clips, time) to complex spectra of the shape (clips, frames, bins)."""
        overlap = self.frame - self.hop
        padded = functional.pad(samples, (overlap, overlap + -(samples.shape[1] + overlap) % self.hop))
        return torch.fft.rfft(padded.unfold(1, self.frame, self.hop) * self.analysis_window)

    def inverse(self, spectra: Tensor, length: int) -> Tensor:
        frames = torch.fft.irfft(spectra, self.frame) * self.synthesis_window
        overlap = self.frame - self.hop
        size = (1, frames.shape[1] * self.hop + overlap)
        added = functional.fold(frames.transpose(1, 2), size, (1, self.frame), stride=(1, self.hop))
        return added[:, 0, 0, overlap : overlap + length]
