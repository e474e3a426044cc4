#include "tests/reference/filters.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <numbers>
#include <numeric>
#include <tuple>

#include "tests/reference/corrections.hpp"

namespace reference {
namespace {

double extended(const Line& line, int i, char border) {
  const int n = static_cast<int>(line.size());
  if (border == 'z' && (i < 0 || i >= n)) return 0;
  if (border == 'n') return line[std::clamp(i, 0, n - 1)];
  while (i < 0 || i >= n) i = i < 0 ? -1 - i : (2 * n) - 1 - i;
  return line[i];
}

Picture correlate(const Picture& in, char axis, const Line& taps, const std::string& border) {
  const int r = static_cast<int>(taps.size()) / 2;
  return each_line(in, axis, [&](const Line& line, int) {
    Line out(line.size());
    for (int i = 0; i < std::ssize(line); ++i) {
      for (int k = 0; k <= 2 * r; ++k) out[i] += taps[k] * extended(line, i + k - r, border[0]);
    }
    return out;
  });
}

Line bell(double sigma) {
  if (sigma == 0) return {1};
  const int r = static_cast<int>(std::floor((4 * sigma) + 0.5));
  Line taps;
  double sum = 0;
  for (int k = -r; k <= r; ++k) sum += taps.emplace_back(std::exp(-std::pow(k / sigma, 2) / 2));
  for (double& tap : taps) tap /= sum;
  return taps;
}

Line forward(const Line& x, const Line& a, double b, bool steady) {
  Line y(x.size());
  double before = steady ? b * x[0] / (1 - a[0]) : 0;
  for (std::size_t i = 0; i < x.size(); ++i) y[i] = before = (a[i] * before) + (b * x[i]);
  return y;
}

Line reversed(const Line& line) { return {line.rbegin(), line.rend()}; }

double window(const std::string& name, double q) {
  if (name == "shepp_logan") return q == 0 ? 1 : std::sin(kPi * q / 2) / (kPi * q / 2);
  if (name == "cosine") return std::cos(kPi * q / 2);
  if (name == "hamming") return 0.54 + (0.46 * std::cos(kPi * q));
  if (name == "hann") return (1 + std::cos(kPi * q)) / 2;
  return 1;
}

/// h[0] to h[count - 1], by five-point Gauss-Legendre rules on panels of under half a period.
Line ramp_taps(const Ramp& ramp, int count) {
  const double inner = std::sqrt(5 - (2 * std::sqrt(10.0 / 7))) / 3;
  const double outer = std::sqrt(5 + (2 * std::sqrt(10.0 / 7))) / 3;
  const double heavy = (322 + (13 * std::sqrt(70.0))) / 900;
  const double light = (322 - (13 * std::sqrt(70.0))) / 900;
  const std::array<std::array<double, 2>, 5> rule = {
      {{-outer, light}, {-inner, heavy}, {0, 128.0 / 225}, {inner, heavy}, {outer, light}}};

  const double fc = rounded(ramp.cutoff) / 2;
  const int panels = (2 * count) + 64;
  const double slope = ramp.slice_cutoff > 0 ? std::abs(std::tan(ramp.angle * kPi / 180)) /
                                                   (rounded(ramp.slice_cutoff) / 2)
                                             : 0;
  const double half = (slope * fc > 1 ? 1 / slope : fc) / panels / 2;
  Line h(count);
  for (int panel = 0; panel < panels; ++panel) {
    // Each node's term times exp(2 pi i f n), which is turned on by one step for each n. A panel's
    // nodes turn side by side, so that none waits for its own last step.
    struct Turning {
      double step_cos, step_sin, cosine, sine;
    };
    std::array<Turning, 5> nodes{};
    std::ranges::transform(rule, nodes.begin(), [&](const auto& node_and_weight) {
      const auto [node, weight] = node_and_weight;
      const double f = ((2 * panel) + 1 + node) * half;
      const double term = 2 * weight * half * f * window(ramp.window, f / fc) *
                          window("hann", f * slope) / ramp.pitch;
      return Turning{std::cos(2 * kPi * f), std::sin(2 * kPi * f), term, 0};
    });
    for (double& tap : h) {
      double sum = 0;
      for (auto& [step_cos, step_sin, cosine, sine] : nodes) {
        sum += cosine;
        const double next = (cosine * step_cos) - (sine * step_sin);
        sine = (sine * step_cos) + (cosine * step_sin);
        cosine = next;
      }
      tap += sum;
    }
  }
  return h;
}

/// ramp_taps(), each worked out once: it takes count x count steps, and many views share it.
const Line& kept_ramp_taps(const Ramp& ramp, int count) {
  static std::map<std::tuple<std::string, double, double, double, double, int>, Line> kept;
  Line& taps = kept[{ramp.window, ramp.cutoff, ramp.pitch, ramp.slice_cutoff,
                     ramp.slice_cutoff > 0 ? ramp.angle : 0, count}];
  if (taps.empty()) taps = ramp_taps(ramp, count);
  return taps;
}

}  // namespace

Picture separable(const Picture& in, const Line& taps_x, const Line& taps_y,
                  const std::string& border) {
  return correlate(correlate(in, 'x', taps_x, border), 'y', taps_y, border);
}

Picture gaussian(const Picture& in, double sigma_x, double sigma_y, const std::string& border) {
  return separable(in, bell(rounded(sigma_x)), bell(rounded(sigma_y)), border);
}

Picture recurrence(const Picture& in, const Picture& a, double b, char axis,
                   const std::string& direction, bool steady) {
  return each_line(in, axis, [&](Line line, int index) {
    const Line factors = line_of(a, axis, index);
    if (direction != "backward") line = forward(line, factors, rounded(b), steady);
    if (direction != "forward")
      line = reversed(forward(reversed(line), reversed(factors), rounded(b), steady));
    return line;
  });
}

Picture despeckle(const Picture& in, int size, double threshold, const std::string& mode,
                  double per_photon) {
  return like(in, [&](int x, int y) {
    Line around;
    for (int j = y - (size / 2); j <= y + (size / 2); ++j) {
      for (int i = x - (size / 2); i <= x + (size / 2); ++i)
        around.push_back(in.at(std::clamp(i, 0, in.width - 1), std::clamp(j, 0, in.height - 1)));
    }
    const double m = median(around);
    const double own = in.at(x, y);
    const bool applies = mode == "both" || (mode == "bright" ? own > m : own < m);
    const bool is_noise = std::abs(own - m) < 5 * std::sqrt(per_photon * std::abs(m));
    return applies && !is_noise && std::abs(own - m) > rounded(threshold) * std::abs(m) ? m : own;
  });
}

Picture denoise(const Picture& in, double a, double s, double k) {
  const auto mirrored = [](int place, int length) {
    while (place < 0 || place >= length) place = place < 0 ? -1 - place : (2 * length) - 1 - place;
    return place;
  };
  const Picture wide = generate(in.width + 8, in.height + 8, [&](int x, int y) {
    const double counts = in.at(mirrored(x - 4, in.width), mirrored(y - 4, in.height));
    return 2 / a * std::sqrt(std::max(0.0, (a * counts) + (3 * a * a / 8) + (s * s)));
  });
  const auto g = [&](int x, int y) { return wide.at(x + 4, y + 4); };
  return like(in, [&](int x, int y) {
    double sum = 0;
    double weights = 0;
    for (int n = 0; n < 49; ++n) {
      const int u = x + (n % 7) - 3;
      const int v = y + (n / 7) - 3;
      double squares = 0;
      for (int j = -1; j <= 1; ++j) {
        for (int i = -1; i <= 1; ++i) squares += std::pow(g(x + i, y + j) - g(u + i, v + j), 2);
      }
      const double weight = std::exp(-std::max(0.0, (squares / 9) - 2));
      sum += weight * g(u, v);
      weights += weight;
    }
    const double root = std::sqrt(1.5);
    const double mean = std::max(sum / weights, root);
    const double photons = (mean * mean / 4) + (root / (4 * mean)) - (11 / (8 * mean * mean)) +
                           (5 * root / (8 * std::pow(mean, 3))) - 0.125 - (s * s / (a * a));
    const double estimate = a * std::max(0.0, photons);
    const double kept = std::sqrt(
        s == 0 ? 1 / k : ((a * estimate / k) + (s * s / (k * k))) / ((a * estimate) + (s * s)));
    return (kept * in.at(x, y)) + ((1 - kept) * estimate);
  });
}

Picture deglare(const Picture& in, double fraction, double range_x, double range_y, int period_x,
                int period_y) {
  const auto nearest = [](int i, int n, int period) {
    return i < (n + period) / 2 ? std::min(i, n - 1) : 0;
  };
  const auto frequency = [](int k, int period) {
    return std::min(k, period - k) / static_cast<double>(period);
  };
  // A response that is even in each axis acts on Hartley transforms as it does on Fourier's.
  const auto along_y = [](const Picture& image) {
    const auto n = static_cast<std::size_t>(image.height);
    Line cas(n);
    for (std::size_t i = 0; i < n; ++i)
      cas[i] = std::sqrt(2.0 / static_cast<double>(n)) *
               std::cos((2 * kPi * static_cast<double>(i) / static_cast<double>(n)) - (kPi / 4));
    Picture out = filled(image, 0);
    const auto width = static_cast<std::size_t>(image.width);
    for (std::size_t k = 0; k < n; ++k) {
      for (std::size_t i = 0; i < n; ++i) {
        const double weight = cas[i * k % n];
        for (std::size_t x = 0; x < width; ++x)
          out.values[(k * width) + x] += weight * image.values[(i * width) + x];
      }
    }
    return out;
  };
  const auto both = [&](const Picture& image) {
    return along_y(transpose(along_y(transpose(image))));
  };
  const Picture bins = both(generate(period_x, period_y, [&](int x, int y) {
    return in.at(nearest(x, in.width, period_x), nearest(y, in.height, period_y));
  }));
  const Picture out = both(like(bins, [&](int x, int y) {
    const double f = std::hypot(range_x * frequency(x, period_x), range_y * frequency(y, period_y));
    return bins.at(x, y) / (1 - fraction + (fraction * std::exp(-2 * kPi * f)));
  }));
  return like(in, [&](int x, int y) { return out.at(x, y); });
}

Picture scatter(const Picture& in, const Scatter& model, const Picture& excluded) {
  const Picture total = like(in, [&](int x, int y) { return std::max(in.at(x, y), 1e-6); });
  Picture primary = total;
  Picture estimate = filled(in, 0);
  for (int done = 0; done < model.iterations; ++done) {
    const Picture source = like(in, [&](int x, int y) {
      const double p = primary.at(x, y);
      return p < 1 && excluded.at(x, y) == 0
                 ? std::pow(p, model.alpha) * std::pow(-std::log(p), model.beta)
                 : 0;
    });
    estimate = filled(in, 0);
    for (std::size_t k = 0; k < model.widths.size(); ++k) {
      const Picture spread = gaussian(source, model.widths[k] / model.pitch_x,
                                      model.widths[k] / model.pitch_y, "zero");
      estimate = like(in, [&](int x, int y) {
        return estimate.at(x, y) + (model.amplitudes[k] * spread.at(x, y));
      });
    }
    primary = like(in, [&](int x, int y) {
      const double p = primary.at(x, y);
      return std::max(total.at(x, y) * p / (p + estimate.at(x, y)), 1e-9);
    });
  }
  return like(in, [&](int x, int y) {
    const double most = model.max_fraction * std::max(in.at(x, y), 0.0);
    return in.at(x, y) - std::min(estimate.at(x, y), most);
  });
}

Picture ramp(const Picture& in, const Ramp& ramp) {
  const int n = ramp.axis == 'x' ? in.width : in.height;
  const Line& h = kept_ramp_taps(ramp, n);
  // h[|k|] for k from 1 - n to n - 1.
  Line both_sides = reversed(h);
  both_sides.insert(both_sides.end(), h.begin() + 1, h.end());
  // t[i], the sum of all taps beyond i. The taps of both sides and the centre sum to 0.
  Line t(n);
  for (int i = 0; i < n; ++i) t[i] = i == 0 ? -h[0] / 2 : t[i - 1] - h[i];
  return each_line(in, ramp.axis, [&](const Line& p, int) {
    Line out(n);
    for (int i = 0; i < n; ++i) {
      out[i] = std::transform_reduce(p.begin(), p.end(), both_sides.begin() + (n - 1 - i), 0.0);
      if (ramp.pad == "edge") out[i] += (p[0] * t[i]) + (p[n - 1] * t[n - 1 - i]);
    }
    return out;
  });
}

}  // namespace reference
