// For given decays the response is linear in the level and the weights, so those come from least
// squares, and only the decays are searched for.

#include "data/calibrate/fit_lag.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <opencv2/core.hpp>
#include <opencv2/core/optim.hpp>

#include "data/error.hpp"

namespace tomoprep::calibrate {
namespace {

constexpr double kFastest = 5;

class Misfit final : public cv::MinProblemSolver::Function {
 public:
  Misfit(const std::vector<double>& signal, int terms) : signal_(signal), terms_(terms) {}

  /// The simplex needs two dimensions at least; a spare one has no effect.
  [[nodiscard]] int getDims() const override { return std::max(terms_, 2); }
  double calc(const double* logs) const override { return fit(logs).residual; }

  /// A series cannot tell a decay much slower than itself from an offset.
  [[nodiscard]] double slowest() const { return 0.1 / static_cast<double>(signal_.size()); }

  /// `logs` are the decays' logarithms.
  LagFit fit(const double* logs) const {
    const int frames = static_cast<int>(signal_.size());
    const double peak = std::ranges::max(signal_);
    LagFit result;
    for (int n = 0; n < terms_; ++n)
      result.decay.push_back(std::clamp(std::exp(logs[n]), slowest(), kFastest));
    std::ranges::sort(result.decay, std::greater());
    cv::Mat_<double> basis(frames, terms_ + 1);
    cv::Mat_<double> seen(frames, 1);
    for (int k = 0; k < frames; ++k) {
      seen(k) = signal_[k] / peak;
      basis(k, 0) = seen(k) > 0.5 ? 1 : 0;
      for (int n = 1; n <= terms_; ++n)
        basis(k, n) = basis(k, 0) + (k > 0 ? std::exp(-result.decay[n - 1]) * basis(k - 1, n) : 0);
    }
    // The tube's output varies from pulse to pulse, so the lit frames count for less.
    for (int k = 0; k < frames; ++k) {
      const double trust = basis(k, 0) > 0 ? 0.1 : 1;
      seen(k) *= trust;
      basis.row(k) *= trust;
    }
    cv::Mat_<double> solution;
    cv::solve(basis, seen, solution, cv::DECOMP_SVD);
    for (int n = 1; n <= terms_; ++n) result.weight.push_back(solution(n) / solution(0));
    result.residual = cv::norm(basis * solution - seen) / std::sqrt(frames);
    return result;
  }

 private:
  const std::vector<double>& signal_;
  int terms_;
};

LagFit fit_terms(const std::vector<double>& signal, int terms) {
  const auto misfit = cv::makePtr<Misfit>(signal, terms);
  if (terms == 0) return misfit->fit(nullptr);
  const int dimensions = misfit->getDims();
  const auto solver =
      cv::DownhillSolver::create(misfit, cv::Mat_<double>(1, dimensions, 0.7),
                                 {cv::TermCriteria::MAX_ITER | cv::TermCriteria::EPS, 2000, 1e-10});
  LagFit best{.decay = {}, .weight = {}, .residual = INFINITY};
  for (const double shift : {0.2, 0.5, 0.8}) {
    cv::Mat_<double> logs(1, dimensions);
    for (int n = 0; n < dimensions; ++n)
      logs(n) =
          std::lerp(std::log(kFastest), std::log(10 * misfit->slowest()), (n + shift) / terms);
    solver->minimize(logs);
    if (LagFit found = misfit->fit(logs[0]); found.residual < best.residual)
      best = std::move(found);
  }
  return best;
}

}  // namespace

double mean_signal(const Frame& frame, const Frame& dark, const Mask& bad) {
  std::vector<float> values;
  for (std::size_t i = 0; i < frame.pixels.size(); ++i) {
    if (bad.pixels[i] == 0 && std::isfinite(frame.pixels[i]))
      values.push_back(frame.pixels[i] - dark.pixels[i]);
  }
  if (values.empty()) return 0;
  const auto first = values.begin() + (std::ssize(values) / 100);
  const auto last = values.end() - (std::ssize(values) / 100);
  std::nth_element(values.begin(), first, values.end());
  std::nth_element(first, last - 1, values.end());
  return std::accumulate(first, last, 0.0) / static_cast<double>(last - first);
}

LagFit fit_lag(const std::vector<double>& signal, int terms) {
  const double peak = std::ranges::max(signal);
  const auto after = std::ranges::find_if(signal.rbegin(), signal.rend(),
                                          [&](double level) { return level > peak / 2; }) -
                     signal.rbegin();
  if (peak <= 0 || after < 3) {
    throw DataError(
        "the step response needs lit frames and then at least 3 with the beam off, but ",
        peak <= 0 ? "none is brighter than the dark" : concat("it ends with ", after));
  }
  const auto most = static_cast<int>((after - 1) / 2);
  if (terms > most)
    throw DataError(counted(terms, "term"), " of lag need over ", 2 * terms,
                    " frames with the beam off, not ", after);
  if (terms > 0) return fit_terms(signal, terms);

  // Another term has to earn its two parameters, by the Bayesian information criterion.
  const auto frames = static_cast<double>(signal.size());
  const double needed = std::pow(frames, -1.5 / frames);
  LagFit best = fit_terms(signal, 0);
  for (int count = 1; count <= std::min(4, most) && best.residual > 1e-7; ++count) {
    LagFit next = fit_terms(signal, count);
    if (next.residual > needed * best.residual || std::ranges::min(next.weight) <= 0) break;
    best = std::move(next);
  }
  return best;
}

}  // namespace tomoprep::calibrate
