#pragma once

// The arithmetic of a RecursiveFilter on one chunk of a line.
//
// A chunk's own pixels reach its outputs through a dense matrix. All others reach them through sums
// that decay from chunk to chunk, since the taps at even distances, and those at odd ones, are each
// a weighted sum of exp(-rate n). So a chunk *sends* its sums to either side, a scan carries them
// along the line, and each chunk *receives* what arrives.
//
// The even and the odd pixels are each folded about their middle, into sums and differences. The
// taps are symmetric, so that halves every product.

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
/// What crosses from one chunk into the next: for each term, the sums for the receiver's nearest
/// pixel and for its second nearest; then the sender's kNear nearest pixels themselves.
using CarriedSums = std::array<float, kCarried>;

/// Per pixel. They were searched for to fit the tails of all the ramp's windows out to kMaxLength.
constexpr double rate(int term) {
  constexpr std::array<double, kTerms> kRates = {0.9338,   0.4538,  0.2206,   0.1015,    0.04373,
                                                 0.002422, 0.01775, 0.006808, 0.0007296, 0.0001175};
  return kRates[term];
}

/// Only so many terms are summed over a chunk's pixels. The others change so slowly across it that
/// they are interpolated from the last kNodes of these.
inline constexpr int kSummed = 6;
inline constexpr int kNodes = 3;

/// exp(-rate * pixels), in a form that the compiler can work out.
constexpr double decay(int term, int pixels) {
  double step = 1;
  for (int n = 24; n > 0; --n) step = 1 - (step * rate(term) / n);
  double result = 1;
  for (int n = 0; n < pixels; ++n) result *= step;
  return result;
}

/// For the sums of mirrored pixels, and for their differences.
template <class T>
using Both = std::array<T, 2>;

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
  // Lagrange's formula in the square of the rate, in which cosh and sinh / rate are smooth.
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

/// By parity: the sums of pixels that mirror each other, from the outside in, then the differences.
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

/// The part that stays as it is when the whole chunk is reversed, and the part that changes sign.
/// It is its own transpose.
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

/// Where element (i, j <= i) of a symmetric matrix is stored: in the order of use.
constexpr int packed(int i, int j) { return (i * (i + 1) / 2) + (i == j ? 0 : j + 1); }

/// Each element is used twice in a row, so it is fetched once.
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

/// What the chunk's own pixels add to its outputs.
TOMOPREP_PORTABLE Folded filter_within(const RecursiveFilter::Within& within,
                                       const Folded& folded) {
  const Folded parts = by_symmetry(folded);
  return by_symmetry({times(within[0], parts[0]), times(within[1], parts[1])});
}

/// The chunk's share of what goes to later chunks and to earlier ones.
struct Sent {
  CarriedSums forward{};
  CarriedSums backward{};
};

TOMOPREP_PORTABLE Sent send(const RecursiveFilter& filter, const Chunk& pixels,
                            const Folded& folded) {
  Sent sent;
  TOMOPREP_UNROLL
  for (int i = 0; i < kNear; ++i) {
    sent.forward[(2 * kTerms) + i] = pixels[kChunk - 1 - i];
    sent.backward[(2 * kTerms) + i] = pixels[i];
  }
  constexpr Weights kWeights = weights();
  std::array<Both<std::array<float, kTerms>>, 2> sums{};  // By parity.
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

/// The chunk's outputs, from filter_within() and from what the scan has brought from both sides.
TOMOPREP_PORTABLE Chunk receive(const RecursiveFilter& filter, Folded out, const Sent& arrived) {
  constexpr Weights kWeights = weights();
  std::array<Both<std::array<float, kTerms>>, 2> sums{};  // By parity.
  TOMOPREP_UNROLL
  for (int i = 0; i < 2 * kTerms; ++i) {
    // A pixel's parity is the other one when counted from the chunk's end.
    const float early = arrived.forward[i];
    const float late = arrived.backward[i ^ 1];
    sums[i % 2][0][i / 2] = late + early;
    sums[i % 2][1][i / 2] = late - early;
  }
  TOMOPREP_UNROLL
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
