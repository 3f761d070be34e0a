#pragma once

#include <filesystem>
#include <ranges>
#include <utility>

#include "base/error.h"
#include "trainer/data/for_each_file.h"
#include "trainer/data/pool.h"

namespace quell {

inline int64_t length_of(const std::ranges::sized_range auto& samples) { return std::ssize(samples); }

template <class Sample>
std::vector<Sample> part_of(const std::vector<Sample>& samples, Segment range) {
  return {samples.begin() + range.first, samples.begin() + range.first + range.count};
}

/// Recordings or utterances that can be read in any order. An `Item` is one of them in memory; `length_of` gives its
/// samples or frames, which are 0 if it has nothing to learn from, and `part_of` cuts it.
template <class Item>
struct Corpus {
  std::string what;              ///< Such as "speech".
  std::filesystem::path source;  ///< For errors about all of it.
  std::vector<std::string> names;
  std::vector<int64_t> lengths;  ///< What each claims, which is more than 0. It may turn out shorter.
  /// Is called on several threads at once.
  std::function<Item(int64_t index, Reporter&)> read;
  std::vector<Item> held;      ///< All of them, if they have been read ahead.
  std::filesystem::path pipe;  ///< One of its files that can be read only once, if it has any.

  /// Reads `count` items from all over it, and gives those that are not empty. A sample of nothing but silence gives
  /// way to the items after it. Throws a FileError if all of it is silent.
  std::vector<Item> read_sample(TaskContext& context, int64_t count) const {
    const int64_t total = std::ssize(lengths);
    for (int64_t shift = 0; shift * count < total; ++shift) {
      std::vector<Item> items(count);
      for_each_file(context.threads, context.reporter, "Reading " + what, count, [&](int64_t taken) {
        items[taken] = read(((2 * taken + 1) * total / (2 * count) + shift) % total, context.loader->warnings());
      });
      std::erase_if(items, [](const Item& item) { return length_of(item) == 0; });
      if (!items.empty()) return items;
    }
    throw FileError(source, "holds nothing but silence");
  }

  std::vector<Item> read_all(TaskContext& context) const {
    if (context.ranks.count() > 1) refuse_pipe("a run on several ranks");
    return read_sample(context, std::ssize(lengths));
  }

  void refuse_pipe(std::string_view reader) const {
    if (!pipe.empty()) throw FileError(pipe, "is a pipe, which {} cannot read; save it as a file", reader);
  }

  /// If every rank is to hold all of it anyway, it is read now, so that nothing rests on what files claim.
  ShardPlan plan(TaskContext& context, const PoolRequest& request) {
    if (ShardPlan claimed(lengths, request); !claimed.is_whole()) {
      refuse_pipe("a run with its corpus in shards");
      return claimed;
    }
    held = read_all(context);
    lengths.clear();
    for (const Item& item : held) lengths.push_back(length_of(item));
    return ShardPlan::whole(lengths, request);
  }

  /// An item that is held is given up, so that the corpus is never in memory twice.
  Item take(const Part& part, Reporter& reporter) {
    if (!held.empty()) return std::exchange(held[part.file], {});
    Item item = read(part.file, reporter);
    const int64_t length = length_of(item);
    if (length > lengths[part.file] + lengths[part.file] / 50) {
      reporter.warn(fmt::format("{} is longer than its header says, and its end is passed over", names.at(part.file)));
    }
    const int64_t first = std::min(part.range.first, length);
    const int64_t count = std::min(part.range.count, length - first);
    return count == length ? std::move(item) : part_of(item, {first, count});
  }
};

/// A corpus of copies of `items`.
template <class Item>
Corpus<Item> corpus_of(std::vector<Item> items) {
  Corpus<Item> corpus{.what = "examples", .names = std::vector<std::string>(items.size())};
  for (const Item& item : items) corpus.lengths.push_back(length_of(item));
  corpus.read = [items = std::move(items)](int64_t index, Reporter&) { return items[index]; };
  return corpus;
}

}  // namespace quell
