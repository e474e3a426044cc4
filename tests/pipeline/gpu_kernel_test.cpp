// Which kernel each pass gets on a GPU. The choice is made on the host, so it needs none.

#include "pipeline/plan/gpu_kernel.hpp"

#include "pipeline/config/config.hpp"
#include "tests/support/trial.hpp"

namespace tomoprep::test {
namespace {

/// The kernels of the passes that visit every pixel of the frame.
std::vector<std::string> whole_passes(const std::string& toml, const std::string& preset,
                                      DType type, const std::string& axis) {
  const Size size{768, 640};
  Configuration config =
      Configuration::parse(concat(toml,
                                  "\ngeometry = {pixel_mm = 0.085, source_to_detector_mm = 650, "
                                  "angles_deg = [-9, 9], sweep_axis = '",
                                  axis, "'}"));
  config.use_preset(preset);
  const Trial trial{config.to_toml(),
                    Frames(2, FloatFrame(size)),
                    {FloatFrame(size), FloatFrame(size, 1000), random_mask(size, 0.01F)},
                    type};
  std::vector<std::string> kernels;
  for (const PlannedPass& planned : trial.plan().passes) {
    if (planned.pass.input.size == size && planned.pass.output.place != Place::none)
      kernels.push_back(gpu_kernel(planned.pass).in_words());
  }
  return kernels;
}

using Kernels = std::vector<std::string>;

}  // namespace

TEST_CASE("the presets have their fused kernels") {
  const DType type = GENERATE(DType::uint16, DType::int16, DType::float32);
  const std::string input = GENERATE("", "input.padding = 0", "calibration.flat = 'auto'");
  CHECK(whole_passes(input, "fbp", type, "x") == Kernels{"recursive_rows, fused"});
  CHECK(whole_passes(input, "fbp", type, "y") == Kernels{"recursive_columns, fused"});
  CHECK(whole_passes("", "line-integrals", DType::uint16, "x") == Kernels{"map, fused"});
}

TEST_CASE("every correction joins the ramp's kernel") {
  const auto with = [](const std::string& stages) {
    return whole_passes("stage = [" + stages + ']', "fbp", DType::uint16, "x");
  };
  CHECK(with("{type = 'normalize', method = 'air'}") == Kernels{"recursive_rows, fused"});
  CHECK(with("{type = 'normalize', method = 'exposure', mas = [1, 2]}") ==
        Kernels{"recursive_rows, fused"});
  CHECK(with("{type = 'polynomial', coefficients = [0, 1]}") == Kernels{"recursive_rows, fused"});
  CHECK(with("{type = 'log'}, {type = 'normalize'}") == Kernels{"recursive_rows, fused, walks 1"});
  CHECK(with("{type = 'scatter', widths_mm = [8], amplitudes = [0.1]}") ==
        Kernels{"cell_means, fused, walks 1", "recursive_rows, fused"});
  CHECK(with("{type = 'deglare', fraction = 0.08, range_mm = 2}") ==
        Kernels{"cell_means, fused", "recursive_rows, fused"});
  CHECK(whole_passes(one_stage("ramp", "cutoff = 0.75"), "fbp", DType::uint16, "y") ==
        Kernels{"filter_turned, fused, walks 1"});
}

}  // namespace tomoprep::test
