// Raw files: frames end to end, with no header that tomoprep reads.

#include <fstream>

#include "base/json.hpp"
#include "io/formats/formats.hpp"

namespace tomoprep {
namespace {

class RawStack final : public Stack {
 public:
  RawStack(const Path& path, const RawLayout& layout, std::vector<Path> linked = {})
      : file_(File::open(path)), layout_(layout) {
    info_.linked = std::move(linked);
    info_.format = "raw";
    info_.files = {path};
    info_.type = layout.type;
    info_.set_shape(path, 1, layout.size.height, layout.size.width);
    const std::uint64_t bytes = file_.size() - std::min(file_.size(), layout.offset);
    if (bytes == 0 || bytes % info_.stored_bytes() != 0) {
      throw file_error(path, "has ", bytes, " bytes",
                       layout.offset > 0 ? concat(" after the first ", layout.offset) : "",
                       ", which is no whole number of frames of ", layout.size, ' ',
                       name(layout.type), " (", info_.stored_bytes(),
                       " bytes each); it is cut short, or input.raw is wrong");
    }
    info_.set_shape(path, bytes / info_.stored_bytes(), layout.size.height, layout.size.width);
  }

  void read(int frame, std::span<std::byte> samples) override {
    read_plain(file_, layout_.offset + (info_.stored_bytes() * frame), layout_.big_endian, samples);
  }

 private:
  File file_;
  RawLayout layout_;
};

/// Opens a raw output of tomoprep, taking its layout from the report beside it.
std::unique_ptr<Stack> open_as_reported(const Path& path) {
  RawLayout layout;
  std::uint64_t frames = 0;
  try {
    std::ifstream text(path.string() + ".json");
    const Json report = parse_json(text);
    const auto& output = report.at("output");
    layout.size = {output.at("width").get<int>(), output.at("height").get<int>()};
    layout.type = output.at("dtype") == name(DType::float16) ? DType::float16 : DType::float32;
    frames = output.at("frames").get<std::uint64_t>();
  } catch (const Json::exception&) {
    throw UsageError(path.string(), " is raw, and has no header to give its layout; ", kRawRemedy);
  }
  auto stack = std::make_unique<RawStack>(path, layout, std::vector<Path>{path.string() + ".json"});
  File::open(path).require_size(frames * stack->info().stored_bytes());
  return stack;
}

}  // namespace

Format raw_format() {
  return {"raw",
          {".raw"},
          [](const File&) { return false; },
          [](const Path& path, const ReadOptions& options) -> std::unique_ptr<Stack> {
            if (options.raw) return std::make_unique<RawStack>(path, *options.raw);
            options.before_open(path.string() + ".json");
            return open_as_reported(path);
          },
          [](const Path& path, const OutputInfo& info) { return write_contiguous(path, 0, info); }};
}

}  // namespace tomoprep
