#pragma once

// A scanner's side of the public interface.

#include <mutex>
#include <string>
#include <tomoprep/tomoprep.hpp>
#include <vector>

#include "tests/support/trial.hpp"

namespace tomoprep::test {

using namespace std::chrono_literals;

/// Long enough for any frame, and short enough for a test that would hang to fail instead.
inline constexpr auto kLongWait = 120s;

/// Counts from a panel with defects, for stages that use the state, the angles and the mAs.
class Rig {
 public:
  static constexpr double kDecay = 0.3;
  static constexpr double kWeight = 0.2;

  explicit Rig(BackendKind backend, int views = 6, Size frame_size = {67, 41});

  [[nodiscard]] v1::Calibration calibration() const;
  [[nodiscard]] v1::Pipeline build() const;
  /// A sweep as planned, with other angles and mAs for each view.
  [[nodiscard]] v1::Sweep sweep() const;
  /// Its id is its view.
  [[nodiscard]] v1::Frame frame(int view) const;

  /// What a fresh run on files would make of the frames, with these angles and mAs.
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

/// Of a result that is done and on the host.
FloatFrame pixels_of(const v1::Result& result);
/// The next result, which has to come.
v1::Result next_of(v1::Pipeline& pipeline);
/// The pixels of the next results.
Frames take(v1::Pipeline& pipeline, std::size_t count);

}  // namespace tomoprep::test
