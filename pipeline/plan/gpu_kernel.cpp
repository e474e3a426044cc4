#include "pipeline/plan/gpu_kernel.hpp"

#include <bit>

#include "pipeline/plan/fused_chains.hpp"

namespace tomoprep {
namespace {

class Chooser {
 public:
  explicit Chooser(const Pass& pass) : pass_(pass) {}

  GpuKernel operator()(const Pointwise& /*pattern*/) const {
    return pass_.output.measure ? among("reduce_tiles", fused::Reductions{})
                                : among("map", fused::Maps{});
  }
  GpuKernel operator()(const Stencil& stencil) const {
    return fused::is_narrow(stencil) ? among("stencil_tiles", fused::NarrowStencils{})
                                     : among("stencil_tiles");
  }
  GpuKernel operator()(const Scan& scan) const {
    return among(scan.axis == Axis::x ? "scan_rows" : "scan_columns", fused::Scans{});
  }
  GpuKernel operator()(const LineFilter& filter) const {
    const char* in_block = filter.axis == Axis::x ? "filter_rows" : "filter_turned";
    return usual(filter.in_block.radix == 0 ? "cuFFT" : in_block);
  }
  GpuKernel operator()(const RecursiveFilter& filter) const {
    return filter.axis == Axis::x ? among("recursive_rows", fused::Ramps<Axis::x>{})
                                  : among("recursive_columns", fused::Ramps<Axis::y>{});
  }
  GpuKernel operator()(const MedianFilter& /*pattern*/) const {
    return among("median_tiles", fused::Medians{});
  }
  GpuKernel operator()(const LineStencil& /*pattern*/) const { return usual("line_stencil"); }
  GpuKernel operator()(const CellMeans& /*pattern*/) const { return usual("cell_means"); }
  GpuKernel operator()(const SparseMedians& /*pattern*/) const { return among("sparse_medians"); }
  GpuKernel operator()(const FindBlades& /*pattern*/) const { return among("take_profiles"); }
  GpuKernel operator()(const LineEnds& /*pattern*/) const { return among("find_line_ends"); }
  GpuKernel operator()(const Reshape& /*pattern*/) const { return among("reshape_tiles"); }
  GpuKernel operator()(const PlaneFilter& /*pattern*/) const { return among("cuFFT"); }
  GpuKernel operator()(const HistogramSearch& /*pattern*/) const { return among("count_values"); }
  GpuKernel operator()(const Backprojection& /*pattern*/) const { return among("add_views"); }

 private:
  static int walked_in(const Pass& pass) {
    return std::popcount(pass.input.prologue.walked) + std::popcount(pass.output.epilogue.walked);
  }

  template <class Chains = TypeList<>>
  [[nodiscard]] GpuKernel among(const char* name, Chains chains = {}) const {
    const auto walked =
        fused::first_fit<int>(chains, pass_, [](auto, const Pass& own) { return walked_in(own); });
    return {name, walked.has_value(), walked.value_or(walked_in(pass_))};
  }
  [[nodiscard]] GpuKernel usual(const char* name) const {
    return among(name, TypeList<fused::Usual>{});
  }

  const Pass& pass_;
};

}  // namespace

std::string GpuKernel::in_words() const {
  return concat(name, is_fused ? ", fused" : "", walked == 0 ? "" : concat(", walks ", walked));
}

GpuKernel gpu_kernel(const Pass& pass) { return std::visit(Chooser(pass), pass.pattern); }

}  // namespace tomoprep
