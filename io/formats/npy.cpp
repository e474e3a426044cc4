// NumPy's .npy, versions 1 to 3.

#include <algorithm>
#include <bit>
#include <charconv>
#include <cstring>

#include "io/disk/text_file.hpp"
#include "io/formats/formats.hpp"
#include "io/formats/frame_groups.hpp"

namespace tomoprep {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr std::string_view kKinds = "uif";  // In NumberKind's order.

/// The text after a key of the header, which is a Python dict.
std::string_view field(std::string_view header, std::string_view key) {
  const std::size_t colon = header.find(':', header.find(key));
  return colon == std::string_view::npos ? "" : trimmed(header.substr(colon + 1));
}

class NpyStack final : public Stack {
 public:
  explicit NpyStack(const Path& path) : file_(File::open(path)) {
    info_.format = "NPY";
    info_.files = {path};
    const std::string header = read_header();
    read_type(field(header, "descr"));
    read_shape(field(header, "shape"));
    const std::string_view order = field(header, "fortran_order");
    fortran_order_ = order.starts_with("True");
    if (!fortran_order_ && !order.starts_with("False")) throw damaged();
    file_.require_size(offset_ + (info_.stored_bytes() * info_.frames));
  }

  void read(int frame, std::span<std::byte> samples) override {
    if (!fortran_order_)
      return read_plain(file_, offset_ + (info_.stored_bytes() * frame), swapped_, samples);
    read_converted(samples, [&](std::span<std::byte> stored) {
      read_fortran(frame, stored);
      if (swapped_) swap_byte_order(info_.type, stored);
    });
  }

 private:
  [[nodiscard]] DataError damaged() const {
    return file_error(file_.path(), "its NPY header is damaged");
  }

  std::string read_header() {
    const std::size_t length_bytes = file_.read_text(kMagic.size(), 1) == "\x01" ? 2 : 4;
    std::uint32_t length = 0;
    file_.read(kMagic.size() + 2,
               std::as_writable_bytes(std::span(&length, 1)).first(length_bytes));
    constexpr std::uint32_t kLongest = 1 << 20;
    if (length > kLongest) {
      throw file_error(file_.path(), "its NPY header is damaged, or over the limit of ",
                       byte_size(kLongest));
    }
    offset_ = kMagic.size() + 2 + length_bytes + length;
    file_.require_size(offset_);
    return file_.read_text(offset_ - length, length);
  }

  /// Parses a type string such as '<u2'.
  void read_type(std::string_view text) {
    if (text.size() < 5) throw damaged();
    const std::size_t kind = text[2] == 'b' ? 0 : kKinds.find(text[2]);
    std::optional<DType> type;
    if (kind != std::string_view::npos && text[4] == text[0]) {
      type = dtype_of(static_cast<NumberKind>(kind), text[3] - '0');
    }
    if (!type) {
      throw file_error(file_.path(), "its type ", text.substr(0, text.find(',')),
                       " is not a plain integer or real; save it as one");
    }
    info_.type = *type;
    swapped_ = text[1] == '>';
  }

  void read_shape(std::string_view text) {
    if (!text.starts_with('(') || text.find(')') == std::string_view::npos) throw damaged();
    std::vector<std::uint64_t> shape;
    for (text = text.substr(1, text.find(')') - 1); !(text = trimmed(text)).empty();) {
      const auto parsed = std::from_chars(std::to_address(text.begin()),
                                          std::to_address(text.end()), shape.emplace_back());
      if (parsed.ec != std::errc()) throw damaged();
      text.remove_prefix(std::min(text.find(','), text.size() - 1) + 1);
    }
    if (shape.empty() || shape.size() > 3) {
      throw file_error(file_.path(), "has ", counted(shape.size(), "dimension"),
                       "; a stack is (views, rows, columns) or (rows, columns)");
    }
    shape.insert(shape.begin(), 3 - shape.size(), 1);
    info_.set_shape(file_.path(), shape[0], shape[1], shape[2]);
  }

  /// Reads a frame of a Fortran-order array. Each frame is spread over the whole file, so one pass
  /// gathers a group of frames.
  void read_fortran(int frame, std::span<std::byte> stored) {
    groups_.read(frame, info_.frames, info_.frames, stored,
                 [&](std::size_t first, std::span<std::byte> group) { gather(first, group); });
  }

  void gather(std::size_t first, std::span<std::byte> group) const {
    const std::size_t count = group.size() / info_.stored_bytes();
    const std::size_t sample = size_of(info_.type);
    const std::size_t stride = sample * info_.frames;  // Bytes from a pixel to the one below it.
    const std::size_t pixels = info_.size.pixels();
    const std::size_t at_once = std::max<std::size_t>(1, (1 << 20) / stride);
    std::vector<std::byte> piece;
    for (std::size_t done = 0; done < pixels; done += at_once) {
      piece.resize(std::min(at_once, pixels - done) * stride);
      file_.read(offset_ + (done * stride), piece);
      for (std::size_t i = 0; i * stride < piece.size(); ++i) {
        const std::size_t x = (done + i) / info_.size.height;
        const std::size_t y = (done + i) % info_.size.height;
        for (std::size_t k = 0; k < count; ++k) {
          std::memcpy(&group[((k * pixels) + (y * info_.size.width) + x) * sample],
                      &piece[(i * stride) + ((first + k) * sample)], sample);
        }
      }
    }
  }

  File file_;
  std::uint64_t offset_ = 0;
  bool swapped_ = false;
  bool fortran_order_ = false;
  FrameGroups groups_;
};

std::unique_ptr<StackWriter> create_npy(const Path& path, const OutputInfo& info) {
  constexpr std::size_t kHeaderBytes = 128;
  std::string header = concat(kMagic, '\x01', '\0', static_cast<char>(kHeaderBytes - 10), '\0',
                              "{'descr': '<", kKinds[static_cast<std::size_t>(kind_of(info.type))],
                              size_of(info.type), "', 'fortran_order': False, 'shape': (",
                              info.frames, ", ", info.size.height, ", ", info.size.width, "), }");
  header.resize(kHeaderBytes - 1, ' ');
  write_text_file(path, header + '\n');
  return write_contiguous(path, kHeaderBytes, info);
}

}  // namespace

Format npy_format() {
  return {"NPY",
          {".npy"},
          [](const File& file) { return file.read_text(0, kMagic.size()) == kMagic; },
          [](const Path& path, const ReadOptions&) -> std::unique_ptr<Stack> {
            return std::make_unique<NpyStack>(path);
          },
          create_npy};
}

}  // namespace tomoprep
