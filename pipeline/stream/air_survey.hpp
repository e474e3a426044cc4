#pragma once

#include <cstdint>
#include <vector>

#include "base/index_list.hpp"
#include "kernels/view.hpp"

namespace tomoprep {

/// Judges a sweep's air levels together, once all its views have been seen. The kernels know only
/// earlier views, so they mistake the object for air if the first view shows none.
class AirSurvey {
 public:
  /// The survey holds up to `views` views, and ignores any more.
  AirSurvey(int searches, int views);

  /// Records a view's readings. Views must be added in the order in which they were processed.
  void add(std::uint64_t view, const ViewCounts& counts);

  /// Writes corrected levels into `levels` for the first air search that needs them. `levels` is
  /// empty or has an entry for each view. False if there is nothing to correct.
  bool revise(std::vector<AirLevels>& levels) const;

  /// The views whose own peak was taken for air, although the other views show that they have none.
  [[nodiscard]] IndexList mistaken() const;

 private:
  struct Entry {
    std::uint64_t view;
    std::array<AirReading, kAirSearches> readings;
  };

  /// The best estimate of each entry's air level.
  [[nodiscard]] std::vector<float> judge(int search) const;

  int searches_;
  std::size_t room_;
  std::vector<Entry> entries_;
};

}  // namespace tomoprep
