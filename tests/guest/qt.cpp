// The headers compile without a warning after Qt's macros, and leave them as they were.

// NOLINTBEGIN(readability-identifier-naming): the names are Qt's.
#define forever for (;;)
#define signals public
#define slots
#define emit
// NOLINTEND(readability-identifier-naming)

#include <tomoprep/tomoprep.hpp>

static_assert(TOMOPREP_VERSION_NUMBER >= 200);

int main() {  // NOLINT(bugprone-exception-escape): an exception fails the test.
  const auto frame = TOMOPREP_INIT(tomoprep_frame);
  tomoprep::Pipeline pipeline(tomoprep::Config("stage = []"), {.width = 1, .height = 1});
  const std::uint16_t pixel = 7;
  pipeline.begin_sweep();
  pipeline.submit({.data = &pixel});
  forever {
    if (const tomoprep::Result result = pipeline.wait(tomoprep::no_timeout))
      return frame.struct_size == sizeof frame && *static_cast<const float*>(result.data()) == pixel
                 ? 0
                 : 1;
  }
}
