#include "tests/reference/filters.hpp"
#include "tests/support/noisy_panel.hpp"

namespace tomoprep::test {

BACKEND_TEST("denoise matches its formula", "[stage]") {
  const Size size = GENERATE(Size{1, 1}, Size{2, 7}, Size{7, 1}, Size{131, 67}, Size{263, 5});
  const auto [photon, read, factor] =
      GENERATE(table<double, double, double>({{1, 0, 2}, {4.5, 6, 4}}));
  constexpr float kFlat = 4000;
  NoisyPanel panel(size);
  panel.gain = FloatFrame(size, static_cast<float>(photon));
  panel.offset = FloatFrame(size, 0);
  panel.read_noise = read;
  const FloatFrame frame = panel.read([](int x, int y) { return x < 40 ? 300 + y : (x % 50) / 4; });
  const Trial trial{concat("stage = [{type = 'flat_field'}, {type = 'denoise', dose_factor = ",
                           factor, ", counts_per_photon = ", photon, ", read_noise = ", read, "}]"),
                    {frame},
                    {FloatFrame(size, 0), FloatFrame(size, kFlat), {}},
                    DType::uint16};
  check_against(backend, trial, [&](const reference::Picture& in, int) {
    reference::Picture out = reference::denoise(in, photon, read, factor);
    for (double& value : out.values) value /= kFlat;
    return out;
  });
}

BACKEND_TEST("denoise gives the noise of a higher dose, also after a bin", "[stage]") {
  const std::string bin = GENERATE("", "{type = 'bin', factor = 2}, ");
  const double photons = GENERATE(20, 2000);
  const Size size{160, 120};
  NoisyPanel panel(size);
  const auto moments = [&](double dose, const std::string& more) {
    const Trial trial{"stage = [{type = 'flat_field'}, " + bin + more + "]",
                      panel.read_evenly(dose * photons, 1),
                      panel.true_maps(static_cast<float>(dose * 4000)), DType::uint16};
    const FloatFrame out = process(backend, trial).frames[0];
    const double mean = mean_in(out, whole(out.size));
    double squares = 0;
    for (const float value : out.pixels) squares += (value - mean) * (value - mean);
    return std::pair(mean, std::sqrt(squares / static_cast<double>(out.pixels.size())));
  };
  const auto [true_mean, true_noise] = moments(2, "");
  const auto [mean, noise] =
      moments(1, "{type = 'denoise', counts_per_photon = 1, read_noise = 3}");
  CHECK(std::abs((mean / true_mean) - 1) < 0.01);
  CHECK(std::abs((noise / true_noise) - 1) < 0.12);
}

TEST_CASE("denoise refuses a place or a noise model that it cannot work with", "[stage]") {
  const auto [stages, cause] = GENERATE(
      Texts{"{type = 'denoise', counts_per_photon = 1}", "after flat_field"},
      Texts{"{type = 'flat_field'}, {type = 'denoise'}", "counts for each photon"},
      Texts{"{type = 'flat_field'}, {type = 'denoise', counts_per_photon = 0.1, read_noise = 9}",
            "at most 50"});
  const Trial trial{concat("stage = [", stages, "]"), random_counts({8, 8}, 1, 100, 200),
                    NoisyPanel({8, 8}).true_maps(500)};
  CHECK_FAILS(UsageError, cause, trial.plan());
}

}  // namespace tomoprep::test
