#include "runs/device.hpp"

#include "base/parallel.hpp"
#include "base/trace.hpp"
#include "pipeline/stream/messages.hpp"

namespace tomoprep {

Device::Device(const BackendOptions& options)
    : threads_(usable_threads(options.threads)),
      may_be_gpu_(options.kind != BackendKind::cpu),
      opening_(std::async(std::launch::async, [options] {
        trace::name_thread("tomoprep open");
        const trace::Range range("open the back end");
        return ComputeBackend::open(options);
      })) {}

Device::~Device() {
  if (is_hung_) abandon(std::move(opening_));
}

std::size_t Device::volume_bytes(std::size_t asked) const {
  return asked > 0 ? asked : std::min(kDefaultVolumeBytes, backend().memory_bytes() / 4);
}

bool Device::is_open() const {
  try {
    return opening_.get() != nullptr;
  } catch (const DeviceError&) {
    return false;
  }
}

}  // namespace tomoprep
