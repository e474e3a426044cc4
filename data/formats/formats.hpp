#pragma once

// The table of formats: each is one file that provides a Format, and one line in formats.cpp.

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "data/formats/stack.hpp"

namespace tomoprep {

struct ReadOptions {
  std::string dataset;  ///< Within an HDF5 file. Empty to find it.
};

struct Format {
  std::string_view name;
  std::vector<std::string_view> extensions;
  bool (*recognizes)(const File&);
  std::unique_ptr<Stack> (*open)(const Path&, const ReadOptions&);
  std::unique_ptr<StackWriter> (*create)(const Path&, const OutputInfo&);
};

Format tiff_format();
Format hdf5_format();
Format npy_format();

/// By its content. Null if it is none of them.
const Format* format_of(const Path& file);
/// By its extension, in any letter case. Null if it is none of them.
const Format* format_named_by(const Path& file);

std::unique_ptr<Stack> open_file(const Path& file, const ReadOptions& options = {});

/// Throws UsageError unless `path` ends in a format's extension or in a slash.
void check_output_name(const Path& path);
/// Writes at `at` in the format that `path` names: with a slash, a numbered series of TIFFs.
std::unique_ptr<StackWriter> create_stack(const Path& path, const Path& at, const OutputInfo& info);

}  // namespace tomoprep
