#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "data/frame.hpp"

namespace tomoprep::app {

/// Labelled pictures in titled panels, one panel below the other. The pictures of a panel share one
/// grey scale, which spans all but the extremes of their values.
class ContactSheet {
 public:
  /// A row holds `columns` pictures.
  /// With a `window`, its two values are black and white in every panel.
  explicit ContactSheet(int columns, std::optional<std::pair<double, double>> window = {})
      : columns_(columns), window_(std::move(window)) {}

  void begin_panel(std::string title);
  /// Adds a picture to the current panel. Only a copy resized to the sheet's scale is kept.
  void add(FloatFrame picture, std::string label);

  [[nodiscard]] Raster<std::uint8_t> draw() const;

 private:
  struct Panel {
    std::string title;
    std::vector<FloatFrame> pictures;
    std::vector<std::string> labels;
  };

  int columns_;
  std::optional<std::pair<double, double>> window_;
  std::vector<Panel> panels_;
};

}  // namespace tomoprep::app
