
#include <tbb/parallel_for.h>
#include <unistd.h>

#include <algorithm>

#include "base/host_memory.hpp"
#include "base/parallel.hpp"
#include "kernels/cpu/simd.hpp"
#include "pipeline/backend/cpu/executor.hpp"

namespace tomoprep {
namespace {

class CpuBackend final : public ComputeBackend {
 public:
  CpuBackend(int threads, std::string instead_of_gpu)
      : threads_(threads), instead_of_gpu_(std::move(instead_of_gpu)) {}

  [[nodiscard]] std::string name() const override { return "cpu"; }

  [[nodiscard]] std::string description() const override {
    return concat(counted(threads_.count(), "thread"), ", ", cpu::name(cpu::simd()),
                  instead_of_gpu_.empty() ? "" : "; ", instead_of_gpu_);
  }

  [[nodiscard]] std::size_t memory_bytes() const override {
    return static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE);
  }

  std::unique_ptr<Executor> build(const Plan& plan, const ExecutorOptions& options) override {
    return make_cpu_executor(plan, options, threads_);
  }

  Footprint memory_need(const Plan& plan, const ExecutorOptions& options) override {
    return cpu_memory_need(plan, options, threads_.count());
  }

  std::shared_ptr<void> pin(void* memory, std::size_t /*bytes*/) override {
    return {memory, [](void*) {}};
  }

  Buffer allocate(std::size_t bytes) override { return allocate_host(bytes); }

  void copy(std::byte* to, const std::byte* from, std::size_t bytes) override {
    constexpr std::size_t kPiece = 1 << 20;
    threads_.run([&] {
      tbb::parallel_for(std::size_t{0}, bytes, kPiece, [&](std::size_t at) {
        std::copy_n(from + at, std::min(kPiece, bytes - at), to + at);
      });
    });
  }

  void finish_copies() override {}

 private:
  CpuThreads threads_;
  std::string instead_of_gpu_;
};

}  // namespace

std::unique_ptr<ComputeBackend> open_cpu_backend(int threads, std::string instead_of_gpu) {
  return std::make_unique<CpuBackend>(usable_threads(threads), std::move(instead_of_gpu));
}

}  // namespace tomoprep
