#include "features/io/feature_conversion.h"

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/thread_pool.h"
#include "features/io/audio_reader.h"
#include "features/io/extension.h"
#include "features/io/feature_file.h"
#include "features/io/norm_file.h"
#include "features/io/paths.h"
#include "features/io/sources.h"
#include "features/log_spectra.h"

namespace quell {
namespace {

namespace fs = std::filesystem;

/// Writes each utterance to a file of its own, named by its key.
class FolderWriter : public FeatureWriter {
 public:
  FolderWriter(fs::path folder, std::string extension) : folder_(std::move(folder)), extension_(std::move(extension)) {}

  void write(const Utterance& utterance) override {
    const fs::path name = fs::path(utterance.key + "." + extension_).lexically_normal();
    if (leaves_folder(name)) throw FileError(folder_, "the key {} would lead out of this folder", utterance.key);
    if (!names_.insert(name).second) throw FileError(folder_, "two utterances have the key {}", utterance.key);
    commit();
    last_ = create_features(folder_ / name, {});
    last_->write(utterance);
  }
  void extend(const Matrix& frames) override { last_->extend(frames); }
  void commit() override {
    if (last_) std::exchange(last_, nullptr)->commit();
  }

 private:
  fs::path folder_;
  std::string extension_;
  std::set<fs::path> names_;
  std::unique_ptr<FeatureWriter> last_;
};

/// Takes the utterances in order: measures, normalises and writes them.
class Conversion {
 public:
  Conversion(const ConversionOptions& options, Reporter& reporter) : options_(options), reporter_(reporter) {
    if (!options.norm.empty()) normaliser_ = read_norm_file(options.norm);
    writer_ = options.each.empty() ? create_features(options.out, {})
                                   : std::make_unique<FolderWriter>(options.out, options.each);
  }

  void add_recordings(std::span<const SourceFile> files, ThreadPool& pool) {
    std::vector<Utterance> utterances(files.size());
    std::vector<int> rates(files.size());
    pool.for_each(std::ssize(files), [&](int64_t i) {
      const MonoAudio audio = read_mono(files[i].path, reporter_, options_.rate.value_or(0));
      const Framing framing = Framing::standard(audio.rate);
      utterances[i] = {.key = files[i].name,
                       .frames = log_power_spectra(audio.samples, framing),
                       .hop_seconds = static_cast<double>(framing.hop) / audio.rate};
      rates[i] = audio.rate;
    });
    for (size_t i = 0; i < files.size(); ++i) {
      if (rate_ != 0 && rates[i] != rate_)
        throw FileError(files[i].path, "has a rate of {} Hz, but those before it have {} Hz; choose one with --rate",
                        rates[i], rate_);
      rate_ = rates[i];
      add(utterances[i], files[i].path);
    }
  }

  void add_feature_file(const SourceFile& file, bool is_alone) {
    const auto reader = open_features(file.path);
    const bool is_archive = is_feature_archive(file.path);
    while (auto utterance = reader->next()) {
      if (!is_archive) utterance->key = file.name;
      if (extension_of(file.path) == ".pfile" && !is_alone) utterance->key = file.name + "-" + utterance->key;
      add(*utterance, file.path);
    }
  }

  ConversionTotals finish() {
    if (totals_.frames == 0 && !options_.write_norm.empty())
      throw FileError(options_.in, "has no frames to measure for --write-norm");
    writer_->commit();
    if (moments_) write_norm_file(options_.write_norm, moments_->normaliser());
    return totals_;
  }

 private:
  void add(Utterance& utterance, const fs::path& origin) {
    Matrix& frames = utterance.frames;
    const auto require_columns = [&](int64_t cols, const std::string& owner) {
      if (frames.cols() != cols)
        throw FileError(origin, "utterance {} has {} columns, but {} {}", utterance.key, frames.cols(), owner, cols);
    };
    if (frames.rows() > 0 && !options_.write_norm.empty()) {
      if (!moments_) moments_.emplace(measured_cols_ = frames.cols());
      require_columns(measured_cols_, "those before it have");
      moments_->add(frames);
    }
    if (frames.rows() > 0 && normaliser_) {
      require_columns(std::ssize(normaliser_->mean), options_.norm.string() + " has");
      normaliser_->apply(frames);
    }
    if (utterance.label_columns > 0 && extension_of(options_.out) != ".pfile" &&
        !std::exchange(has_dropped_labels_, true))
      reporter_.warn(fmt::format("{}: its labels are left out, since only a pfile holds labels", origin.string()));
    writer_->write(utterance);
    ++totals_.utterances;
    totals_.frames += frames.rows();
  }

  const ConversionOptions& options_;
  Reporter& reporter_;
  std::optional<Normaliser> normaliser_;
  std::unique_ptr<FeatureWriter> writer_;
  std::optional<ColumnMoments> moments_;
  int measured_cols_ = 0, rate_ = 0;
  bool has_dropped_labels_ = false;
  ConversionTotals totals_;
};

/// An easy slip is `wav.scp wav.ark`, where the archive's index would take the list's place.
void require_inputs_safe(const ConversionOptions& options, const std::vector<SourceFile>& files) {
  std::vector<fs::path> outputs = feature_outputs(options.out);
  outputs.push_back(options.write_norm);
  for (const fs::path& output : outputs) {
    std::error_code error;
    if (!fs::exists(output, error)) continue;
    const auto is_output = [&](const fs::path& input) { return fs::equivalent(input, output, error); };
    if (is_output(options.in) || is_output(options.norm) || std::ranges::any_of(files, is_output, &SourceFile::path))
      throw UsageError("{} is an input, and would be written over; choose another name for the output",
                       output.string());
  }
}

}  // namespace

void ConversionOptions::declare(Settings& settings) {
  settings.add("in", in, "IN", "recordings or feature files: a file, a folder or a list").required().positional();
  settings.add("out", out, "OUT", "a .pfile, an .ark (with its .scp), an .htk, an .lsp or an .npy")
      .required()
      .positional();
  settings
      .add("rate", rate, {kMinAudioRate, kMaxAudioRate}, "resample recordings to this rate, instead of keeping theirs")
      .value_name = "HZ";
  settings.add("write-norm", write_norm, "FILE", "write each column's mean and scale, as measured before any --norm");
  settings.add("norm", norm, "FILE", "normalise with the means and scales of this QuickNet norm file");
  settings.add_choice<std::string>("each", each, {{"htk", "htk"}, {"lsp", "lsp"}, {"npy", "npy"}},
                                   "make OUT a folder, with one such file for each utterance");
}

ConversionTotals convert_features(const ConversionOptions& options, int threads, Reporter& reporter) {
  const bool is_unmarked = !has_feature_extension(options.in) && is_feature_file(options.in);
  const std::vector<SourceFile> files = is_unmarked ? std::vector<SourceFile>{{options.in, options.in.filename()}}
                                                    : list_source(options.in, Content::audio_or_features);
  require_inputs_safe(options, files);
  require_distinct_names(files);

  Conversion conversion(options, reporter);
  ThreadPool pool(threads);
  const auto holds_features = [](const SourceFile& file) { return is_feature_file(file.path); };
  for (std::span<const SourceFile> left = files; !left.empty();) {
    reporter.progress("Converting", std::ssize(files) - std::ssize(left), std::ssize(files), left.front().name);
    const auto batch = left.first(std::min<size_t>(left.size(), 4 * threads));
    const size_t recordings = std::ranges::find_if(batch, holds_features) - batch.begin();
    if (recordings > 0) {
      conversion.add_recordings(batch.first(recordings), pool);
    } else {
      conversion.add_feature_file(left.front(), files.size() == 1);
    }
    left = left.subspan(std::max<size_t>(recordings, 1));
  }
  reporter.progress("Converting", std::ssize(files), std::ssize(files), "");
  return conversion.finish();
}

}  // namespace quell
