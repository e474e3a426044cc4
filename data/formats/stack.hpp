#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "data/dtype.hpp"
#include "data/formats/file.hpp"
#include "data/frame.hpp"

namespace tomoprep {

struct StackInfo {
  std::string format;
  Size size;
  int frames = 0;
  DType type = DType::float32;  ///< As stored.
  std::optional<double> top;    ///< The largest value, where that is not the type's own.
  std::vector<double> angles_deg;
  bool angles_have_unit = false;
  std::vector<Path> files;  ///< All that the pixels come from.

  /// Sets the shape from a header's numbers. Throws DataError if it is empty or over the limits.
  void set_shape(const Path& path, std::uint64_t views, std::uint64_t rows, std::uint64_t columns);

  [[nodiscard]] std::size_t stored_bytes() const { return size.pixels() * size_of(type); }
};

/// Frames on disk, read one at a time, as a stack may be larger than memory. Opening one checks
/// all that can be checked without decoding it.
class Stack {
 public:
  Stack() = default;
  Stack(const Stack&) = delete;
  Stack& operator=(const Stack&) = delete;
  virtual ~Stack() = default;

  [[nodiscard]] const StackInfo& info() const { return info_; }

  /// Fills `samples` with a frame, in the type that working_type() gives for the stored one.
  virtual void read(int frame, std::span<std::byte> samples) = 0;
  Frame read_frame(int frame);

  /// The calibration frames that are in the same file, or null.
  virtual std::unique_ptr<Stack> darks() { return nullptr; }
  virtual std::unique_ptr<Stack> flats() { return nullptr; }

 protected:
  /// Serves read() with a function that fills a frame of the stored type.
  void read_converted(std::span<std::byte> samples,
                      const std::function<void(std::span<std::byte>)>& read_stored);

  StackInfo info_;

 private:
  std::vector<std::byte> stored_;
};

/// What an output holds.
struct OutputInfo {
  Size size;
  int frames = 0;
  DType type = DType::float32;
  std::vector<double> angles_deg{};
};

/// Takes frames in order.
class StackWriter {
 public:
  StackWriter() = default;
  StackWriter(const StackWriter&) = delete;
  StackWriter& operator=(const StackWriter&) = delete;
  virtual ~StackWriter() = default;

  /// Once it returns for the last frame, the file is complete.
  virtual void write(std::span<const std::byte> frame) = 0;
};

/// Writes frames one after another from `offset` on, in a file that has its header.
std::unique_ptr<StackWriter> write_contiguous(const Path& path, std::uint64_t offset);

}  // namespace tomoprep
