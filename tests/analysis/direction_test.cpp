// The sweep's axis and sign from the images.

#include "analysis/direction.hpp"

#include "tests/support/program.hpp"
#include "tests/support/trial.hpp"

namespace tomoprep::test {
namespace {

constexpr Size kView{160, 144};

/// Views of a random texture that moves by `step` pixels a view, under a fixed pattern and noise
/// that are each as strong.
std::optional<ShadowMotion> motion_of(std::array<int, 2> step, int views = 7,
                                      std::span<const double> angles = {}) {
  const FloatFrame texture = random_frame({400, 400}, 0, 100);
  const FloatFrame pattern = random_frame(kView, 1000, 1100);
  std::vector<float> stack;
  for (int view = 0; view < views; ++view) {
    FloatFrame frame = random_frame(kView, 0, 100);
    for (int y = 0; y < kView.height; ++y) {
      for (int x = 0; x < kView.width; ++x)
        frame(x, y) +=
            pattern(x, y) + texture(100 + x - (view * step[0]), 100 + y - (view * step[1]));
    }
    stack.insert(stack.end(), frame.pixels.begin(), frame.pixels.end());
  }
  return find_shadow_motion(FrameSource::in_memory(stack.data(), kView, DType::float32, views),
                            {.angles_deg = angles});
}

}  // namespace

TEST_CASE("a moving texture gives its axis and its sign", "[direction]") {
  const int step = GENERATE(-9, 4);
  const Axis axis = GENERATE(Axis::x, Axis::y);
  std::array<int, 2> shift{};
  shift.at(index(axis)) = step;
  const ShadowMotion motion = motion_of(shift).value();
  CHECK(motion.axis == axis);
  CHECK(motion.is_forward == (step > 0));
  const std::vector<double> falling = {6, 4, 2, 0, -2, -4, -6};
  CHECK(motion_of(shift, 7, falling).value().is_forward == (step < 0));
}

TEST_CASE("still views and few views and a diagonal motion give no direction", "[direction]") {
  CHECK_FALSE(motion_of({0, 0}));
  CHECK_FALSE(motion_of({5, 0}, 4));
  CHECK_FALSE(motion_of({5, 5}));
}

TEST_CASE("the images settle an assumed direction and warn of a stated one",
          "[direction][program]") {
  const Scratch folder;
  must(folder, "phantom --no-step -o . --size 352x448 --views 9 --scanner hologic-dimensions");
  const auto report_of = [&](const std::string& arguments) {
    must(folder, "run projections.tif -o out.npy --overwrite --preset fbp " + arguments);
    return load_json(folder / "out.npy.json");
  };
  const Json stated = report_of("-c scan.toml");
  CHECK_FALSE(has(stated["warnings"].dump(), "shadows move"));
  const std::string right = load_bytes(folder / "out.npy");

  std::string scan = load_bytes(folder / "scan.toml");
  const std::string axis = "sweep_axis = \"y\"";
  save_bytes(folder / "open.toml", scan.erase(scan.find(axis), axis.size()));
  const Json settled = report_of("-c open.toml");
  CHECK_HAS(settled["from_images"].dump(), "geometry.sweep_axis");
  CHECK(settled["geometry"] == stated["geometry"]);
  CHECK(load_bytes(folder / "out.npy") == right);

  const Json crossed = report_of("-c scan.toml --set geometry.sweep_axis=x");
  CHECK(crossed["geometry"]["sweep_axis"] == "x");
  CHECK_HAS(crossed["warnings"].dump(), "sweep_axis=y");
  const Json reversed = report_of("-c scan.toml --set geometry.reverse_angles=true");
  CHECK(reversed["geometry"]["angles_deg"][0] > 0);
  CHECK_HAS(reversed["warnings"].dump(), "reverse_angles=false");
}

}  // namespace tomoprep::test
