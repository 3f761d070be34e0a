#include "trainer/bptrain/pfile_pair.h"

#include <mutex>

#include "io/norm_file.h"

namespace quell {
namespace {

void require_same_sentences(const PfileIndex& first, const PfileIndex& second) {
  if (first.sentences() != second.sentences()) {
    throw Error("{} has {} sentences, but {} has {}", first.path.string(), first.sentences(), second.path.string(),
                second.sentences());
  }
  for (int64_t sentence = 0; sentence < first.sentences(); ++sentence) {
    if (first.length(sentence) == second.length(sentence)) continue;
    throw Error("sentence {} has {} frames in {} but {} in {}", sentence, first.length(sentence), first.path.string(),
                second.length(sentence), second.path.string());
  }
}

void require_sentences(const PfileIndex& file, Segment range, std::string_view name) {
  if (range.first + range.count <= file.sentences()) return;
  throw FileError(file.path, "has {} sentences, counted from 0, but {} ends at {}", file.sentences(), name,
                  range.first + range.count - 1);
}

}  // namespace

PfilePair::PfilePair(const BptrainArguments& arguments)
    : layout_(arguments.layout()),
      normaliser_(read_norm_file(arguments.norm_file)),
      inputs_(index_pfile(arguments.fea_file)),
      targets_(index_pfile(arguments.targ_file)) {
  if (inputs_.features != layout_.bins) {
    throw FileError(inputs_.path, "has {} values a frame, but fea_dim is {}", inputs_.features, layout_.bins);
  }
  if (std::ssize(normaliser_.mean) != layout_.bins) {
    throw FileError(arguments.norm_file, "has {} means, but fea_dim is {}", normaliser_.mean.size(), layout_.bins);
  }
  if (targets_.features != arguments.layersizes.back()) {
    throw FileError(targets_.path, "has {} values a frame, but layersizes ends with {}", targets_.features,
                    arguments.layersizes.back());
  }
  require_same_sentences(inputs_, targets_);
  require_sentences(inputs_, arguments.train_sentences, "train_sent_range");
  require_sentences(inputs_, arguments.cv_sentences, "cv_sent_range");
}

std::shared_ptr<const FixedFrames> PfilePair::load(Backend& backend, Segment sentences, ThreadPool& pool) const {
  std::vector<int64_t> lengths(sentences.count);
  for (int64_t index = 0; index < sentences.count; ++index) lengths[index] = inputs_.length(sentences.first + index);
  const auto corpus =
      std::make_shared<FixedFrames>(backend, FrameFormat{layout_, targets_.features, kBptrainNoiseFrames}, lengths);

  constexpr int kPartsPerThread = 4;
  const int64_t part_size = divide_up(sentences.count, kPartsPerThread * pool.threads());
  std::mutex uploading;
  pool.for_each(divide_up(sentences.count, part_size), [&](int64_t part) {
    const int64_t first = part * part_size;
    const auto input_reader = inputs_.open_at(sentences.first + first);
    const auto target_reader = targets_.open_at(sentences.first + first);
    for (int64_t index = first; index < std::min(first + part_size, sentences.count); ++index) {
      Matrix inputs = input_reader->next().value().frames;
      const Matrix targets = target_reader->next().value().frames;
      normaliser_.apply(inputs);
      const std::scoped_lock lock(uploading);
      corpus->upload(backend, corpus->utterances()[index], inputs, targets);
    }
  });
  return corpus;
}

}  // namespace quell
