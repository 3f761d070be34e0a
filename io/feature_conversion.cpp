#include "io/feature_conversion.h"

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "base/thread_pool.h"
#include "features/log_spectra.h"
#include "io/archives/scp.h"
#include "io/audio_reader.h"
#include "io/extension.h"
#include "io/failures.h"
#include "io/feature_file.h"
#include "io/lists.h"
#include "io/norm_file.h"
#include "io/paths.h"
#include "io/sources.h"
#include "io/stored_spectra.h"

namespace quell {
namespace {

namespace fs = std::filesystem;

/// Writes each utterance to a file of its own, named by its key.
class FolderWriter : public FeatureWriter {
 public:
  FolderWriter(fs::path folder, std::string extension, Outputs& outputs)
      : folder_(std::move(folder)), extension_(std::move(extension)), outputs_(outputs) {
    outputs.lock(folder_);
  }

  void write(const Utterance& utterance) override {
    const fs::path name = fs::path(utterance.key + "." + extension_).lexically_normal();
    if (leaves_folder(name)) throw FileError(folder_, "the key {} would lead out of this folder", utterance.key);
    if (!names_.insert(name).second) throw FileError(folder_, "two utterances have the key {}", utterance.key);
    commit();
    outputs_.claim(last_path_ = folder_ / name);
    last_ = create_features(last_path_, {});
    last_->write(utterance);
  }
  void extend(const Matrix& frames) override { last_->extend(frames); }
  void commit() override {
    if (!last_) return;
    std::exchange(last_, nullptr)->commit();
    outputs_.adopt(last_path_);
  }

 private:
  fs::path folder_, last_path_;
  std::string extension_;
  Outputs& outputs_;
  std::set<fs::path> names_;
  std::unique_ptr<FeatureWriter> last_;
};

/// Takes the utterances in order: measures, normalises and writes them.
class Conversion {
 public:
  Conversion(const ConversionOptions& options, Outputs& outputs, Reporter& reporter, Failures& failures)
      : options_(options), reporter_(reporter), failures_(failures) {
    if (!options.norm.empty()) normaliser_ = read_norm_file(options.norm);
    writer_ = options.each.empty() ? create_features(options.out, {})
                                   : std::make_unique<FolderWriter>(options.out, options.each, outputs);
  }

  void add_recordings(std::span<const SourceFile> files, ThreadPool& pool) {
    std::vector<SampleStore> spectra(files.size());
    std::vector<int> rates(files.size());
    pool.for_each(std::ssize(files), [&](int64_t i) {
      Mono<SampleStore> audio;
      if (!failures_.attempt(
              [&] { audio = store_mono(files[i].path, reporter_, options_.rate.value_or(0), files[i].part); }))
        return;
      const Framing framing = Framing::standard(rates[i] = audio.rate);
      std::vector<float> row(framing.bins());
      for_each_stored_spectrum(audio.samples, framing, [&](std::span<const Complex> spectrum) {
        mean_log_power(spectrum, row);
        spectra[i].append(row);
      });
    });
    for (size_t i = 0; i < files.size(); ++i) {
      if (rates[i] == 0) continue;
      if (rate_ != 0 && rates[i] != rate_)
        throw FileError(files[i].path, "has a rate of {} Hz, but those before it have {} Hz; choose one with --rate",
                        rates[i], rate_);
      rate_ = rates[i];
      add_in_pieces(files[i], spectra[i]);
    }
  }

  void add_feature_file(const SourceFile& file, bool is_alone) {
    std::unique_ptr<FeatureReader> reader;
    std::optional<Utterance> utterance;
    const auto read_next = [&] {
      if (!reader) reader = open_features(file.path);
      utterance = reader->next();
    };
    const bool is_archive = is_feature_archive(file.path);
    while (failures_.attempt(read_next) && utterance) {
      if (!is_archive) utterance->key = file.name;
      if (extension_of(file.path) == ".pfile" && !is_alone) utterance->key = file.name + "-" + utterance->key;
      add(*utterance, file.path);
    }
  }

  ConversionTotals finish(bool has_one_input) {
    // A pfile's utterances have no names, so one with a gap would be paired wrongly.
    const bool may_have_gaps = !has_one_input && totals_.utterances > 0 && extension_of(options_.out) != ".pfile";
    if (failures_.count() > 0 && !may_have_gaps)
      throw FileError(options_.out, "is not written, since {} could not be read", counted(failures_.count(), "input"));
    if (totals_.utterances == 0) throw FileError(options_.in, "holds no utterances");
    if (totals_.frames == 0 && !options_.write_norm.empty())
      throw FileError(options_.in, "has no frames to measure for --write-norm");
    writer_->commit();
    if (moments_) write_norm_file(options_.write_norm, moments_->normaliser());
    return totals_;
  }

 private:
  void add_in_pieces(const SourceFile& file, const SampleStore& spectra) {
    constexpr int64_t kPieceValues = 1 << 17;
    const Framing framing = Framing::standard(rate_);
    const int bins = framing.bins();
    Utterance piece{
        .key = file.name, .frames = Matrix(0, bins), .hop_seconds = static_cast<double>(framing.hop) / rate_};
    if (spectra.size() == 0) add(piece, file.path);
    const auto add_piece = [&](int64_t start, std::span<const float> values) {
      piece.frames.resize_rows(std::ssize(values) / bins);
      std::ranges::copy(values, piece.frames.values().begin());
      add(piece, file.path, start > 0);
    };
    spectra.for_each_block(add_piece, kPieceValues / bins * bins);
  }

  void add(Utterance& utterance, const fs::path& origin, bool extends_last = false) {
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
    extends_last ? writer_->extend(frames) : writer_->write(utterance);
    totals_.utterances += extends_last ? 0 : 1;
    totals_.frames += frames.rows();
  }

  const ConversionOptions& options_;
  Reporter& reporter_;
  Failures& failures_;
  std::optional<Normaliser> normaliser_;
  std::unique_ptr<FeatureWriter> writer_;
  std::optional<ColumnMoments> moments_;
  int measured_cols_ = 0, rate_ = 0;
  bool has_dropped_labels_ = false;
  ConversionTotals totals_;
};

/// Without what an earlier call wrote into the folder that is read.
std::vector<SourceFile> list_inputs(const ConversionOptions& options, const std::vector<fs::path>& named,
                                    Outputs& outputs, Reporter& reporter, Failures& failures) {
  if (!has_feature_extension(options.in) && is_feature_file(options.in)) return {{options.in, options.in.filename()}};
  std::vector<SourceFile> files = list_source(options.in, Content::audio_or_features, reporter, failures);
  if (!fs::is_directory(options.in)) return files;
  std::erase_if(files, [&](const SourceFile& file) {
    if (!has_feature_extension(file.path) || !outputs.origin_of(file.path)) return false;
    const fs::path place = place_of(file.path);
    return std::ranges::any_of(named, [&](const fs::path& output) { return place_of(output) == place; }) ||
           (extension_of(place) == "." + options.each && lies_in(place, place_of(options.out)) &&
            !lies_in(place_of(options.in), place_of(options.out)));
  });
  return files;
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

ConversionTotals convert_features(const ConversionOptions& options, Outputs& outputs, int threads, Reporter& reporter) {
  std::vector<fs::path> named = options.each.empty() ? feature_outputs(options.out) : std::vector<fs::path>();
  if (!options.write_norm.empty()) named.push_back(options.write_norm);
  Failures failures(reporter);
  const std::vector<SourceFile> files = list_inputs(options, named, outputs, reporter, failures);
  require_distinct_names(files);
  outputs.add_inputs(files);
  for (const fs::path& input : {options.in, segments_beside(options.in), options.norm}) outputs.add_input(input);
  for (const SourceFile& file : files) {
    if (extension_of(file.path) != ".scp") continue;
    for (const fs::path& archive : archives_of(file.path)) outputs.add_input(archive);
  }
  for (const fs::path& output : named) outputs.claim(output);

  Conversion conversion(options, outputs, reporter, failures);
  ThreadPool pool(threads);
  const auto is_of_features = [](const SourceFile& file) {
    return file.part == Excerpt() && is_feature_file(file.path);
  };
  for (std::span<const SourceFile> left = files; !left.empty();) {
    reporter.progress("Converting", std::ssize(files) - std::ssize(left), std::ssize(files), left.front().name);
    const auto batch = left.first(std::min<size_t>(left.size(), 4 * threads));
    const size_t recordings = std::ranges::find_if(batch, is_of_features) - batch.begin();
    if (recordings > 0) {
      conversion.add_recordings(batch.first(recordings), pool);
    } else {
      conversion.add_feature_file(left.front(), files.size() == 1);
    }
    left = left.subspan(std::max<size_t>(recordings, 1));
  }
  reporter.progress("Converting", std::ssize(files), std::ssize(files), "");
  const ConversionTotals totals = conversion.finish(files.size() == 1);
  for (const fs::path& output : named) outputs.adopt(output);
  failures.throw_if_any();
  return totals;
}

}  // namespace quell
