// The examples link the shared library, and check their own results.

#include "tests/support/catch.hpp"
#include "tests/support/program.hpp"

namespace tomoprep::test {

TEST_CASE("the detector examples stream a sweep and print its latencies", "[program]") {
  const auto [program, arguments] =
      GENERATE(Texts{"example_detector", "640 480 100"}, Texts{"example_detector_c", ""});
  const Exit exit = must(Scratch(), arguments, {.program = program});
  CHECK_HAS(exit.out, "25 of 25 frames right, 0 missing");
  CHECK_HAS(exit.out, "latency p99: ");
  // The C one has no log callback, and the library prints nothing.
  CHECK(exit.err.empty() == has(program, "_c"));
}

TEST_CASE("the device consumer example reconstructs in its own stream", "[cuda][program]") {
  CHECK_HAS(must(Scratch(), "", {.program = "example_device_consumer"}).out,
            "1048576 of 1048576 pixels right");
}

TEST_CASE("the custom stage example runs its own kernel, also in its own graph",
          "[cuda][program]") {
  CHECK_HAS(must(Scratch(), "", {.program = "example_custom_stage"}).out, "15 of 15 views right");
}

}  // namespace tomoprep::test
