#include "data/formats/stack.hpp"

namespace tomoprep {
namespace {

class ContiguousWriter final : public StackWriter {
 public:
  ContiguousWriter(const Path& path, std::uint64_t offset)
      : file_(File::create(path)), offset_(offset) {}

  void write(std::span<const std::byte> frame) override {
    file_.write(offset_, frame);
    offset_ += frame.size();
  }

 private:
  File file_;
  std::uint64_t offset_;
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

Frame Stack::read_frame(int frame) {
  Frame values(info_.size);
  const DType type = working_type(info_.type);
  if (type == DType::float32) {
    read(frame, std::as_writable_bytes(std::span(values.pixels)));
  } else {
    std::vector<std::byte> samples(info_.stored_bytes());
    read(frame, samples);
    to_float(type, samples.data(), values.pixels);
  }
  return values;
}

void Stack::read_converted(std::span<std::byte> samples,
                           const std::function<void(std::span<std::byte>)>& read_stored) {
  if (working_type(info_.type) == info_.type) return read_stored(samples);
  stored_.resize(info_.stored_bytes());
  read_stored(stored_);
  to_float(info_.type, stored_.data(),
           {reinterpret_cast<float*>(samples.data()), info_.size.pixels()});
}

std::unique_ptr<StackWriter> write_contiguous(const Path& path, std::uint64_t offset) {
  return std::make_unique<ContiguousWriter>(path, offset);
}

}  // namespace tomoprep
