// ITK's MetaImage: lines of `Key = value`, of which ElementDataFile is the last. The pixels follow
// (.mha), or are in the files that it names (.mhd).

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <map>
#include <sstream>

#include "io/disk/text_file.hpp"
#include "io/formats/formats.hpp"
#include "io/formats/inflater.hpp"

namespace tomoprep {
namespace {

constexpr std::array<std::pair<std::string_view, DType>, 12> kTypes = {
    {{"MET_UCHAR", DType::uint8},
     {"MET_CHAR", DType::int8},
     {"MET_USHORT", DType::uint16},
     {"MET_SHORT", DType::int16},
     {"MET_UINT", DType::uint32},
     {"MET_INT", DType::int32},
     {"MET_ULONG", DType::uint32},
     {"MET_LONG", DType::int32},
     {"MET_ULONG_LONG", DType::uint64},
     {"MET_LONG_LONG", DType::int64},
     {"MET_FLOAT", DType::float32},
     {"MET_DOUBLE", DType::float64}}};

class Header {
 public:
  explicit Header(const File& file) : path_(file.path()) {
    constexpr std::size_t kLongest = 1 << 20;
    const std::string text = file.read_text(0, kLongest);
    if (text.starts_with("\xef\xbb\xbf")) end = 3;
    while (!has("ElementDataFile")) {
      if (end >= kLongest)
        throw file_error(path_, "its header does not end within the limit of ",
                         byte_size(kLongest));
      if (end >= text.size()) throw file_error(path_, "is cut short in its header; copy it again");
      const std::string line = text.substr(end, text.find('\n', end) - end);
      end += line.size() + 1;
      if (const std::size_t equals = line.find('='); equals != std::string::npos)
        values_[lower_case(trimmed(line.substr(0, equals)))] = trimmed(line.substr(equals + 1));
    }
  }

  [[nodiscard]] bool has(std::string_view key) const { return values_.contains(lower_case(key)); }
  [[nodiscard]] std::string text(std::string_view key) const {
    return has(key) ? values_.at(lower_case(key)) : "";
  }
  [[nodiscard]] bool flag(std::string_view key) const {
    return text(key).find_first_of("Tt1") == 0;
  }

  [[nodiscard]] std::vector<double> numbers(std::string_view key) const {
    std::vector<double> all;
    for (const std::string& word : words_of(text(key))) all.push_back(number(key, word));
    return all;
  }
  /// The numbers under the first of `keys` that has a value. The keys are synonyms.
  [[nodiscard]] std::vector<double> first_of(std::initializer_list<std::string_view> keys) const {
    const auto* found = std::ranges::find_if(keys, [&](auto key) { return !text(key).empty(); });
    return found == keys.end() ? std::vector<double>() : numbers(*found);
  }
  [[nodiscard]] std::int64_t whole(std::string_view key, std::int64_t fallback) const {
    return has(key) ? std::llround(number(key, text(key))) : fallback;
  }
  [[nodiscard]] double number(std::string_view key, const std::string& word) const {
    const auto value = to_number(word);
    if (!value || !std::isfinite(*value) || std::abs(*value) > 1e15) throw wrong(key);
    return *value;
  }

  [[nodiscard]] DataError wrong(std::string_view key) const {
    return file_error(path_, "its header has ", key, " = '", text(key).substr(0, 60),
                      "', which tomoprep cannot read; save it as a plain binary image or stack");
  }

  std::uint64_t end = 0;  ///< The file offset just after the header.

 private:
  Path path_;
  std::map<std::string, std::string> values_;
};

/// Returns a function that gives the name of file `i`, from an ElementDataFile such as
/// `view%03d.raw 1 25 1`: a pattern, the first number, the last, and the step.
auto numbered_names(const Header& header) {
  constexpr std::string_view kKey = "ElementDataFile";
  const std::vector<std::string> words = words_of(header.text(kKey));
  const std::string& pattern = words.front();
  const std::size_t from = pattern.find('%');
  const std::size_t to = pattern.find_first_not_of("0123456789", from + 1);
  if (from == std::string::npos || to == std::string::npos || pattern[to] != 'd' || to - from > 3)
    throw header.wrong(kKey);
  const auto word = [&](std::size_t at) {
    return at < words.size() ? std::llround(header.number(kKey, words[at])) : 1;
  };
  const int digits = std::stoi('0' + pattern.substr(from + 1, to - from - 1));
  if (word(3) == 0) throw header.wrong(kKey);  // One file would stand for any number of frames.
  return [pattern, from, to, digits, first = word(1), step = word(3)](std::size_t i) {
    return concat(pattern.substr(0, from), std::setfill(pattern[from + 1] == '0' ? '0' : ' '),
                  std::setw(digits), first + (i * step), pattern.substr(to + 1));
  };
}

/// The files that hold the pixels, each with the same number of frames.
std::vector<Path> data_files(const Path& path, const Header& header, std::size_t frames) {
  const std::string named = header.text("ElementDataFile");
  if (lower_case(named) == "local") return {path};
  std::error_code absent;
  std::vector<Path> files;
  const auto add = [&](const std::string& name) {
    if (!std::filesystem::is_regular_file(files.emplace_back(path.parent_path() / name), absent))
      throw file_error(path, "its pixels are in ", name, ", which is missing; put that beside it");
  };
  if (named == "LIST" || named.starts_with("LIST ")) {
    std::vector<std::string> names;
    std::istringstream lines(File::open(path).read_text(header.end, kMaxTextBytes));
    for (std::string line; names.size() <= kMaxViews && std::getline(lines, line);) {
      if (!trimmed(line).empty()) names.emplace_back(trimmed(line));
    }
    if (names.size() != frames) {
      throw file_error(path, "lists ", counted(names.size(), "file"), " for ",
                       counted(frames, "frame"));
    }
    std::ranges::for_each(names, add);
  } else if (named.find('%') != std::string::npos &&
             !std::filesystem::exists(path.parent_path() / named, absent)) {
    const auto name = numbered_names(header);
    for (std::size_t i = 0; i < frames; ++i) add(name(i));
  } else {
    add(named);
  }
  return files;
}

class MetaImage final : public Stack {
 public:
  MetaImage(const Path& path, const ReadOptions& options) {
    const Header header(File::open(path));
    info_.format = "MetaImage";
    info_.files = {path};
    read_layout(path, header);
    read_geometry(header);

    const std::vector<Path> files = data_files(path, header, info_.frames);
    frames_in_part_ = info_.frames / static_cast<int>(files.size());
    for (const Path& file : files) {
      options.before_open(file);
      if (file != path) info_.files.push_back(file);
      add_part(File::open(file), header, file == path ? header.end : 0);
    }
  }

  void read(int frame, std::span<std::byte> samples) override {
    const Part& part = parts_.at(frame / frames_in_part_);
    const int own = frame % frames_in_part_;
    const auto read_bytes = [&](std::span<std::byte> bytes) {
      if (part.inflater) return part.inflater->read_frame(0, own, frames_in_part_, bytes);
      File::open(part.path).read(part.offset + (bytes.size() * own), bytes);
    };
    read_converted(samples, [&](std::span<std::byte> stored) {
      std::vector<std::byte> colour(channels_ > 1 ? stored.size() * channels_ : 0);
      read_bytes(colour.empty() ? stored : colour);
      if (!colour.empty()) take_grey(part.path, colour, channels_, size_of(info_.type), stored);
      if (big_endian_) swap_byte_order(info_.type, stored);
    });
  }

 private:
  struct Part {
    Path path;
    std::uint64_t offset;
    std::unique_ptr<Inflater> inflater{};
  };

  void read_layout(const Path& path, const Header& header) {
    std::vector<double> shape = header.numbers("DimSize");
    if (header.whole("NDims", 0) != std::ssize(shape)) throw header.wrong("NDims");
    while (shape.size() > 3 && shape.back() == 1) shape.pop_back();
    const auto is_count = [](double side) { return side >= 0 && side == std::floor(side); };
    if (shape.size() < 2 || shape.size() > 3 || !std::ranges::all_of(shape, is_count))
      throw header.wrong("DimSize");
    shape.resize(3, 1);
    info_.set_shape(path, std::llround(shape[2]), std::llround(shape[1]), std::llround(shape[0]));

    std::string type = header.text("ElementType");
    if (type.ends_with("_ARRAY")) type.resize(type.rfind('_'));
    const auto* known =
        std::ranges::find(kTypes, type, [](const auto& pair) { return pair.first; });
    if (known == kTypes.end()) throw header.wrong("ElementType");
    info_.type = known->second;
    if (header.has("BinaryData") && !header.flag("BinaryData")) throw header.wrong("BinaryData");
    channels_ = header.whole("ElementNumberOfChannels", 1);
    if (channels_ < 1 || channels_ > 4) throw header.wrong("ElementNumberOfChannels");
    big_endian_ = header.flag("BinaryDataByteOrderMSB") || header.flag("ElementByteOrderMSB");
  }

  /// States the pixel pitch and the source's foot. ITK writes a spacing of 1 and an offset of 0
  /// where none was set, so that spacing is only a guess and that offset is ignored.
  void read_geometry(const Header& header) {
    const std::vector<double> spacing = header.first_of({"ElementSpacing", "ElementSize"});
    if (spacing.size() < 2 || spacing[0] <= 0 || spacing[1] <= 0) return;
    info_.statements.push_back({"geometry.pixel_mm", std::vector{spacing[0], spacing[1]},
                                spacing[0] == 1 && spacing[1] == 1});

    const std::vector<double> offset = header.first_of({"Offset", "Position", "Origin"});
    if (offset.size() < 2 || (offset[0] == 0 && offset[1] == 0)) return;
    // The matrix lists the direction of each of the image's axes in turn.
    std::vector<double> axes = header.first_of({"TransformMatrix", "Rotation", "Orientation"});
    if (axes.size() != offset.size() * offset.size()) axes = {1, 0, 0, 1};
    const std::size_t second = axes.size() == 4 ? 2 : offset.size();
    const auto foot = [&](std::size_t at, double pitch) {
      return 0 - (((offset[0] * axes[at]) + (offset[1] * axes[at + 1])) / pitch);
    };
    info_.statements.push_back(
        {"geometry.source_foot_px", std::vector{foot(0, spacing[0]), foot(second, spacing[1])}});
  }

  void add_part(const File& file, const Header& header, std::uint64_t start) {
    const std::uint64_t bytes = info_.stored_bytes() * channels_ * frames_in_part_;
    const std::int64_t skipped = header.whole("HeaderSize", 0);
    Part part{file.path(), skipped > 0 ? static_cast<std::uint64_t>(skipped) : start};
    if (header.flag("CompressedData")) {
      const bool is_whole = frames_in_part_ == info_.frames;
      const std::uint64_t packed = is_whole ? header.whole("CompressedDataSize", 0) : 0;
      file.require_size(part.offset + std::max(packed, bytes / kMostDeflation));
      part.inflater = std::make_unique<Inflater>(part.path, part.offset, true);
    } else {
      file.require_size(part.offset + bytes);
      if (skipped == -1) part.offset = file.size() - bytes;  // The pixels end the file.
      if (info_.warnings.empty() && file.size() - part.offset >= bytes + info_.stored_bytes()) {
        info_.warnings.push_back(concat(file.path().string(), ": has ", file.size() - part.offset,
                                        " bytes, and its header accounts for ", bytes,
                                        "; check ElementType and DimSize"));
      }
    }
    parts_.push_back(std::move(part));
  }

  std::vector<Part> parts_;
  int frames_in_part_ = 1;
  std::size_t channels_ = 1;
  bool big_endian_ = false;
};

bool is_metaimage(const File& file) {
  // Every header has an NDims key near its start, with only text before it.
  const std::string start = lower_case(file.read_text(0, 2048));
  const std::size_t at = start.find("ndims");
  const auto is_text = [](unsigned char letter) { return letter >= '\t'; };
  return at != std::string::npos && (at == 0 || start[at - 1] == '\n' || start[at - 1] == '\xbf') &&
         std::ranges::all_of(start.substr(0, at), is_text) &&
         trimmed(std::string_view(start).substr(at + 5)).starts_with('=');
}

/// Creates a MetaImage whose origin puts the source's foot at (0, 0), as the exported geometries
/// expect.
std::unique_ptr<StackWriter> create_metaimage(const Path& path, const OutputInfo& info) {
  std::string header =
      "ObjectType = Image\nNDims = 3\nBinaryData = True\nBinaryDataByteOrderMSB = False\n"
      "CompressedData = False\nTransformMatrix = 1 0 0 0 1 0 0 0 1\n";
  if (info.pixel_mm) {
    const auto [x, y] = *info.pixel_mm;
    const SliceHeights z = info.heights.value_or(SliceHeights{});
    header +=
        concat("Offset = ", to_toml(info.origin_mm(Axis::x)), ' ', to_toml(info.origin_mm(Axis::y)),
               ' ', to_toml(z.first), "\nElementSpacing = ", to_toml(x), ' ', to_toml(y), ' ',
               to_toml(z.step), '\n');
  }
  header += concat(
      "DimSize = ", info.size.width, ' ', info.size.height, ' ', info.frames, "\nElementType = ",
      std::ranges::find(kTypes, info.type, [](const auto& pair) { return pair.second; })->first,
      "\nElementDataFile = LOCAL\n");
  write_text_file(path, header);
  return write_contiguous(path, header.size(), info);
}

}  // namespace

Format metaimage_format() {
  return {.name = "MetaImage",
          .extensions = {".mha", ".mhd"},
          .recognizes = is_metaimage,
          .open = [](const Path& path, const ReadOptions& options) -> std::unique_ptr<Stack> {
            return std::make_unique<MetaImage>(path, options);
          },
          .create = create_metaimage,
          .holds_float16 = false};
}

}  // namespace tomoprep
