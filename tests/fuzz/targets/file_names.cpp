// The names of a folder's images, one a line.

#include "io/discovery/file_names.hpp"

#include <algorithm>

#include "io/discovery/folder.hpp"
#include "io/lists/number_table.hpp"
#include "tests/fuzz/harness.hpp"

void tomoprep::fuzz::try_input(std::string_view input) {
  std::set<Path> names;
  for (const std::string_view name : split(input, "\n/")) names.insert(Path("scan") / name);
  if (names.empty()) return;
  const std::vector images(names.begin(), names.end());
  std::vector<Path> frames;
  try {
    frames = order_frames("scan", images, Purpose::projections, [](const std::string&) {});
  } catch (const UsageError& error) {
    return require(std::string_view(error.what()).starts_with("scan"),
                   "a refusal names the folder");
  }
  const std::set taken(frames.begin(), frames.end());
  require(!frames.empty() && taken.size() == frames.size() && std::ranges::includes(names, taken),
          "the frames are some of the images, each once");
  const Gaps gaps = gaps_in(frames);
  require(gaps.places.empty() ||
              (gaps.places.size() == frames.size() && gaps.places.back() < gaps.exposed &&
               std::ranges::adjacent_find(gaps.places, std::greater_equal()) == gaps.places.end()),
          "each frame has a place of its own among those that were exposed");
}
