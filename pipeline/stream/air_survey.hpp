#pragma once

#include <cstdint>
#include <vector>

#include "base/index_list.hpp"
#include "kernels/view.hpp"

namespace tomoprep {

/// A sweep's air levels, judged together once all its views have been seen. The kernels can only
/// look back, and so take a first view that shows no air for air.
class AirSurvey {
 public:
  /// It has room for so many views, and passes over any more.
  AirSurvey(int searches, int views);

  /// In the order in which the views were processed.
  void add(std::uint64_t view, const ViewCounts& counts);

  /// Fills in `levels`, which has an entry for each view or none yet, for the first search whose
  /// levels were not the best ones. False if all were.
  bool revise(std::vector<AirLevels>& levels) const;

  /// The views whose own peak was taken for air, and that the others show to have none.
  [[nodiscard]] IndexList mistaken() const;

 private:
  struct Entry {
    std::uint64_t view;
    std::array<AirReading, kAirSearches> readings;
  };

  /// The best level for each entry.
  [[nodiscard]] std::vector<float> judge(int search) const;

  int searches_;
  std::size_t room_;
  std::vector<Entry> entries_;
};

}  // namespace tomoprep
