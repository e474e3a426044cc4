#pragma once

// Studies that differ in their angles and sizes, and stages for which that matters.

#include <filesystem>
#include <string_view>

#include "io/formats/formats.hpp"
#include "tests/support/files.hpp"
#include "tests/support/trial.hpp"

namespace tomoprep::test {

/// Saves a sweep of random counts, with its angles in the file.
inline void save_sweep(const Path& path, Size size, int views, double first_angle) {
  OutputInfo info{size, views, DType::uint16};
  for (int view = 0; view < views; ++view) info.angles_deg.push_back(first_angle + (7 * view));
  std::filesystem::remove(path);
  const auto writer = create_stack(path, path, info);
  for (int view = 0; view < views; ++view)
    writer->write(view, to_samples(random_counts(size, 1, 500, 3000)[0], DType::uint16));
}

/// Stages with state, with the angle table, and with a feed that depends on the angles.
inline constexpr std::string_view kAngledStages = R"(
  geometry = {pixel_mm = 0.5, source_to_detector_mm = 100}
  stage = [{type = "flat_field"}, {type = "lag", decay = [0.3], weight = [0.2]}, {type = "log"},
           {type = "cosine_weight"}, {type = "ramp", slice_cutoff = 0.3}])";

}  // namespace tomoprep::test
