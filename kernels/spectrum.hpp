#pragma once

#include <memory>
#include <span>
#include <vector>

#include "kernels/access_patterns.hpp"

namespace tomoprep {

/// A transform length of at least `least` that both back ends' FFTs are fast at.
int fast_length(int least);

/// The tables of a LineFilter, for out[i] = sum over k of taps[k] in[i + k - r], with 2r + 1 taps.
/// Taps that reach further than a line is long are folded in, so the cost stops growing with r.
class LineTables {
 public:
  /// For lines of `samples`. With `in_block`, it also has the tables of a LineFilter::InBlock, if
  /// the taps are symmetric and the lines short enough, and not reflected.
  LineTables(std::span<const double> taps, int samples, Border border, bool in_block);
  ~LineTables();
  LineTables(const LineTables&) = delete;
  LineTables& operator=(const LineTables&) = delete;

  /// Changes to as many other taps of the same symmetry, without allocating.
  void take(std::span<const double> taps);

  int length = 0;
  int reach = 0;
  std::vector<LineFilter::Complex> spectrum;
  std::vector<float> first_weights;
  std::vector<float> last_weights;

  // In the order in which kernels/cuda/block_fft.cuh reads them.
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
