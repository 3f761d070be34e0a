// Ogg files that were joined, each of which libav is given alone: it would not trim the later ones, and stops at one
// that has other channels.

#include "io/audio/ogg_pages.h"
#include "io/libav/libav.h"

namespace quell {
namespace {

class OggChain : public AudioDecoder {
 public:
  OggChain(AudioInput& input, int track) : input_(input), ends_(find_ogg_ends(input)) {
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
    const bool was_cut = is_cut_ogg(input_);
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
  if (!raw && input.size >= 0 && is_ogg(input)) return std::make_unique<OggChain>(input, track);
  return open_stream(input, raw, track, nullptr);
}

}  // namespace quell
