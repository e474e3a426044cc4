#include <openjpeg.h>

#include <algorithm>
#include <cstring>
#include <memory>
#include <utility>

#include "io/formats/dicom/compressed.hpp"

namespace tomoprep::dicom {
namespace {

template <class T>
using Owned = std::unique_ptr<T, void (*)(T*)>;

struct Source {
  std::span<const std::byte> bytes;
  std::size_t at = 0;

  static OPJ_SIZE_T read(void* to, OPJ_SIZE_T most, void* own) {
    Source& self = *static_cast<Source*>(own);
    if (self.at >= self.bytes.size()) return static_cast<OPJ_SIZE_T>(-1);
    const std::size_t count = std::min(most, self.bytes.size() - self.at);
    std::memcpy(to, &self.bytes[self.at], count);
    self.at += count;
    return count;
  }
  static OPJ_OFF_T skip(OPJ_OFF_T count, void* own) {
    static_cast<Source*>(own)->at += count;
    return count;
  }
  static OPJ_BOOL seek(OPJ_OFF_T to, void* own) {
    static_cast<Source*>(own)->at = to;
    return OPJ_TRUE;
  }
};

bool fits(const opj_image_t& picture, const Layout& layout) {
  const auto fits_channel = [&](const opj_image_comp_t& channel) {
    return std::cmp_equal(channel.w, layout.size.width) &&
           std::cmp_equal(channel.h, layout.size.height) &&
           std::cmp_less_equal(channel.prec, layout.bits_allocated);
  };
  return std::cmp_equal(picture.numcomps, layout.channels) &&
         std::ranges::all_of(std::span(picture.comps, picture.numcomps), fits_channel);
}

template <class T>
void interleave(const opj_image_t& picture, std::span<std::byte> samples) {
  const std::size_t pixels = samples.size() / sizeof(T) / picture.numcomps;
  for (std::size_t channel = 0; channel < picture.numcomps; ++channel) {
    for (std::size_t i = 0; i < pixels; ++i) {
      const auto sample = static_cast<T>(picture.comps[channel].data[i]);
      std::memcpy(&samples[((i * picture.numcomps) + channel) * sizeof(T)], &sample, sizeof(T));
    }
  }
}

}  // namespace

bool decode_jpeg_2000(const Layout& layout, std::span<const std::byte> packed,
                      std::span<std::byte> samples) {
  // DICOM asks for a bare codestream, but some writers leave it in its JP2 box.
  const bool is_bare = !packed.empty() && packed.front() == std::byte{0xff};
  const Owned<opj_codec_t> codec(opj_create_decompress(is_bare ? OPJ_CODEC_J2K : OPJ_CODEC_JP2),
                                 opj_destroy_codec);
  const Owned<opj_stream_t> stream(opj_stream_default_create(OPJ_TRUE), opj_stream_destroy);
  if (!codec || !stream) throw std::bad_alloc();
  Source source{packed};
  opj_stream_set_user_data(stream.get(), &source, nullptr);
  opj_stream_set_user_data_length(stream.get(), packed.size());
  opj_stream_set_read_function(stream.get(), Source::read);
  opj_stream_set_skip_function(stream.get(), Source::skip);
  opj_stream_set_seek_function(stream.get(), Source::seek);

  opj_dparameters_t parameters{};
  opj_set_default_decoder_parameters(&parameters);
  opj_image_t* made = nullptr;
  const bool has_header = opj_setup_decoder(codec.get(), &parameters) != 0 &&
                          opj_read_header(stream.get(), codec.get(), &made) != 0;
  const Owned<opj_image_t> picture(made, opj_image_destroy);
  if (!has_header || !fits(*picture, layout) ||
      opj_decode(codec.get(), stream.get(), picture.get()) == 0 ||
      opj_end_decompress(codec.get(), stream.get()) == 0 || !fits(*picture, layout)) {
    return false;
  }
  if (layout.bits_allocated == 8) interleave<std::uint8_t>(*picture, samples);
  if (layout.bits_allocated == 16) interleave<std::uint16_t>(*picture, samples);
  if (layout.bits_allocated == 32) interleave<std::uint32_t>(*picture, samples);
  return true;
}

}  // namespace tomoprep::dicom
