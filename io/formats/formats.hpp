#pragma once

// The table of formats: each provides a Format, and has one line in formats.cpp.

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "io/formats/stack.hpp"
#include "io/formats/stack_writer.hpp"

namespace tomoprep {

/// How frames lie in a file that has no header to say so.
struct RawLayout {
  Size size;
  DType type = DType::uint16;
  bool big_endian = false;
  std::uint64_t offset = 0;  ///< Of the first frame, in each file.
};

inline constexpr std::string_view kRawRemedy =
    "describe it with --set 'input.raw={width=W, height=H, dtype=\"uint16\"}'";

/// What a stack is opened for.
enum class Purpose : std::uint8_t { projections, dark, flat, other };

/// From a role, as reports name it.
Purpose purpose_of(std::string_view role);

struct ReadOptions {
  std::string dataset{};           ///< Within an HDF5 file. Empty to find it.
  std::optional<RawLayout> raw{};  ///< For files whose content is no other format.
  std::optional<int> series{};     ///< The DICOM Series Number to take from a folder.
  std::string sweep{};             ///< The name of the sweep to take from a folder.
  /// A scan that holds darks or flats of its own gives those for their purpose.
  Purpose purpose = Purpose::projections;
  std::optional<std::array<double, 2>> padding{};  ///< The values that the user calls no image.
  /// Is told of each file before it is opened, on any thread, for as long as a stack lives. It may
  /// throw Interrupted.
  std::function<void(const Path&)> before_open = [](const Path&) {};
};

struct Format {
  std::string_view name;
  std::vector<std::string_view> extensions;
  bool (*recognizes)(const File&);
  std::unique_ptr<Stack> (*open)(const Path&, const ReadOptions&);
  /// Null for a format that is only read.
  std::unique_ptr<StackWriter> (*create)(const Path&, const OutputInfo&) = nullptr;
  bool holds_float16 = true;
};

Format tiff_format();
Format hdf5_format();
Format npy_format();
Format metaimage_format();
Format png_format();
Format dicom_format();
Format raw_format();

/// By its content. Null if it is none of them.
const Format* format_of(const Path& file);
/// By its extension, in any letter case. Null if it is none of them.
const Format* format_named_by(const Path& file);

/// By its content, or where that is no format's, by its extension. It never throws.
bool is_dicom(const Path& file);

std::unique_ptr<Stack> open_file(const Path& file, const ReadOptions& options = {});

/// Throws UsageError unless `path` ends in a slash, or in the extension of a format that can be
/// written with samples of `type`.
void check_output_name(const Path& path, DType type = DType::float32);
/// Writes at `at` in the format that `path` names: with a slash, a numbered series of TIFFs.
std::unique_ptr<StackWriter> create_stack(const Path& path, const Path& at, const OutputInfo& info);

}  // namespace tomoprep
