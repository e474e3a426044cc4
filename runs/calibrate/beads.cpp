#include "runs/calibrate/beads.hpp"

#include <tbb/parallel_for.h>

#include <cmath>
#include <opencv2/imgproc.hpp>

#include "analysis/bead_shadows.hpp"
#include "analysis/fit_beads.hpp"
#include "analysis/opencv.hpp"
#include "base/order_statistics.hpp"
#include "data/defects.hpp"
#include "data/poses.hpp"
#include "io/formats/png.hpp"
#include "io/lists/number_list.hpp"

namespace tomoprep {
namespace {

constexpr std::string_view kBeadsOption = "--beads";

/// Turns views into line integrals, up to a constant, which does not move a shadow's centre.
class BeadViews {
 public:
  BeadViews(const Study& study, const PanelMaps& maps)
      : study_(study), maps_(maps), repairs_(find_repairs(maps.bad_pixels, {}, 8)) {
    if (!maps.dark.empty() && maps.dark.size != study.sweep().size)
      throw DataError("the bead sweep is ", study.sweep().size, " but the darks are ",
                      maps.dark.size);
  }

  FloatFrame operator()(int index) const {
    study_.poll();
    FloatFrame view = study_.stack().read_frame(index);
    for (std::size_t i = 0; i < view.pixels.size(); ++i) {
      const float dark = maps_.dark.empty() ? 0 : maps_.dark.pixels[i];
      const float value =
          (view.pixels[i] - dark) / (maps_.flat.empty() ? 1 : maps_.flat.pixels[i] - dark);
      view.pixels[i] = std::isfinite(value) ? value : 0;
    }
    repairs_.apply(view);
    if (is_logarithmic(study_.sweep().domain)) return view;
    // A steel bead stops nearly all photons, and its logarithm would be mostly noise.
    const auto floor = static_cast<float>(0.03 * std::max(quantile(view.pixels, 0.5), 1e-30));
    for (float& value : view.pixels) value = -std::log(std::max(value, 0.0F) + floor);
    return view;
  }

 private:
  const Study& study_;
  const PanelMaps& maps_;
  Repairs repairs_;
};

std::vector<Vector3> read_layout(const Path& path) {
  const std::vector<double> numbers =
      parse_rows(read_text_file(path), path, 3, "a bead's x, y and z in mm", "xyz");
  std::vector<Vector3> beads;
  for (std::size_t i = 0; i < numbers.size(); i += 3)
    beads.emplace_back(numbers[i], numbers[i + 1], numbers[i + 2]);
  return beads;
}

/// Draws a circle where the fit puts each bead, and a cross on each shadow that was found.
Raster<std::uint8_t> draw_fit(const FloatFrame& view, double scale,
                              const std::vector<Point2>& fitted, const std::vector<Point2>& found) {
  const double zoom = 1600.0 / std::max(view.size.width, view.size.height);
  const auto zoomed = [&](int side) { return std::max(1, static_cast<int>(side * zoom)); };
  Raster<std::uint8_t> picture({zoomed(view.size.width), zoomed(view.size.height)});
  cv::Mat canvas = as_mat(picture);
  cv::Mat resized;
  cv::resize(as_mat(view), resized, canvas.size(), 0, 0,
             zoom < 1 ? cv::INTER_AREA : cv::INTER_NEAREST);
  cv::normalize(resized, canvas, 40, 255, cv::NORM_MINMAX, CV_8U);
  const auto place = [&](Point2 pixel) {
    return cv::Point(cv::Point2d(((pixel[0] + 0.5) * zoom) - 0.5, ((pixel[1] + 0.5) * zoom) - 0.5));
  };
  const auto radius = static_cast<int>(std::max(6.0, 3 * scale * zoom));
  for (const Point2 bead : fitted) cv::circle(canvas, place(bead), radius, 255, 1, cv::LINE_AA);
  for (const Point2 shadow : found)
    cv::drawMarker(canvas, place(shadow), 0, cv::MARKER_CROSS, radius);
  return picture;
}

/// The first size of shadow that gives a fit, with that fit. If none does, the first one's error.
std::pair<double, BeadFit> first_that_fits(const std::vector<double>& sizes,
                                           const std::function<BeadFit(double)>& fit_with) {
  std::exception_ptr first_error;
  for (const double size : sizes) {
    try {
      return {size, fit_with(size)};
    } catch (const DataError&) {
      if (!first_error) first_error = std::current_exception();
    }
  }
  std::rethrow_exception(first_error);
}

Json summary_of(const BeadFit& fit) {
  Json views = Json::array();
  for (const BeadFit::View& view : fit.views)
    views.push_back({{"source_mm", view.source.parts},
                     {"beads", view.beads},
                     {"residual_px", view.residual_px}});
  return {{"residual_px", fit.residual_px},
          {"holder_shift_mm", fit.holder_shift_mm.parts},
          {"holder_turn_deg", fit.holder_turn_deg.parts},
          {"views", views}};
}

}  // namespace

Json calibrate_beads(const Study& study, const Path& layout, const PanelMaps& maps,
                     OutputFolder& folder, Arguments& settings, const Warn& warn) {
  const SweepInfo& sweep = study.sweep();
  Geometry geometry = sweep.geometry;
  geometry.require_poses(kBeadsOption);
  if (!geometry.has_poses() || geometry.trajectory == Trajectory::circular ||
      !geometry.detector_angles_deg.empty())
    throw UsageError(
        "--beads fits a point source over a fixed detector, which the nominal geometry does not "
        "have");
  const std::array pitch = {geometry.pitch(Axis::x, kBeadsOption),
                            geometry.pitch(Axis::y, kBeadsOption)};
  BeadScan scan{read_layout(layout),
                {},
                std::vector<std::vector<Point2>>(sweep.views),
                std::ranges::max(pitch)};
  const auto beads = static_cast<int>(scan.layout.size());

  const BeadViews views(study, maps);
  const auto upright = static_cast<int>(nearest_to_upright(geometry.angles_deg));
  const FloatFrame shown = views(upright);
  for (int view = 0; view < sweep.views; ++view)
    scan.nominal_sources.push_back(geometry.pose(view).source_over_foot());
  const auto [scale, fit] = first_that_fits(find_bead_scales(shown, beads), [&](double size) {
    tbb::parallel_for(0, sweep.views, [&](int view) {
      scan.shadows[view] = find_bead_shadows(views(view), size, (2 * beads) + 4);
      for (Point2& shadow : scan.shadows[view]) {
        for (const std::size_t i : {0, 1})
          shadow.at(i) = (shadow.at(i) - geometry.foot_px.at(i)) * pitch.at(i);
      }
    });
    return fit_beads(scan);
  });
  std::ranges::for_each(fit.warnings, warn);

  std::vector<Pose> poses;
  for (int view = 0; view < sweep.views; ++view) {
    Pose& pose = poses.emplace_back(geometry.pose(view));
    const Vector3 source = fit.views[view].source;
    pose.source = pose.foot + (source[0] * pose.axes[0]) + (source[1] * pose.axes[1]) +
                  (source[2] * pose.normal);
  }
  geometry.free_poses = std::move(poses);
  folder.add_text("poses.txt", poses_text(geometry, sweep.size));
  settings.set("geometry.poses", "poses.txt", Origin::configuration);
  settings.set("geometry.pivot_height_mm", geometry.pivot_height_mm, Origin::configuration);

  const auto to_pixels = [&](Point2 mm) {
    return Point2{geometry.foot_px[0] + (mm[0] / pitch[0]),
                  geometry.foot_px[1] + (mm[1] / pitch[1])};
  };
  std::vector<Point2> fitted;
  fitted.reserve(fit.beads.size());
  for (const Vector3& bead : fit.beads)
    fitted.push_back(to_pixels(shadow_of(bead, fit.views[upright].source)));
  std::vector<Point2>& found = scan.shadows[upright];
  std::ranges::transform(found, found.begin(), to_pixels);
  write_png(folder.add("beads.png"), draw_fit(shown, scale, fitted, found));
  return summary_of(fit);
}

}  // namespace tomoprep
