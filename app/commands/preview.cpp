#include <fmt/core.h>

#include <algorithm>

#include "app/command.hpp"
#include "app/interrupt.hpp"
#include "app/preview/contact_sheet.hpp"
#include "app/preview/plane.hpp"
#include "app/shared_options.hpp"
#include "app/summary.hpp"
#include "app/terminal.hpp"
#include "io/disk/pending_file.hpp"
#include "io/formats/png.hpp"

namespace tomoprep::app {
namespace {

std::string title_of(const Study& study, const Path& input) {
  const StackInfo& info = study.stack().info();
  const Domain domain = study.sweep().domain;
  return concat(without_slash(input).filename().string(), ": ",
                in_words(info.size, info.frames, info.type),
                domain == Domain::unknown ? "" : concat(", ", name(domain)));
}

/// Adds up to `most` evenly spaced views to the sheet, from the first to the last.
void add_views(ContactSheet& sheet, const Study& study, int most) {
  const SweepInfo& sweep = study.sweep();
  const int count = std::min(most, sweep.views);
  for (int i = 0; i < count; ++i) {
    check_interrupt();
    const int view = count == 1
                         ? sweep.views / 2
                         : static_cast<int>(std::lround(i * (sweep.views - 1.0) / (count - 1)));
    const std::vector<double>& angles = sweep.geometry.angles_deg;
    sheet.add(study.stack().read_frame(view),
              fmt::format("view {}{}", view,
                          angles.empty() ? "" : fmt::format(", {:+.1f} deg", angles[view])));
  }
}

void add_planes(ContactSheet& sheet, const Study& study, const std::vector<double>& heights) {
  const SweepInfo& sweep = study.sweep();
  std::vector<Plane> planes;
  planes.reserve(heights.size());
  for (const double height : heights)
    planes.emplace_back(sweep.geometry, whole(sweep.size), height);
  for (int view = 0; view < sweep.views; ++view) {
    check_interrupt();
    const FloatFrame frame = study.stack().read_frame(view);
    for (Plane& plane : planes) plane.add(view, frame);
  }
  for (std::size_t i = 0; i < planes.size(); ++i)
    sheet.add(planes[i].mean(), concat("plane at ", heights[i], " mm"));
}

void preview(const CommandLine& line) {
  const Path output = line.required("output");
  if (lower_case(output.extension().string()) != ".png") {
    throw UsageError("a preview is a PNG, so its name must end in .png, unlike '", output.string(),
                     "'");
  }
  PendingFile file(output, line.has("overwrite"));
  const Request request = read_request(line);
  const Study study = open_input(request);
  constexpr int kColumns = 5;
  const int most = line.integer("views", line.has("compare") ? kColumns : 2 * kColumns, 1, 100);

  const std::vector<double> heights = line.numbers("plane-mm");
  ContactSheet sheet(std::min(kColumns, heights.empty() ? std::min(most, study.sweep().views)
                                                        : static_cast<int>(heights.size())));
  const auto add_panel = [&](const Study& shown, const Path& input) {
    file.refuse_to_replace(shown.protected_files());
    sheet.begin_panel(title_of(shown, input));
    heights.empty() ? add_views(sheet, shown, most) : add_planes(sheet, shown, heights);
  };
  if (!heights.empty() && !line.has("quiet")) print_geometry(study);
  add_panel(study, request.inputs.front());
  for (const Path other : line.all("compare")) {
    Request plain;
    plain.inputs = {other};
    add_panel(open_input(plain), other);
  }
  file.write([&] { write_png(file.temporary(), sheet.draw()); });
  file.commit();
  if (!line.has("quiet")) print_note("preview", output.string());
}

}  // namespace

Command preview_command() {
  return {.name = "preview",
          .arguments = "INPUT... -o FILE.png [OPTIONS]",
          .summary = "Draw a labelled contact sheet of a stack, or of in-focus planes",
          .options = {output_options("FILE.png", "The picture"),
                      {"Picture",
                       {{"views", "N",
                         "How many views to show, evenly spaced. Default: 10, or 5 with --compare"},
                        {"plane-mm", "Z",
                         "Show the in-focus plane at this height above the detector, or above the "
                         "pivot of a circular scan, in place of views",
                         true},
                        {"compare", "STACK",
                         "Show another stack below, such as the result of a run", true}}},
                      input_options()},
          .examples = {"out.tif -o out.png", "out.tif --plane-mm 30 --plane-mm 50 -o planes.png",
                       "scan/projections.tif --compare out.tif -o before-after.png"},
          .most_positional = kAnyNumber,
          .run = preview};
}

}  // namespace tomoprep::app
