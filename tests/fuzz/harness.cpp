#include "tests/fuzz/harness.hpp"

#include <cstdlib>
#include <iostream>

#include "io/discovery/open_stack.hpp"
#include "io/disk/text_file.hpp"
#include "runs/metadata.hpp"
#include "tests/support/files.hpp"

namespace tomoprep::fuzz {
namespace {

const Path& folder() {
  static const test::Scratch scratch;
  return scratch.path();
}

void read_frames(Stack& stack) {
  const StackInfo& info = stack.info();
  require(info.frames >= 1 && info.frames <= kMaxViews && info.size.pixels() > 0 &&
              info.size.width <= kMaxSide && info.size.height <= kMaxSide,
          "a stack is within the limits");
  constexpr std::size_t kQuickPixels = 1 << 16;
  if (info.size.pixels() > kQuickPixels) return;
  for (const int frame : {info.frames - 1, 0}) stack.read_frame(frame);
}

}  // namespace

void require(bool holds, std::string_view promise) {
  if (holds) return;
  std::cerr << "Broken promise: " << promise << '\n';
  std::abort();
}

Path put(const std::string& name, std::string_view bytes) {
  Path path = folder() / name;
  std::filesystem::remove(path);
  write_text_file(path, bytes);
  return path;
}

void try_stack(std::span<const Path> files) {
  const Warn ignore = [](const std::string&) {};
  try {
    const auto stack = open_stack(files, {}, {}, ignore);
    Configuration config;
    add_metadata({}, stack->info(), config, ignore);
    read_frames(*stack);
  } catch (const DataError& error) {
    require(std::string_view(error.what()).starts_with(folder().string()), error.what());
  }
}

void try_file(const std::string& name, std::string_view bytes) {
  const Path path = put(name, bytes);
  try_stack({&path, 1});
}

}  // namespace tomoprep::fuzz

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  tomoprep::fuzz::try_input({reinterpret_cast<const char*>(data), size});
  return 0;
}
