#include "kernels/cuda/cufft.hpp"

#include <cufft.h>
#include <dlfcn.h>

#include <string>

#include "base/error.hpp"

namespace tomoprep::cuda {
namespace {

void* open_library() {
  const std::string file = concat("libcufft.so.", CUFFT_VER_MAJOR);
  for (const char* folder : {"", "/usr/local/cuda/lib64/", TOMOPREP_CUDA_LIBRARY_DIR "/"}) {
    if (void* library = dlopen((folder + file).c_str(), RTLD_NOW | RTLD_LOCAL)) return library;
  }
  throw DeviceError("this stage list needs cuFFT, but ", file, " was not found; install it, add ",
                    "its folder to LD_LIBRARY_PATH, or choose the back end cpu");
}

struct Api {
  void* library = open_library();  // Never unloaded, as plans may outlive any one user.

  template <class Function>
  Function* find(const char* name) const {
    void* address = dlsym(library, name);
    if (address == nullptr) throw DeviceError("this cuFFT lacks ", name, "; install a newer one");
    return reinterpret_cast<Function*>(address);
  }

// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a name.
#define TOMOPREP_CUFFT(name) decltype(&::name) name = find<decltype(::name)>(#name)
  TOMOPREP_CUFFT(cufftCreate);
  TOMOPREP_CUFFT(cufftDestroy);
  TOMOPREP_CUFFT(cufftSetAutoAllocation);
  TOMOPREP_CUFFT(cufftMakePlan1d);
  TOMOPREP_CUFFT(cufftSetStream);
  TOMOPREP_CUFFT(cufftSetWorkArea);
  TOMOPREP_CUFFT(cufftMakePlan2d);
  TOMOPREP_CUFFT(cufftExecC2C);
  TOMOPREP_CUFFT(cufftExecR2C);
  TOMOPREP_CUFFT(cufftExecC2R);
#undef TOMOPREP_CUFFT
};

const Api& api() {
  static const Api loaded;
  return loaded;
}

void check(cufftResult status, const char* doing) {
  if (status == CUFFT_SUCCESS) return;
  if (status == CUFFT_ALLOC_FAILED)
    throw OutOfMemory("cuFFT failed to ", doing, ": out of GPU memory");
  throw DeviceError("cuFFT failed to ", doing, ": error ", status);
}

}  // namespace

template <class Make>
void FftPlan::plan(Make make) {
  check(api().cufftCreate(&handle_), "create a plan");
  cufftResult status = api().cufftSetAutoAllocation(handle_, 0);
  if (status == CUFFT_SUCCESS) status = make();
  if (status != CUFFT_SUCCESS) api().cufftDestroy(handle_);
  check(status, "plan a transform");
}

FftPlan::FftPlan(int length, int batch) {
  plan([&] { return api().cufftMakePlan1d(handle_, length, CUFFT_C2C, batch, &work_bytes_); });
}

FftPlan::FftPlan(Size plane, bool is_inverse) : is_real_(true) {
  plan([&] {
    return api().cufftMakePlan2d(handle_, plane.height, plane.width,
                                 is_inverse ? CUFFT_C2R : CUFFT_R2C, &work_bytes_);
  });
}

// NOLINTNEXTLINE(bugprone-exception-escape): the constructor has loaded the library.
FftPlan::~FftPlan() { api().cufftDestroy(handle_); }

void FftPlan::bind(cudaStream_t stream, std::byte* work) const {
  check(api().cufftSetStream(handle_, stream), "take a stream");
  if (work_bytes_ > 0) check(api().cufftSetWorkArea(handle_, work), "take a work area");
}

void FftPlan::forward(float2* values) const {
  check(is_real_ ? api().cufftExecR2C(handle_, &values->x, values)
                 : api().cufftExecC2C(handle_, values, values, CUFFT_FORWARD),
        "run a transform");
}

void FftPlan::inverse(float2* values) const {
  check(is_real_ ? api().cufftExecC2R(handle_, values, &values->x)
                 : api().cufftExecC2C(handle_, values, values, CUFFT_INVERSE),
        "run a transform");
}

}  // namespace tomoprep::cuda
