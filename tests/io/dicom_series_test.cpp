// How the files of an export are sorted into sweeps.

#include "io/discovery/studies.hpp"
#include "io/formats/png.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/described.hpp"
#include "tests/support/dicom.hpp"

namespace tomoprep::test::dicom {
namespace {

Item at_angle(double angle) { return {{0x00181510, decimal(angle)}}; }

/// The number of files in each study.
std::vector<std::size_t> study_sizes(const Path& root) {
  std::vector<std::size_t> sizes;
  for (const FoundStudy& study : find_studies(root, {}, {}, {}))
    sizes.push_back(study.files.size());
  return sizes;
}

}  // namespace

TEST_CASE("an export is sorted by series and Instance Number and not by name") {
  const Scratch folder;
  for (const auto& [name, instance, series] :
       std::vector<std::tuple<const char*, int, int>>{{"p/s/Z", 1, 3},
                                                      {"p/s/A", 10, 3},
                                                      {"p/s/M", 2, 3},
                                                      {"p/s/M (1)", 2, 3},
                                                      {"p/s/B", 5, 4},
                                                      {"p/s/C", 6, 4},
                                                      {"q/1/x", 8, 5},
                                                      {"q/2/x", 7, 5},
                                                      {"copy/1", 7, 6},
                                                      {"copy/2", 8, 6},
                                                      {"again/1", 7, 6},
                                                      {"again/2", 8, 6}}) {
    put(folder / concat("in/", name), view(instance, series));
  }
  put(folder / "in/q/1.2.840.5", sweep({{}, {}}, 7));
  put(folder / "in/q/report", {{0x00080016, uid("1.2.840.10008.5.1.4.1.1.88.67")}});
  put(folder / "in/DICOMDIR", {{0x00080016, uid("1.2.840.10008.1.3.10")}});
  save_bytes(folder / "in/p/s/README", "An export");

  std::vector<std::string> names;
  for (const FoundStudy& study : find_studies(folder / "in", {}, {}, {}))
    names.push_back(study.name);
  CHECK(names == std::vector<std::string>{"again", "p/s_3", "p/s_4", "q", "q/1.2.840.5"});
  const Described all(folder, "in");
  CHECK(all.json["sweeps"].at(1)["series_number"] == 3);
  CHECK(all.json["sweeps"].at(1)["frames"] == 3);
  CHECK_HAS(must(folder, "info in").out, "2 views of 2 x 1");

  const Exit several = tomoprep(folder, "run in --preset none -o out.npy");
  CHECK(several.status == 2);
  CHECK_HAS(several.err, "input.series=NUMBER");
  const Exit chosen = must(folder, "run in --set input.series=3 --preset none -o out.npy");
  CHECK(first_pixels(folder / "out.npy") == std::vector<float>{1, 2, 10});
  CHECK_HAS(chosen.err, "skip from 2 to 10");
  CHECK_HAS(chosen.err, "as a copy of");
  CHECK_HAS(tomoprep(folder, "info in --set input.series=9").err, "has no DICOM series 9");
  CHECK_HAS(must(folder, "info in/p/s/M in/p/s/Z").err, "order given");
}

TEST_CASE("an export's one sweep is taken from among slices and pictures") {
  const Scratch folder;
  for (const int instance : {1, 2}) put(folder / concat("in/a/IM", instance), view(instance));
  put(folder / "in/b/IM1", view(1, 2) | Item{{0x00080016, uid("1.2.840.10008.5.1.4.1.1.13.1.3")}});
  put(folder / "in/c/IM1", view(1, 3));
  write_png(folder / "in/logo.png", Mask({2, 1}));
  const Described info(folder, "in");
  CHECK(info.json["frames"] == 2);
  CHECK_HAS(info.warnings, "left out, as not part of the stack: b/IM1 (series 2), c (series 3)");
}

TEST_CASE("a DICOM file cut short anywhere fails its series and never shortens it") {
  const Scratch folder;
  for (const int instance : {1, 2}) put(folder / concat("in/IM", instance), view(instance));
  const std::string bytes = file_of(view(3));
  std::vector<std::size_t> misread;
  for (std::size_t length = 0; length < bytes.size(); ++length) {
    save_bytes(folder / "in/IM3", bytes.substr(0, length));
    if (!has(message_of<DataError>([&] { load(folder / "in"); }), "IM3")) misread.push_back(length);
  }
  CAPTURE(misread);
  CHECK(misread.empty());
}

TEST_CASE("a series that repeats its angles or changes its side or view is several sweeps") {
  const Item second =
      GENERATE(Item(), Item{{0x00200062, code("R")}}, Item{{0x00185101, code("MLO")}});
  const double shift = second.empty() ? 0.05 : 20;
  const Scratch folder;
  const Item left = {{0x00200062, code("L")}, {0x00185101, code("CC")}};
  for (int i = 0; i < 4; ++i) {
    put(folder / concat("in/a", i), view(1 + i) | left | at_angle(3 * i));
    put(folder / concat("in/b", i), view(5 + i) | left | second | at_angle((3 * i) + shift));
  }
  CHECK(study_sizes(folder / "in") == std::vector<std::size_t>{4, 4});
  for (const char* input : {"in", "in/*"})
    CHECK(tomoprep(folder, concat("run --preset none -o a.npy ", input)).status == 2);
  const std::string name = Described(folder, "in").json["sweeps"].at(1)["name"];
  must(folder, "run in --preset none -o a.npy --set input.sweep=" + name);
  CHECK(first_pixels(folder / "a.npy") == Values{5, 6, 7, 8});
}

TEST_CASE("a scout view or an interleaved second pass does not split a sweep") {
  const List angles = GENERATE(List{0, -6, -3, 0, 3, 6}, List{-8, -4, 0, 4, 8, 6, 2, -2, -6});
  const Scratch folder;
  for (int i = 0; i < std::ssize(angles); ++i)
    put(folder / concat("in/", i), view(i + 1) | at_angle(angles[i]));
  CHECK(study_sizes(folder / "in") == std::vector{angles.size()});
}

TEST_CASE("angles that come again are another sweep or a choice or a warning") {
  const auto [angles, status, message] = GENERATE(table<List, int, std::string>(
      {{{-3, -1, 1, 3, -10, -5, 0, 5, 10}, 2, "is not one stack"},
       {{-5, -5, 0, 0, 5, 5}, 2, "--select 0::2"},
       {{-10, -5, -10, -5, 0, 5, 10}, 0, "frame 2 has the angle of an earlier one"}}));
  const Scratch folder;
  for (int i = 0; i < std::ssize(angles); ++i)
    put(folder / concat("in/", i), view(i + 1) | at_angle(angles[i]));
  const Exit exit = tomoprep(folder, "run in --preset none -o a.npy");
  CHECK(exit.status == status);
  CHECK_HAS(exit.err, message);
}

TEST_CASE("a file of several frames that repeats its angles needs a choice") {
  std::vector<Item> frames;
  for (const double angle : {-5, 0, 5, 5, 0, -5})
    frames.push_back({{0x00189405, group(at_angle(angle))}});
  const Scratch folder;
  put(folder / "a", sweep(frames));
  CHECK_HAS(tomoprep(folder, "run a --preset none -o a.npy").err, "--select 0:3");
  CHECK(Described(folder, "a --select 3:").json["angles_deg"] == List{5, 0, -5});
}

TEST_CASE("sweeps whose Instance Numbers start again are told apart by their time") {
  const Scratch folder;
  const auto fill = [&](bool has_times) {
    for (int i = 0; i < 6; ++i) {
      put(folder / concat("in/", (5 * i) % 6),
          view(1 + i) | at_angle(i % 3) |
              Item{{0x00200013, integer(1 + (i % 3))},
                   {0x00080032, {"TM", has_times ? concat("12000", i) : ""}}});
    }
  };
  fill(true);
  must(folder, "batch in -o out --preset none");
  CHECK(first_pixels(folder / "out/in_1.tif") == Values{1, 2, 3});
  CHECK(first_pixels(folder / "out/in_1_2.tif") == Values{4, 5, 6});
  fill(false);
  CHECK_HAS(tomoprep(folder, "run in --preset none -o a.npy").err,
            "nothing tells the sweeps apart");
}

TEST_CASE("one SOP Instance UID is one image unless the pixels differ") {
  const Scratch folder;
  for (const int i : {1, 2, 3}) {
    put(folder / concat("twice/a", i), view(i));
    put(folder / concat("twice/b", i), view(i) | Item{{0x00081010, {"SH", "RELAY"}}});
    put(folder / concat("same/", i),
        view(i) | Item{{0x00080018, uid("1.2")}, {0x00200013, integer(1)}});
  }
  CHECK(first_pixels(folder / "twice") == Values{1, 2, 3});
  CHECK(first_pixels(folder / "same") == Values{1, 2, 3});
}

}  // namespace tomoprep::test::dicom
