#include "data/trace.hpp"

#include <pthread.h>

#ifdef TOMOPREP_WITH_CUDA
#include <nvtx3/nvToolsExt.h>
#endif

namespace tomoprep::trace {

#ifdef TOMOPREP_WITH_CUDA

namespace {

nvtxDomainHandle_t domain() {
  static auto* const handle = nvtxDomainCreateA("tomoprep");
  return handle;
}

nvtxEventAttributes_t attributes(const char* name, std::optional<std::uint64_t> number) {
  nvtxEventAttributes_t event{};
  event.version = NVTX_VERSION;
  event.size = sizeof(event);
  event.messageType = NVTX_MESSAGE_TYPE_ASCII;
  event.message.ascii = name;
  if (number) {
    event.payloadType = NVTX_PAYLOAD_TYPE_UNSIGNED_INT64;
    event.payload.ullValue = *number;
  }
  return event;
}

}  // namespace

Range::Range(const char* name, std::optional<std::uint64_t> number) {
  const nvtxEventAttributes_t event = attributes(name, number);
  nvtxDomainRangePushEx(domain(), &event);
}

Range::~Range() { nvtxDomainRangePop(domain()); }

std::uint64_t begin(const char* name, std::uint64_t number) {
  const nvtxEventAttributes_t event = attributes(name, number);
  return nvtxDomainRangeStartEx(domain(), &event);
}

void end(std::uint64_t range) { nvtxDomainRangeEnd(domain(), range); }

#else

Range::Range(const char* /*name*/, std::optional<std::uint64_t> /*number*/) {}
Range::~Range() = default;
std::uint64_t begin(const char* /*name*/, std::uint64_t /*number*/) { return 0; }
void end(std::uint64_t /*range*/) {}

#endif

// Not through NVTX, whose call for it crashes Nsight Compute 2025.3.
void name_thread(const char* name) { pthread_setname_np(pthread_self(), name); }

}  // namespace tomoprep::trace
