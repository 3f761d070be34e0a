#include "enhance/files/enhance_folder.h"

#include <algorithm>
#include <atomic>

#include "io/extension.h"
#include "io/failures.h"

namespace quell {
namespace {

constexpr uintmax_t kBytesPerMinute = 2 << 20;  // Of 16 kHz WAV, roughly.

/// Judged by a few of them, since a folder may hold a million.
uintmax_t mean_bytes(std::span<const EnhanceJob> jobs) {
  const size_t count = std::min<size_t>(jobs.size(), 100);
  uintmax_t mean = 0;
  for (size_t i = 0; i < count; ++i) {
    std::error_code error;
    const uintmax_t size = std::filesystem::file_size(jobs[i * jobs.size() / count].in, error);
    mean += error ? 0 : size / count;
  }
  return mean;
}

/// A short recording alone gives a GPU too little to do for each launch. Other formats than these decode too slowly
/// for that to matter.
int usual_batch(std::span<const EnhanceJob> jobs) {
  constexpr int kBatch = 16;
  const auto is_plain = [](const EnhanceJob& job) {
    return extension_of(job.in) == ".wav" || extension_of(job.in) == ".flac";
  };
  return mean_bytes(jobs) < kBytesPerMinute / 2 && std::ranges::all_of(jobs, is_plain) ? kBatch : 1;
}

/// A back end and the workers that share it, each of which takes one recording after another.
struct Team {
  std::unique_ptr<Backend> backend;
  std::vector<std::unique_ptr<Denoiser>> batch;  ///< Empty for a lone worker.
};

}  // namespace

bool is_worth_a_gpu(std::span<const EnhanceJob> jobs, int threads) {
  return jobs.size() > 1 && mean_bytes(jobs) * jobs.size() > 4 * kBytesPerMinute * threads;
}

int64_t enhance_folder(std::span<const EnhanceJob> jobs, const Device& device, const Denoiser& denoiser,
                       const EnhanceCall& call, int all_threads, Reporter& reporter) {
  constexpr int kMostTeamsOnAGpu = 16;
  const auto count = std::ssize(jobs);
  if (count == 0) return 0;
  const bool is_gpu = device.name() != "cpu";
  // A member of a batch has one stream at a time.
  const int batch = call.options.track ? call.options.batch.value_or(is_gpu ? usual_batch(jobs) : 1) : 1;
  std::vector<Team> teams(std::min<int64_t>({all_threads, count, is_gpu ? kMostTeamsOnAGpu : count}));
  const int threads = all_threads / static_cast<int>(teams.size());
  const auto team_size = static_cast<int>(std::min<int64_t>(batch, count / std::ssize(teams)));
  ThreadPool(static_cast<int>(teams.size())).for_each(std::ssize(teams), [&](int64_t index) {
    teams[index].backend = device.open_backend(threads);
    if (team_size > 1) teams[index].batch = denoiser.batch(*teams[index].backend, team_size);
  });

  std::atomic<int64_t> next = 0;
  std::atomic<int64_t> done = 0;
  Failures failures(reporter);
  const auto work = [&](FileEnhancer enhancer) {
    for (int64_t index = next++; index < count; index = next++) {
      failures.attempt([&] { enhancer.run(jobs[index], index, reporter); });
      reporter.progress("Files enhanced", ++done, count, {});
    }
  };

  // Members of a batch wait for each other, so every worker must start, and leave its batch, even after a failure.
  std::vector<std::exception_ptr> errors(teams.size() * std::max<size_t>(teams.front().batch.size(), 1));
  ThreadPool(static_cast<int>(errors.size())).for_each(std::ssize(errors), [&](int64_t worker) {
    Team& team = teams[worker % teams.size()];
    const auto member = team.batch.empty() ? nullptr : std::move(team.batch[worker / teams.size()]);
    try {
      work({member ? *member : denoiser, *team.backend, member ? 1 : threads, call});
    } catch (...) {
      errors[worker] = std::current_exception();
      next = count;
    }
  });
  for (const std::exception_ptr& error : errors) {
    if (error) std::rethrow_exception(error);
  }
  return failures.count();
}

}  // namespace quell
