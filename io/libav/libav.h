#pragma once

extern "C" {
#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>
#include <libavutil/base64.h>
#include <libavutil/opt.h>
}

#include "base/error.h"
#include "io/audio/coders.h"

namespace quell {

template <auto Free>
struct Freer {
  void operator()(auto* owned) const { Free(&owned); }
};
using Packet = std::unique_ptr<AVPacket, Freer<av_packet_free>>;
using Frame = std::unique_ptr<AVFrame, Freer<av_frame_free>>;
using Codec = std::unique_ptr<AVCodecContext, Freer<avcodec_free_context>>;

/// Empties this thread's log of libav's errors, and gives the first that one of `owners` made, or any if none is named.
std::string take_logged_error(std::initializer_list<const void*> owners = {});
/// Throws a FileError with libav's reason if `status` is negative.
void check(int status, const std::filesystem::path& name, std::string_view failure);

/// A muxer or demuxer that has `bytes`, and can open nothing else.
class MediaFile {
 public:
  /// Reads the header, unless `writes`. `format` is libav's name for it, or empty to go by the contents.
  MediaFile(Bytes& bytes, const std::filesystem::path& name, const std::string& format, bool writes);

  AVFormatContext* operator->() const { return context_.get(); }
  AVFormatContext* get() const { return context_.get(); }
  std::span<AVStream*> streams() const { return {context_->streams, context_->nb_streams}; }

 private:
  static void free_io(AVIOContext** io) {
    av_free((*io)->buffer);
    avio_context_free(io);
  }
  static void free_context(AVFormatContext** file) {
    (*file)->iformat != nullptr ? avformat_close_input(file) : avformat_free_context(*file);
  }

  std::unique_ptr<AVIOContext, Freer<free_io>> io_;
  std::unique_ptr<AVFormatContext, Freer<free_context>> context_;
};

/// The tags in UTF-8, without those that only describe the old coding.
std::map<std::string, std::string> tags_of(const AVDictionary* tags);
/// G.711 counts too: any lossless codec holds its values, and no lossy one does.
inline bool is_lossless(AVCodecID codec) {
  const AVCodecDescriptor* about = avcodec_descriptor_get(codec);
  return (about->props & AV_CODEC_PROP_LOSSLESS) != 0 || std::string_view(about->name).starts_with("pcm_");
}
inline bool is_cover(const AVStream* stream) { return (stream->disposition & AV_DISPOSITION_ATTACHED_PIC) != 0; }
inline bool is_of(const AVStream* stream, AVMediaType type) { return stream->codecpar->codec_type == type; }
/// QuickTime's tracks of timecode and of chapter titles, which a muxer makes anew from the tag and the chapters.
inline bool is_derived(const AVStream* stream) {
  const uint32_t tag = stream->codecpar->codec_tag;
  return is_of(stream, AVMEDIA_TYPE_DATA) && (tag == MKTAG('t', 'm', 'c', 'd') || tag == MKTAG('t', 'e', 'x', 't'));
}

/// Calls `visit` with each stored sample of a frame in interleaved order, its value at full scale, and that of silence.
void for_each_sample(const AVFrame& frame, const auto& visit) {
  const auto format = static_cast<AVSampleFormat>(frame.format);
  const int channels = frame.ch_layout.nb_channels, planes = av_sample_fmt_is_planar(format) != 0 ? channels : 1;
  const auto as = [&]<class Stored>(Stored zero, double scale) {
    for (int i = 0; i < frame.nb_samples * channels / planes; ++i) {
      for (int plane = 0; plane < planes; ++plane)
        visit(reinterpret_cast<Stored*>(frame.extended_data[plane])[i], scale, zero);
    }
  };
  const AVSampleFormat packed = av_get_packed_sample_fmt(format);
  if (packed == AV_SAMPLE_FMT_U8) return as(uint8_t{128}, 0x1p7);
  if (packed == AV_SAMPLE_FMT_S16) return as(int16_t{}, 0x1p15);
  if (packed == AV_SAMPLE_FMT_S32) return as(int32_t{}, 0x1p31);
  if (packed == AV_SAMPLE_FMT_S64) return as(int64_t{}, 0x1p63);
  return packed == AV_SAMPLE_FMT_FLT ? as(0.0F, 1) : as(0.0, 1);
}

/// Little-endian PCM, in the order of SampleType.
inline constexpr std::array kPcmCodecs{"pcm_u8",    "pcm_s16le", "pcm_s24le", "pcm_s32le", "pcm_s64le",
                                       "pcm_f32le", "pcm_f64le", "pcm_mulaw", "pcm_alaw"};

std::unique_ptr<AudioDecoder> open_decoder(AudioInput& input, const std::optional<RawFormat>& raw, int track);
/// The same for one file of a chain, at the rate and with the channels of the `first`, if there is one before it.
std::unique_ptr<AudioDecoder> open_stream(AudioInput& input, const std::optional<RawFormat>& raw, int track,
                                          const AudioFormat* first);
std::unique_ptr<AudioEncoder> create_muxer(AudioOutput& output, const Container& container,
                                           std::span<const AudioFormat> tracks, int bit_rate, Reporter& reporter);
/// An encoder for `format`, at the nearest rate that it has; null if it refuses. A `bit_rate` of 0 is the usual one.
Codec open_encoder(const std::string& name, const AudioFormat& format, int bit_rate, bool has_global_header);

}  // namespace quell
