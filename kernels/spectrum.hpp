#pragma once

#include <span>
#include <vector>

#include "kernels/cores.hpp"

namespace tomoprep {

/// A transform length of at least `least` that both back ends' FFTs are fast at.
int fast_length(int least);

/// The tables of a LineFilter.
struct LineTables {
  int length = 0;
  int reach = 0;
  std::vector<LineFilter::Complex> spectrum;
  std::vector<float> first_weights;
  std::vector<float> last_weights;
};

/// For out[i] = sum over k of taps[k] in[i + k - r], with 2r + 1 taps, on lines of `samples`.
/// Taps that reach further than a line is long are folded in, so the cost stops growing with r.
LineTables line_tables(std::span<const double> taps, int samples, Border border);

/// The tables of a LineFilter::InBlock, in the order in which kernels/cuda/block_fft.cuh reads
/// them.
struct InBlockTables {
  int radix = 0;
  std::vector<float> spectrum;
  std::vector<LineFilter::Complex> twiddles;
};

/// Empty unless the taps are symmetric and the rows short enough, and not reflected.
InBlockTables in_block_tables(std::span<const double> taps, int samples, Border border);

}  // namespace tomoprep
