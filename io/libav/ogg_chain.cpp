// Ogg files that were joined, each of which libav is given alone: it would not trim the later ones, and stops at one
// that has other channels.

#include <numeric>

#include "io/libav/libav.h"

namespace quell {
namespace {

constexpr std::string_view kPageMark("OggS\0", 5);
constexpr int kStartsStream = 2, kEndsStream = 4;
constexpr int64_t kMaxPageBytes = 1 << 16;

/// Where each of the joined files ends.
std::vector<int64_t> find_ends(AudioInput& input) {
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

/// libav takes the end of a file for the end of its stream, whether or not the last page is whole and says so.
bool is_cut(AudioInput& input) {
  input.position = std::max<int64_t>(input.size - kMaxPageBytes, 0);
  std::string_view page = input.peek(kMaxPageBytes);
  input.position = 0;
  page.remove_prefix(std::min(page.rfind(kPageMark), page.size()));
  if (page.size() < 27 || (page[5] & kEndsStream) == 0) return true;
  const std::string_view sizes = page.substr(27, static_cast<uint8_t>(page[26]));
  return std::accumulate(sizes.begin(), sizes.end(), 27 + sizes.size(),
                         [](size_t sum, uint8_t size) { return sum + size; }) > page.size();
}

class OggChain : public AudioDecoder {
 public:
  OggChain(AudioInput& input, int track) : input_(input), ends_(find_ends(input)) {
    open(track, nullptr);
    format = link_->format;
    format.seconds *= static_cast<double>(ends_.back()) / ends_.front();
  }

  size_t read(std::span<float> samples) override {
    size_t count = 0;
    while ((count = link_->read(samples)) == 0 && next_ < ends_.size()) open(format.track, &format);
    return count;
  }

 private:
  void open(int track, const AudioFormat* first) {
    const int64_t start = next_ == 0 ? 0 : ends_[next_ - 1];
    input_.narrow(start, ends_[next_++] - start);
    const bool was_cut = is_cut(input_);
    link_ = open_stream(input_, {}, track, first);
    if (was_cut) input_.damage = "cut short or damaged (its last page is missing); read what is there";
  }

  AudioInput& input_;
  std::vector<int64_t> ends_;
  size_t next_ = 0;
  std::unique_ptr<AudioDecoder> link_;
};

}  // namespace

std::unique_ptr<AudioDecoder> open_decoder(AudioInput& input, const std::optional<RawFormat>& raw, int track) {
  if (!raw && input.size >= 0 && input.peek(kPageMark.size()) == kPageMark)
    return std::make_unique<OggChain>(input, track);
  return open_stream(input, raw, track, nullptr);
}

}  // namespace quell
