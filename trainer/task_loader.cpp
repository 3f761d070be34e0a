#include "trainer/task_loader.h"

#include <numeric>

#include "base/text.h"
#include "trainer/band/band_task.h"
#include "trainer/data/hold_out.h"
#include "trainer/dense/dense_task.h"
#include "trainer/dense/mixed_dense_task.h"
#include "trainer/validation_mixtures.h"

namespace quell {
namespace {

// What differs between the two networks.

struct BandData {
  using Pair = ClipPair;

  static int samples_per_unit(const ModelConfig& /*model*/) { return 1; }
  static double samples_per_example(const TrainConfig& config) { return config.clip_samples(); }
  static auto open(TaskContext& context, const PairFiles& files, const ModelConfig& /*model*/) {
    return open_clip_pairs(context, files);
  }
  static Pair of(const PairSamples& pair, const ModelConfig& /*model*/) {
    return ClipPair::of(pair.name, pair.noisy, pair.clean);
  }
  static Task task(TaskContext& context, const TrainConfig& config, auto corpus, const std::vector<Pair>& validation) {
    return make_band_task(context, config, std::move(corpus), validation);
  }
};

struct DenseData {
  using Pair = FramePair;

  static int samples_per_unit(const ModelConfig& model) { return model.hop.value(); }
  static double samples_per_example(const TrainConfig& config) { return config.model.hop.value(); }
  static auto open(TaskContext& context, const PairFiles& files, const ModelConfig& model) {
    return open_frame_pairs(context, files, model);
  }
  static Pair of(const PairSamples& pair, const ModelConfig& model) { return FramePair::of(pair, model); }
  static Task task(TaskContext& context, const TrainConfig& config, Corpus<Pair> corpus, std::vector<Pair> validation) {
    return make_dense_task(context, config, std::move(corpus), std::move(validation));
  }
  static Task task(TaskContext& context, const TrainConfig& config, MixCorpus corpus, std::vector<Pair> validation) {
    return make_mixed_dense_task(context, config, std::move(corpus), std::move(validation));
  }
};

void require_a_weight_each(const char* what, size_t weights, size_t sources) {
  if (weights == 0 || weights == sources) return;
  throw UsageError("{0}-weights has {1} numbers, but --{0} has {2}", what, weights,
                   counted(static_cast<int64_t>(sources), "source"));
}

template <class Data>
class TaskLoader {
 public:
  TaskLoader(TaskContext& context, const TaskSources& sources, TrainConfig& config)
      : context_(context), sources_(sources), config_(config), rate_(config.model.rate) {}

  LoadedTask load() {
    // The small set is read first, so that a fault in it is found at once.
    if (!sources_.valid_noisy.empty()) read_given_validation();
    Task task = sources_.are_mixed() ? task_on_mixtures() : task_on_pairs();
    if (config_.fine_tunes && context_.ranks.is_leader() && !task.validator)
      context_.reporter.warn("there is nothing to validate on, so the result may be worse than the starting model");
    return {std::move(task), std::move(recordings_)};
  }

 private:
  /// The parts of a corpus to validate on, and those that training then goes without.
  struct Choice {
    std::vector<Part> validated, removed;
  };

  static constexpr double kMeasuredSeconds = 300, kSampledSeconds = 60;

  bool holds_out() const { return config_.holds_out && sources_.valid_noisy.empty(); }

  FileLengths lengths_of(const Corpus<typename Data::Pair>& corpus) const {
    return {corpus.lengths, static_cast<double>(rate_) / Data::samples_per_unit(config_.model)};
  }

  PairFiles open_files(const std::filesystem::path& noisy, const std::filesystem::path& clean) const {
    return open_pair_files(context_, noisy, clean, rate_, config_.checks_pairs);
  }

  void read_recordings(const PairFiles& files, std::span<const Part> parts, std::span<const int64_t> lengths) {
    if (!files.are_audio_files()) return;
    recordings_ = read_parts(context_, parts, lengths, [&](int64_t index, Reporter& reporter) {
      return files.reader.read(files.pairs[index], reporter);
    });
  }

  void read_given_validation() {
    const PairFiles files = open_files(sources_.valid_noisy, sources_.valid_clean);
    const auto corpus = Data::open(context_, files, config_.model);
    if (!context_.ranks.is_leader()) return;
    validation_ = corpus.read_all(context_);
    read_recordings(files, lengths_of(corpus).sample(kMeasuredSeconds), corpus.lengths);
  }

  /// A model that is fine-tuned needs a guard, even if only its training data can give one.
  Choice choose(const FileLengths& corpus, std::string_view what, bool has_pipe) const {
    if (!holds_out()) return {};
    if (has_pipe) {
      context_.reporter.note("Holding nothing out for validation, since a pipe can be read only once");
      return {};
    }
    if (const std::vector<Part> parts = corpus.spare(); !parts.empty()) {
      context_.reporter.note(fmt::format("Holding out {:.0f} s of the {}, from {}, for validation",
                                         corpus.seconds_in(parts), what, counted(std::ssize(parts), "file")));
      return {parts, parts};
    }
    context_.reporter.note(
        fmt::format("Too little data to hold any out{}",
                    config_.fine_tunes ? ", so validation is on the training data" : " for validation"));
    return config_.fine_tunes ? Choice{corpus.sample(kSampledSeconds)} : Choice();
  }

  void plan_steps(const FileLengths& corpus) {
    if (config_.pool.planned_steps > 0) return;
    const double samples = std::reduce(corpus.lengths.begin(), corpus.lengths.end(), 0.0) / corpus.per_second * rate_;
    const double steps_per_epoch = samples / Data::samples_per_example(config_) / config_.batch;
    config_.pool.planned_steps = config_.optimiser_for(std::llround(std::ceil(steps_per_epoch))).schedule.total_steps;
  }

  Task task_on_pairs() {
    const PairFiles files = open_files(sources_.noisy, sources_.clean);
    auto corpus = Data::open(context_, files, config_.model);
    const Choice choice = choose(lengths_of(corpus), "pairs", !corpus.pipe.empty());
    if (!choice.validated.empty() && context_.ranks.is_leader()) {
      validation_ = read_parts(context_, choice.validated, corpus.lengths, corpus.read);
      read_recordings(files, choice.validated, corpus.lengths);
    }
    remove_parts(corpus, choice.removed);
    plan_steps(lengths_of(corpus));
    return Data::task(context_, config_, std::move(corpus), std::move(validation_));
  }

  Task task_on_mixtures() {
    require_a_weight_each("speech", config_.mixing.speech_weights.size(), sources_.mixing.speech.size());
    require_a_weight_each("noise", config_.mixing.noise_weights.size(), sources_.mixing.noise.size());
    MixCorpus corpus = open_mix_corpus(context_, sources_.mixing, rate_, config_.mixing);
    const auto lengths = [&](const Corpus<WeightedTake>& takes) { return FileLengths{takes.lengths, 1.0 * rate_}; };
    const Choice speech =
        choose(lengths(corpus.speech), "speech", !corpus.speech.pipe.empty() || !corpus.noise.pipe.empty());
    if (!speech.validated.empty()) {
      // Only the ends of noises are held out, since a user may have just one recording of each kind.
      const std::vector<Part> ends = lengths(corpus.noise).spare(/*largest_share=*/0.2);
      if (context_.ranks.is_leader())
        mix_validation(corpus, speech.validated, ends.empty() ? lengths(corpus.noise).sample(kSampledSeconds) : ends);
      remove_parts(corpus.speech, speech.removed);
      remove_parts(corpus.noise, ends);
    }
    plan_steps(lengths(corpus.speech));
    return Data::task(context_, config_, std::move(corpus), std::move(validation_));
  }

  void mix_validation(const MixCorpus& corpus, std::span<const Part> speech_parts, std::span<const Part> noise_parts) {
    auto speech = read_parts(context_, speech_parts, corpus.speech.lengths, corpus.speech.read);
    auto noise = read_parts(context_, noise_parts, corpus.noise.lengths, corpus.noise.read);
    if (speech.empty() || noise.empty()) return;
    // Scarce speech is heard twice, since one mixture says little.
    constexpr double kMostSeconds = 120;
    const double seconds = FileLengths{corpus.speech.lengths, 1.0 * rate_}.seconds_in(speech_parts);
    recordings_ =
        validation_mixtures(config_, {corpus_of(std::move(speech)), corpus_of(std::move(noise)), corpus.rooms},
                            std::min(2 * seconds, kMostSeconds), context_.threads.threads());
    for (const PairSamples& pair : recordings_) validation_.push_back(Data::of(pair, config_.model));
  }

  TaskContext& context_;
  const TaskSources& sources_;
  TrainConfig& config_;
  int rate_;
  std::vector<typename Data::Pair> validation_;
  std::vector<PairSamples> recordings_;
};

}  // namespace

LoadedTask load_task(TaskContext& context, const TaskSources& sources, TrainConfig& config) {
  if (config.model.network == NetworkKind::band) return TaskLoader<BandData>(context, sources, config).load();
  return TaskLoader<DenseData>(context, sources, config).load();
}

}  // namespace quell
