#include <fftw3.h>

#include <mutex>
#include <new>

#include "kernels/cpu/fft.hpp"

namespace tomoprep::cpu {
namespace {

/// Returns the lock around FFTW's planner, which is not thread-safe.
std::mutex& planner_lock() {
  static std::mutex lock;
  return lock;
}

struct DestroyPlan {
  void operator()(fftwf_plan plan) const {
    const std::scoped_lock lock(planner_lock());
    fftwf_destroy_plan(plan);
  }
};
using Plan = std::unique_ptr<fftwf_plan_s, DestroyPlan>;

Plan make_plan(int length, int sign) {
  const std::unique_ptr<fftwf_complex, void (*)(void*)> both(
      fftwf_alloc_complex(2 * static_cast<std::size_t>(length)), fftwf_free);
  if (!both) throw std::bad_alloc();
  const std::scoped_lock lock(planner_lock());
  // The plan is estimated, since a measured one could differ from run to run, and the bits with it.
  return Plan(fftwf_plan_dft_1d(length, both.get(), both.get() + length, sign,
                                FFTW_ESTIMATE | FFTW_DESTROY_INPUT));
}

void execute(const Plan& plan, float* in, float* out) {
  fftwf_execute_dft(plan.get(), reinterpret_cast<fftwf_complex*>(in),
                    reinterpret_cast<fftwf_complex*>(out));
}

}  // namespace

struct Fft::Plans {
  Plan forward;
  Plan inverse;
};

Fft::Fft(int length)
    : plans_(std::make_shared<Plans>(
          Plans{make_plan(length, FFTW_FORWARD), make_plan(length, FFTW_BACKWARD)})) {}

void Fft::forward(float* in, float* out) const { execute(plans_->forward, in, out); }

void Fft::inverse(float* in, float* out) const { execute(plans_->inverse, in, out); }

}  // namespace tomoprep::cpu
