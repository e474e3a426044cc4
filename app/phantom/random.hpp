#pragma once

#include <boost/random/normal_distribution.hpp>
#include <boost/random/poisson_distribution.hpp>
#include <boost/random/taus88.hpp>
#include <boost/random/uniform_real_distribution.hpp>

#include <cstdint>
#include <random>

#include "app/phantom/detector.hpp"

namespace tomoprep::phantom {

/// A seeded stream of random numbers. It uses Boost's distributions, which give the same numbers on
/// every platform; the standard library's need not.
class Random {
 public:
  Random(std::uint64_t seed, Purpose purpose, int frame = 0, int row = 0) {
    std::seed_seq sequence{seed, seed >> 32, static_cast<std::uint64_t>(purpose),
                           static_cast<std::uint64_t>(frame), static_cast<std::uint64_t>(row)};
    engine_.seed(sequence);
  }

  double uniform(double low, double high) {
    return boost::random::uniform_real_distribution<double>(low, high)(engine_);
  }
  /// Returns a uniform integer in [0, count).
  int below(int count) { return static_cast<int>(uniform(0, count)); }
  double normal(double deviation) {
    return boost::random::normal_distribution<double>(0, deviation)(engine_);
  }
  double poisson(double mean) {
    return mean > 0 ? static_cast<double>(
                          boost::random::poisson_distribution<std::int64_t>(mean)(engine_))
                    : 0;
  }

 private:
  boost::random::taus88 engine_;
};

}  // namespace tomoprep::phantom
