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
  std::uint64_t offset = 0;  ///< The first frame's byte offset in each file.
};

inline constexpr std::string_view kRawRemedy =
    "describe it with --set 'input.raw={width=W, height=H, dtype=\"uint16\"}'";

/// What a stack is opened for.
enum class Purpose : std::uint8_t { projections, dark, flat, other };

/// The Purpose for an input's role, as reports name it: "projections", "dark", "flat" or any other.
Purpose purpose_of(std::string_view role);

struct ReadOptions {
  std::string dataset{};           ///< The HDF5 dataset to read. Empty to search for it.
  std::optional<RawLayout> raw{};  ///< The layout of files in no recognised format.
  std::optional<int> series{};     ///< The DICOM Series Number to take from a folder.
  std::string sweep{};             ///< The name of the sweep to take from a folder.
  /// What the stack is opened for. A scan that holds its own darks or flats gives those when opened
  /// for that purpose.
  Purpose purpose = Purpose::projections;
  /// The range of values that the user declares as padding.
  std::optional<std::array<double, 2>> padding{};
  /// Called with each file before it is opened, on any thread, for as long as the stack lives. It
  /// may throw Interrupted.
  std::function<void(const Path&)> before_open = [](const Path&) {};
};

struct Format {
  std::string_view name;
  std::vector<std::string_view> extensions;
  bool (*recognizes)(const File&);
  std::unique_ptr<Stack> (*open)(const Path&, const ReadOptions&);
  /// Creates a writer. Null for a read-only format.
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

/// The format that a file's content identifies. Null if there is none.
const Format* format_of(const Path& file);
/// The format that a file's extension names, in any letter case. Null if there is none.
const Format* format_named_by(const Path& file);

/// Whether a file is DICOM by its content, or by its extension if the content is not recognised.
/// Never throws.
bool is_dicom(const Path& file);

std::unique_ptr<Stack> open_file(const Path& file, const ReadOptions& options = {});

/// Throws UsageError unless `path` ends in a slash, or in the extension of a format that can be
/// written with samples of `type`.
void check_output_name(const Path& path, DType type = DType::float32);
/// Creates a writer at `at`, in the format that `path` names. A trailing slash names a numbered
/// series of TIFFs.
std::unique_ptr<StackWriter> create_stack(const Path& path, const Path& at, const OutputInfo& info);

}  // namespace tomoprep
