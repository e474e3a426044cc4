#pragma once

// The cases tagged [validation] prove the corrections against the phantom's ground truth, and print
// the figures of docs/validation.md.

#include <cmath>
#include <iomanip>
#include <iostream>

#include "tests/support/program.hpp"
#include "tests/support/trial.hpp"

namespace tomoprep::test {

inline double figure(const std::string& what, double value) {
  std::cout << "figure: " << what << ": " << std::setprecision(4) << value << '\n';
  return value;
}

/// The root mean square of a - b inside `region`, over all views.
inline double rms_difference(const Frames& a, const Frames& b, Rect region) {
  double sum = 0;
  for (std::size_t view = 0; view < a.size(); ++view) {
    for (int y = region.y; y < region.y + region.height; ++y) {
      for (int x = region.x; x < region.x + region.width; ++x)
        sum += std::pow(a[view](x, y) - b.at(view)(x, y), 2);
    }
  }
  return std::sqrt(sum / static_cast<double>(a.size() * region.size().pixels()));
}

/// The share of its error that a correction removes.
inline double removed(const Frames& faulty, const Frames& corrected, const Frames& clean,
                      Rect region) {
  return 1 - (rms_difference(corrected, clean, region) / rms_difference(faulty, clean, region));
}

/// The phantom at an eighth of the detector's resolution.
inline constexpr Size kPhantomSize{352, 448};
inline constexpr std::string_view kPhantom = "phantom --no-step --size 352x448 ";

/// The phantom's option for `count` views, or for `fewer` under a sanitizer, which is many times
/// slower and looks at the code's paths rather than at the figures.
inline std::string views_option([[maybe_unused]] int count, [[maybe_unused]] int fewer) {
#ifdef TOMOPREP_SANITIZED
  return concat(" --views ", fewer, ' ');
#else
  return concat(" --views ", count, ' ');
#endif
}

/// What `tomoprep run ARGUMENTS` puts out. It also stays in out.npy.
inline Frames result_of(const Scratch& folder, BackendKind backend, const std::string& arguments) {
  must(folder, "run --overwrite -o out.npy " + arguments + on(backend));
  return load(folder / "out.npy");
}

}  // namespace tomoprep::test
