#pragma once

// A simulated scanner that drives the public interface.

#include <tomoprep/tomoprep.hpp>

#include <mutex>
#include <string>
#include <vector>

#include "tests/support/trial.hpp"

namespace tomoprep::test {

using namespace std::chrono_literals;

/// A timeout long enough for any frame, which makes a hung test fail instead of waiting for ever.
inline constexpr auto kLongWait = 120s;

/// Random counts from a panel with defects, and a stage list that uses state, the angles and the
/// mAs.
class Rig {
 public:
  static constexpr double kDecay = 0.3;
  static constexpr double kWeight = 0.2;

  explicit Rig(BackendKind backend, int views = 6, Size frame_size = {67, 41});

  [[nodiscard]] v1::Calibration calibration() const;
  [[nodiscard]] v1::Pipeline build() const;
  /// The planned sweep, with a different angle and mAs for each view.
  [[nodiscard]] v1::Sweep sweep() const;
  /// Returns a view's frame, whose id is the view's index.
  [[nodiscard]] v1::Frame frame(int view) const;

  /// The expected results: the frames through a newly built executor, with these angles and mAs.
  [[nodiscard]] Frames fresh(const v1::Sweep& planned) const;
  /// Takes all frames through the pipeline, one at a time.
  [[nodiscard]] Frames scan(v1::Pipeline& pipeline, const v1::Sweep& planned) const;

  /// All warnings and other messages so far, a line each.
  [[nodiscard]] std::string messages() const;

  Size size;
  std::string toml;
  Frames frames;
  CalibrationMaps maps;
  v1::Options options;

 private:
  BackendKind backend_;
  std::vector<std::vector<std::byte>> samples_;
  mutable std::mutex mutex_;
  std::string messages_;
};

/// Returns the pixels of a result, which must be done and in host memory.
FloatFrame pixels_of(const v1::Result& result);
/// Waits for the next result. Throws if none comes within kLongWait.
v1::Result next_of(v1::Pipeline& pipeline);
/// Waits for the next `count` results, and returns their pixels.
Frames take(v1::Pipeline& pipeline, std::size_t count);

}  // namespace tomoprep::test
