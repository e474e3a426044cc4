#include <algorithm>
#include <cmath>

#include "base/order_statistics.hpp"
#include "io/disk/hash.hpp"
#include "io/formats/dicom/volume_header.hpp"
#include "io/formats/dicom/writer.hpp"

namespace tomoprep::dicom {
namespace {

/// DICOM holds 16-bit samples, whose scale is known only once all slices have come. So the slices
/// first go into the file as floats, and are then narrowed in place.
class VolumeWriter final : public StackWriter {
 public:
  VolumeWriter(const Path& path, const OutputInfo& info)
      : StackWriter(info),
        info_(info),
        file_(File::create(path)),
        // The final header's UIDs and decimal strings may be a little longer.
        floats_at_(volume_header(info, {}).size() + 1024),
        slices_(info.frames) {}

 private:
  struct Slice {
    std::array<float, 2> range{};
    std::vector<float> sample;
    std::string digest;
  };

  void put(int index, std::span<const std::byte> bytes) override {
    file_.write(floats_at_ + (index * bytes.size()), bytes);
    const std::span values(reinterpret_cast<const float*>(bytes.data()), info_.size.pixels());
    const auto [low, high] = std::ranges::minmax(values);
    Hasher hasher;
    hasher.add(bytes);
    Slice& slice = slices_[index] = {{low, high}, {}, hasher.digest()};
    for (const std::size_t i : spread_indices(values.size(), 1024))
      slice.sample.push_back(values[i]);
  }

  [[nodiscard]] VoxelScale find_scale() const {
    std::array<double, 2> range = {INFINITY, -INFINITY};
    std::vector<float> sample;
    VoxelScale scale;
    for (const Slice& slice : slices_) {
      range = {std::min<double>(range[0], slice.range[0]),
               std::max<double>(range[1], slice.range[1])};
      sample.insert(sample.end(), slice.sample.begin(), slice.sample.end());
      scale.digest += slice.digest;
    }
    scale.intercept = range[0];
    if (range[1] > range[0]) scale.slope = (range[1] - range[0]) / kTop;
    constexpr double kExtremes = 0.005;
    for (const std::size_t end : {0, 1}) {
      const double value = quantile(sample, end == 0 ? kExtremes : 1 - kExtremes);
      scale.window.at(end) = std::round((value - scale.intercept) / scale.slope);
    }
    return scale;
  }

  void complete() override {
    const VoxelScale scale = find_scale();
    const std::string header = volume_header(info_, scale);
    std::vector<float> values(info_.size.pixels());
    std::vector<std::uint16_t> samples(values.size());
    const std::array<std::uint32_t, 3> pixel_data = {
        0x00107fe0, 'O' | ('W' << 8),
        static_cast<std::uint32_t>(2 * samples.size() * info_.frames)};
    file_.write(0, std::as_bytes(std::span(header)));
    file_.write(header.size(), std::as_bytes(std::span(pixel_data)));
    std::uint64_t end = header.size() + sizeof(pixel_data);
    const File floats = File::open(file_.path());
    for (int index = 0; index < info_.frames; ++index, end += 2 * samples.size()) {
      floats.read(floats_at_ + (index * frame_bytes()), std::as_writable_bytes(std::span(values)));
      std::ranges::transform(values, samples.begin(), [&](float value) {
        return static_cast<std::uint16_t>(std::rint((value - scale.intercept) / scale.slope));
      });
      file_.write(end, std::as_bytes(std::span(samples)));
    }
    file_.truncate(end);
  }

  static constexpr double kTop = 65535;
  OutputInfo info_;
  File file_;
  std::uint64_t floats_at_;
  std::vector<Slice> slices_;
};

}  // namespace

std::unique_ptr<StackWriter> create_volume(const Path& path, const OutputInfo& info) {
  if (!info.heights)
    throw UsageError("DICOM output holds slices only; add --slices, or choose another format");
  if (info.dicom_source.empty()) {
    throw UsageError("DICOM output joins the study of its projections, so it needs DICOM input; ",
                     "choose another format");
  }
  if (2 * info.size.pixels() * info.frames >= 0xffffffff)
    throw UsageError("one DICOM file holds less than 4 GiB of voxels; take fewer slices, or bin");
  return std::make_unique<VolumeWriter>(path, info);
}

}  // namespace tomoprep::dicom
