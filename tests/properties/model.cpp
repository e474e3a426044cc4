#include "tests/properties/model.hpp"

#include <algorithm>
#include <cmath>
#include <span>

#include "kernels/spectrum.hpp"
#include "tests/reference/corrections.hpp"
#include "tests/reference/filters.hpp"

namespace tomoprep::test {
namespace {

using reference::like;
using reference::Picture;

/// One stage at work on a model.
struct Step {
  /// Replaces each view by `formula(view's image, view)`.
  template <class Formula>
  void each(const Formula& formula) const {
    for (int view = 0; view < std::ssize(model.frames); ++view)
      model.frames[view] = formula(model.frames[view], view);
  }

  template <class Formula>
  void repeat(const Formula& formula) const {
    for (int done = 0; done < given.integer("iterations"); ++done) each(formula);
  }

  void move(const Model::Move& how) const {
    for (auto* all : {&model.frames, &model.flats, &model.bad, &model.beams, &model.excluded})
      std::ranges::transform(*all, all->begin(), how);
    model.dark = how(model.dark);
    model.flat = how(model.flat);
    model.moves.push_back(how);
  }

  /// Changes each count by itself, in the frames and in the maps.
  void change_counts(const Model::Move& change) const {
    const Picture base = change(model.dark);
    const Picture above =
        change(like(base, [&](int x, int y) { return model.dark.at(x, y) + model.count; }));
    if (model.lit_level == 0)
      model.count = reference::median(like(base, [&](int x, int y) {
                                        return std::abs(above.at(x, y) - base.at(x, y));
                                      }).values);
    std::ranges::transform(model.frames, model.frames.begin(), change);
    change_maps(change);
  }

  void change_maps(const Model::Move& change) const {
    std::ranges::transform(model.flats, model.flats.begin(), change);
    model.dark = change(model.dark);
    model.flat = change(model.flat);
  }

  /// One count of integer input, in the frames' values. 0 for other input.
  [[nodiscard]] double one_count() const {
    if (!model.is_integer) return 0;
    return model.lit_level > 0 ? model.count / model.lit_level : model.count;
  }

  [[nodiscard]] char axis() const {
    return given.has("axis") ? given.text("axis").front() : model.scanner.sweep_axis;
  }
  [[nodiscard]] double pitch() const {
    return axis() == 'x' ? model.scanner.pitch_x : model.scanner.pitch_y;
  }

  Model& model;
  const Arguments& given;
  const std::map<std::string, Frames>& files;
  bool has_formula = true;
};

template <class Combine>
Picture combined(const Picture& a, const Picture& b, Combine combine) {
  return like(a, [&](int x, int y) { return combine(a.at(x, y), b.at(x, y)); });
}

void linearize(Step& step) {
  const Model& model = step.model;
  Model::Images curve = widen(step.files.at(step.given.text("flats")));
  for (const Model::Move& move : model.moves) std::ranges::transform(curve, curve.begin(), move);
  const auto straighten = [&](const Picture& in) {
    return reference::linearize(in, curve, step.given.list("levels"));
  };
  step.change_counts(straighten);
}

/// Whether no pixel is near being dead but those whose response is not positive, and they are few.
bool is_plain(const Picture& response) {
  reference::Line live = response.values;
  std::erase_if(live, [](double g) { return g <= 0; });
  return 4 * live.size() > 3 * response.values.size() &&
         4 * std::ranges::min(live) > std::ranges::max(live);
}

void flat_field(Step& step) {
  Model& model = step.model;
  model.beams.clear();
  step.each([&](const Picture& in, int view) {
    const Picture& flat = step.given.flag("per_view") ? model.flats[view] : model.flat;
    model.bad[view] = reference::dead_or(model.dark, flat, model.bad[view]);
    model.beams.push_back(combined(flat, model.dark, std::minus()));
    step.has_formula = step.has_formula && is_plain(model.beams.back());
    return reference::flat_field(in, model.dark, flat);
  });
  if (model.lit_level > 0 || !step.has_formula) return;
  for (const Picture& beam : model.beams)
    model.lit_level = std::max(model.lit_level, reference::lit_median(beam));
}

void bad_pixels(Step& step) {
  const int radius = step.model.repair_radius = step.given.integer("max_radius");
  step.each([&](const Picture& in, int view) {
    return reference::bad_pixels(in, step.model.bad[view], radius);
  });
  if (step.model.beams.empty())
    step.change_maps(
        [&](const Picture& map) { return reference::bad_pixels(map, step.model.bad[0], radius); });
}

/// Whether no blade and no run without signal can be found beyond what is `outside`: three bright
/// pixels follow that on each line, and few lines are dim at an end.
bool has_plain_ends(const Picture& in, const Picture& outside, char axis, double bright) {
  const int lines = axis == 'x' ? in.height : in.width;
  const double dim = std::ranges::max(in.values) / 5;
  for (const bool from_end : {false, true}) {
    int dim_lines = 0;
    for (int index = 0; index < lines; ++index) {
      reference::Line line = reference::line_of(in, axis, index);
      reference::Line marks = reference::line_of(outside, axis, index);
      if (from_end) {
        std::ranges::reverse(line);
        std::ranges::reverse(marks);
      }
      const auto run = std::ranges::find(marks, 0) - marks.begin();
      const auto next = std::span(line).subspan(run, std::min<std::size_t>(3, line.size() - run));
      if (std::ranges::any_of(next, [&](double value) { return value <= 1.01 * bright; }))
        return false;
      dim_lines += run > 0 || line.front() < dim ? 1 : 0;
    }
    if (lines >= 4 && 2 * dim_lines >= lines) return false;
  }
  return true;
}

void field(Step& step) {
  Model& model = step.model;
  const auto margin = static_cast<int>(std::ceil(step.given.number("margin_mm") / step.pitch()));
  step.each([&](const Picture& in, int view) {
    const Picture none = reference::filled(in, 0);
    const Picture unlit =
        model.beams.empty()
            ? none
            : reference::unlit(none, model.beams[view], model.bad[view], model.repair_radius);
    const double threshold =
        step.given.has("threshold") ? step.given.number("threshold") : -INFINITY;
    const Picture outside = reference::outside(in, unlit, step.axis(), threshold, margin);
    step.has_formula = step.has_formula &&
                       has_plain_ends(in, reference::outside(in, unlit, step.axis(), threshold, 0),
                                      step.axis(), std::max(0.1, 32 * step.one_count()));
    model.excluded[view] = combined(model.excluded[view], outside, std::plus());
    return reference::field(in, outside, step.axis());
  });
}

void normalize(Step& step) {
  const Arguments& given = step.given;
  const std::string& method = given.text("method");
  step.has_formula = method != "air";
  const Size size = step.model.size();
  const Rect roi = given.has("roi") ? given.rectangle("roi", size) : whole(size);
  reference::Line& mas = step.model.mas;
  if (given.has("mas")) mas = given.per_view("mas", static_cast<int>(step.model.frames.size()));
  step.each([&](const Picture& in, int view) {
    if (method == "exposure") {
      const double wanted = given.has("reference_mas") ? given.number("reference_mas") : mas[0];
      return like(in, [&](int x, int y) { return in.at(x, y) * wanted / mas[view]; });
    }
    const Picture excluded = combined(reference::all_but(in, roi.x, roi.y, roi.width, roi.height),
                                      step.model.excluded[view], std::plus());
    const double deviation = reference::deviation(in, excluded);
    if (method == "zscore" && deviation > 0) step.model.gains[view] = 1 / deviation;
    return reference::normalize(in, method, excluded);
  });
}

void scatter(Step& step) {
  const Arguments& given = step.given;
  const reference::Scanner& scanner = step.model.scanner;
  step.has_formula =
      std::ranges::min(given.list("widths_mm")) < 8 * std::max(scanner.pitch_x, scanner.pitch_y);
  const reference::Scatter kernel{given.list("widths_mm"),
                                  given.list("amplitudes"),
                                  given.number("alpha"),
                                  given.number("beta"),
                                  given.integer("iterations"),
                                  given.number("max_fraction"),
                                  scanner.pitch_x,
                                  scanner.pitch_y};
  step.each([&](const Picture& in, int view) {
    return reference::scatter(in, kernel, step.model.excluded[view]);
  });
}

void deglare(Step& step) {
  const double range = step.given.number("range_mm");
  step.each([&](const Picture& in, int) {
    return reference::deglare(in, step.given.number("fraction"), range / step.model.scanner.pitch_x,
                              range / step.model.scanner.pitch_y, fast_length(2 * in.width),
                              fast_length(2 * in.height));
  });
}

void recurrence(Step& step) {
  const Arguments& given = step.given;
  const Picture& shape = step.model.frames.front();
  Picture a = given.is_number("a") ? reference::filled(shape, given.number("a"))
                                   : widen(step.files.at(given.text("a")).front());
  if (a.values.size() != shape.values.size())
    a = like(shape, [&](int x, int y) { return a.values.at(step.axis() == 'x' ? x : y); });
  if (std::ranges::any_of(a.values, [](double one) { return std::abs(one) > 0.99; }))
    step.model.tolerance = kChainTolerance;
  step.each([&](const Picture& in, int) {
    return reference::recurrence(in, a, given.number("b"), step.axis(), given.text("direction"),
                                 given.text("initial") == "steady");
  });
}

void parker(Step& step) {
  const Model& model = step.model;
  const auto [low, high] = std::ranges::minmax(model.angles);
  const auto views = static_cast<double>(model.angles.size());
  const bool is_along_x = step.axis() == 'x';
  step.each([&](const Picture& in, int view) {
    const double beta = model.is_mirrored ? high - model.angles[view] : model.angles[view] - low;
    return like(in, [&](int x, int y) {
      if (360 - (high - low) <= std::max(3.0, 1.25 * (high - low) / (views - 1))) {
        return in.at(x, y) * (is_along_x
                                  ? reference::offset_weight(x, in.width, model.scanner.foot_x)
                                  : reference::offset_weight(y, in.height, model.scanner.foot_y));
      }
      const double pixels = is_along_x ? x - model.scanner.foot_x : y - model.scanner.foot_y;
      const double alpha = std::atan(pixels * step.pitch() / model.scanner.distance);
      return in.at(x, y) * reference::parker(radians(beta), model.is_mirrored ? alpha : -alpha,
                                             radians(high - low - 180) / 2);
    });
  });
}

void ramp(Step& step) {
  const Arguments& given = step.given;
  step.model.tolerance = kChainTolerance;
  step.each([&](const Picture& in, int view) {
    step.model.gains[view] = 1 / (2 * step.pitch());
    return reference::ramp(
        in,
        {given.text("window"), given.number("cutoff"), given.text("pad"), step.axis(), step.pitch(),
         given.has("slice_cutoff") ? given.number("slice_cutoff") : 0, step.model.angles[view]});
  });
}

void crop(Step& step) {
  const Rect roi = step.given.rectangle("roi", step.model.size());
  step.move(
      [=](const Picture& in) { return reference::crop(in, roi.x, roi.y, roi.width, roi.height); });
  step.model.scanner.foot_x -= roi.x;
  step.model.scanner.foot_y -= roi.y;
}

void bin(Step& step) {
  const int factor = step.given.integer("factor");
  step.model.binned *= factor;
  step.move([=](const Picture& in) { return reference::bin(in, factor); });
  reference::Scanner& scanner = step.model.scanner;
  for (double* foot : {&scanner.foot_x, &scanner.foot_y}) *foot = ((*foot + 0.5) / factor) - 0.5;
  for (double* pitch : {&scanner.pitch_x, &scanner.pitch_y}) *pitch *= factor;
}

void flip(Step& step) {
  Model& model = step.model;
  const char axis = step.axis();
  step.move([=](const Picture& in) { return reference::flip(in, axis); });
  double& foot = axis == 'x' ? model.scanner.foot_x : model.scanner.foot_y;
  foot = (axis == 'x' ? model.size().width : model.size().height) - 1 - foot;
  if (axis != model.scanner.sweep_axis) return;
  model.is_mirrored = !model.is_mirrored;
  for (auto* all : {&model.angles, &model.tilts})
    std::ranges::transform(*all, all->begin(), std::negate());
}

void transpose(Step& step) {
  step.move(reference::transpose);
  reference::Scanner& scanner = step.model.scanner;
  std::swap(scanner.foot_x, scanner.foot_y);
  std::swap(scanner.pitch_x, scanner.pitch_y);
  scanner.sweep_axis = scanner.sweep_axis == 'x' ? 'y' : 'x';
}

void lag(Step& step) {
  step.model.frames =
      reference::lag(step.model.frames, step.given.list("decay"), step.given.list("weight"));
}

void despeckle(Step& step) {
  const Arguments& given = step.given;
  const bool is_given = given.has("threshold");
  const double per_photon = is_given || step.model.is_logarithmic ? 0 : step.one_count();
  step.each([&](const Picture& in, int) {
    return reference::despeckle(in, given.integer("size"),
                                is_given ? given.number("threshold") : 0.1, given.text("mode"),
                                per_photon);
  });
}

void denoise(Step& step) {
  const Arguments& given = step.given;
  const double level = step.model.lit_level;
  step.has_formula = level > 0;
  if (!step.has_formula) return;
  const double bin = step.model.binned;
  const double read_noise = given.has("read_noise") ? given.number("read_noise") : 0;
  step.each([&](const Picture& in, int) {
    return reference::denoise(in, given.number("counts_per_photon") / (bin * bin * level),
                              read_noise / (bin * level), given.number("dose_factor"));
  });
}

void gaussian(Step& step) {
  const std::array sigma = step.given.pair("sigma");
  step.repeat([&](const Picture& in, int) {
    return reference::gaussian(in, sigma[0], sigma[1], step.given.text("border"));
  });
}

void separable(Step& step) {
  step.repeat([&given = step.given](const Picture& in, int) {
    return reference::separable(in, given.list("taps_x"), given.list("taps_y"),
                                given.text("border"));
  });
}

void unsharp(Step& step) {
  const std::array sigma = step.given.pair("sigma");
  step.each([&](const Picture& in, int) {
    return combined(in, reference::gaussian(in, sigma[0], sigma[1]), [&](double x, double blurred) {
      return x + (step.given.number("amount") * (x - blurred));
    });
  });
}

void logarithm(Step& step) {
  const double by_default = std::max(1e-5, step.model.lit_level > 0 ? step.one_count() / 2 : 0);
  const double floor = step.given.has("floor") ? step.given.number("floor") : by_default;
  step.each([&](const Picture& in, int) { return reference::log(in, floor); });
}

void polynomial(Step& step) {
  const reference::Line& coefficients = step.given.list("coefficients");
  step.change_counts([&](const Picture& in) {
    return like(in, [&](int x, int y) {
      double sum = 0;
      for (int i = 0; i < std::ssize(coefficients); ++i)
        sum += coefficients[i] * std::pow(in.at(x, y), i);
      return sum;
    });
  });
}

void cosine_weight(Step& step) {
  step.each([&, &model = step.model](const Picture& in, int view) {
    return reference::cosine_weight(in, model.scanner, model.angles[view], model.tilts[view],
                                    step.given.text("reference") == "detector_normal");
  });
}

}  // namespace

Model::Model(const Trial& trial, const Arguments& settings)
    : frames(widen(trial.frames)),
      scanner{settings.text("geometry.trajectory"),
              settings.text("geometry.sweep_axis").front(),
              settings.pair("geometry.pixel_mm")[0],
              settings.pair("geometry.pixel_mm")[1],
              settings.number("geometry.source_to_detector_mm"),
              settings.number("geometry.pivot_height_mm"),
              settings.pair("geometry.source_foot_px")[0],
              settings.pair("geometry.source_foot_px")[1]},
      angles(settings.list("geometry.angles_deg")),
      tilts(settings.has("geometry.detector_angles_deg")
                ? settings.list("geometry.detector_angles_deg")
                : reference::Line(angles.size())),
      dark(widen(trial.calibration.dark)),
      flat(widen(trial.calibration.flat)),
      bad(frames.size(), widen(trial.calibration.bad_pixels)),
      excluded(frames.size(), reference::filled(dark, 0)),
      is_integer(trial.type != DType::float32) {
  for (int view = 0; view < std::ssize(frames); ++view)
    flats.push_back(widen(trial.calibration.flat_of_view(view)));
}

bool Model::apply(const StageConfig& stage, const std::map<std::string, Frames>& files) {
  const std::map<std::string, void (*)(Step&)> formulas = {{"bad_pixels", bad_pixels},
                                                           {"bin", bin},
                                                           {"cosine_weight", cosine_weight},
                                                           {"crop", crop},
                                                           {"deglare", deglare},
                                                           {"denoise", denoise},
                                                           {"despeckle", despeckle},
                                                           {"field", field},
                                                           {"flat_field", flat_field},
                                                           {"flip", flip},
                                                           {"gaussian", gaussian},
                                                           {"lag", lag},
                                                           {"linearize", linearize},
                                                           {"log", logarithm},
                                                           {"normalize", normalize},
                                                           {"parker", parker},
                                                           {"polynomial", polynomial},
                                                           {"ramp", ramp},
                                                           {"recurrence", recurrence},
                                                           {"scatter", scatter},
                                                           {"separable", separable},
                                                           {"transpose", transpose},
                                                           {"unsharp", unsharp}};
  const auto found = formulas.find(stage.info->type);
  if (found == formulas.end())
    throw BaseError("the stage ", stage.info->type,
                    " needs its formula in tests/properties/model.cpp");
  tolerance = kStageTolerance;
  gains.assign(frames.size(), 0);
  Step step{*this, stage.arguments, files};  // NOLINT(misc-const-correctness): formulas change it.
  found->second(step);
  is_logarithmic =
      is_logarithmic || stage.info->rank == Rank::log || stage.info->rank == Rank::ramp;
  return step.has_formula;
}

}  // namespace tomoprep::test
