#include "io/audio/ogg_pages.h"

#include <numeric>
#include <utility>

namespace quell {
namespace {

constexpr std::string_view kPageMark("OggS\0", 5);
constexpr int kStartsStream = 2, kEndsStream = 4;
constexpr int64_t kMaxPageBytes = 1 << 16;

}  // namespace

bool is_ogg(AudioInput& input) { return input.peek(kPageMark.size()) == kPageMark; }

std::vector<int64_t> find_ogg_ends(AudioInput& input) {
  std::vector<int64_t> ends;
  bool is_among_starts = true;
  for (input.position = 0; input.position < input.size; input.position += kMaxPageBytes) {
    const std::string_view block = input.peek(kMaxPageBytes + kPageMark.size());
    for (size_t page = block.find(kPageMark); page < kMaxPageBytes && page + 5 < block.size();
         page = block.find(kPageMark, page + 1)) {
      const bool starts = block[page + 5] == kStartsStream;
      if (!std::exchange(is_among_starts, starts) && starts)
        ends.push_back(input.position + static_cast<int64_t>(page));
    }
  }
  ends.push_back(input.size);
  return ends;
}

bool is_cut_ogg(AudioInput& input) {
  input.position = std::max<int64_t>(input.size - kMaxPageBytes, 0);
  std::string_view page = input.peek(kMaxPageBytes);
  input.position = 0;
  page.remove_prefix(std::min(page.rfind(kPageMark), page.size()));
  if (page.size() < 27 || (page[5] & kEndsStream) == 0) return true;
  const std::string_view sizes = page.substr(27, static_cast<uint8_t>(page[26]));
  return std::accumulate(sizes.begin(), sizes.end(), 27 + sizes.size(),
                         [](size_t sum, uint8_t size) { return sum + size; }) > page.size();
}

}  // namespace quell
