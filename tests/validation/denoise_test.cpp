#include "tests/support/noisy_panel.hpp"
#include "tests/validation/figures.hpp"

namespace tomoprep::test {

BACKEND_TEST("denoise keeps more of a speck than a Gaussian that leaves as much noise",
             "[validation]") {
  // Specks of one pixel lie on a grid. Each row of the grid has one of four depths.
  constexpr Size kSize{384, 384};
  constexpr int kStep = 12;
  constexpr double kPhotons = 400;
  NoisyPanel panel(kSize);
  const double deviation = std::sqrt(kPhotons + (panel.read_noise * panel.read_noise));
  const auto depth_at = [](int x, int y) {
    return x % kStep == kStep / 2 && y % kStep == kStep / 2 ? 1 << (y / kStep % 4) : 0;
  };
  const FloatFrame frame =
      panel.read([&](int x, int y) { return kPhotons - (deviation * depth_at(x, y)); });

  struct Look {
    double noise = 0;
    std::map<int, double> contrast;
  };
  const auto look = [&](const std::string& stage) {
    const FloatFrame out = process(backend, {"stage = [{type = 'flat_field'}, " + stage + "]",
                                             {frame},
                                             panel.true_maps(kPhotons),
                                             DType::uint16})
                               .frames[0];
    Look seen;
    for (int y = 0; y < kSize.height; ++y) {
      for (int x = 0; x < kSize.width; ++x) {
        if (y % kStep == 0) seen.noise += std::pow(out(x, y) - 1, 2);
        if (depth_at(x, y) > 0) seen.contrast[depth_at(x, y)] += 1 - out(x, y);
      }
    }
    seen.noise = std::sqrt(seen.noise);
    return seen;
  };
  const Look plain = look("");
  const auto relative = [&](const std::string& stage) {
    Look seen = look(stage);
    seen.noise = figure(stage + ", noise", seen.noise / plain.noise);
    for (auto& [depth, contrast] : seen.contrast)
      contrast =
          figure(concat(stage, ", contrast at ", depth), contrast / plain.contrast.at(depth));
    return seen;
  };
  for (const auto& [factor, sigma] : {std::pair(2, 0.45), std::pair(4, 0.545)}) {
    const Look denoised = relative(concat(
        "{type = 'denoise', counts_per_photon = 1, read_noise = 3, dose_factor = ", factor, "}"));
    const Look blurred = relative(concat("{type = 'gaussian', sigma = ", sigma, "}"));
    CHECK(std::abs(denoised.noise - blurred.noise) < 0.03);
    CHECK(denoised.contrast.at(1) > blurred.contrast.at(1) - 0.03);
    CHECK(denoised.contrast.at(8) > blurred.contrast.at(8) + 0.2);
  }
}

}  // namespace tomoprep::test
