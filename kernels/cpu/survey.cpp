#include "kernels/cpu/survey.hpp"

#include <tbb/parallel_for.h>

namespace tomoprep::cpu {

void take_survey(const Survey& survey, const View& view, PlanMemory memory, ViewSurvey& result) {
  constexpr int kMost = ViewSurvey::kMostCells;
  const int columns = std::max(survey.frame.size.width, survey.region.size.width);
  constexpr int kRowsEach = 32;
  tbb::parallel_for(0, survey.rows(), kRowsEach, [&](int first) {
    for (int row = first; row < std::min(first + kRowsEach, survey.rows()); ++row) {
      for (int column = 0; column < columns; ++column) survey.average(view, memory, column, row);
    }
  });
  for (int list = 0; list < Survey::kLists; ++list) {
    for (int index = 0; index < kMost; ++index) survey.summarize(memory, list, index, result);
  }
  if (view.thumbnail == nullptr) return;
  std::array<Survey::Range, kMost> ranges{};
  for (int column = 0; column < kMost; ++column) ranges[column] = survey.range_in(memory, column);
  for (int column = 0; column < kMost; ++column) survey.draw(view, memory, column, ranges.data());
}

}  // namespace tomoprep::cpu
