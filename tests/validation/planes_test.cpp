#include <algorithm>

#include "app/preview/planes.hpp"
#include "runs/study.hpp"
#include "tests/validation/figures.hpp"

namespace tomoprep::test {

namespace {

/// The geometry that the report beside out.npy gives.
Geometry geometry_of_output(const Scratch& folder) {
  Request request;
  request.inputs = {folder / "out.npy"};
  return Study(request, {}, [](const std::string&) {}).sweep().geometry;
}

Frames planes_of(const Frames& filtered, const Geometry& geometry, SliceHeights heights) {
  const SweepInfo sweep{filtered.front().size, static_cast<int>(filtered.size()), DType::float32,
                        Domain::filtered, geometry};
  return backproject(
      sweep,
      [&](int view, std::span<std::byte> samples) {
        std::ranges::copy(std::as_bytes(std::span(filtered[view].pixels)), samples.begin());
      },
      heights);
}

FloatFrame part_of(const FloatFrame& plane, Rect region) {
  return Remap{.size = region.size(), .x0 = region.x, .y0 = region.y}(plane);
}

/// A bead is sought this many mm above and below its place.
constexpr int kSoughtMm = 12;
/// Whole mm, around all of the phantom's beads.
constexpr SliceHeights kAroundBeads{20, 1, 51};

/// How far the centre of the brightest blob near a bead is from its true place: in pixels across
/// the plane, and in mm of height.
std::array<double, 2> miss_of(const Json& bead, const Frames& volume, const Geometry& geometry) {
  std::array<double, 2> place = {bead["u_mm"], bead["v_mm"]};
  if (geometry.sweep_axis == Axis::y) std::ranges::reverse(place);
  for (const Axis axis : {Axis::x, Axis::y})
    place[index(axis)] =
        geometry.foot_px[index(axis)] + (place[index(axis)] / geometry.pitch(axis, "test"));
  constexpr int kReach = 8;
  const Rect region{static_cast<int>(place[0]) - kReach, static_cast<int>(place[1]) - kReach,
                    2 * kReach, 2 * kReach};
  const double own_level = bead["z_mm"].get<double>() - kAroundBeads.first;
  const int lowest = static_cast<int>(std::lround(own_level)) - kSoughtMm;
  Frames planes;
  for (int level = lowest; level <= lowest + (2 * kSoughtMm); ++level)
    planes.push_back(part_of(volume.at(level), region));
  float peak = 0;
  for (const FloatFrame& plane : planes) peak = std::max(peak, std::ranges::max(plane.pixels));
  std::array<double, 4> sums{};
  for (int level = 0; level < std::ssize(planes); ++level) {
    for (int y = 0; y < region.height; ++y) {
      for (int x = 0; x < region.width; ++x) {
        const double weight = std::max(0.0, planes[level](x, y) - (0.6 * peak));
        sums = {sums[0] + (weight * (region.x + x - place[0])),
                sums[1] + (weight * (region.y + y - place[1])),
                sums[2] + (weight * (lowest + level - own_level)), sums[3] + weight};
      }
    }
  }
  return {std::hypot(sums[0], sums[1]) / sums[3], std::abs(sums[2]) / sums[3]};
}

std::array<double, 2> worst_miss(const Scratch& folder, BackendKind backend,
                                 const std::string& arguments) {
  const Frames filtered =
      result_of(folder, backend, "projections.tif -c scan.toml --preset fbp " + arguments);
  const Geometry geometry = geometry_of_output(folder);
  const Json beads = load_json(folder / "truth.json")["beads"];
  REQUIRE(beads.size() == 5);
  const Frames volume = planes_of(filtered, geometry, kAroundBeads);
  std::array<double, 2> worst{};
  for (const auto& bead : beads) {
    const auto miss = miss_of(bead, volume, geometry);
    REQUIRE(std::isfinite(miss[0]));
    worst = {std::max(worst[0], miss[0]), std::max(worst[1], miss[1])};
  }
  return worst;
}

}  // namespace

BACKEND_TEST("after fbp the beads come into focus where they are", "[validation][program]") {
  const std::string setup =
      GENERATE("--size 352x448 --set geometry.chest_wall=left",
               "--size 352x448 --set geometry.chest_wall=right",
               "--size 448x352 --set geometry.sweep_axis=x --set geometry.chest_wall=top",
               "--size 448x352 --set geometry.sweep_axis=x --set geometry.chest_wall=bottom",
               "--size 352x448 --set 'geometry.detector_angles_deg={first=-6,last=6}'",
               "--size 352x448 --set geometry.trajectory=linear");
  const Scratch folder;
  must(folder, "phantom --no-step -o ." + views_option(25, 7) + setup);
  const auto miss = worst_miss(folder, backend, "");
  CHECK(figure("pixels off with " + setup, miss[0]) <= 1);
  CHECK(figure("mm off", miss[1]) <= 1);
  if (has(setup, "left"))
    CHECK(worst_miss(folder, backend, "--set geometry.reverse_angles=true")[0] > 1);
}

BACKEND_TEST("a collimator's shadow hardly changes a plane", "[validation][program]") {
  const Scratch folder;
  const std::string phantom = concat(kPhantom, views_option(25, 7), "--fault none ");
  must(folder, phantom + "-o open");
  save_bytes(folder / "filter.toml",
             "stage = [{type = 'cosine_weight'}, {type = 'ramp', window = 'hann'}]\n" +
                 load_bytes(folder / "open/scan.toml"));
  const Rect seen_by_all{0, 90, kPhantomSize.width, kPhantomSize.height - 180};
  const auto plane_from = [&](const std::string& arguments) {
    const Frames filtered = result_of(folder, backend, arguments);
    return Frames{
        part_of(planes_of(filtered, geometry_of_output(folder), {.first = 42}).at(0), seen_by_all)};
  };
  const Frames truth = plane_from("open/line_integrals.tif -c filter.toml");
  const auto error_of = [&](const std::string& scan, const std::string& stages = " --preset fbp") {
    return rms_difference(
        plane_from(concat(scan, "/projections.tif -c ", scan, "/scan.toml", stages)), truth,
        whole(seen_by_all.size()));
  };
  const double open = error_of("open");
  must(folder, phantom + "-o frames --fault collimator");
  must(folder, phantom + "-o both --fault collimator --collimated-flats");
  CHECK(figure("plane error with a shadow in the frames, over the open field's",
               error_of("frames") / open) <= 1.2);
  CHECK(figure("with one in the flat too", error_of("both") / open) <= 1.2);
  save_bytes(folder / "no_field.toml",
             "stage = [{type = 'flat_field'}, {type = 'bad_pixels'}, {type = 'log'}, "
             "{type = 'cosine_weight'}, {type = 'ramp', window = 'hann'}]");
  CHECK(figure("with one in the frames and no field",
               error_of("frames", " -c no_field.toml") / open) > 1.2);
}

}  // namespace tomoprep::test
