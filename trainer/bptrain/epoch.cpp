#include "trainer/bptrain/epoch.h"

#include <fmt/format.h>

#include "trainer/bptrain/draws.h"
#include "trainer/bptrain/pfile_pair.h"
#include "trainer/dense/frame_dataset.h"
#include "trainer/train_to_end.h"

namespace quell {
namespace {

DenseWeights initial_weights(const BptrainArguments& arguments, BptrainDraws& draws) {
  if (arguments.initwts_file.empty()) return draws.weights(arguments);
  DenseWeights network = read_wts(arguments.initwts_file);
  if (network.sizes != arguments.layersizes) {
    throw FileError(arguments.initwts_file, "has layers of {}, but layersizes is {}", fmt::join(network.sizes, ","),
                    fmt::join(arguments.layersizes, ","));
  }
  return network;
}

/// Only the windows that lie wholly within their sentence.
std::vector<Window> samples_of(const FixedFrames& corpus, const WindowLayout& layout) {
  std::vector<Window> windows = windows_of(corpus.utterances());
  std::erase_if(windows, [&](const Window& window) {
    return window.frames_before < layout.past || window.frames_after < layout.future;
  });
  return windows;
}

/// It takes `rows` of each bunch.
Task make_task(TrainingBackend& backend, const BptrainArguments& arguments, Precision precision, const Weights& initial,
               std::shared_ptr<const FixedFrames> corpus, std::span<const Window> order, Segment rows) {
  Task task{.step = Buffer<int64_t>(backend, 1)};
  DropoutRates dropout = arguments.dropout();
  dropout.keeps_mean = false;
  const DropoutSeed seed{static_cast<uint64_t>(arguments.seed), task.step.data(), static_cast<int>(rows.first)};
  const auto batch = static_cast<int>(rows.count);
  task.learner = std::make_unique<DenseLearner>(backend, arguments.shape(), initial, batch, precision, dropout, seed);

  std::vector<Window> own;
  for (size_t bunch = 0; bunch < order.size(); bunch += arguments.bunchsize) {
    std::ranges::copy(order.subspan(bunch + rows.first, batch), std::back_inserter(own));
  }
  task.dataset = dataset_in_order(backend, std::move(corpus), batch, std::move(own));
  return task;
}

double cross_validate(TrainingBackend& backend, const BptrainArguments& arguments, Precision precision,
                      DenseWeights network, std::shared_ptr<const FixedFrames> corpus, std::vector<Window> samples) {
  constexpr int kBatch = 1024;
  network.remove_dropout(arguments.dropout());
  DenseLearner learner(backend, arguments.shape(), network.weights, kBatch, precision);
  const Segment all{0, std::ssize(samples)};
  Validator validator(backend, dataset_in_order(backend, std::move(corpus), kBatch, std::move(samples)), kBatch, {all},
                      {arguments.fea_file});
  return validator.run(learner).loss * arguments.layersizes.back();
}

}  // namespace

BptrainEpoch run_bptrain_epoch(const BptrainArguments& arguments, TrainingBackend& backend, const Team& team,
                               Precision precision, int threads, Reporter& reporter) {
  const PfilePair files(arguments);
  BptrainDraws draws(arguments.seed);
  auto initial = std::async(std::launch::async, [&] { return initial_weights(arguments, draws); });

  ThreadPool pool(threads);
  const auto held_out = files.load(backend, arguments.cv_sentences, pool);
  std::vector<Window> cv_samples = samples_of(*held_out, arguments.layout());
  if (cv_samples.empty()) {
    throw FileError(arguments.fea_file, "no sentence of cv_sent_range has {} frames", arguments.fea_context);
  }
  const auto corpus = files.load(backend, arguments.train_sentences, pool);
  const std::vector<Window> samples = samples_of(*corpus, arguments.layout());

  BptrainEpoch epoch{.network = initial.get(), .cv_samples = std::ssize(cv_samples)};
  const std::vector<Window> order = draws.order(samples, arguments.traincache, arguments.bunchsize);
  if (order.empty()) {
    throw Error("no chunk fills a bunch of {}: train_sent_range has {} samples, and traincache is {}",
                arguments.bunchsize, samples.size(), arguments.traincache);
  }
  epoch.training_samples = std::ssize(order);
  Trainer trainer(backend,
                  make_task(backend, arguments, precision, epoch.network.weights, corpus, order,
                            team.ranks.share_of(arguments.bunchsize)),
                  arguments.optimiser(epoch.training_samples / arguments.bunchsize), team);
  epoch.network.weights = train_to_end(trainer, "lrate", reporter);
  if (!team.ranks.is_leader()) return epoch;
  epoch.cv_error = cross_validate(backend, arguments, precision, epoch.network, held_out, std::move(cv_samples));
  if (!std::isfinite(epoch.cv_error)) throw Error("training diverged: the cross-validation error is not finite");
  return epoch;
}

}  // namespace quell
