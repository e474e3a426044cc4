// For given decays and exposures the response is linear in the level and the weights, so those come
// from least squares, and only the decays are searched for. A frame in which the beam switches has
// an exposure between 0 and 1, which is solved for in turn with the weights.

#include "analysis/fit_lag.hpp"

#include <opencv2/core.hpp>
#include <opencv2/core/optim.hpp>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/error.hpp"
#include "base/order_statistics.hpp"

namespace tomoprep::calibrate {
namespace {

constexpr double kFastest = 5;

/// A step response normalised to its peak, with each frame's exposure from 0 to 1.
struct Step {
  std::vector<double> signal;
  std::vector<double> exposures;
  std::vector<int> partial;  ///< The frames whose exposure is to be solved for, in order.
};

class Misfit final : public cv::MinProblemSolver::Function {
 public:
  Misfit(const Step& step, int terms) : step_(step), terms_(terms) {}

  /// The downhill simplex needs at least two dimensions; a spare one has no effect.
  [[nodiscard]] int getDims() const override { return std::max(terms_, 2); }
  double calc(const double* logs) const override { return fit(logs).residual; }

  /// The lower bound on a decay rate. A decay much slower than the series looks like an offset.
  [[nodiscard]] double slowest() const { return 0.1 / static_cast<double>(step_.signal.size()); }

  /// Fits the weights and the partial exposures for given decays, whose logarithms are `logs`.
  LagFit fit(const double* logs) const {
    LagFit result;
    for (int n = 0; n < terms_; ++n)
      result.decay.push_back(std::clamp(std::exp(logs[n]), slowest(), kFastest));
    std::ranges::sort(result.decay, std::greater());
    std::vector<double> exposures = step_.exposures;
    // A partial frame affects the others only through its afterglow, so a few rounds converge.
    constexpr int kRounds = 4;
    for (int round = 0; round < kRounds; ++round) {
      const double level = solve(exposures, result);
      for (const int k : step_.partial)
        exposures[k] += (step_.signal[k] / level) - result.response(exposures)[k];
    }
    result.exposures = std::move(exposures);
    return result;
  }

 private:
  /// Fills in the weights and the residual. Returns what a rested panel's first frame reads.
  double solve(const std::vector<double>& exposures, LagFit& result) const {
    const int frames = static_cast<int>(exposures.size());
    cv::Mat_<double> basis(frames, terms_ + 1);
    cv::Mat_<double> seen(step_.signal, true);
    for (int k = 0; k < frames; ++k) basis(k, 0) = exposures[k];
    for (int n = 1; n <= terms_; ++n) {
      const double kept = std::exp(-result.decay[n - 1]);
      for (int k = 0; k < frames; ++k)
        basis(k, n) = exposures[k] + (k > 0 ? kept * basis(k - 1, n) : 0);
    }
    // Lit frames get a low weight, as the tube's output varies from pulse to pulse. Partial frames
    // get none, as they fit any model.
    for (int k = 0; k < frames; ++k) {
      const bool is_partial = std::ranges::count(step_.partial, k) > 0;
      const double trust = is_partial ? 0 : (exposures[k] > 0 ? 0.1 : 1);
      seen(k) *= trust;
      for (int n = 0; n <= terms_; ++n) basis(k, n) *= trust;
    }
    cv::Mat_<double> solution;
    cv::solve(basis, seen, solution, cv::DECOMP_SVD);
    result.weight.clear();
    for (int n = 1; n <= terms_; ++n) result.weight.push_back(solution(n) / solution(0));
    result.residual = cv::norm(basis * solution - seen) / std::sqrt(frames);
    return cv::sum(solution)[0];
  }

  const Step& step_;
  int terms_;
};

LagFit fit_terms(const Step& step, int terms) {
  const auto misfit = cv::makePtr<Misfit>(step, terms);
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

/// Fits `terms` terms or, if that is 0, as many as the data supports, up to `most`.
LagFit fit_step(const Step& step, int terms, int most) {
  if (terms > 0) return fit_terms(step, terms);
  // A further term must cut the residual enough to justify its two parameters, by a penalty in the
  // style of the Bayesian information criterion.
  const auto frames = static_cast<double>(step.signal.size());
  const double needed = std::pow(frames, -1.5 / frames);
  LagFit best = fit_terms(step, 0);
  for (int count = 1; count <= std::min(4, most) && best.residual > 1e-7; ++count) {
    LagFit next = fit_terms(step, count);
    if (next.residual > needed * best.residual || std::ranges::min(next.weight) <= 0) break;
    best = std::move(next);
  }
  return best;
}

/// Makes a Step in which a frame is lit if it is over half the peak. Frames next to a switch of the
/// beam may be partial, but one lit frame keeps its full exposure to fix the level.
Step step_of(const std::vector<double>& signal, double peak) {
  Step step;
  for (const double level : signal) {
    step.signal.push_back(level / peak);
    step.exposures.push_back(level > peak / 2 ? 1 : 0);
  }
  const std::vector<double>& lit = step.exposures;
  const auto first = static_cast<int>(std::ranges::find(lit, 1) - lit.begin());
  auto last = static_cast<int>(lit.size()) - 1;
  while (last >= 0 && lit[last] != 1) --last;
  if (first > 0) step.partial.push_back(first - 1);
  if (last - first >= 2) step.partial.insert(step.partial.end(), {first, last});
  return step;
}

}  // namespace

std::vector<double> LagFit::response(const std::vector<double>& lit) const {
  std::vector<double> read = lit;
  for (std::size_t n = 0; n < weight.size(); ++n) {
    const double kept = std::exp(-decay[n]);
    double trapped = 0;
    for (std::size_t k = 0; k < lit.size(); ++k) {
      trapped = (kept * trapped) + lit[k];
      read[k] += weight[n] * trapped;
    }
  }
  for (double& level : read) level /= std::reduce(weight.begin(), weight.end(), 1.0);
  return read;
}

double mean_signal(const FloatFrame& frame, const FloatFrame& dark, const Mask& bad) {
  std::vector<float> values;
  for (std::size_t i = 0; i < frame.pixels.size(); ++i) {
    if (bad.pixels[i] == 0 && std::isfinite(frame.pixels[i]))
      values.push_back(frame.pixels[i] - dark.pixels[i]);
  }
  if (values.empty()) return 0;
  values = without_extremes(std::move(values));
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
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
  Step step = step_of(signal, peak);
  LagFit whole = fit_step(step, terms, most);
  // The first dark frame says most about the fast terms. It is treated as partial only if it has
  // far more signal than the afterglow extrapolated back from the later frames.
  const int first_dark = static_cast<int>(std::ssize(signal) - after);
  const auto fewer = static_cast<int>((after - 2) / 2);
  if (fewer < std::max(terms, 1)) return whole;
  step.partial.push_back(first_dark);
  LagFit cut = fit_step(step, terms, fewer);
  const double beam = cut.exposures[first_dark];
  const double afterglow = cut.response(cut.exposures)[first_dark] - beam;
  return beam > std::max(0.01, afterglow / 2) ? cut : whole;
}

double afterglow_factor(const LagFit& lag, const std::vector<double>& signals,
                        const std::vector<int>& kept) {
  if (kept.size() < 3) return 1;
  // The exposure of a frame that was left out of the mean is estimated from its level.
  std::vector<double> lit(signals.size());
  for (std::size_t k = 0; k < lit.size(); ++k)
    lit[k] = std::max(0.0, signals[k] / signals[kept[0]]);
  for (const int k : kept) lit[k] = 1;
  const std::vector<double> rising = lag.response(lit);
  const auto mean = [&](const std::vector<double>& values) {
    double sum = 0;
    for (const int k : kept) sum += values[k];
    return sum / static_cast<double>(kept.size());
  };
  const double level = mean(signals);
  const double factor = mean(rising);
  double off_steady = 0;
  double off_rising = 0;
  for (const int k : kept) {
    off_steady += std::pow(signals[k] - level, 2);
    off_rising += std::pow(signals[k] - (level * rising[k] / factor), 2);
  }
  return off_rising < off_steady / 2 ? factor : 1;
}

void LagRemover::remove(FloatFrame& frame, const FloatFrame& dark) {
  trapped_.resize(lag_.weight.size(), FloatFrame(frame.size));
  const auto total = static_cast<float>(std::reduce(lag_.weight.begin(), lag_.weight.end(), 1.0));
  for (std::size_t n = 0; n < trapped_.size(); ++n) {
    const auto kept = static_cast<float>(std::exp(-lag_.decay[n]));
    for (std::size_t i = 0; i < frame.pixels.size(); ++i) {
      trapped_[n].pixels[i] *= kept;
      frame.pixels[i] -= static_cast<float>(lag_.weight[n]) * trapped_[n].pixels[i];
    }
  }
  for (FloatFrame& trapped : trapped_) {
    for (std::size_t i = 0; i < frame.pixels.size(); ++i)
      trapped.pixels[i] += (frame.pixels[i] - dark.pixels[i]) / total;
  }
}

}  // namespace tomoprep::calibrate
