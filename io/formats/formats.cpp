#include "io/formats/formats.hpp"

#include <algorithm>
#include <iomanip>

#include "io/formats/foreign.hpp"

namespace tomoprep {
namespace {

const std::vector<Format>& formats() {
  // DICOM comes first, as its preamble may be a TIFF header.
  static const std::vector<Format> all = {dicom_format(), tiff_format(),      hdf5_format(),
                                          npy_format(),   metaimage_format(), png_format(),
                                          raw_format()};
  return all;
}

template <class Predicate>
const Format* find_format(Predicate is) {
  const auto found = std::ranges::find_if(formats(), is);
  return found == formats().end() ? nullptr : &*found;
}

/// Joins `word(format)` for every format, skipping those for which it is empty.
template <class Word>
std::string list_formats(Word word) {
  std::vector<std::string> words;
  for (const Format& format : formats()) {
    if (const std::string_view text = word(format); !text.empty()) words.emplace_back(text);
  }
  return join(words);
}

class SeriesWriter final : public StackWriter {
 public:
  SeriesWriter(Path folder, const OutputInfo& info)
      : StackWriter(info),
        folder_(std::move(folder)),
        one_{.size = info.size, .frames = 1, .type = info.type, .pixel_mm = info.pixel_mm},
        digits_(std::max(5, static_cast<int>(concat(info.frames - 1).size()))) {}

 private:
  void put(int view, std::span<const std::byte> frame) override {
    const std::string name = concat(std::setfill('0'), std::setw(digits_), view, ".tif");
    tiff_format().create(folder_ / name, one_)->write(0, frame);
  }

  Path folder_;
  OutputInfo one_;
  int digits_;
};

}  // namespace

Purpose purpose_of(std::string_view role) {
  if (role == "projections") return Purpose::projections;
  return role == "dark" ? Purpose::dark : (role == "flat" ? Purpose::flat : Purpose::other);
}

const Format* format_of(const Path& file) {
  const File opened = File::open(file);
  return find_format([&](const Format& format) { return format.recognizes(opened); });
}

const Format* format_named_by(const Path& file) {
  const std::string extension = lower_case(file.extension().string());
  return find_format(
      [&](const Format& format) { return std::ranges::count(format.extensions, extension) > 0; });
}

bool is_dicom(const Path& file) {
  const Format* format = nullptr;
  try {
    format = format_of(file);
  } catch (const DataError&) {
    format = nullptr;  // Opening the file will report why it cannot be read.
  }
  if (format == nullptr) format = format_named_by(file);
  return format != nullptr && format->name == dicom_format().name;
}

std::unique_ptr<Stack> open_file(const Path& file, const ReadOptions& options) {
  options.before_open(file);
  if (const Format* format = format_of(file)) return format->open(file, options);
  if (File::open(file).size() == 0) throw file_error(file, "is empty; copy it again");
  const Format* named = format_named_by(file);
  if (options.raw || (named != nullptr && named->name == raw_format().name))
    return raw_format().open(file, options);
  if (const std::string foreign = foreign_format(file); !foreign.empty())
    throw file_error(file, foreign);
  throw file_error(file, "its content is none of the formats that tomoprep reads (",
                   list_formats([](const Format& format) { return format.name; }), ")",
                   named == nullptr ? concat("; if it is raw, ", kRawRemedy) : "; copy it again");
}

void check_output_name(const Path& path, DType type) {
  const auto fits = [&](const Format& format) {
    return format.create != nullptr && (type != DType::float16 || format.holds_float16);
  };
  const Format* named = format_named_by(path);
  if (!path.empty() && (!path.has_filename() || (named != nullptr && fits(*named)))) return;
  throw UsageError("the output '", path.string(), "' names ",
                   named == nullptr
                       ? "no format"
                       : concat(named->name, ", which cannot hold a stack of ", name(type)),
                   "; end it in ", list_formats([&](const Format& format) {
                     return fits(format) ? format.extensions.front() : "";
                   }),
                   ", or in / for a numbered series of TIFFs");
}

std::unique_ptr<StackWriter> create_stack(const Path& path, const Path& at,
                                          const OutputInfo& info) {
  check_output_name(path, info.type);
  const Format* format = format_named_by(path);
  if (format == nullptr) return std::make_unique<SeriesWriter>(at, info);
  return format->create(at, info);
}

}  // namespace tomoprep
