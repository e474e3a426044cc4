#include <fmt/core.h>

#include <algorithm>

#include "app/command.hpp"
#include "app/interrupt.hpp"
#include "app/preview/contact_sheet.hpp"
#include "app/preview/planes.hpp"
#include "app/shared_options.hpp"
#include "app/summary.hpp"
#include "app/terminal.hpp"
#include "io/disk/pending_file.hpp"
#include "io/formats/png.hpp"
#include "runs/description.hpp"

namespace tomoprep::app {
namespace {

std::string title_of(const Study& study, const Path& input) {
  SweepInfo stored = study.sweep();
  stored.type = study.stack().info().type;
  const bool has_domain = stored.domain != Domain::unknown && stored.domain != Domain::slices;
  return concat(without_slash(input).filename().string(), ": ", in_words(stored),
                has_domain ? concat(", ", name(stored.domain)) : "");
}

struct Picture {
  FloatFrame pixels;
  std::string label;
};

Picture frame_of(const Study& study, int index) {
  check_interrupt();
  const SweepInfo& sweep = study.sweep();
  const std::vector<double>& angles = sweep.geometry.angles_deg;
  std::string label = concat(sweep.domain == Domain::slices ? "slice " : "view ", index);
  if (sweep.heights) label += concat(", ", sweep.heights->at(index), " mm");
  if (!angles.empty() && sweep.domain != Domain::slices)
    label += fmt::format(", {:+.1f} deg", angles[index]);
  return {study.stack().read_frame(index), label};
}

/// The index of frame `i` of `count`, which are evenly spaced from the first to the last.
int spaced_frame(int frames, int i, int count) {
  return count == 1 ? frames / 2 : static_cast<int>(std::lround(i * (frames - 1.0) / (count - 1)));
}

/// A volume's nearest slice, or else the backprojection of the views.
Picture plane_of(const Study& study, double height) {
  const SweepInfo& sweep = study.sweep();
  if (const auto& heights = sweep.heights) {
    const double slice = std::round((height - heights->first) / heights->step);
    if (slice < 0 || slice >= heights->count) {
      throw UsageError("--plane-mm: the volume has no slice at ", height, " mm, as it goes from ",
                       heights->first, " to ", heights->at(heights->count - 1));
    }
    return frame_of(study, static_cast<int>(slice));
  }
  const auto read = [&](int view, std::span<std::byte> samples) {
    check_interrupt();
    study.stack().read(view, samples);
  };
  return {std::move(backproject(sweep, read, {.first = height}).front()),
          concat("plane at ", height, " mm")};
}

std::optional<std::pair<double, double>> read_window(const CommandLine& line) {
  if (!line.has("window")) return std::nullopt;
  const std::string given = line.text("window");
  const std::size_t colon = given.find(':');
  const auto black = to_number(given.substr(0, colon));
  const auto white = to_number(colon == std::string::npos ? "" : given.substr(colon + 1));
  if (!black || !white || !(*black < *white) || !std::isfinite(*white - *black))
    throw UsageError("--window takes BLACK:WHITE in rising order, such as 0:0.02, not '", given,
                     "'");
  return std::pair(*black, *white);
}

FloatFrame zoomed(FloatFrame frame, const CommandLine& line) {
  if (!line.has("zoom")) return frame;
  const std::vector<int> box = line.integers("zoom", 0, kMaxSide);
  if (box.size() != 4 || box[2] == 0 || box[3] == 0 ||
      !frame.size.contains(box[0] + box[2] - 1, box[1] + box[3] - 1))
    throw UsageError("--zoom takes X,Y,WIDTH,HEIGHT within frames of ", frame.size, ", not '",
                     line.text("zoom"), "'");
  return Remap{.size = {box[2], box[3]}, .x0 = box[0], .y0 = box[1]}(frame);
}

void preview(const CommandLine& line) {
  const Path output = line.required("output");
  if (lower_case(output.extension().string()) != ".png") {
    throw UsageError("a preview is a PNG, so its name must end in .png, unlike '", output.string(),
                     "'");
  }
  PendingFile file(output, line.has("overwrite"));
  const Request request = read_request(line);
  Study study = open_input(request, print_warning);
  constexpr int kColumns = 5;
  const int most = line.integer("views", line.has("compare") ? kColumns : 2 * kColumns, 1, 100);

  const std::vector<double> heights = line.numbers("plane-mm");
  if (!heights.empty()) study.settle_direction();
  ContactSheet sheet(std::min(kColumns, heights.empty() ? std::min(most, study.sweep().views)
                                                        : static_cast<int>(heights.size())),
                     read_window(line));
  const auto add_panel = [&](const Study& shown, const Path& input) {
    file.refuse_to_replace(shown.protected_files());
    sheet.begin_panel(title_of(shown, input));
    const int frames = shown.sweep().views;
    const int count = heights.empty() ? std::min(most, frames) : static_cast<int>(heights.size());
    for (int i = 0; i < count; ++i) {
      Picture picture = heights.empty() ? frame_of(shown, spaced_frame(frames, i, count))
                                        : plane_of(shown, heights[i]);
      sheet.add(zoomed(std::move(picture.pixels), line), std::move(picture.label));
    }
  };
  if (!heights.empty() && !line.has("quiet")) print_geometry(study);
  add_panel(study, request.inputs.front());
  for (const Path other : line.all("compare")) {
    Request plain;
    plain.inputs = {other};
    add_panel(open_input(plain, print_warning), other);
  }
  file.write([&] { write_png(file.temporary(), sheet.draw()); });
  file.commit();
  if (!line.has("quiet")) print_note("preview", output.string());
}

}  // namespace

Command preview_command() {
  return {
      .name = "preview",
      .arguments = "INPUT... -o FILE.png [OPTIONS]",
      .summary = "Draw a labelled contact sheet of views, slices or in-focus planes",
      .options =
          {output_options("FILE.png", "The picture"),
           {"Picture",
            {{"views", "N",
              "How many views or slices to show, evenly spaced. Default: 10, or 5 with --compare"},
             {"plane-mm", "Z",
              "Show the in-focus plane at this height above the detector, or above the "
              "pivot of a circular scan, in place of views",
              true},
             {"window", "BLACK:WHITE",
              "The values to show as black and white. Default: all but the extremes"},
             {"zoom", "X,Y,WIDTH,HEIGHT", "Show only these pixels of each picture"},
             {"compare", "STACK", "Show another stack below, such as the result of a run", true}}},
           input_options()},
      .examples = {"out.tif -o out.png",
                   "volume.mha --plane-mm 42 --zoom 0,300,400,300 -o slice.png",
                   "out.tif --plane-mm 30 --plane-mm 50 -o planes.png",
                   "scan/projections.tif --compare out.tif -o before-after.png"},
      .most_positional = kAnyNumber,
      .run = preview};
}

}  // namespace tomoprep::app
