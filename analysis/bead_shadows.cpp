#include "analysis/bead_shadows.hpp"

#include <algorithm>
#include <cmath>
#include <opencv2/imgproc.hpp>
#include <optional>

#include "analysis/opencv.hpp"
#include "base/least_squares.hpp"

namespace tomoprep {
namespace {

struct Blob {
  Point2 centre;
  float strength;
};

/// The peaks of a difference of Gaussians that are round, the strongest first. Large scales work on
/// a binned copy, so that all take about the same time.
std::vector<Blob> find_blobs(const FloatFrame& view, double scale, std::size_t most) {
  const int factor =
      std::clamp(static_cast<int>(scale / 2), 1, std::min(view.size.width, view.size.height));
  const cv::Size size(view.size.width / factor, view.size.height / factor);
  cv::Mat1f fine;
  cv::Mat1f coarse;
  cv::resize(as_mat(view)(cv::Rect({}, size * factor)), fine, size, 0, 0, cv::INTER_AREA);
  cv::GaussianBlur(fine, coarse, {}, 1.3 * scale / factor);
  cv::GaussianBlur(fine, fine, {}, 0.8 * scale / factor);
  const cv::Mat1f d(fine - coarse);
  const int step = std::max(1, static_cast<int>(std::lround(scale / factor)));
  cv::Mat1f greatest;
  cv::dilate(d, greatest, cv::Mat1b((4 * step) + 1, (4 * step) + 1, 1));

  std::vector<Blob> blobs;
  for (int y = step; y < d.rows - step; ++y) {
    for (int x = step; x < d.cols - step; ++x) {
      if (d(y, x) <= 0 || d(y, x) < greatest(y, x)) continue;
      // The edge of the holder curves one way only; a bead curves alike both ways.
      const float xx = d(y, x - step) + d(y, x + step) - (2 * d(y, x));
      const float yy = d(y - step, x) + d(y + step, x) - (2 * d(y, x));
      const float xy = (d(y - step, x - step) + d(y + step, x + step) - d(y - step, x + step) -
                        d(y + step, x - step)) /
                       4;
      if ((xx + yy) * (xx + yy) < 5 * ((xx * yy) - (xy * xy)))
        blobs.push_back({{((x + 0.5) * factor) - 0.5, ((y + 0.5) * factor) - 0.5}, d(y, x)});
    }
  }
  std::ranges::sort(blobs, std::greater(), &Blob::strength);
  blobs.resize(std::min(blobs.size(), most));
  return blobs;
}

/// The centroid of a shadow over the plane that fits the ring around it. A soft window, centred on
/// the last estimate, keeps the noise of the rim out and leaves a symmetric shadow unbiased.
std::optional<Point2> refine(const FloatFrame& view, Point2 centre, double scale) {
  const double inner = (2.2 * scale) + 1;
  const double outer = inner + std::max(2.0, scale);
  const auto for_pixels = [&](auto use) {
    for (auto y = static_cast<int>(centre[1] - outer); y <= centre[1] + outer; ++y) {
      for (auto x = static_cast<int>(centre[0] - outer); x <= centre[0] + outer; ++x) {
        if (!view.size.contains(x, y)) continue;
        use(x - centre[0], y - centre[1], std::hypot(x - centre[0], y - centre[1]), view(x, y));
      }
    }
  };
  constexpr int kRounds = 6;
  for (int round = 0; round < kRounds; ++round) {
    if (std::min({centre[0], centre[1], view.size.width - 1 - centre[0],
                  view.size.height - 1 - centre[1]}) < inner)
      return std::nullopt;
    std::vector<std::vector<double>> ring(3);
    std::vector<double> levels;
    for_pixels([&](double dx, double dy, double radius, float value) {
      if (radius < inner || radius > outer) return;
      ring[0].push_back(1);
      ring[1].push_back(dx);
      ring[2].push_back(dy);
      levels.push_back(value);
    });
    const std::vector<double> plane = least_squares(ring, levels);
    std::array<double, 3> sums{};
    for_pixels([&](double dx, double dy, double radius, float value) {
      const double window = std::clamp((inner - radius) / (0.3 * inner), 0.0, 1.0);
      const double mass = window * (value - plane[0] - (plane[1] * dx) - (plane[2] * dy));
      sums = {sums[0] + (mass * dx), sums[1] + (mass * dy), sums[2] + mass};
    });
    if (!(sums[2] > 0) || std::hypot(sums[0], sums[1]) > inner * sums[2]) return std::nullopt;
    centre = {centre[0] + (sums[0] / sums[2]), centre[1] + (sums[1] / sums[2])};
  }
  return centre;
}

}  // namespace

std::vector<double> find_bead_scales(const FloatFrame& line_integrals, int beads) {
  // A blob far enough down the order of strength speaks for the beads, as screws may outshine them.
  const std::array ranks = {(beads + 1) / 2, beads, (3 * beads / 2) + 2};
  std::array<float, ranks.size()> strongest{};
  std::vector<double> best(ranks.size(), 1);
  const double largest = std::min(line_integrals.size.width, line_integrals.size.height) / 30.0;
  for (int step = 0; std::pow(1.25, step) <= largest; ++step) {
    const double scale = std::pow(1.25, step);
    const std::vector<Blob> blobs = find_blobs(line_integrals, scale, ranks.back());
    for (std::size_t i = 0; i < ranks.size() && ranks.at(i) <= std::ssize(blobs); ++i) {
      const float strength = blobs[ranks.at(i) - 1].strength;
      if (strength <= strongest.at(i)) continue;
      strongest.at(i) = strength;
      best[i] = scale;
    }
  }
  best.erase(std::ranges::unique(best).begin(), best.end());
  return best;
}

std::vector<Point2> find_bead_shadows(const FloatFrame& line_integrals, double scale, int most) {
  std::vector<Blob> blobs = find_blobs(line_integrals, scale, most);
  if (blobs.empty()) return {};
  std::erase_if(blobs, [faint = blobs[blobs.size() / 4].strength / 4](const Blob& blob) {
    return blob.strength < faint;
  });
  std::vector<Point2> centres;
  for (const Blob& blob : blobs) {
    const auto is_near = [&](const Blob& other) {
      return std::hypot(other.centre[0] - blob.centre[0], other.centre[1] - blob.centre[1]) <
             (4 * scale) + 2;
    };
    if (std::ranges::count_if(blobs, is_near) > 1) continue;
    if (const auto centre = refine(line_integrals, blob.centre, scale)) centres.push_back(*centre);
  }
  return centres;
}

}  // namespace tomoprep
