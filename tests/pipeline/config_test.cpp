#include "pipeline/config/config.hpp"

#include <cmath>

#include "stages/registry.hpp"
#include "tests/support/catch.hpp"

namespace tomoprep::test {

TEST_CASE("an unknown key or stage suggests the nearest and gives the line") {
  CHECK_FAILS(UsageError, "a.toml:2: unknown key 'geometry.pixel_size'",
              Configuration::parse("[geometry]\npixel_size = 1", "a.toml"));
  CHECK_FAILS(UsageError, "did you mean 'geometry.pixel_mm'",
              Configuration::parse("[geometry]\npixel_nm = 1"));
  CHECK_FAILS(UsageError, "'geometry.pixel_mm'", Configuration::parse("pixel_mm = 1"));
  CHECK_FAILS(UsageError, "did you mean 'geometry'", Configuration::parse("[geometri]"));
  CHECK_FAILS(UsageError, "did you mean 'flat_field'",
              Configuration::parse("[[stage]]\ntype = 'flatfield'"));
  CHECK_FAILS(UsageError, ":3: unknown key 'ramp.windw'; did you mean 'window'",
              Configuration::parse("[[stage]]\ntype = 'ramp'\nwindw = 'hann'"));
  CHECK_FAILS(UsageError, "did you mean 'hann'",
              Configuration::parse("[[stage]]\ntype = 'ramp'\nwindow = 'han'"));
}

TEST_CASE("a wrong value says what is wanted") {
  CHECK_FAILS(UsageError, "ramp.cutoff: must be a number in (0, 1], not 0",
              Configuration::parse("stage = [{type = 'ramp', cutoff = 0}]"));
  CHECK_FAILS(UsageError, "a whole number",
              Configuration::parse("stage = [{type = 'bad_pixels', max_radius = 1.5}]"));
  CHECK_FAILS(UsageError, "not nan", Configuration::parse("geometry.pixel_mm = nan"));
  CHECK_FAILS(UsageError, "log.floor",
              Configuration::parse("stage = [{type = 'log', floor = 1e-60}]"));
  CHECK_FAILS(UsageError, "first = A", Configuration::parse("geometry.angles_deg = {first = 1}"));
  CHECK_FAILS(UsageError, "double brackets", Configuration::parse("[stage]\ntype = 'log'"));
  CHECK_FAILS(UsageError, "needs type", Configuration::parse("[[stage]]\nfloor = 1"));
  CHECK_FAILS(UsageError, ":1: not valid TOML", Configuration::parse("a = = 1"));
  CHECK_FAILS(UsageError, "newer tomoprep", Configuration::parse("version = 2\n[future]"));
}

TEST_CASE("paths are relative to the file") {
  const Configuration config = Configuration::parse(
      "calibration = {dark = 'd.tif', flat = 100, bad_pixels = '/b.txt'}\n"
      "stage = [{type = 'recurrence', a = 'a.npy'}]",
      "", "study");
  CHECK(config.settings.text("calibration.dark") == "study/d.tif");
  CHECK(config.settings.number("calibration.flat") == 100);
  CHECK(config.settings.text("calibration.bad_pixels") == "/b.txt");
  CHECK(config.stages[0].arguments.text("a") == "study/a.npy");
}

TEST_CASE("an override is TOML or else a string") {
  Configuration config;
  config.use_preset("fbp");
  for (const char* text : {"ramp.window=cosine", "ramp.cutoff = .5", "geometry.pixel_mm=[1, 2]",
                           "geometry.sweep_axis=\"y\"", "geometry.angles_deg={first=-1,last=1}",
                           "geometry.reverse_angles=true", "input.dataset=1"}) {
    config.set(text);
  }
  CHECK(config.stages.back().arguments.text("window") == "cosine");
  CHECK(config.stages.back().arguments.number("cutoff") == 0.5);
  CHECK(config.settings.pair("geometry.pixel_mm") == std::array{1.0, 2.0});
  CHECK(config.settings.text("geometry.sweep_axis") == "y");
  CHECK(config.settings.per_view("geometry.angles_deg", 3) == std::vector{-1.0, 0.0, 1.0});
  CHECK(config.settings.flag("geometry.reverse_angles"));
  CHECK(config.settings.text("input.dataset") == "1");
  CHECK_FAILS(UsageError, "KEY=VALUE", config.set("window"));
  CHECK_FAILS(UsageError, "no stage or table 'gaussian'", config.set("gaussian.sigma=1"));
}

TEST_CASE("a stage is named by its name or by a type that is unique") {
  Configuration config = Configuration::parse(
      "stage = [{type = 'gaussian', name = 'fine'}, {type = 'gaussian'}, {type = 'log', name = "
      "'ln'}]");
  config.set("fine.sigma=2");
  config.set("log.floor=0.5");
  CHECK(config.stages[0].arguments.number("sigma") == 2);
  CHECK_FALSE(config.stages[1].arguments.has("sigma"));
  CHECK(config.stages[2].arguments.number("floor") == 0.5);
  CHECK_FAILS(UsageError, "2 stages of type gaussian", config.set("gaussian.sigma=1"));
  CHECK_FAILS(
      UsageError, "two stages are named",
      Configuration::parse("stage = [{type = 'log', name = 'a'}, {type = 'ramp', name = 'a'}]"));
}

TEST_CASE("a configuration reads back from its own TOML") {
  Configuration config = Configuration::parse(
      "geometry = {source_to_detector_mm = inf, angles_deg = [0.1, -1e-7], pixel_mm = 0.085}\n"
      "calibration.dark = \"a \\\"b\\\"\\n\\\\.tif\"");
  config.use_preset("fbp");
  const Configuration again = Configuration::parse(config.to_toml());
  CHECK(again.to_toml() == config.to_toml());
  CHECK(again.settings.text("calibration.dark") == "a \"b\"\n\\.tif");
  CHECK(again.settings.list("geometry.angles_deg") == std::vector{0.1, -1e-7});
  CHECK(again.stages.size() == 6);
}

TEST_CASE("numbers that look like integers read back from their TOML") {
  for (const double number : {-0.0, 0x1p63, -0x1p64, 123456789012345678.0}) {
    Configuration config;
    config.set("input.saturation", number);
    const double again = Configuration::parse(config.to_toml()).settings.number("input.saturation");
    CHECK(again == number);
    CHECK(std::signbit(again) == std::signbit(number));
  }
}

TEST_CASE("any character of a string reads back from its TOML and a NUL is refused") {
  std::string text = "\u0080\u009f\u00a0\u20ac\U0001f600";
  for (int code = 1; code < 128; ++code) text += static_cast<char>(code);
  Configuration config;
  config.set("input.dataset", text);
  CHECK(Configuration::parse(config.to_toml()).settings.text("input.dataset") == text);
  config.set("input.dataset", std::string("a\xff"));
  CHECK(Configuration::parse(config.to_toml()).settings.text("input.dataset") == "a\\xff");
  CHECK_FAILS(UsageError, "a list of paths, not",
              Configuration::parse(R"(calibration.dark = "a\u0000b")"));
}

TEST_CASE("dots in strings and comments and numbers are no parts of a key") {
  const std::string name = "1.2.840.10008.5.1.4.1.1.2.dcm";
  for (const char* quote : {"'", "\"", "'''", R"(""")"}) {
    const Configuration config = Configuration::parse(
        concat("# it's ", name, "\ninput.dataset = \"\\\"\"\ncalibration.dark = ", quote, name,
               quote, "\ngeometry.angles_deg = [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9]"));
    CHECK(config.settings.text("calibration.dark") == name);
  }
  Configuration config;
  config.set("calibration.dark=../../../../" + name);
  CHECK(config.settings.text("calibration.dark") == "../../../../" + name);
}

TEST_CASE("every default is a value that its parameter takes") {
  for (const StageInfo& stage : all_stages()) {
    for (const Parameter& parameter : stage.parameters) {
      CAPTURE(stage.type, parameter.name);
      CHECK_FALSE(parameter.help.empty());
      if (parameter.fallback) CHECK_NOTHROW(parameter.check(*parameter.fallback, parameter.name));
    }
  }
}

}  // namespace tomoprep::test
