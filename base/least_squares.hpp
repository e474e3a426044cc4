#pragma once

#include <span>
#include <vector>

namespace tomoprep {

/// Solves the linear least-squares problem: the x that minimises |sum of x[j] columns[j] - target|.
/// It uses pivoted QR, so nearly parallel columns lose no more digits than they must. A column that
/// depends on the others gets the weight 0.
std::vector<double> least_squares(std::span<const std::vector<double>> columns,
                                  std::span<const double> target);

}  // namespace tomoprep
