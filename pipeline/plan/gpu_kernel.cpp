#include "pipeline/plan/gpu_kernel.hpp"

#include <bit>

#include "pipeline/plan/fused_chains.hpp"

namespace tomoprep {
namespace {

class Namer {
 public:
  explicit Namer(const Pass& pass) : measures_(pass.output.measure) {}

  const char* operator()(const Pointwise& /*pattern*/) const {
    return measures_ ? "reduce_tiles" : "map";
  }
  const char* operator()(const Scan& scan) const {
    return scan.axis == Axis::x ? "scan_rows" : "scan_columns";
  }
  const char* operator()(const LineFilter& filter) const {
    if (filter.in_block.radix == 0) return "cuFFT";
    return filter.axis == Axis::x ? "filter_rows" : "filter_turned";
  }
  const char* operator()(const RecursiveFilter& filter) const {
    return filter.axis == Axis::x ? "recursive_rows" : "recursive_columns";
  }
  const char* operator()(const Stencil& /*pattern*/) const { return "stencil_tiles"; }
  const char* operator()(const MedianFilter& /*pattern*/) const { return "median_tiles"; }
  const char* operator()(const NonLocalMeans& /*pattern*/) const { return "denoise_tiles"; }
  const char* operator()(const CustomPass& /*pattern*/) const { return "your own"; }
  const char* operator()(const LineStencil& /*pattern*/) const { return "line_stencil"; }
  const char* operator()(const CellMeans& /*pattern*/) const { return "cell_means"; }
  const char* operator()(const SparseMedians& /*pattern*/) const { return "sparse_medians"; }
  const char* operator()(const FindBlades& /*pattern*/) const { return "take_profiles"; }
  const char* operator()(const LineEnds& /*pattern*/) const { return "find_line_ends"; }
  const char* operator()(const Reshape& /*pattern*/) const { return "reshape_tiles"; }
  const char* operator()(const PlaneFilter& /*pattern*/) const { return "cuFFT"; }
  const char* operator()(const HistogramSearch& /*pattern*/) const { return "count_values"; }
  const char* operator()(const Backprojection& /*pattern*/) const { return "add_views"; }

 private:
  bool measures_;
};

int walked_in(const Pass& pass) {
  return std::popcount(pass.input.prologue.walked) + std::popcount(pass.output.epilogue.walked);
}

}  // namespace

std::string GpuKernel::in_words() const {
  return concat(name, is_fused ? ", fused" : "", walked == 0 ? "" : concat(", walks ", walked));
}

GpuKernel gpu_kernel(const Pass& pass) {
  const auto fit = [&](const auto& pattern) {
    return fused::first_fit<int>(pass, pattern,
                                 [](auto, auto, const Pass& own) { return walked_in(own); });
  };
  const std::optional<int> walked = std::visit(fit, pass.pattern);
  return {std::visit(Namer(pass), pass.pattern), walked.has_value(),
          walked.value_or(walked_in(pass))};
}

}  // namespace tomoprep
