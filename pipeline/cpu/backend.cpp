#include "pipeline/cpu/backend.hpp"

#include <tbb/info.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <algorithm>

#include "kernels/cpu/simd.hpp"
#include "pipeline/cpu/executor.hpp"
#include "pipeline/cpu/host_memory.hpp"

namespace tomoprep {
namespace {

class CpuBackend final : public Backend {
 public:
  CpuBackend(int threads, std::string instead_of_gpu)
      : arena_(threads), instead_of_gpu_(std::move(instead_of_gpu)) {}

  [[nodiscard]] std::string name() const override { return "cpu"; }

  [[nodiscard]] std::string description() const override {
    return concat(counted(arena_.max_concurrency(), "thread"), ", ", cpu::name(cpu::simd()),
                  instead_of_gpu_.empty() ? "" : "; ", instead_of_gpu_);
  }

  std::unique_ptr<Executor> build(Plan plan, const ExecutorOptions& options) override {
    return make_cpu_executor(std::move(plan), options, arena_);
  }

  Buffer allocate(std::size_t bytes) override { return allocate_host(bytes); }

  void copy(std::byte* to, const std::byte* from, std::size_t bytes) override {
    constexpr std::size_t kPiece = 1 << 20;
    arena_.execute([&] {
      tbb::parallel_for(std::size_t{0}, bytes, kPiece, [&](std::size_t at) {
        std::copy_n(from + at, std::min(kPiece, bytes - at), to + at);
      });
    });
  }

  void finish_copies() override {}

 private:
  tbb::task_arena arena_;
  std::string instead_of_gpu_;
};

}  // namespace

std::unique_ptr<Backend> open_cpu_backend(int threads, std::string instead_of_gpu) {
  const int available = tbb::info::default_concurrency();
  return std::make_unique<CpuBackend>(threads > 0 ? std::min(threads, available) : available,
                                      std::move(instead_of_gpu));
}

}  // namespace tomoprep
