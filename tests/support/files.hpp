#pragma once

#include <string>
#include <vector>

#include "data/dtype.hpp"
#include "data/frame.hpp"
#include "io/disk/file.hpp"

namespace tomoprep::test {

using Values = std::vector<float>;

/// Measured projections and format samples, which are not part of the project.
Path public_data();

/// An empty folder that goes with this object.
class Scratch {
 public:
  Scratch() : Scratch(std::filesystem::temp_directory_path()) {}
  explicit Scratch(const Path& parent);
  ~Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;

  [[nodiscard]] const Path& path() const { return path_; }
  /// The path of a file in it, whose folders are made.
  std::string operator/(const std::string& name) const;
  /// All that it holds, hidden files too, in order.
  [[nodiscard]] std::vector<std::string> names() const;

 private:
  Path path_;
};

/// A frame's values as samples of a working type.
std::vector<std::byte> to_samples(const FloatFrame& frame, DType type);

void save(const Path& path, const std::vector<FloatFrame>& frames, DType type = DType::float32);
std::vector<FloatFrame> load(const Path& path);
/// Frames of one value each, from `first` up.
std::vector<FloatFrame> numbered(int count, float first = 0, Size size = {4, 3});
/// The first pixel of each frame.
std::vector<float> first_pixels(const Path& path);
void save_bytes(const Path& path, const std::string& bytes);
std::string load_bytes(const Path& path);

/// Cuts a file short at many points, and counts the copies that are not refused by name.
std::size_t misread_cuts(const Path& path);

}  // namespace tomoprep::test
