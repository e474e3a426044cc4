// Runs the cases that this machine can, and reports the others as skipped. Catch2 version 2 has no
// skipping of its own, and would count a case that returns early as passed.

#if __has_include(<catch2/catch_session.hpp>)
#include <catch2/catch_session.hpp>
#include <catch2/catch_test_case_info.hpp>
#include <catch2/internal/catch_test_case_registry_impl.hpp>
#else
#define CATCH_CONFIG_RUNNER
#include <catch2/catch.hpp>
#endif

#include <cstdlib>
#include <iostream>
#include <optional>

#include "pipeline/backend/backend.hpp"
#include "tests/support/files.hpp"

namespace {

constexpr int kAllSkipped = 77;

std::string why_no_gpu() {
  try {
    tomoprep::ComputeBackend::open({.kind = tomoprep::BackendKind::cuda});
    return {};
  } catch (const tomoprep::DeviceError& error) {
    const std::string cause = error.what();
    const char* required = std::getenv("TOMOPREP_REQUIRE_GPU");
    if (required != nullptr && std::string_view(required) == "1")
      throw tomoprep::BaseError("FAILED: TOMOPREP_REQUIRE_GPU is 1, but ", cause);
    return cause.substr(0, cause.find(';'));
  }
}

std::string why_no_data() {
  return std::filesystem::exists(tomoprep::test::public_data())
             ? ""
             : "TOMOPREP_TEST_DATA names no folder";
}

/// Excludes `tag` from the test filter. A comma starts an alternative, and each must exclude it.
Catch::ConfigData without(Catch::ConfigData config, const std::string& tag) {
  for (std::string& filter : config.testsOrTags) {
    for (std::size_t at = filter.find(','); at != std::string::npos;
         at = filter.find(',', at + 1)) {
      if (at == 0 || filter[at - 1] != '\\') filter.insert(at + 1, '~' + tag);
    }
  }
  config.testsOrTags.insert(config.testsOrTags.begin(), '~' + tag);
  return config;
}

/// Gives each case its file's name as a tag, which Catch2 itself does only when it runs them.
void tag_with_files(Catch::Session& session) {
#ifdef CATCH_CONFIG_RUNNER
  Catch::applyFilenamesAsTags(session.config());
#else
  for (const auto& test : Catch::getAllTestCasesSorted(session.config()))
    const_cast<Catch::TestCaseInfo&>(test.getTestCaseInfo()).addFilenameTag();
#endif
  Catch::ConfigData tagged = session.configData();
  tagged.filenamesAsTags = false;
  session.useConfigData(tagged);
}

int run(int argc, char** argv) {
  Catch::Session session;
  if (const int status = session.applyCommandLine(argc, argv); status != 0) return status;
  for (const std::string_view word : std::span(argv, argc)) {
    if (word.starts_with("--list") || word == "-l" || word == "--help") return session.run();
  }
  if (session.configData().filenamesAsTags) tag_with_files(session);
  const auto selected = [&] {
    const Catch::Config& config = session.config();
    return Catch::filterTests(Catch::getAllTestCasesSorted(config), config.testSpec(), config);
  };
  if (selected().empty()) {
    std::cout << "No test case matches\n";
    return EXIT_FAILURE;
  }

  std::size_t skipped = 0;
  for (const auto& [tag, why] :
       {std::pair{"[cuda]", &why_no_gpu}, std::pair{"[data]", &why_no_data}}) {
    std::optional<std::string> reason;
    for (const auto& test : selected()) {
      if (test.getTestCaseInfo().tagsAsString().find(tag) == std::string::npos) continue;
      if (!reason) reason = why();
      if (reason->empty()) break;
      std::cout << "SKIPPED: " << test.getTestCaseInfo().name << ": " << *reason << '\n';
      ++skipped;
    }
    if (reason.value_or("").empty()) continue;
    session.useConfigData(without(session.configData(), tag));
  }
  const int status = selected().empty() ? kAllSkipped : std::min(session.run(), 1);
  if (skipped > 0) std::cout << tomoprep::counted(skipped, "test case") << " skipped\n";
  return status;
}

}  // namespace

int main(int argc, char** argv) {
  try {
    return run(argc, argv);
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return EXIT_FAILURE;
  }
}
