#include <algorithm>
#include <atomic>
#include <optional>

#include "base/error.h"
#include "base/text.h"
#include "base/thread_pool.h"
#include "cli/commands.h"
#include "cli/enhance_file.h"
#include "cli/model_choice.h"
#include "cli/spectra_file.h"
#include "features/bin_formulas.h"
#include "features/io/sources.h"
#include "trainer/devices.h"

namespace quell {
namespace {

namespace fs = std::filesystem;

struct Job {
  std::string name;
  fs::path in, out;
};

class EnhanceCommand : public Command {
 public:
  void declare(Settings& settings) override {
    settings.add("in", in_, "IN", "a recording, or a folder of them").positional().required();
    settings.add("out", out_, "OUT", "the file or folder to write").positional().required();
    model_.declare(settings);
    settings.add("spectra", spectra_path_, "FILE", "also write the enhanced log power spectra to this feature file");
    settings.add("overwrite", overwrite_, "replace outputs that exist");
    device_.declare(settings);
  }

  std::string_view details() const override {
    return "In a folder, outputs that exist are passed over, so that a second call continues the first.\n\n"
           "  quell enhance noisy.wav clean.wav";
  }

  ExitStatus run(const Context& context) override {
    const auto device = device_.open(context.reporter);
    const auto denoiser = model_.open(*device->open_backend(1));
    is_folder_ = fs::is_directory(in_);
    const std::vector<Job> jobs = plan_jobs(context.reporter);
    const Framing framing = denoiser->framing(Framing().rate);
    model_bins_ = framing.bins();
    if (!spectra_path_.empty()) spectra_.emplace(spectra_path_, framing);

    const int64_t failures = run_jobs(jobs, *device, *denoiser, context);
    if (failures > 0) throw Error("{} of {} could not be enhanced", failures, counted(std::ssize(jobs), "file"));
    if (spectra_) spectra_->commit();
    return ExitStatus::success;
  }

 private:
  void refuse_existing(const fs::path& path) const {
    if (!overwrite_ && fs::exists(path)) throw FileError(path, "exists already; --overwrite replaces it");
  }

  std::vector<Job> plan_jobs(Reporter& reporter) const {
    if (!spectra_path_.empty()) refuse_existing(spectra_path_);
    if (!is_folder_) {
      const fs::path out = fs::is_directory(out_) ? out_ / in_.filename() : out_;
      refuse_existing(out);
      return {{in_.stem(), in_, out}};
    }
    if (!spectra_path_.empty() && !is_feature_archive(spectra_path_)) {
      throw UsageError("--spectra {} can hold only one recording; for a folder, use a .pfile", spectra_path_.string());
    }
    std::vector<Job> jobs;
    const std::vector<SourceFile> files = list_source(in_);
    for (const SourceFile& file : files) {
      const fs::path out = out_ / file.path.lexically_relative(in_);
      // An archive with gaps would no longer line up with the folder.
      if (!spectra_path_.empty()) refuse_existing(out);
      if (overwrite_ || !fs::exists(out)) jobs.push_back({file.name, file.path, out});
    }
    if (jobs.size() < files.size()) {
      reporter.note(fmt::format("Passing over {} done already", counted(std::ssize(files) - std::ssize(jobs), "file")));
    }
    return jobs;
  }

  /// Each worker takes whole files with a back end of its own. Returns how many failed.
  int64_t run_jobs(const std::vector<Job>& jobs, const Device& device, const Denoiser& denoiser,
                   const Context& context) {
    const auto count = std::ssize(jobs);
    const auto workers = static_cast<int>(std::min<int64_t>(context.threads, count));
    std::atomic<int64_t> next = 0;
    std::atomic<int64_t> done = 0;
    std::atomic<int64_t> failures = 0;
    ThreadPool(workers).for_each(workers, [&](int64_t /*worker*/) {
      const auto backend = device.open_backend(context.threads / workers);
      for (int64_t index = next++; index < count; index = next++) {
        try {
          run_job(jobs[index], index, denoiser, *backend, context.reporter);
        } catch (const FileError& error) {
          if (!is_folder_) throw;
          context.reporter.warn(error.what());
          ++failures;
        }
        if (is_folder_) context.reporter.progress("Enhancing", ++done, count, {});
      }
    });
    return failures;
  }

  void run_job(const Job& job, int64_t index, const Denoiser& denoiser, Backend& backend, Reporter& reporter) {
    if (!spectra_) {
      enhance_file(job.in, job.out, denoiser, backend, reporter);
      return;
    }
    Matrix frames(0, model_bins_);
    enhance_file(job.in, job.out, denoiser, backend, reporter, [&](std::span<const float> frame) {
      frames.resize_rows(frames.rows() + 1);
      // A band model's frames have more or fewer bins at other rates.
      const auto row = frames.row(frames.rows() - 1);
      std::fill(std::copy_n(frame.begin(), std::min(frame.size(), row.size()), row.begin()), row.end(), log_power(0));
    });
    spectra_->add(index, {job.name, std::move(frames)});
  }

  fs::path in_, out_, spectra_path_;
  ModelChoice model_;
  bool overwrite_ = false;
  DeviceChoice device_;
  bool is_folder_ = false;
  int model_bins_ = 0;
  std::optional<SpectraFile> spectra_;
};

}  // namespace

std::unique_ptr<Command> make_enhance_command() { return std::make_unique<EnhanceCommand>(); }

}  // namespace quell
