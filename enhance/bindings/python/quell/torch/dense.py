"""What a dense network sees and predicts, as in nnet/dense/dense_coding.h."""

import torch
from torch import Tensor, nn


class DenseCoding(nn.Module):
    def __init__(
        self,
        *,
        past: int,
        future: int,
        noise_frames: int,
        gives_spectrum: bool,
        equalisation: list[float],
        needs_sigmoid: bool,
        post_processes: bool,
    ) -> None:
        super().__init__()
        self.noise_frames, self.gives_spectrum = noise_frames, gives_spectrum
        self.needs_sigmoid, self.post_processes = needs_sigmoid, post_processes
        self.register_buffer("offsets", torch.arange(-past, future + 1), persistent=False)
        self.register_buffer("equalisation", torch.tensor(equalisation or [1.0]), persistent=False)

    def forward(self, spectra: Tensor, model: nn.Module) -> Tensor:
        """The gain on each bin. Training goes without equalisation and post-processing, as in `quell train`."""
        frames, bins = spectra.shape[1:]
        noisy = ((spectra.real.square() + spectra.imag.square()) * 32768.0**2).clamp(min=0.01).log()
        normalised = (noisy - model.input.mean) * model.input.scale
        context = (torch.arange(frames, device=spectra.device)[:, None] + self.offsets).clamp(0, frames - 1)
        window = normalised[:, context].flatten(2)
        if self.noise_frames > 0:
            noise = normalised[:, : self.noise_frames].mean(1, keepdim=True)
            window = torch.cat([window, noise.expand_as(normalised)], -1)

        outputs = model.network(window[:, :, None])[:, :, 0].to(noisy.dtype)
        gains = outputs[..., :bins]
        if self.gives_spectrum:
            estimate = (gains if self.training else gains * self.equalisation) / model.output.scale + model.output.mean
            gains = ((estimate - noisy).clamp(max=40) / 2).exp()
        elif self.needs_sigmoid:
            gains = gains.sigmoid()
        if self.post_processes and not self.training:
            binary_mask = outputs[..., bins : 2 * bins].sigmoid()
            gains = gains.where(binary_mask <= 0.6, gains.sqrt()).where(binary_mask <= 0.9, 1)
        return gains
