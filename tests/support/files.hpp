#pragma once

#include <string>
#include <vector>

#include "data/dtype.hpp"
#include "data/frame.hpp"
#include "io/disk/file.hpp"

namespace tomoprep::test {

using Values = std::vector<float>;

/// The folder of measured projections and format samples, which are not part of the project.
Path public_data();

/// A temporary folder that is removed when this object is destroyed.
class Scratch {
 public:
  Scratch() : Scratch(std::filesystem::temp_directory_path()) {}
  explicit Scratch(const Path& parent);
  ~Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;

  [[nodiscard]] const Path& path() const { return path_; }
  /// Returns the path of a file in the folder, and creates its parent folders.
  std::string operator/(const std::string& name) const;
  /// The sorted names of the folder's entries, including hidden ones.
  [[nodiscard]] std::vector<std::string> names() const;

 private:
  Path path_;
};

/// A frame's values as samples of a working type.
std::vector<std::byte> to_samples(const FloatFrame& frame, DType type);

void save(const Path& path, const std::vector<FloatFrame>& frames, DType type = DType::float32);
std::vector<FloatFrame> load(const Path& path);
/// Returns uniform frames with the values `first`, `first` + 1, and so on.
std::vector<FloatFrame> numbered(int count, float first = 0, Size size = {4, 3});
/// The first pixel of each frame.
std::vector<float> first_pixels(const Path& path);
void save_bytes(const Path& path, const std::string& bytes);
std::string load_bytes(const Path& path);

/// Truncates a file at many lengths, and counts those that are read without a DataError that names
/// the file.
std::size_t misread_cuts(const Path& path);

}  // namespace tomoprep::test
