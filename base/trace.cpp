#include "base/trace.hpp"

#include <pthread.h>

#ifdef TOMOPREP_WITH_CUDA
#include <nvtx3/nvtx3.hpp>
#endif

namespace tomoprep::trace {

#ifdef TOMOPREP_WITH_CUDA

namespace {

struct NvtxDomain {
  static constexpr const char* name = "tomoprep";
};

nvtx3::event_attributes attributes(const char* name, std::optional<std::uint64_t> number) {
  return number ? nvtx3::event_attributes(name, nvtx3::payload(*number))
                : nvtx3::event_attributes(name);
}

}  // namespace

Range::Range(const char* name, std::optional<std::uint64_t> number) {
  nvtxDomainRangePushEx(nvtx3::domain::get<NvtxDomain>(), attributes(name, number).get());
}

Range::~Range() { nvtxDomainRangePop(nvtx3::domain::get<NvtxDomain>()); }

std::uint64_t begin(const char* name, std::uint64_t number) {
  return nvtx3::start_range_in<NvtxDomain>(attributes(name, number)).get_value();
}

void end(std::uint64_t range) { nvtx3::end_range_in<NvtxDomain>(nvtx3::range_handle(range)); }

#else

Range::Range(const char* /*name*/, std::optional<std::uint64_t> /*number*/) {}
Range::~Range() = default;
std::uint64_t begin(const char* /*name*/, std::uint64_t /*number*/) { return 0; }
void end(std::uint64_t /*range*/) {}

#endif

// This avoids NVTX's call for naming a thread, which crashes Nsight Compute 2025.3.
void name_thread(const char* name) { pthread_setname_np(pthread_self(), name); }

}  // namespace tomoprep::trace
