#include "kernels/recursive_fit.hpp"

#include <kissfft/kissfft.hh>

#include <algorithm>
#include <cmath>
#include <complex>
#include <numeric>
#include <vector>

#include "base/least_squares.hpp"
#include "kernels/recursive.hpp"

namespace tomoprep {
namespace {

using recursive::kChunk;
using recursive::kHalf;
using recursive::kNear;
using recursive::kTerms;
using Column = std::vector<double>;

constexpr int kLength = RecursiveFilter::kMaxLength;

/// Returns term k at the distances of one parity, and 0 at the others. As in the taps, the last
/// element is the sum over all further distances.
Column term(int k, int parity) {
  const double step = recursive::decay(k, 2);
  Column values(kLength + 1);
  double value = recursive::decay(k, 2 - parity);
  // The loop stops short of subnormal values, which are slow to multiply.
  for (int n = 2 - parity; n < kLength && value > 1e-100; n += 2) {
    values[n] = value;
    value *= step;
  }
  values[kLength] = value / (1 - step);
  return values;
}

/// Applies the fit's weights, sqrt(distance). Errors far out weigh more, since they add up at low
/// frequencies, where the allowance is small. The near taps get no weight, as they are made exact
/// afterwards.
Column weighted(std::span<const double> values) {
  Column result(values.begin(), values.end());
  for (int n = 0; n < kLength; ++n) result[n] *= n > kNear ? std::sqrt(n) : 0;
  return result;
}

/// Whether the fitted taps' response is within the allowance at every frequency.
bool is_within(std::span<const double> taps, const Column& fitted, Allowance allowed) {
  // The taps and their errors are real and even, so one complex transform gives both spectra.
  constexpr int kPoints = 4 * kLength;
  std::vector<std::complex<double>> both(kPoints);
  for (int n = 0; n <= kLength; ++n) {
    both[n] = both[(kPoints - n) % kPoints] = {taps[n], fitted[n] - taps[n]};
  }
  std::vector<std::complex<double>> spectrum(kPoints);
  kissfft<double>(kPoints, false).transform(both.data(), spectrum.data());
  return std::ranges::all_of(spectrum, [&](std::complex<double> at) {
    return std::abs(at.imag()) <= (allowed.relative * std::abs(at.real())) + allowed.absolute;
  });
}

/// Sets `within` to the chunk's own Toeplitz matrix, in the basis that filter_within() works in.
void set_within(RecursiveFilter& filter, const Column& taps) {
  std::array<recursive::Folded, kChunk> basis{};
  for (int n = 0; n < kChunk; ++n) {
    recursive::Chunk impulse{};
    impulse[n] = 1;
    basis[n] = recursive::by_symmetry(recursive::fold(impulse));
  }
  const auto element = [&](int part, int i, int j) {
    double sum = 0;
    for (int m = 0; m < kChunk; ++m) {
      for (int n = 0; n < kChunk; ++n) {
        sum += basis[m][part][i] * taps[std::abs(m - n)] * basis[n][part][j];
      }
    }
    return static_cast<float>(sum / 16);  // Each basis vector has four entries of 1 or -1.
  };
  for (int part = 0; part < 2; ++part) {
    for (int i = 0; i < kHalf; ++i) {
      for (int j = 0; j <= i; ++j)
        filter.within[part][recursive::packed(i, j)] = element(part, i, j);
    }
  }
}

/// Sets `beyond` to the values that an endless line of ones carries into a chunk.
void set_beyond(RecursiveFilter& filter) {
  recursive::Chunk ones{};
  ones.fill(1);
  filter.beyond = recursive::send(filter, ones, recursive::fold(ones)).forward;
  for (int i = 0; i < recursive::kCarried; ++i) filter.beyond[i] /= 1 - filter.kept[i];
}

}  // namespace

std::optional<RecursiveFilter> fit_recursive(std::span<const double> taps, Allowance allowed,
                                             Axis axis, bool keeps_ends) {
  std::vector<Column> terms(2 * kTerms);
  std::vector<Column> columns(terms.size());
  for (int i = 0; i < 2 * kTerms; ++i) {
    terms[i] = term(i / 2, i % 2);
    columns[i] = weighted(terms[i]);
  }
  const Column weights = least_squares(columns, weighted(taps));

  RecursiveFilter filter{.axis = axis, .keeps_ends = keeps_ends};
  Column fitted(kLength + 1);
  for (int i = 0; i < 2 * kTerms; ++i) {
    filter.kept[i] = static_cast<float>(recursive::decay(i / 2, kChunk));
    for (int n = 1; n <= kLength; ++n) fitted[n] += weights[i] * terms[i][n];
    for (int n = 1; n <= 3; ++n)
      filter.terms[i / 2][n - 1] += static_cast<float>(weights[i] * terms[i][n]);
  }
  for (int n = 1; n <= kNear; ++n) {
    filter.near[n - 1] = static_cast<float>(taps[n] - fitted[n]);
    fitted[n] = taps[n];
  }
  // The centre tap is chosen to make the response to a constant exact.
  fitted[0] = taps[0] + (2 * (std::reduce(taps.begin() + 1, taps.end()) -
                              std::reduce(fitted.begin() + 1, fitted.end())));
  if (!is_within(taps, fitted, allowed)) return std::nullopt;
  set_within(filter, fitted);
  if (keeps_ends) set_beyond(filter);
  return filter;
}

}  // namespace tomoprep
