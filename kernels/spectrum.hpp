#pragma once

#include <memory>
#include <span>
#include <vector>

#include "kernels/access_patterns.hpp"

namespace tomoprep {

/// Returns a transform length of at least `least` at which both back ends' FFTs are fast.
int fast_length(int least);

/// The tables of a LineFilter, for out[i] = sum over k of taps[k] in[i + k - r], with 2r + 1 taps.
/// Taps that reach further than a line is long are folded in, so the cost stops growing with r.
class LineTables {
 public:
  /// Builds the tables for lines of `samples` pixels. With `in_block`, it also builds those of a
  /// LineFilter::InBlock, if the taps are symmetric and the lines are short enough and not
  /// reflected.
  LineTables(std::span<const double> taps, int samples, Border border, bool in_block);
  ~LineTables();
  LineTables(const LineTables&) = delete;
  LineTables& operator=(const LineTables&) = delete;

  /// Recomputes the tables for new taps of the same number and symmetry, without allocating.
  void take(std::span<const double> taps);

  int length = 0;
  int reach = 0;
  std::vector<LineFilter::Complex> spectrum;
  std::vector<float> first_weights;
  std::vector<float> last_weights;

  // The tables of a LineFilter::InBlock, in the order in which kernels/cuda/block_fft.cuh reads
  // them.
  int block_radix = 0;
  std::vector<float> block_spectrum;
  std::vector<LineFilter::Complex> block_twiddles;

 private:
  class Transform;

  void take_end_weights(std::span<const double> taps);
  void take_in_block(std::span<const double> taps);

  int samples_;
  Border border_;
  std::unique_ptr<Transform> whole_;
  std::unique_ptr<Transform> in_block_;
};

}  // namespace tomoprep
