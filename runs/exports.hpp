#pragma once

// The geometry of an output, as reconstruction packages take it. docs/reconstruction.md has the
// formats.

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "io/disk/file.hpp"
#include "pipeline/plan/plan.hpp"

namespace tomoprep {

enum class Package : std::uint8_t { rtk, astra, leap };
inline constexpr std::array kPackages = {Package::rtk, Package::astra, Package::leap};

/// Parses a value of --export-geometry, such as "rtk,astra", into a sorted list without duplicates.
/// Empty text gives an empty list. Throws UsageError for an unknown name.
std::vector<Package> parse_packages(std::string_view text);

/// The path of a package's geometry file: `out.mha.rtk.xml`, `out.mha.astra.txt` or
/// `out.mha.leap.json` for `out.mha`.
Path geometry_path(Package package, const Path& output);

struct GeometryFile {
  Path path;
  std::string text;
};

/// Returns the geometry files that go beside `output`, which holds `sweep`. No pixels are needed,
/// so it can be called before processing. Throws UsageError, naming the key, if the geometry is
/// incomplete.
std::vector<GeometryFile> geometry_files(std::span<const Package> packages, const Path& output,
                                         const SweepInfo& sweep);

}  // namespace tomoprep
