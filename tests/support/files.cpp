#include "tests/support/files.hpp"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <fstream>

#include "io/discovery/open_stack.hpp"
#include "kernels/samples.hpp"

namespace tomoprep::test {

namespace fs = std::filesystem;

Path public_data() {
  const char* named = std::getenv("TOMOPREP_TEST_DATA");
  return fs::absolute(named != nullptr ? Path(named)
                                       : Path(TOMOPREP_SOURCE_DIR) / "../shared/data");
}

Scratch::Scratch(const Path& parent) {
  std::string name = parent / "tomoprep-test-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) throw system_error(name, "create it");
  path_ = name;
}

Scratch::~Scratch() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

std::string Scratch::operator/(const std::string& name) const {
  fs::create_directories((path_ / name).parent_path());
  return path_ / name;
}

std::vector<std::string> Scratch::names() const {
  std::vector<std::string> found;
  for (const auto& entry : fs::directory_iterator(path_)) found.push_back(entry.path().filename());
  std::ranges::sort(found);
  return found;
}

std::vector<std::byte> to_samples(const FloatFrame& frame, DType type) {
  std::vector<std::byte> bytes(frame.pixels.size() * size_of(type));
  with_sample_type(type, [&]<class T>(T) {
    for (std::size_t i = 0; i < frame.pixels.size(); ++i) {
      const auto sample = static_cast<T>(frame.pixels[i]);
      std::memcpy(&bytes[i * sizeof(T)], &sample, sizeof(T));
    }
  });
  return bytes;
}

void save(const Path& path, const std::vector<FloatFrame>& frames, DType type) {
  fs::remove(path);
  const auto writer =
      create_stack(path, path, {frames.front().size, static_cast<int>(frames.size()), type});
  for (int i = 0; i < std::ssize(frames); ++i) writer->write(i, to_samples(frames[i], type));
  writer->finish();
}

std::vector<FloatFrame> load(const Path& path) {
  const auto stack = open_stack({&path, 1}, {}, {}, [](const std::string&) {});
  std::vector<FloatFrame> frames(stack->info().frames);
  for (int i = 0; i < stack->info().frames; ++i) frames[i] = stack->read_frame(i);
  return frames;
}

std::vector<FloatFrame> numbered(int count, float first, Size size) {
  std::vector<FloatFrame> frames;
  frames.reserve(count);
  for (int i = 0; i < count; ++i) frames.emplace_back(size, first + static_cast<float>(i));
  return frames;
}

std::vector<float> first_pixels(const Path& path) {
  std::vector<float> values;
  for (const FloatFrame& frame : load(path)) values.push_back(frame.pixels[0]);
  return values;
}

void save_bytes(const Path& path, const std::string& bytes) {
  std::ofstream(path, std::ios::binary) << bytes;
}

std::string load_bytes(const Path& path) {
  return File::open(path).read_text(0, fs::file_size(path));
}

std::size_t misread_cuts(const Path& path) {
  const std::string bytes = load_bytes(path);
  load(path);  // The whole is sound.
  std::size_t misread = 0;
  const std::size_t step = bytes.size() > 2000 ? 37 : 1;
  for (std::size_t length = 0; length < bytes.size(); length += step) {
    save_bytes(path, bytes.substr(0, length));
    try {
      load(path);
      ++misread;
    } catch (const DataError& error) {
      misread += std::string(error.what()).find(path.filename()) == std::string::npos ? 1 : 0;
    }
  }
  return misread;
}

}  // namespace tomoprep::test
