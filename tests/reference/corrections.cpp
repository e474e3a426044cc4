#include "tests/reference/corrections.hpp"

#include <algorithm>
#include <numeric>

namespace reference {
namespace {

double average(const Line& values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

Line included(const Picture& in, const Picture& excluded) {
  Line values;
  for (std::size_t i = 0; i < in.values.size(); ++i) {
    if (excluded.values[i] == 0) values.push_back(in.values[i]);
  }
  return values;
}

bool is_dead(double dark, double flat) { return !std::isfinite(flat - dark) || flat - dark <= 0; }

}  // namespace

Picture mean(const std::vector<Picture>& frames) {
  return like(frames.front(), [&](int x, int y) {
    double sum = 0;
    for (const Picture& frame : frames) sum += frame.at(x, y);
    return sum / static_cast<double>(frames.size());
  });
}

double median(Line values) {
  std::ranges::sort(values);
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

Picture linearize(const Picture& in, const std::vector<Picture>& flats, const Line& levels) {
  return like(in, [&](int x, int y) {
    std::size_t k = 0;
    while (k + 2 < flats.size() && in.at(x, y) > flats[k + 1].at(x, y)) ++k;
    return std::lerp(
        levels[k], levels[k + 1],
        (in.at(x, y) - flats[k].at(x, y)) / (flats[k + 1].at(x, y) - flats[k].at(x, y)));
  });
}

Picture flat_field(const Picture& in, const Picture& dark, const Picture& flat) {
  return like(in, [&](int x, int y) {
    if (is_dead(dark.at(x, y), flat.at(x, y))) return 1.0;
    return (in.at(x, y) - dark.at(x, y)) / (flat.at(x, y) - dark.at(x, y));
  });
}

Picture dead_or(const Picture& dark, const Picture& flat, const Picture& marked) {
  return like(flat, [&](int x, int y) {
    return is_dead(dark.at(x, y), flat.at(x, y)) || marked.at(x, y) != 0 ? 1 : 0;
  });
}

Picture bad_pixels(const Picture& in, const Picture& bad, int max_radius) {
  return like(in, [&](int x, int y) {
    for (int radius = 1; bad.at(x, y) != 0 && radius <= max_radius; ++radius) {
      Line good;
      for (int j = y - radius; j <= y + radius; ++j) {
        for (int i = x - radius; i <= x + radius; ++i) {
          if (in.holds(i, j) && bad.at(i, j) == 0) good.push_back(in.at(i, j));
        }
      }
      if (!good.empty()) return median(good);
    }
    return in.at(x, y);
  });
}

Picture dead(const Picture& response, double noise) {
  const auto mirrored = [](int i, int n) {
    while (n > 1 && (i < 0 || i >= n)) i = i < 0 ? -i : (2 * (n - 1)) - i;
    return n > 1 ? i : 0;
  };
  const auto medians = [&](const Line& line, int) {
    const int n = static_cast<int>(line.size());
    Line out;
    for (int i = 0; i < n; ++i) {
      Line window;
      for (int k = i - 15; k <= i + 15; ++k) window.push_back(line[mirrored(k, n)]);
      out.push_back(median(window));
    }
    return out;
  };
  const Picture around = each_line(each_line(response, 'x', medians), 'y', medians);
  return like(response, [&](int x, int y) {
    const double g = response.at(x, y);
    const double m = around.at(x, y);
    return g <= 0 || g < 0.02 * m || (g < 5 * noise && m > 20 * noise) ? 1 : 0;
  });
}

double unlit_level(const Picture& response) {
  Line sorted = response.values;
  std::ranges::sort(sorted);
  const double rank = 0.9 * static_cast<double>(sorted.size() - 1);
  return 0.05 * std::lerp(sorted[static_cast<std::size_t>(std::floor(rank))],
                          sorted[static_cast<std::size_t>(std::ceil(rank))],
                          rank - std::floor(rank));
}

double lit_median(const Picture& response) {
  Line lit = response.values;
  std::erase_if(lit, [level = unlit_level(response)](double g) { return g < level; });
  return median(lit);
}

Picture unlit(const Picture& dark, const Picture& flat, const Picture& bad, int max_radius) {
  const Picture response = like(flat, [&](int x, int y) { return flat.at(x, y) - dark.at(x, y); });
  const Picture beam = bad_pixels(response, bad, max_radius);
  return like(beam, [&, level = unlit_level(response)](int x, int y) {
    return beam.at(x, y) < level ? 1 : 0;
  });
}

Picture outside(const Picture& in, const Picture& unlit, char axis, double threshold, int margin) {
  return each_line(in, axis, [&](const Line& line, int index) {
    const Line no_beam = line_of(unlit, axis, index);
    const int n = static_cast<int>(line.size());
    Line marks(n);
    for (const bool from_end : {false, true}) {
      const auto place = [&](int step) { return from_end ? n - 1 - step : step; };
      int run = 0;
      for (int step = 0; step < std::min(n, run + 3); ++step)
        run = no_beam[place(step)] != 0 ? step + 1 : run;
      while (run < n && line[place(run)] < rounded(threshold)) ++run;
      for (int step = 0; run > 0 && step < std::min(n, run + margin); ++step)
        marks[place(step)] = 1;
    }
    return marks;
  });
}

Picture field(const Picture& in, const Picture& outside, char axis) {
  return each_line(in, axis, [&](const Line& line, int index) {
    const Line marks = line_of(outside, axis, index);
    const int n = static_cast<int>(line.size());
    Line out(n, 1);
    for (int i = 0; i < n; ++i) {
      for (int distance = 0; distance < n; ++distance) {
        const bool before = i - distance >= 0 && marks[i - distance] == 0;
        if (!before && (i + distance >= n || marks[i + distance] != 0)) continue;
        out[i] = line[before ? i - distance : i + distance];
        break;
      }
    }
    return out;
  });
}

std::vector<Picture> lag(const std::vector<Picture>& frames, const Line& decay,
                         const Line& weight) {
  std::vector<Picture> out = frames;
  for (std::size_t pixel = 0; pixel < frames.front().values.size(); ++pixel) {
    Line s(decay.size());
    for (Picture& frame : out) {
      double numerator = frame.values[pixel];
      double denominator = 1;
      for (std::size_t n = 0; n < s.size(); ++n) {
        s[n] *= std::exp(-rounded(decay[n]));
        numerator -= rounded(weight[n]) * s[n];
        denominator += rounded(weight[n]);
      }
      for (double& sum : s) sum += numerator / denominator;
      frame.values[pixel] = denominator * std::max(numerator / denominator, 0.0);
    }
  }
  return out;
}

double deviation(const Picture& in, const Picture& excluded) {
  Line values = included(in, excluded);
  const double centre = average(values);
  for (double& value : values) value = (value - centre) * (value - centre);
  return std::sqrt(average(values));
}

Picture normalize(const Picture& in, const std::string& method, const Picture& excluded) {
  const Line values = included(in, excluded);
  if (values.empty()) return in;
  double offset = 0;
  double divisor = average(values);
  if (method == "zscore") {
    offset = average(values);
    divisor = deviation(in, excluded);
  } else if (method == "minmax") {
    offset = std::ranges::min(values);
    divisor = std::ranges::max(values) - offset;
  }
  if (divisor <= 0) return in;
  return like(in, [&](int x, int y) { return (in.at(x, y) - offset) / divisor; });
}

Picture all_but(const Picture& shape, int left, int top, int width, int height) {
  return like(shape, [&](int x, int y) {
    return x < left || y < top || x >= left + width || y >= top + height ? 1 : 0;
  });
}

Picture log(const Picture& in, double floor) {
  return like(in, [&](int x, int y) { return -std::log(std::max(in.at(x, y), rounded(floor))); });
}

}  // namespace reference
