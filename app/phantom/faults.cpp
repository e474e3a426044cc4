#include "app/phantom/faults.hpp"

#include <opencv2/imgproc.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "analysis/opencv.hpp"
#include "base/error.hpp"

namespace tomoprep::phantom {
namespace {

constexpr std::array kFaults = {
    FaultInfo{"lag", &Faults::lag, 0.05, 0.5},
    FaultInfo{"glare", &Faults::glare, 0.08, 0.9},
    FaultInfo{"scatter", &Faults::scatter, 0.1, 2},
    FaultInfo{"nonlinearity", &Faults::nonlinearity, 0.1, 0.2},
    FaultInfo{"hardening", &Faults::hardening, 0.2, 0.5},
    FaultInfo{"drift", &Faults::drift, 0.08, 0.5},
    FaultInfo{"collimator", &Faults::collimator, 0.04, 0.45},
    FaultInfo{"saturation", &Faults::saturation, 16383, 65535},
    FaultInfo{"hits", &Faults::hits, 0.001, 0.1},
};

/// The transmission of a beam with two equal spectral halves, whose attenuations lie the fraction
/// `hardening` above and below the mean.
double hardened(double line_integral, double hardening) {
  return (std::exp(-(1 + hardening) * line_integral) + std::exp(-(1 - hardening) * line_integral)) /
         2;
}

}  // namespace

std::span<const FaultInfo> all_faults() { return kFaults; }

void Faults::turn_on(std::string_view request) {
  const std::string_view name = request.substr(0, request.find('='));
  std::vector<std::string> known = {"all", "none"};
  if (request == "none") *this = {};
  for (const FaultInfo& fault : kFaults) {
    known.emplace_back(fault.name);
    if (request == "all" || request == fault.name) {
      this->*fault.strength = fault.usual;
    } else if (name == fault.name) {
      const double strength = to_number(request.substr(name.size() + 1)).value_or(-1);
      if (std::isnan(strength) || strength < 0 || strength > fault.most) {
        throw UsageError("--fault ", request, ": the strength must be a number in [0, ", fault.most,
                         ']');
      }
      this->*fault.strength = strength;
      return;
    }
  }
  if (std::ranges::count(known, request) == 0)
    throw UsageError("unknown fault '", request, "'; ", suggestion(name, known));
}

double Faults::glare_range_mm(const Geometry& geometry) {
  // The range is at least two pixels, so that any detector samples the glare.
  return std::max(
      {2.0, 2 * geometry.pitch(Axis::x, "phantom"), 2 * geometry.pitch(Axis::y, "phantom")});
}

double Faults::mas(int view) const { return 1 + (drift * std::cos(0.9 * view)); }

std::vector<double> Faults::hardening_inverse() const {
  constexpr int kSamples = 100;
  constexpr int kDegree = 4;
  constexpr double kThickest = 4;
  cv::Mat_<double> powers(kSamples, kDegree);
  cv::Mat_<double> truth(kSamples, 1);
  for (int i = 0; i < kSamples; ++i) {
    truth(i) = kThickest * i / kSamples;
    for (int k = 0; k < kDegree; ++k)
      powers(i, k) = std::pow(-std::log(hardened(truth(i), hardening)), k + 1);
  }
  cv::Mat_<double> solution;
  cv::solve(powers, truth, solution, cv::DECOMP_SVD);
  std::vector<double> coefficients = {0};
  coefficients.insert(coefficients.end(), solution.begin(), solution.end());
  return coefficients;
}

FloatFrame Faults::aperture(const Geometry& geometry, Size size) const {
  constexpr double kPenumbraMm = 2;
  constexpr double kLeak = 0.01;
  const double roll = radians(1.5);
  FloatFrame open(size, 1);
  const Axis axis = geometry.sweep_axis;
  // A pixel's coordinate along an axis, in mm from the frame's centre.
  const auto place = [&](Axis along, int x, int y) {
    return ((along == Axis::x ? x : y) - ((size.along(along) - 1) / 2.0)) *
           geometry.pitch(along, "phantom");
  };
  const double half_opening =
      (0.5 - collimator) * size.along(axis) * geometry.pitch(axis, "phantom");
  for (int y = 0; y < size.height && collimator > 0; ++y) {
    for (int x = 0; x < size.width; ++x) {
      const double across_blades =
          (place(axis, x, y) * std::cos(roll)) + (place(other(axis), x, y) * std::sin(roll));
      const double lit =
          std::clamp((half_opening - std::abs(across_blades)) / kPenumbraMm, 0.0, 1.0);
      open(x, y) = static_cast<float>(std::lerp(kLeak, 1.0, lit));
    }
  }
  return open;
}

FloatFrame Faults::transmit(const FloatFrame& line_integrals, const Geometry& geometry) const {
  FloatFrame signal = aperture(geometry, line_integrals.size);
  FloatFrame source(signal.size);
  for (std::size_t i = 0; i < signal.pixels.size(); ++i) {
    // Each photon that is scattered once has to get through the whole object.
    const double primary = hardened(line_integrals.pixels[i], hardening);
    signal.pixels[i] *= static_cast<float>(primary);
    source.pixels[i] = signal.pixels[i] * static_cast<float>(-std::log(primary));
  }
  cv::Mat total = as_mat(signal);
  for (std::size_t k = 0; k < 2 && scatter > 0; ++k) {
    const double width = scatter_widths_mm()[k];
    cv::Mat spread;
    cv::GaussianBlur(as_mat(source), spread, {}, width / geometry.pitch(Axis::x, "phantom"),
                     width / geometry.pitch(Axis::y, "phantom"), cv::BORDER_CONSTANT);
    total += scatter_amplitudes()[k] * spread;
  }
  return signal;
}

void Faults::add_glare(FloatFrame& signal, const Geometry& geometry) const {
  if (glare == 0) return;
  const double b = glare_range_mm(geometry);
  const double dx = geometry.pitch(Axis::x, "phantom") / b;
  const double dy = geometry.pitch(Axis::y, "phantom") / b;
  const Size reach = signal.size;
  cv::Mat_<float> spread((2 * reach.height) + 1, (2 * reach.width) + 1);
  for (int y = 0; y < spread.rows; ++y) {
    for (int x = 0; x < spread.cols; ++x) {
      const double square =
          1 + std::pow((x - reach.width) * dx, 2) + std::pow((y - reach.height) * dy, 2);
      spread(y, x) =
          static_cast<float>(dx * dy / (2 * std::numbers::pi * square * std::sqrt(square)));
    }
  }
  // The rest of the kernel's unit integral lies beyond the frame, where it would weight replicated
  // edge values. The kernel's rim does the same, so the rest is added there.
  const double rest = (1 - cv::sum(spread)[0]) / (2 * (spread.rows + spread.cols));
  for (cv::Mat rim :
       {spread.row(0), spread.row(spread.rows - 1), spread.col(0), spread.col(spread.cols - 1)})
    rim += rest;
  cv::Mat total = as_mat(signal);
  cv::Mat veil;
  cv::filter2D(total, veil, -1, spread, {-1, -1}, 0, cv::BORDER_REPLICATE);
  cv::addWeighted(total, 1 - glare, veil, glare, 0, total);
}

void Afterglow::add_to(FloatFrame& signal) {
  if (weights_.front() == 0) return;
  trapped_.resize(weights_.size(), std::vector<double>(signal.pixels.size()));
  const FloatFrame exposure = signal;
  for (std::size_t n = 0; n < weights_.size(); ++n) {
    const double remaining = std::exp(-Faults::lag_decays()[n]);
    for (std::size_t i = 0; i < signal.pixels.size(); ++i) {
      trapped_[n][i] = (remaining * trapped_[n][i]) + (weights_[n] * exposure.pixels[i]);
      signal.pixels[i] += static_cast<float>(trapped_[n][i]);
    }
  }
}

}  // namespace tomoprep::phantom
