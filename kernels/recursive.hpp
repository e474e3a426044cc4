#pragma once

// The arithmetic of a RecursiveFilter, y[i] = sum over n of h[|n|] x[i - n], on a chunk of a line.
// A chunk's own pixels reach its outputs through a dense matrix. All others reach them through tail
// sums, which each chunk *sends* both ways, a scan carries along the line, and each chunk
// *receives*.
//
// The model. The taps at even distances, and those at odd ones, are each a sum of ten exponentials:
//
//     h[n] ~ g(n) = sum over k of t_k(n),                for n >= 1
//     t_k(n) = w[k][n mod 2] r_k^n,                      r_k = exp(-rate(k))
//
// The rates are fixed, and fit_recursive() finds the weights w by least squares. The filter's taps
// are g(n) for n > 4, and exactly h[n] for n = 1 to 4, by the corrections e(n) = h[n] - g(n). Its
// centre tap makes the response to a constant exact. Call these taps f[n].
//
// The sums that a chunk sends. Chunk c has the pixels x_c[0] to x_c[31]. For each term k, and for
// q = 0 and 1, it sends what they add to the pixel q places into the next chunk (F), and into the
// chunk before, counted from that chunk's end (B):
//
//     F_c[k][q] = sum over j of t_k(32 + q - j) x_c[j]
//     B_c[k][q] = sum over j of t_k(1 + q + j) x_c[j]
//
// Two sums for each term suffice, because t_k(n + 2) = r_k^2 t_k(n). The chunk also sends its four
// nearest pixels each way, for the corrections. That makes 24 values in each direction.
//
// The recurrence. L_c arrives at chunk c from all earlier chunks, and R_c from all later ones:
//
//     L_(c+1)[k][q] = r_k^32 L_c[k][q] + F_c[k][q]
//     R_(c-1)[k][q] = r_k^32 R_c[k][q] + B_c[k][q]
//
// The four pixels go the same way with a factor of 0, so they reach only the next chunk. With the
// `zero` border, both recurrences start from 0. With `nearest`, they start from the line's end
// value times the steady state of a line of ones, F / (1 - r_k^32).
//
// The output. With m = 31 - j, and with x_c[i] in a neighbouring chunk if i < 0 or i > 31:
//
//     y_c[j] = sum over i = 0 to 31 of f[|j - i|] x_c[i]                     filter_within()
//            + sum over k of r_k^(j - j mod 2) L_c[k][j mod 2]               receive()
//            + sum over k of r_k^(m - m mod 2) R_c[k][m mod 2]               receive()
//            + sum over n = j + 1 to 4 of e(n) x_c[j - n]                    receive()
//            + sum over n = m + 1 to 4 of e(n) x_c[j + n]                    receive()
//
// In a RecursiveFilter, `within` holds f, `terms` t_k(1) to t_k(3), `near` e, `kept` r_k^32, and
// `beyond` the steady state.
//
// Two things shorten the arithmetic. The even and the odd pixels are each folded about their
// middle, into sums and differences; the taps are symmetric, so that halves the multiplications.
// And the slowest four terms' sums are interpolated from three other terms' (see kSummed).

#include <array>

#include "kernels/access_patterns.hpp"
#include "kernels/portable.hpp"

namespace tomoprep::recursive {

inline constexpr int kChunk = RecursiveFilter::kChunk;
inline constexpr int kTerms = RecursiveFilter::kTerms;
inline constexpr int kNear = RecursiveFilter::kNear;
inline constexpr int kCarried = RecursiveFilter::kCarried;
inline constexpr int kHalf = kChunk / 2;
inline constexpr int kFold = kChunk / 4;

using Chunk = std::array<float, kChunk>;
/// The values that cross from one chunk into the next: for each term, the sums for the receiver's
/// nearest pixel and for its second nearest; then the sender's kNear nearest pixels themselves.
using CarriedSums = std::array<float, kCarried>;

/// Returns a term's decay rate per pixel. scripts/find_ramp_rates.py searches for these rates, to
/// fit the tails of all the ramp's windows out to kMaxLength.
constexpr double rate(int term) {
  constexpr std::array<double, kTerms> kRates = {0.9338,   0.4538,  0.2206,   0.1015,    0.04373,
                                                 0.002422, 0.01775, 0.006808, 0.0007296, 0.0001175};
  return kRates[term];
}

/// Only the first kSummed terms are summed over a chunk's pixels. The others decay so slowly across
/// a chunk that their sums are interpolated from those of the last kNodes summed terms.
inline constexpr int kSummed = 6;
inline constexpr int kNodes = 3;

/// Returns exp(-rate * pixels), by a Taylor series so that it can be evaluated at compile time.
constexpr double decay(int term, int pixels) {
  double step = 1;
  for (int n = 24; n > 0; --n) step = 1 - (step * rate(term) / n);
  double result = 1;
  for (int n = 0; n < pixels; ++n) result *= step;
  return result;
}

/// A pair: element 0 goes with the sums of mirrored pixels, and element 1 with their differences.
template <class T>
using Both = std::array<T, 2>;

/// The weights that give each term's sums: from the folded pixels for the first kSummed terms, and
/// from the interpolation nodes for the rest.
struct Weights {
  std::array<Both<std::array<float, kFold>>, kSummed> of_pixels{};  ///< A cosh and a sinh.
  std::array<Both<std::array<float, kNodes>>, kTerms> of_nodes{};
};

constexpr Weights weights() {
  Weights all;
  for (int k = 0; k < kSummed; ++k) {
    for (int i = 0; i < kFold; ++i) {
      const double close = decay(k, 2 * i);
      const double far = decay(k, 2 * (kHalf - 1 - i));
      all.of_pixels[k][0][i] = static_cast<float>((close + far) / 2);
      all.of_pixels[k][1][i] = static_cast<float>((close - far) / 2);
    }
  }
  // Lagrange interpolation in the square of the rate, in which cosh and sinh / rate are smooth.
  constexpr int kFirstNode = kSummed - kNodes;
  const auto square = [](int k) { return rate(k) * rate(k); };
  for (int k = kSummed; k < kTerms; ++k) {
    for (int n = kFirstNode; n < kSummed; ++n) {
      double share = decay(k, kHalf - 1) / decay(n, kHalf - 1);
      for (int m = kFirstNode; m < kSummed; ++m) {
        if (m != n) share *= (square(k) - square(m)) / (square(n) - square(m));
      }
      all.of_nodes[k][0][n - kFirstNode] = static_cast<float>(share);
      all.of_nodes[k][1][n - kFirstNode] = static_cast<float>(share * rate(k) / rate(n));
    }
  }
  return all;
}

template <std::size_t kCount>
TOMOPREP_PORTABLE float dot(const std::array<float, kCount>& weights, const float* values) {
  float sum = weights[0] * values[0];
  TOMOPREP_UNROLL
  for (std::size_t i = 1; i < kCount; ++i) sum = mad(weights[i], values[i], sum);
  return sum;
}

template <std::size_t kCount>
TOMOPREP_PORTABLE void spread(const std::array<float, kCount>& weights, float value, float* sums) {
  TOMOPREP_UNROLL
  for (std::size_t i = 0; i < kCount; ++i) sums[i] = mad(weights[i], value, sums[i]);
}

/// A folded chunk. For the even pixels and for the odd ones, it holds the sums of pixels that
/// mirror each other, from the outside in, and then their differences.
using Folded = std::array<std::array<float, kHalf>, 2>;

TOMOPREP_PORTABLE Folded fold(const Chunk& pixels) {
  Folded folded{};
  TOMOPREP_UNROLL
  for (int j = 0; j < kHalf; ++j) {
    const float early = pixels[j];
    const float late = pixels[kChunk - 2 - j + (2 * (j % 2))];
    folded[j % 2][j / 2] = late + early;
    folded[j % 2][kFold + (j / 2)] = late - early;
  }
  return folded;
}

/// The transpose of fold().
TOMOPREP_PORTABLE Chunk unfold(const Folded& folded) {
  Chunk pixels{};
  TOMOPREP_UNROLL
  for (int j = 0; j < kHalf; ++j) {
    const float sum = folded[j % 2][j / 2];
    const float difference = folded[j % 2][kFold + (j / 2)];
    pixels[j] = sum - difference;
    pixels[kChunk - 2 - j + (2 * (j % 2))] = sum + difference;
  }
  return pixels;
}

/// Splits a folded chunk into its symmetric and antisymmetric parts under reversal of the whole
/// chunk. This linear map is its own transpose.
TOMOPREP_PORTABLE Folded by_symmetry(const Folded& folded) {
  Folded parts{};
  TOMOPREP_UNROLL
  for (int i = 0; i < kHalf; ++i) {
    const float even = folded[0][i];
    const float odd = folded[1][i];
    parts[0][i] = i < kFold ? even + odd : even - odd;
    parts[1][i] = i < kFold ? even - odd : -even - odd;
  }
  return parts;
}

/// Returns the index of element (i, j <= i) in a packed symmetric matrix. Elements are stored in
/// the order in which times() uses them.
constexpr int packed(int i, int j) { return (i * (i + 1) / 2) + (i == j ? 0 : j + 1); }

/// Multiplies a packed symmetric matrix by a vector. An off-diagonal element is used twice in a
/// row, so it is fetched once.
TOMOPREP_PORTABLE std::array<float, kHalf> times(const RecursiveFilter::Within::value_type& matrix,
                                                 const std::array<float, kHalf>& in) {
  std::array<float, kHalf> out{};
  TOMOPREP_UNROLL
  for (int i = 0; i < kHalf; ++i) {
    out[i] = matrix[packed(i, i)] * in[i];
    TOMOPREP_UNROLL
    for (int j = 0; j < kHalf; ++j) {
      if (j >= i) continue;
      out[i] = mad(matrix[packed(i, j)], in[j], out[i]);
      out[j] = mad(matrix[packed(i, j)], in[i], out[j]);
    }
  }
  return out;
}

/// Returns what the chunk's own pixels add to its outputs, still folded.
TOMOPREP_PORTABLE Folded filter_within(const RecursiveFilter::Within& within,
                                       const Folded& folded) {
  const Folded parts = by_symmetry(folded);
  return by_symmetry({times(within[0], parts[0]), times(within[1], parts[1])});
}

/// Carried values for both directions: those that a chunk sends (F and B), or those that arrive at
/// it (L and R).
struct Sent {
  CarriedSums forward{};
  CarriedSums backward{};
};

/// Returns the tail sums that a chunk sends to later and to earlier chunks. `folded` is
/// fold(pixels).
TOMOPREP_PORTABLE Sent send(const RecursiveFilter& filter, const Chunk& pixels,
                            const Folded& folded) {
  Sent sent;
  TOMOPREP_UNROLL
  for (int i = 0; i < kNear; ++i) {
    sent.forward[(2 * kTerms) + i] = pixels[kChunk - 1 - i];
    sent.backward[(2 * kTerms) + i] = pixels[i];
  }
  constexpr Weights kWeights = weights();
  std::array<Both<std::array<float, kTerms>>, 2> sums{};  // Indexed by pixel parity.
  TOMOPREP_UNROLL
  for (int k = 0; k < kTerms; ++k) {
    std::array<float, 2> ahead{};
    std::array<float, 2> behind{};
    TOMOPREP_UNROLL
    for (int parity = 0; parity < 2; ++parity) {
      TOMOPREP_UNROLL
      for (int odd = 0; odd < 2; ++odd) {
        std::array<float, kTerms>& own = sums[parity][odd];
        own[k] = k < kSummed
                     ? dot(kWeights.of_pixels[k % kSummed][odd], &folded[parity][odd * kFold])
                     : dot(kWeights.of_nodes[k][odd], &own[kSummed - kNodes]);
      }
      ahead[parity] = sums[parity][0][k] + sums[parity][1][k];
      behind[parity] = sums[parity][0][k] - sums[parity][1][k];
    }
    const std::array<float, 3>& tap = filter.terms[k];
    sent.forward[2 * k] = mad(tap[0], ahead[1], tap[1] * ahead[0]);
    sent.forward[(2 * k) + 1] = mad(tap[1], ahead[1], tap[2] * ahead[0]);
    sent.backward[2 * k] = mad(tap[0], behind[0], tap[1] * behind[1]);
    sent.backward[(2 * k) + 1] = mad(tap[1], behind[0], tap[2] * behind[1]);
  }
  return sent;
}

/// Returns the chunk's outputs: `out`, from filter_within(), plus the tails that the scan has
/// carried in from both sides.
TOMOPREP_PORTABLE Chunk receive(const RecursiveFilter& filter, Folded out, const Sent& arrived) {
  constexpr Weights kWeights = weights();
  std::array<Both<std::array<float, kTerms>>, 2> sums{};  // Indexed by pixel parity.
  TOMOPREP_UNROLL
  // Fold the sums that arrive from the two sides, as the pixels are folded.
  for (int i = 0; i < 2 * kTerms; ++i) {
    // A pixel's parity is the other one when counted from the chunk's end.
    const float early = arrived.forward[i];
    const float late = arrived.backward[i ^ 1];
    sums[i % 2][0][i / 2] = late + early;
    sums[i % 2][1][i / 2] = late - early;
  }
  TOMOPREP_UNROLL
  // Spread each term over the pixels; the interpolated terms go through their nodes.
  for (int k = kTerms - 1; k >= 0; --k) {
    TOMOPREP_UNROLL
    for (int i = 0; i < 4; ++i) {
      const int odd = i % 2;
      std::array<float, kTerms>& own = sums[i / 2][odd];
      if (k >= kSummed) spread(kWeights.of_nodes[k][odd], own[k], &own[kSummed - kNodes]);
      if (k < kSummed)
        spread(kWeights.of_pixels[k % kSummed][odd], own[k], &out[i / 2][odd * kFold]);
    }
  }
  Chunk pixels = unfold(out);
  TOMOPREP_UNROLL
  // Correct the near taps that reach into the neighbouring chunks.
  for (int j = 0; j < kNear; ++j) {
    TOMOPREP_UNROLL
    for (int i = 0; i < kNear; ++i) {
      if (i + j >= kNear) continue;
      float& late = pixels[kChunk - 1 - j];
      pixels[j] = mad(filter.near[i + j], arrived.forward[(2 * kTerms) + i], pixels[j]);
      late = mad(filter.near[i + j], arrived.backward[(2 * kTerms) + i], late);
    }
  }
  return pixels;
}

}  // namespace tomoprep::recursive
