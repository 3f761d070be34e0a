// The short-time Fourier transform of a batch on the CPU. A thread takes a clip.
#include <vector>

#include "features/fft.h"
#include "trainer/cpu/cpu_training_backend.h"

namespace quell {

void CpuTrainingBackend::analyse(const StftJob& job) {
  for_each_index(job.samples.rows, [&](int clip) {
    if (job.skips(clip)) return;
    RealFft fft(job.frame);
    std::vector<float> frame(job.frame);
    std::vector<Complex> spectrum(job.frame / 2 + 1);
    for (int time = 0; time < job.frames; ++time) {
      for (int i = 0; i < job.frame; ++i) frame[i] = job.windowed(clip, time, i);
      fft.forward(frame, spectrum);
      Bin* const bins = bins_of(job.spectra, clip * job.frames + time);
      for (int bin = 0; bin < std::ssize(spectrum); ++bin) {
        bins[bin] = job.scaled(bin, {spectrum[bin].real(), spectrum[bin].imag()});
      }
    }
  });
}

void CpuTrainingBackend::synthesise(const StftJob& job) {
  for_each_index(job.samples.rows, [&](int clip) {
    if (job.skips(clip)) return;
    RealFft fft(job.frame);
    std::vector<float> frame(job.frame), earlier(job.hop);
    std::vector<Complex> spectrum(job.frame / 2 + 1);
    for (int time = 0; time <= job.frames; ++time) {
      for (int bin = 0; bin < std::ssize(spectrum); ++bin) {
        const Bin value =
            time < job.frames ? job.scaled(bin, bins_of(job.spectra, clip * job.frames + time)[bin]) : Bin();
        spectrum[bin] = {value.real, value.imag};
      }
      fft.inverse(spectrum, frame);
      for (int i = 0; i < job.hop; ++i) {
        if (const int sample = (time - 1) * job.hop + i; time > 0 && sample < job.samples.cols) {
          job.samples.floats(clip)[sample] =
              earlier[i] + frame[i] * job.window[i] + (job.adds ? job.sample(clip, sample) : 0);
        }
        earlier[i] = frame[job.hop + i] * job.window[job.hop + i];
      }
    }
  });
}

}  // namespace quell
