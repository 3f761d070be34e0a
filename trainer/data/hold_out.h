#pragma once

#include "trainer/data/corpus.h"

// Which parts of a corpus validate a run. The choice follows from the lengths alone, and not from the seed, so runs on
// the same data can be compared.

namespace quell {

/// The lengths of a corpus's files, in samples or frames.
struct FileLengths {
  std::span<const int64_t> lengths;
  double per_second = 1;

  double seconds_in(std::span<const Part> parts) const;

  /// About this much from all over it: short files whole, and the ends of long ones. No file gives more than
  /// `largest_share` of itself.
  std::vector<Part> sample(double seconds, double largest_share = 1) const;
  /// A sample that training can spare. Empty if the corpus is too small for that.
  std::vector<Part> spare(double largest_share = 1) const;
};

/// `range` is within the length that the item was claimed to have, and is scaled to its true one.
template <class Item>
Item scaled_part_of(const Item& item, Segment range, int64_t claimed) {
  const auto scaled = [&](int64_t place) {
    return std::llround(static_cast<double>(place) / static_cast<double>(claimed) *
                        static_cast<double>(length_of(item)));
  };
  return part_of(item, {scaled(range.first), scaled(range.first + range.count) - scaled(range.first)});
}

/// Those parts that are not empty, of the items that `read` gives.
template <class Read>
auto read_parts(TaskContext& context, std::span<const Part> parts, std::span<const int64_t> lengths, const Read& read) {
  std::vector<std::invoke_result_t<Read, int64_t, Reporter&>> items(parts.size());
  for_each_file(context.threads, context.reporter, "Reading for validation", std::ssize(parts), [&](int64_t index) {
    const auto [file, range] = parts[index];
    items[index] = scaled_part_of(read(file, context.loader->warnings()), range, lengths[file]);
  });
  std::erase_if(items, [](const auto& item) { return length_of(item) == 0; });
  return items;
}

/// Takes parts out of a corpus that has not been read yet. Each reaches the end of its file.
template <class Item>
void remove_parts(Corpus<Item>& corpus, std::span<const Part> parts) {
  if (parts.empty()) return;
  std::vector<int64_t> left = corpus.lengths;
  for (const Part& part : parts) left[part.file] = part.range.first;
  const std::vector<std::string> names = std::exchange(corpus.names, {});
  std::vector<int64_t> whole = std::exchange(corpus.lengths, {}), files;
  for (int64_t file = 0; file < std::ssize(left); ++file) {
    if (left[file] == 0) continue;
    files.push_back(file);
    corpus.names.push_back(names[file]);
    corpus.lengths.push_back(left[file]);
  }
  corpus.read = [read = std::move(corpus.read), files = std::move(files), left = std::move(left),
                 whole = std::move(whole)](int64_t index, Reporter& reporter) {
    const int64_t file = files[index];
    Item item = read(file, reporter);
    return left[file] == whole[file] ? std::move(item) : scaled_part_of(item, {0, left[file]}, whole[file]);
  };
}

}  // namespace quell
