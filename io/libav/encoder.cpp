#include "io/libav/libav.h"

namespace quell {
namespace {

/// The lowest rate of the codec that loses no bandwidth, else its highest.
int choose_rate(const AVCodec& codec, int wanted) {
  std::set<int> rates;
  for (const int* rate = codec.supported_samplerates; rate != nullptr && *rate != 0; ++rate) rates.insert(*rate);
  if (!rates.empty()) return *rates.lower_bound(std::min(wanted, *rates.rbegin()));
  if (codec.id == AV_CODEC_ID_WMAV1 || codec.id == AV_CODEC_ID_WMAV2) return std::min(wanted, 48000);
  return codec.id == AV_CODEC_ID_VORBIS ? std::clamp(wanted, 8000, 192000) : wanted;
}

/// Channels are never mixed or moved: where a codec lacks their layout, they go by the names of one that it has.
AVChannelLayout choose_layout(const AVCodec& codec, const AudioFormat& format, bool is_lossy) {
  constexpr std::array<uint64_t, 8> kUsual{0x4, 0x3, 0x7, 0x33, 0x37, 0x3f, 0x70f, 0x63f};
  const uint64_t usual = format.channels <= 8 ? kUsual[format.channels - 1] : 0;
  const uint64_t own =
      std::popcount(format.speaker_mask) == format.channels && format.channels > 2 ? format.speaker_mask : usual;
  uint64_t mask = is_lossy ? usual : own;
  if (codec.id == AV_CODEC_ID_AAC && format.channels == 4) mask = AV_CH_LAYOUT_4POINT0;
  for (const AVChannelLayout* layout = codec.ch_layouts; layout != nullptr && layout->nb_channels != 0; ++layout) {
    if (layout->nb_channels == format.channels) mask = layout->u.mask;
    if (layout->u.mask == own) break;
  }
  return {mask != 0 ? AV_CHANNEL_ORDER_NATIVE : AV_CHANNEL_ORDER_UNSPEC, format.channels, {mask}};
}

}  // namespace

Codec open_encoder(const std::string& name, const AudioFormat& format, int bit_rate, bool has_global_header) {
  const AVCodecDescriptor* about = avcodec_descriptor_get_by_name(name.c_str());
  const AVCodec* codec = about == nullptr ? nullptr : avcodec_find_encoder(about->id);
  if (codec == nullptr) return nullptr;
  Codec context(avcodec_alloc_context3(codec));
  const bool is_lossy = !is_lossless(about->id);
  const bool is_float = format.sample_type == SampleType::float32 || format.sample_type == SampleType::float64;
  const bool is_deep = format.sample_type >= SampleType::int24 && format.sample_type <= SampleType::float64;
  // The best of the codec's types: the wanted one, or else the widest.
  const AVSampleFormat wanted =
      is_lossy || is_float ? AV_SAMPLE_FMT_FLT : (is_deep ? AV_SAMPLE_FMT_S32 : AV_SAMPLE_FMT_S16);
  const auto merit = [&](AVSampleFormat type) {
    return av_get_packed_sample_fmt(type) == wanted ? 9 : av_get_bytes_per_sample(type);
  };
  for (const AVSampleFormat* type = codec->sample_fmts; *type != AV_SAMPLE_FMT_NONE; ++type)
    context->sample_fmt = std::max(context->sample_fmt, *type, [&](auto a, auto b) { return merit(a) < merit(b); });
  if (!is_lossy && is_deep && (format.sample_type == SampleType::int24 || name == "flac" || name == "alac"))
    context->bits_per_raw_sample = 24;
  context->sample_rate = choose_rate(*codec, format.rate);
  context->time_base = {1, context->sample_rate};
  context->ch_layout = choose_layout(*codec, format, is_lossy);
  context->flags |= AV_CODEC_FLAG_BITEXACT | (has_global_header ? AV_CODEC_FLAG_GLOBAL_HEADER : 0);
  if (is_lossy)
    context->bit_rate =
        bit_rate > 0 ? bit_rate : (name == "opus" || context->sample_rate < 32000 ? 64000 : 96000) * format.channels;
  if (name == "vorbis" && bit_rate == 0) {  // It refuses a bit rate that does not suit the sampling rate.
    context->flags |= AV_CODEC_FLAG_QSCALE;
    context->global_quality = 6 * FF_QP2LAMBDA;
  }
  // libav 59 mixes up five or seven channels of Opus unless it is told their family.
  if (name == "opus" && (format.channels == 5 || format.channels == 7))
    av_opt_set_int(context->priv_data, "mapping_family", 1, 0);
  if (name == "opus" && format.channels > 8) av_opt_set_int(context->priv_data, "mapping_family", 255, 0);
  return avcodec_open2(context.get(), codec, nullptr) < 0 ? nullptr : std::move(context);
}

}  // namespace quell
