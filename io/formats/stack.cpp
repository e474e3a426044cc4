#include "io/formats/stack.hpp"

#include <algorithm>

namespace tomoprep {
namespace {

class SomeFrames final : public Stack {
 public:
  SomeFrames(std::unique_ptr<Stack> all, std::vector<int> frames)
      : all_(std::move(all)), frames_(std::move(frames)) {
    info_ = all_->info();
    for (std::vector<double>* list : {&info_.angles_deg, &info_.mas})
      *list = std::ssize(*list) == info_.frames ? items_at(*list, frames_) : std::vector<double>();
    info_.frames = static_cast<int>(frames_.size());
    info_.channels = {};
  }

  void read(int frame, std::span<std::byte> samples) override {
    all_->read(frames_.at(frame), samples);
  }
  std::unique_ptr<Stack> darks() override { return all_->darks(); }
  std::unique_ptr<Stack> flats() override { return all_->flats(); }

 private:
  std::unique_ptr<Stack> all_;
  std::vector<int> frames_;
};

class GivenFrames final : public Stack {
 public:
  explicit GivenFrames(FrameSource frames) : frames_(std::move(frames)) {
    info_.format = "array";
    info_.files = {frames_.file};
    info_.set_shape(frames_.file, frames_.frames, frames_.size.height, frames_.size.width);
    info_.type = frames_.type;
  }

  void read(int frame, std::span<std::byte> samples) override {
    read_converted(samples, [&](std::span<std::byte> stored) { frames_.read(frame, stored); });
  }

 private:
  FrameSource frames_;
};

}  // namespace

void StackInfo::set_shape(const Path& path, std::uint64_t views, std::uint64_t rows,
                          std::uint64_t columns) {
  if (views == 0 || rows == 0 || columns == 0) throw file_error(path, "holds no pixels");
  if (rows > kMaxSide || columns > kMaxSide || views > kMaxViews) {
    throw file_error(path, "has ", counted(views, "frame"), " of ", columns, " x ", rows,
                     "; the limits are ", kMaxViews, " frames and ", kMaxSide, " pixels a side");
  }
  frames = static_cast<int>(views);
  size = {static_cast<int>(columns), static_cast<int>(rows)};
}

FrameSource Stack::frame_source() {
  return {info_.size,
          working_type(info_.type),
          info_.frames,
          [this](int frame, std::span<std::byte> samples) { read(frame, samples); },
          info_.files.empty() ? "" : info_.files.front().string(),
          info_.top.value_or(top_of(info_.type))};
}

FloatFrame Stack::read_frame(int frame) { return frame_source().frame(frame); }

void Stack::read_converted(std::span<std::byte> samples,
                           const std::function<void(std::span<std::byte>)>& read_stored) const {
  if (working_type(info_.type) == info_.type) return read_stored(samples);
  std::vector<std::byte> stored(info_.stored_bytes());
  read_stored(stored);
  to_float(info_.type, stored.data(),
           {reinterpret_cast<float*>(samples.data()), info_.size.pixels()});
}

void Stack::read_plain(const File& file, std::uint64_t offset, bool swapped,
                       std::span<std::byte> samples) const {
  read_converted(samples, [&](std::span<std::byte> stored) {
    file.read(offset, stored);
    if (swapped) swap_byte_order(info_.type, stored);
  });
}

std::unique_ptr<Stack> only(std::unique_ptr<Stack> stack, std::vector<int> frames) {
  return std::make_unique<SomeFrames>(std::move(stack), std::move(frames));
}

std::unique_ptr<Stack> stack_of(FrameSource frames) {
  return std::make_unique<GivenFrames>(std::move(frames));
}

void check_claim(const Path& path, double claimed, std::uint64_t stored, double most_ratio) {
  if (claimed <= std::max<double>(kSmallClaim, static_cast<double>(stored) * most_ratio)) return;
  constexpr double kLargest = 1e19;
  throw file_error(path, "is damaged or cut short: its header claims ",
                   byte_size(static_cast<std::size_t>(std::min(claimed, kLargest))),
                   " of pixels, which the ", stored, " bytes stored cannot hold; copy it again");
}

void take_grey(const Path& path, std::span<const std::byte> colour, std::size_t channels,
               std::size_t sample_bytes, std::span<std::byte> grey) {
  for (std::size_t at = 0; at < grey.size(); at += sample_bytes) {
    const auto pixel = colour.subspan(at * channels, sample_bytes * channels);
    if (!std::equal(pixel.begin() + sample_bytes, pixel.end(), pixel.begin()))
      throw file_error(path, "is a colour image whose channels differ; projections have one");
    std::copy_n(pixel.begin(), sample_bytes, &grey[at]);
  }
}

}  // namespace tomoprep
