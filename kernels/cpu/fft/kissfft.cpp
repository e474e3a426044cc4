#include <kissfft/kiss_fft.h>

#include <cstdlib>
#include <new>

#include "kernels/cpu/fft.hpp"

namespace tomoprep::cpu {
namespace {

using Plan = std::unique_ptr<kiss_fft_state, void (*)(void*)>;

Plan make_plan(int length, bool inverse) {
  Plan plan(kiss_fft_alloc(length, inverse ? 1 : 0, nullptr, nullptr), std::free);
  if (!plan) throw std::bad_alloc();
  return plan;
}

void execute(const Plan& plan, float* in, float* out) {
  kiss_fft(plan.get(), reinterpret_cast<kiss_fft_cpx*>(in), reinterpret_cast<kiss_fft_cpx*>(out));
}

}  // namespace

struct Fft::Plans {
  Plan forward;
  Plan inverse;
};

Fft::Fft(int length)
    : plans_(std::make_shared<Plans>(Plans{make_plan(length, false), make_plan(length, true)})) {}

void Fft::forward(float* in, float* out) const { execute(plans_->forward, in, out); }

void Fft::inverse(float* in, float* out) const { execute(plans_->inverse, in, out); }

}  // namespace tomoprep::cpu
