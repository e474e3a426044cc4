#include "base/least_squares.hpp"

#include <Eigen/QR>

namespace tomoprep {

std::vector<double> least_squares(std::span<const std::vector<double>> columns,
                                  std::span<const double> target) {
  using Column = Eigen::Map<const Eigen::VectorXd>;
  const Eigen::Index rows = std::ssize(target);
  Eigen::MatrixXd matrix(rows, std::ssize(columns));
  for (Eigen::Index j = 0; j < matrix.cols(); ++j) matrix.col(j) = Column(columns[j].data(), rows);
  const Eigen::VectorXd x = matrix.colPivHouseholderQr().solve(Column(target.data(), rows));
  return {x.begin(), x.end()};
}

}  // namespace tomoprep
