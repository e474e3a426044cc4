#pragma once

#include <string>
#include <vector>

namespace tomoprep {

/// What a stage reads beside the frames. Only that is loaded or worked out for it.
struct Needs {
  /// A stack that one of its parameters names.
  struct Stack {
    std::string path;
    int frames = 1;
  };

  bool dark = false;
  bool flat = false;           ///< The flats' mean, or the air level in its place.
  bool flat_per_view = false;  ///< Flat k for view k.
  bool defect_map = false;
  bool mas = false;             ///< Each view's exposure, which its parameter `mas` lists.
  bool exclusion_mask = false;  ///< The pixels that stay out of statistics.
  std::vector<Stack> stacks{};

  Needs& operator+=(const Needs& more) {
    for (const auto need : {&Needs::dark, &Needs::flat, &Needs::flat_per_view, &Needs::defect_map,
                            &Needs::mas, &Needs::exclusion_mask})
      this->*need = this->*need || more.*need;
    stacks.insert(stacks.end(), more.stacks.begin(), more.stacks.end());
    return *this;
  }
};

}  // namespace tomoprep
