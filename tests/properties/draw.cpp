#include "tests/properties/draw.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <optional>
#include <random>

#include "stages/registry.hpp"

namespace tomoprep::test {
namespace {

/// The standard's distributions differ between libraries, and a seed must not.
class Dice {
 public:
  explicit Dice(int seed) : engine_(seed) {}

  int whole(int low, int high) { return low + static_cast<int>(engine_() % (high - low + 1)); }
  bool one_in(int sides) { return whole(1, sides) == 1; }
  /// It is a float32.
  double real(double low, double high) {
    return static_cast<float>(std::lerp(low, high, (engine_() + 0.5) / 0x1p32));
  }
  template <class Items>
  const auto& among(const Items& items) {
    return items[whole(0, static_cast<int>(std::size(items)) - 1)];
  }
  std::vector<double> reals(int count, double low, double high) {
    std::vector<double> values(count);
    for (double& value : values) value = real(low, high);
    return values;
  }
  FloatFrame frame(Size size, double low, double high) {
    FloatFrame made(size);
    for (float& value : made.pixels) value = static_cast<float>(real(low, high));
    return made;
  }

 private:
  std::mt19937 engine_;
};

constexpr int kTop = 250;  ///< Counts up to it fit every type of frame.

Size any_size(Dice& dice) {
  const int side = dice.one_in(5) ? dice.whole(130, 700) : dice.whole(1, 70);
  const int other = dice.whole(1, side > 70 || dice.one_in(6) ? 4 : 48);
  return dice.one_in(2) ? Size{side, other} : Size{other, side};
}

/// Counts with a shadow in a corner, from a panel with dead and marked pixels.
Trial any_inputs(Dice& dice) {
  const Size size = any_size(dice);
  Trial trial;
  trial.type = dice.among(std::array{DType::uint8, DType::uint16, DType::int16, DType::float32});
  const Size shadow{dice.whole(0, size.width / 3), dice.whole(0, size.height / 3)};
  Frames flats;
  for (int views = dice.whole(1, 5); views > 0; --views) {
    FloatFrame& frame = trial.frames.emplace_back(dice.frame(size, 30, kTop - 50));
    for (int i = 0; std::cmp_less(i, shadow.pixels()); ++i)
      frame(i % shadow.width, i / shadow.width) = 0;
    for (float& value : frame.pixels)
      value = trial.type == DType::float32 ? value : std::floor(value);
    FloatFrame& flat = flats.emplace_back(dice.frame(size, kTop - 60, kTop));
    for (float& value : flat.pixels) value = dice.one_in(60) ? 0 : value;
  }
  Mask marked(size);
  const int rarity = dice.whole(2, 40);
  for (auto& mark : marked.pixels) mark = dice.one_in(rarity) ? 1 : 0;
  trial.calibration = {dice.frame(size, 5, 15), flats.back(), marked, false,
                       [flats](int view) { return flats.at(view); }};
  return trial;
}

void set_any_geometry(Dice& dice, Draw& draw) {
  const auto set = [&](const std::string& key, Value value) {
    draw.config.set("geometry." + key, std::move(value));
  };
  const auto views = static_cast<int>(draw.inputs.frames.size());
  const Size size = draw.inputs.frames.front().size;
  const std::string trajectory = dice.among(std::array{"arc", "arc", "linear", "circular"});
  set("trajectory", trajectory);
  set("sweep_axis", std::string(dice.one_in(2) ? "x" : "y"));
  set("pixel_mm", dice.reals(2, 0.2, 1.5));
  set("source_to_detector_mm", dice.real(600, 1500));
  set("pivot_height_mm", dice.real(0, 100));
  set("source_foot_px", std::vector{dice.real(0, size.width), dice.real(0, size.height)});
  const double reach = trajectory == "circular" ? dice.real(110, 150) : dice.real(1, 35);
  const double first = dice.one_in(2) ? reach : -reach;
  set("angles_deg", Spacing{first, -0.9 * first}.values(views));
  if (trajectory == "arc" && dice.one_in(2)) set("detector_angles_deg", dice.reals(views, -4, 4));
}

/// Draws the arguments of one stage.
class Chooser {
 public:
  Chooser(Dice& dice, Draw& draw, Size size) : dice_(dice), draw_(draw), size_(size) {}

  Value any(const Parameter& parameter) {
    const auto views = static_cast<int>(draw_.inputs.frames.size());
    switch (parameter.form) {
      case Form::boolean: return dice_.one_in(2);
      case Form::integer:
        return std::min(parameter.range.low + dice_.whole(0, 3), parameter.range.high);
      case Form::number_or_pair:
        return dice_.one_in(2) ? Value(number(parameter)) : numbers(parameter, 2);
      case Form::point: return numbers(parameter, 2);
      case Form::rectangle: return rectangle();
      case Form::list: return numbers(parameter, length_);
      case Form::per_view: return numbers(parameter, views);
      case Form::choice: return dice_.among(parameter.choices);
      case Form::path: return file(rising_frames());
      case Form::number_or_path:
        return dice_.one_in(2) ? Value(number(parameter)) : file({map(parameter.range)});
      case Form::number: return number(parameter);
      case Form::number_or_paths:
      case Form::list_or_path:
      case Form::frames:
      case Form::text: break;
    }
    throw BaseError("the parameter ", parameter.name, " needs a way to be drawn");
  }

 private:
  /// At the scale of its unit; now and then small, or at an end of its range.
  double number(const Parameter& parameter) {
    const Range& range = parameter.range;
    const double scale = parameter.unit == "counts"                             ? kTop
                         : parameter.unit == "mm" || parameter.unit == "pixels" ? 10
                                                                                : 1.5;
    const double low = std::max(range.low, -scale / 2);
    const double high = std::min(range.high, scale);
    if (dice_.one_in(10)) return dice_.one_in(2) || range.excludes_low ? high : low;
    return static_cast<float>(dice_.real(low, high) * (dice_.one_in(2) ? 0.125 : 1));
  }

  std::vector<double> numbers(const Parameter& parameter, int count) {
    std::vector<double> values(count);
    for (double& value : values) value = number(parameter);
    if (dice_.one_in(2)) std::ranges::sort(values);
    return values;
  }

  std::vector<double> rectangle() {
    const int x = dice_.whole(0, size_.width / 2);
    const int y = dice_.whole(0, size_.height / 2);
    const int width = dice_.whole(1, size_.width - x);
    return {1.0 * x, 1.0 * y, 1.0 * width, 1.0 * dice_.whole(1, size_.height - y)};
  }

  /// On the detector's grid, as many as a list has values.
  Frames rising_frames() {
    Frames frames;
    for (int k = 0; k < length_; ++k) {
      frames.push_back(dice_.frame(draw_.inputs.frames.front().size, 1.0 * kTop * k / length_,
                                   kTop * (k + 0.5) / length_));
    }
    return frames;
  }

  /// For each pixel, or for each place on a row or on a column.
  FloatFrame map(const Range& range) {
    const std::array sizes = {size_, Size{size_.width, 1}, Size{1, size_.height}};
    return dice_.frame(dice_.among(sizes), range.low, range.high);
  }

  std::string file(Frames frames) {
    const std::string name = concat("file ", draw_.inputs.images.size());
    draw_.inputs.images[name] = std::move(frames);
    return name;
  }

  Dice& dice_;
  Draw& draw_;
  Size size_;
  int length_ = dice_.one_in(8) ? dice_.whole(6, 41) : dice_.whole(1, 5);
};

/// Appends a stage of this type, if the planner takes the arguments that are drawn for it.
std::optional<Draw> extended(Dice& dice, Draw draw, const StageInfo& info) {
  try {
    Chooser chooser(dice, draw, draw.all().plan().output.size);
    StageConfig stage(info.type);
    for (const Parameter& parameter : info.parameters) {
      if (parameter.required || dice.one_in(2))
        stage.arguments.set(parameter.name, chooser.any(parameter), Origin::configuration);
    }
    draw.config.stages.push_back(std::move(stage));
    static_cast<void>(draw.all().plan());
    return draw;
  } catch (const UsageError&) {
    return std::nullopt;
  } catch (const DataError&) {
    return std::nullopt;
  }
}

/// Two runs of the reference, one of which is shaken as much as a stage may shake its result.
class Twins {
 public:
  explicit Twins(const Draw& draw) : plain_(draw.inputs, draw.config.settings), shaken_(plain_) {}

  /// Takes the draw's last stage. False if that is not checkable.
  bool follow(const Draw& draw, Dice& dice) {
    const StageConfig& stage = draw.config.stages.back();
    const Model::Images before = plain_.frames;
    Model alone = plain_;
    shake(alone, before, dice);
    Model opposite = shaken_back(alone, before);
    if (!plain_.apply(stage, draw.inputs.images)) return false;
    for (Model* model : {&alone, &opposite, &shaken_}) model->apply(stage, draw.inputs.images);
    shake(shaken_, before, dice, true);
    return is_near(alone, plain_.tolerance) && is_near(opposite, plain_.tolerance) &&
           is_near(shaken_, kChainTolerance);
  }

 private:
  static double root_mean_square(const reference::Picture& image) {
    return reference::norm(image) / std::sqrt(image.values.size());
  }

  /// By a few units in float32's last place, and with `cancels`, by the allowance for that too.
  static void shake(Model& model, const Model::Images& input, Dice& dice, bool cancels = false) {
    for (std::size_t view = 0; view < input.size(); ++view) {
      const double common =
          (0x1p-22 * root_mean_square(model.frames[view])) +
          (cancels ? 1e-6 * model.gains[view] * root_mean_square(input[view]) : 0);
      for (double& value : model.frames[view].values)
        value += ((0x1p-22 * std::abs(value)) + common) * (dice.one_in(2) ? 1 : -1);
    }
  }

  /// As far the other way. A tie with a threshold shows in only one of the two.
  static Model shaken_back(Model model, const Model::Images& unshaken) {
    for (std::size_t view = 0; view < unshaken.size(); ++view) {
      auto& values = model.frames[view].values;
      std::ranges::transform(values, unshaken[view].values, values.begin(),
                             [](double shaken, double plain) { return (2 * plain) - shaken; });
    }
    return model;
  }

  [[nodiscard]] bool is_near(const Model& other, double tolerance) const {
    for (std::size_t view = 0; view < plain_.frames.size(); ++view) {
      const double size = reference::norm(plain_.frames[view]);
      const bool fits_float32 = size == 0 || (size > 1e-15 && size < 1e15);
      const double moved = reference::distance(plain_.frames[view], other.frames[view]);
      if (!fits_float32 || !(moved <= tolerance / 2 * size)) return false;
    }
    return true;
  }

  Model plain_;
  Model shaken_;
};

Value transposed(const Parameter& parameter, Value value) {
  if (parameter.choices == std::vector<std::string>{"x", "y"})
    return std::string(value == Value("x") ? "y" : "x");
  auto* list = std::get_if<std::vector<double>>(&value);
  const bool has_pairs = parameter.form == Form::number_or_pair || parameter.form == Form::point ||
                         parameter.form == Form::rectangle;
  for (std::size_t i = 0; has_pairs && list != nullptr && i < list->size(); i += 2)
    std::swap((*list)[i], (*list)[i + 1]);
  return value;
}

void transpose(Arguments& arguments) {
  const Arguments given = arguments;
  for (const Parameter& parameter : given.parameters()) {
    if (!given.has(parameter.name)) continue;
    std::string name = parameter.name;
    if (name.ends_with("_x") || name.ends_with("_y")) name.back() = name.back() == 'x' ? 'y' : 'x';
    arguments.set(name, transposed(parameter, given.value(parameter.name)), Origin::option);
  }
}

template <class T>
Raster<T> transposed(const Raster<T>& in) {
  Raster<T> out({in.size.height, in.size.width});
  for (int y = 0; y < in.size.height; ++y) {
    for (int x = 0; x < in.size.width; ++x) out(y, x) = in(x, y);
  }
  return out;
}

/// All stages but `custom`, whose formula is the caller's.
std::span<const StageInfo> built_in() { return all_stages().first(all_stages().size() - 1); }

}  // namespace

Trial Draw::first(std::size_t stages) const {
  Configuration some = config;
  some.stages.erase(some.stages.begin() + static_cast<std::ptrdiff_t>(stages), some.stages.end());
  Trial trial = inputs;
  trial.toml = some.to_toml();
  return trial;
}

Draw Draw::transposed() const {
  Draw other = *this;
  transpose(other.config.settings);
  for (StageConfig& stage : other.config.stages) transpose(stage.arguments);
  for (FloatFrame& frame : other.inputs.frames) frame = test::transposed(frame);
  for (auto& [name, frames] : other.inputs.images) {
    for (FloatFrame& frame : frames) frame = test::transposed(frame);
  }
  CalibrationMaps& maps = other.inputs.calibration;
  maps.change_levels([](const FloatFrame& map) { return test::transposed(map); });
  maps.bad_pixels = test::transposed(maps.bad_pixels);
  return other;
}

Draw draw(int seed, Lists lists) {
  constexpr int kAttempts = 30;
  constexpr int kStarts = 300;  // Few sweeps suit parker.
  Dice dice(seed);
  const StageInfo& wanted = built_in()[seed % built_in().size()];
  for (int start = 0; start < kStarts; ++start) {
    Draw made{{}, any_inputs(dice)};
    set_any_geometry(dice, made);
    Twins twins(made);
    const auto add = [&](const StageInfo& info) {
      for (int attempt = 0; attempt < kAttempts; ++attempt) {
        const std::optional<Draw> longer = extended(dice, made, info);
        Twins followers = twins;
        if (!longer || (lists == Lists::checkable && !followers.follow(*longer, dice))) continue;
        made = *longer;
        twins = std::move(followers);
        return true;
      }
      return false;
    };
    const auto add_some = [&] {
      for (int count = dice.whole(0, 3); count > 0; --count) add(dice.among(built_in()));
    };
    if (dice.one_in(2)) add(find_stage("flat_field"));
    add_some();
    if (!add(wanted)) continue;
    add_some();
    return made;
  }
  throw BaseError("no list with the stage ", wanted.type, " could be drawn");
}

int seeds() {
  const char* asked = std::getenv("TOMOPREP_TEST_SEEDS");
  return asked != nullptr ? std::stoi(asked) : 5 * static_cast<int>(built_in().size());
}

}  // namespace tomoprep::test
