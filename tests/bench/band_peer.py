"""The band network's step in PyTorch, mixing included: compiled, in bf16, and replayed as a CUDA graph."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch_peers import as_graph
from workloads import Steps

RATE, FFT, HOP, BINS, BANDS, WIDTH = 16000, 512, 256, 257, 32, 64
CLIP = 3 * RATE


def running_mean(x: Tensor, frames: int) -> Tensor:
    t = torch.arange(x.shape[1], device=x.device)
    weights = (-(t[:, None] - t).abs() / frames).exp().tril()
    return weights / weights.sum(1, keepdim=True) @ x


def compress(z: Tensor) -> tuple[Tensor, Tensor]:
    power = z.square().sum(-1, keepdim=True) + 1e-8
    return power**0.15, z * power**-0.35


def features(noisy: Tensor) -> Tensor:
    """With a plain running level, which costs PyTorch less than Quell's would."""
    power = noisy.square().sum(-1)
    level = running_mean(power.mean(-1, keepdim=True), 125) + 1e-12
    log_power = (power + 1e-7 * level).log()
    sign = 1 - 2 * (torch.arange(BINS, device=noisy.device) % 2)
    real, imag = compress(noisy * level.rsqrt()[..., None])[1].unbind(-1)
    loudness, change = (log_power - level.log() + 4) / 4, (log_power - running_mean(log_power, 60)) / 3
    planes = torch.stack([loudness, change, real * sign, imag * sign], 2)
    return F.pad(planes, (4, 3)).unfold(3, 16, 8).transpose(2, 3).flatten(3)


class Block(nn.Module):
    def __init__(self, dilation: int) -> None:
        super().__init__()
        self.dilation = dilation
        self.time_norm, self.band_norm = nn.RMSNorm(WIDTH, 1e-5), nn.RMSNorm(WIDTH, 1e-5)
        self.time_in, self.time_out = nn.Linear(WIDTH, 2 * WIDTH), nn.Linear(2 * WIDTH, WIDTH)
        self.taps = nn.Parameter(torch.empty(3, 2 * WIDTH).uniform_(-0.58, 0.58))
        self.tap_bias = nn.Parameter(torch.zeros(2 * WIDTH))
        self.band_in, self.band_out = nn.Linear(WIDTH, 2 * WIDTH), nn.Linear(WIDTH, WIDTH)
        self.mix = nn.Parameter(torch.randn(BANDS, BANDS) * 0.02)

    def forward(self, x: Tensor) -> Tensor:
        past = F.pad(self.time_in(self.time_norm(x)).relu(), (0, 0, 0, 0, 2 * self.dilation, 0))
        h = sum(tap * past.narrow(1, k * self.dilation, x.shape[1]) for k, tap in enumerate(self.taps))
        x = x + self.time_out((h + self.tap_bias).relu())
        a, b = self.band_in(self.band_norm(x)).chunk(2, -1)
        return x + self.band_out(a * (1 + self.mix @ F.silu(b)))


class BandNet(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.first, self.band = nn.Linear(64, WIDTH), nn.Parameter(torch.randn(BANDS, WIDTH) * 0.1)
        self.blocks = nn.Sequential(*(Block(2**i) for i in range(6)))
        self.norm, self.last = nn.RMSNorm(WIDTH, 1e-5), nn.Linear(WIDTH, 16)

    def forward(self, noisy: Tensor) -> Tensor:
        x = features(noisy)
        with torch.autocast("cuda", torch.bfloat16):
            x = self.first(x)
            x = self.last(self.norm(self.blocks(x + self.band.to(x.dtype))))
        x = x.float().reshape(*noisy.shape[:2], BINS - 1, 2)
        gain, turn = torch.cat([x, x[:, :, -1:]], 2).unbind(-1)
        (real, imag), turn = noisy.unbind(-1), turn.tanh()
        return gain.sigmoid()[..., None] * torch.stack([real - turn * imag, imag + turn * real], -1)


def loss_of(net: BandNet, noisy: Tensor, clean: Tensor) -> Tensor:
    scale = clean.square().sum(-1, keepdim=True).mean((1, 2), keepdim=True).add(1e-8).rsqrt()
    (size, value), (true_size, true_value) = compress(net(noisy) * scale), compress(clean * scale)
    return 0.7 * (size - true_size).square().mean() + 0.3 * (value - true_value).square().sum(-1).mean()


def unit(spectrum: Tensor) -> Tensor:
    return spectrum * spectrum.abs().square().mean((1, 2), keepdim=True).add(1e-12).rsqrt()


class Mixer:
    """Speech with two noises, babble and coloured noise, from tapes of random samples."""

    def __init__(self, batch: int) -> None:
        self.batch = batch
        self.speech, self.noise = (torch.randn(3600 * RATE, device="cuda") for _ in range(2))
        self.window = torch.hann_window(FFT, device="cuda").sqrt()

    def uniform(self, low: float, high: float, *shape: int) -> Tensor:
        return low + (high - low) * torch.rand(self.batch, *shape, device="cuda")

    def chance(self, probability: float) -> Tensor:
        return self.uniform(0, 1, 1, 1) < probability

    def gain(self, low_db: float, high_db: float) -> Tensor:
        return 10 ** (self.uniform(low_db, high_db, 1, 1) / 20)

    def cut(self, tape: Tensor) -> Tensor:
        return tape[torch.randint(len(tape) - CLIP, (self.batch, 1), device="cuda") + torch.arange(CLIP, device="cuda")]

    def filtered_spectrum(self, samples: Tensor, depth_db: float) -> Tensor:
        spectrum = torch.stft(samples, FFT, HOP, window=self.window, pad_mode="constant", return_complex=True).mT
        at = torch.linspace(0, 1, BINS, device="cuda").sqrt() * 7
        basis = (1 - (at - torch.arange(8, device="cuda")[:, None]).abs()).relu()
        return unit(spectrum * 10 ** (self.uniform(-depth_db, depth_db, 1, 8) @ basis / 20))

    def background(self) -> Tensor:
        voices = sum(self.cut(self.speech) * self.uniform(0.3, 1, 1) for _ in range(8))
        sources = (self.cut(self.noise), self.cut(self.noise), voices, torch.randn_like(voices))
        first, second, babble, hiss = (self.filtered_spectrum(source, 15) for source in sources)
        hiss = unit(hiss * torch.arange(1, BINS + 1, device="cuda") ** -self.uniform(0, 1.2, 1, 1))
        parts = ((first, 0.7), (second, 0.3), (babble, 0.3), (hiss, 0.4))
        return unit(sum(part * self.chance(p) * self.gain(-10, 0) for part, p in parts) + 0.01 * first)

    def __call__(self) -> tuple[Tensor, Tensor]:
        start = self.uniform(0, RATE, 1) * self.chance(0.3)[:, 0]
        clean = self.filtered_spectrum(self.cut(self.speech) * (torch.arange(CLIP, device="cuda") >= start), 6)
        noisy = clean + self.background() * self.gain(-25, 5)
        kept = torch.arange(BINS, device="cuda") < torch.where(self.chance(0.1), self.uniform(110, 200, 1, 1), BINS)
        return torch.view_as_real(noisy * kept).contiguous(), torch.view_as_real(clean * kept).contiguous()


def band_steps(batch: int) -> Steps:
    net, mixer = BandNet().cuda(), Mixer(batch)
    rate = torch.tensor(1e-3, device="cuda")
    optimiser = torch.optim.AdamW(net.parameters(), rate, (0.9, 0.99), fused=True, capturable=True)
    loss = torch.compile(loss_of, dynamic=False)

    def step() -> None:
        optimiser.zero_grad(set_to_none=True)
        loss(net, *mixer()).backward()
        nn.utils.clip_grad_norm_(net.parameters(), 1)
        optimiser.step()

    return as_graph(step)
