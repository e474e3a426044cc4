#pragma once

#include <memory>
#include <span>
#include <vector>

#include "kernels/access_patterns.hpp"

namespace tomoprep {

/// Returns a transform length of at least `least` at which both back ends' FFTs are fast.
int fast_length(int least);

/// The tables of a LineFilter that depend on its taps.
struct LineTables {
  std::vector<LineFilter::Complex> spectrum;
  std::vector<float> first_weights;
  std::vector<float> last_weights;
  std::vector<float>
      block_spectrum;  ///< In the order in which kernels/cuda/block_fft.cuh reads it.
};

/// Makes the tables of a LineFilter, for out[i] = sum over k of taps[k] in[i + k - r], with 2r + 1
/// taps. Taps that reach further than a line is long are folded in, so the cost stops growing with
/// r.
class LineTableMaker {
 public:
  /// Prepares for lines of `samples` pixels. With `in_block`, it also serves a LineFilter::InBlock,
  /// if the taps are symmetric and the lines are short enough and not reflected.
  LineTableMaker(std::span<const double> taps, int samples, Border border, bool in_block);
  ~LineTableMaker();
  LineTableMaker(const LineTableMaker&) = delete;
  LineTableMaker& operator=(const LineTableMaker&) = delete;

  /// The taps must have the number and the symmetry of the constructor's. Tables that it has made
  /// before are overwritten without allocating.
  void make(std::span<const double> taps, LineTables& tables);

  int length = 0;
  int reach = 0;
  int block_radix = 0;
  std::vector<LineFilter::Complex> block_twiddles;

 private:
  class Transform;

  void add_end_weights(std::span<const double> taps, LineTables& tables) const;
  void add_block_spectrum(std::span<const double> taps, std::vector<float>& gains);

  int samples_;
  Border border_;
  std::unique_ptr<Transform> whole_;
  std::unique_ptr<Transform> in_block_;
};

}  // namespace tomoprep
