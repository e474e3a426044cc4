// A program written against version 1 of the C++ interface. It must never need a change.

#include <array>
#include <cmath>
#include <iostream>
#include <tomoprep/tomoprep.hpp>

namespace {

bool scan() {
  const std::array<float, 2> flat{800, 400};
  const std::array<std::uint16_t, 2> counts{200, 200};
  tomoprep::Config config("version = 1");
  config.add_stage("flat_field").add_stage("normalize", "dose").add_stage("log");
  config.set("dose.method", "exposure").set_number("dose.reference_mas", 1);
  tomoprep::Pipeline pipeline(config, {.width = 2, .height = 1, .queue = 2},
                              {.flat = {flat.data(), tomoprep::Type::float32}});
  pipeline.begin_sweep({.mas = {1, 1}, .first_id = 7});
  const bool taken = pipeline.try_submit({.data = counts.data(), .id = 7, .mas = 2.0});
  const std::uint64_t missing = pipeline.end_sweep();
  const tomoprep::Result result = pipeline.wait(std::chrono::minutes(1));
  return taken && missing == 1 && result && result.outcome() == tomoprep::Outcome::done &&
         result.counts() == tomoprep::Counts{} && result.width() == pipeline.info().result_width &&
         std::abs(static_cast<const float*>(result.data())[1] - std::log(4)) < 1e-5;
}

}  // namespace

int main() {
  try {
    return scan() ? 0 : 1;
  } catch (const tomoprep::Error& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
