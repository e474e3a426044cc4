
#include "io/discovery/folder.hpp"
#include "io/discovery/open_stack.hpp"
#include "io/discovery/studies.hpp"
#include "tests/support/program.hpp"
#include "tests/support/trial.hpp"

namespace tomoprep::test {

namespace {

using Names = std::vector<std::string>;

struct Listing {
  Names names;
  std::string warnings;
};

/// Lists a folder of one-pixel TIFFs with these names.
Listing list(const Names& images, const Names& excluded = {}) {
  const Scratch folder;
  save(folder / ".image.tif", {FloatFrame({1, 1})});
  for (const std::string& name : images)
    std::filesystem::copy_file(folder / ".image.tif", folder / name);
  for (const char* junk :
       {"Thumbs.db", ".DS_Store", "._p1.tif", "scan.log", "out.tif.json", "sub/p7.tif"})
    save_bytes(folder / junk, "junk");
  std::vector<Path> paths;
  for (const std::string& name : excluded) paths.emplace_back(folder / name);
  Listing listing;
  const auto stack = open_stack({&folder.path(), 1}, {}, paths,
                                [&](const std::string& text) { listing.warnings += text; });
  for (const Path& path : stack->info().files) listing.names.push_back(path.filename());
  return listing;
}

}  // namespace

TEST_CASE("a folder's frames come in numeric order") {
  const Names names = GENERATE(Names{"p8.tif", "P9.TIF", "p010.tiff", "p11"},
                               Names{"a-1.tif", "a-2.tif", "a-3.tif"},
                               Names{"a_-10.tif", "a_-5.tif", "a_0.tif", "a_+5.tif"},
                               Names{"s1_9.tif", "s1_10.tif", "s2_1.tif"},
                               Names{"a_0.5.tif", "a_0.75.tif", "a_1.tif", "a_1.25.tif"},
                               Names{"a_-0,5.tif", "a_0,0.tif", "a_0,5.tif"},
                               Names{"5deg_1.tif", "0deg_2.tif", "-5deg_3.tif"},
                               Names{"t9.5_v0.tif", "t3.1_v1.tif", "t7.2_v2.tif"},
                               Names{"235959_7.tif", "000001_8.tif", "000003_9.tif"},
                               Names{"p--10.tif", "p--5.tif", "p-0.tif", "p-5.tif"},
                               Names{"0deg.tif", "0p25deg.tif", "0p5deg.tif"},
                               Names{"p_90ms_-5deg.tif", "p_40ms_0deg.tif", "p_90ms_5deg.tif"});
  const Listing listing = list(names);
  CHECK(listing.names == names);
  CHECK(listing.warnings.empty());
}

TEST_CASE("a gap in the numbers gets a warning") {
  const Listing listing = list({"p1.tif", "p2.tif", "p10.tif"});
  CHECK(listing.names == Names{"p1.tif", "p2.tif", "p10.tif"});
  CHECK_HAS(listing.warnings, "skip from p2.tif to p10.tif");
}

TEST_CASE("calibration and strays are never mixed into the stack in silence") {
  const Names all = {"dark.tif",  "flat1.tif", "flat2.tif",   "flat3.tif",
                     "s_179.tif", "s_180.tif", "s_180deg.tif"};
  const Listing unnamed = list(all);
  CHECK(unnamed.names == Names{"s_179.tif", "s_180.tif"});
  for (const char* name : {"dark.tif", "flat1.tif and 2 like it", "s_180deg.tif"})
    CHECK_HAS(unnamed.warnings, name);

  const Listing named = list({"p0.tif", "p1.tif", "p2.tif"}, {"p0.tif"});
  CHECK(named.names == Names{"p1.tif", "p2.tif"});
  CHECK(named.warnings.empty());

  CHECK_FAILS(UsageError, "several series", list({"a1.tif", "a2.tif", "b1.tif", "b2.tif"}));
  CHECK_FAILS(UsageError, "several series", list({"dark.tif", "flat1.tif", "flat2.tif"}));
  CHECK_FAILS(UsageError, "the same number", list({"a1.tif", "a01.tif"}));
  CHECK_FAILS(SeveralStacks, "it holds sub/p7", list({}));
  CHECK_FAILS(DataError, "no image", load(Scratch().path()));
}

TEST_CASE("a calibration word counts only as a whole word and never against a lone image") {
  const std::string stem =
      GENERATE("highgain", "badger", "high_gain", "flatbed", "lowGain", "darkfield");
  const Names series = {stem + "_0.tif", stem + "_1.tif", stem + "_2.tif"};
  Names all = series;
  all.emplace_back("overview.tif");
  const Listing listing = list(all);
  CHECK(listing.names == series);
  CHECK_HAS(listing.warnings, "overview.tif");
}

TEST_CASE("a folder gives the frames whose names fit the role") {
  const Scratch folder;
  for (const auto& [name, value] : std::map<std::string, float>{{"dark_1", 1},
                                                                {"dark_2", 2},
                                                                {"Flat1", 3},
                                                                {"Flat2", 4},
                                                                {"p1", 5},
                                                                {"p2", 6},
                                                                {"test", 7}})
    save(folder / (name + ".tif"), numbered(1, value));
  const auto first_for = [&](Purpose purpose) {
    const auto stack =
        open_stack({&folder.path(), 1}, {.purpose = purpose}, {}, [](const std::string&) {});
    CHECK(stack->info().frames == 2);
    return stack->read_frame(0).pixels[0];
  };
  CHECK(first_for(Purpose::dark) == 1);
  CHECK(first_for(Purpose::flat) == 3);
  CHECK(first_for(Purpose::projections) == 5);
  for (const char* name : {"Flat1.tif", "Flat2.tif"}) std::filesystem::remove(folder / name);
  CHECK_FAILS(UsageError, "named as darks, and none as flats", first_for(Purpose::flat));
}

TEST_CASE("names that leave the order open are refused") {
  CHECK_FAILS(UsageError, "may be the frame before p (1).tif",
              list({"p.tif", "p (1).tif", "p (2).tif"}));
  CHECK_FAILS(UsageError, "two orders", list({"a0_2.tif", "a1_1.tif", "a2_0.tif"}));
  CHECK_FAILS(UsageError, "two orders", list({"10-00_503.tif", "10-02_502.tif", "10-04_501.tif"}));
  CHECK_FAILS(UsageError, "two orders",
              list({"31-01-2025_2358.tif", "31-01-2025_2359.tif", "01-02-2025_0000.tif"}));
  CHECK_FAILS(UsageError, "two orders", list({"12-58 PM.tif", "12-59 PM.tif", "1-00 PM.tif"}));
  CHECK_FAILS(SeveralStacks, "starts again",
              list({"scan1_0.tif", "scan1_1.tif", "scan2_0.tif", "scan2_1.tif"}));
}

TEST_CASE("an exposure in the names gives no order even where a frame is missing") {
  const Names names = {"p_17ms_0.tif", "p_12ms_1.tif", "p_17ms_3.tif", "p_11ms_4.tif"};
  const Listing listing = list(names);
  CHECK(listing.names == names);
  CHECK_HAS(listing.warnings, "skip from p_12ms_1.tif to p_17ms_3.tif");
}

TEST_CASE("a frame that is only in an archive fails its stack") {
  const Scratch folder;
  for (const int i : {1, 2}) save(folder / concat("p", i, ".tif"), numbered(1));
  for (const char* name : {"p2.tif.gz", "p3.tif.json"}) save_bytes(folder / name, "\x1f\x8b\x08");
  CHECK(load(folder.path()).size() == 2);
  save_bytes(folder / "p0.tif.gz", "\x1f\x8b\x08");
  CHECK_FAILS(DataError, "p0.tif.gz: is a gzip archive", load(folder.path()));
}

TEST_CASE("a wildcard gives the order of the numbers whether or not the shell expands it") {
  const Scratch folder;
  for (const int i : {8, 9, 10}) {
    for (const char* rest : {".tif", "/view.tif"})
      save(folder / concat("p", i, rest), numbered(1, i));
  }
  save(folder / "dark.tif", numbered(1));
  for (const char* input : {"p*.tif", "'p*.tif'", "p*/view.tif", "p*/", "*.tif --dark dark.tif",
                            "'*.tif' --dark dark.tif"}) {
    CAPTURE(input);
    must(folder, concat("run --preset none -o a.npy --overwrite ", input));
    CHECK(first_pixels(folder / "a.npy") == Values{8, 9, 10});
  }
}

TEST_CASE("a well-known format that is not read is named with the way round it") {
  const Scratch folder;
  for (const Texts& row : std::vector<Texts>{
           {"\x0e\x03\x13\x01", "is HDF4, which tomoprep does not read; convert it with h4toh5"},
           {"SIMPLE  =  T", "is FITS"},
           {"NRRD0005", "is NRRD"},
           {"PK\x03\x04", "unpack it first"}}) {
    save_bytes(folder / "in/scan", row.first + std::string(1000, ' '));
    CHECK_FAILS(DataError, row.second, load(folder / "in/scan"));
    CHECK_FAILS(DataError, row.second, load(folder / "in"));
  }
}

TEST_CASE("files of several pages and types join into one stack") {
  const Scratch folder;
  const Frames frames = random_counts({5, 4}, 6, 0, 1000);
  save(folder / "in/part1.tif", {frames.begin(), frames.begin() + 3}, DType::uint16);
  save(folder / "in/part2.npy", {frames.begin() + 3, frames.end()});
  CHECK((load(folder / "in") == frames));

  save(folder / "in/part3.tif", {FloatFrame({4, 5})});
  CHECK_FAILS(DataError, "part3.tif: is 4 x 5 but " + (folder / "in/part1.tif") + " is 5 x 4",
              load(folder / "in"));
  save_bytes(folder / "in/part3.tif", "");
  CHECK_FAILS(DataError, "part3.tif: is empty", load(folder / "in"));
}

TEST_CASE("studies are found under a root and named after their place") {
  const Scratch folder;
  const Frames two = random_frames({3, 2}, 2, 0, 1);
  for (const char* name : {"a/b.tif", "a/b.h5", "a/v1.2.npy", "out/earlier.tif", "flats.tif"})
    save(folder / name, two);
  for (const char* name : {"a/b/p1.tif", "a/b/p2.tif", "a/b/p10.tif", "a/dark.tif", "c/p1.tif"})
    save(folder / name, {two[0]});
  for (const char* name : {"a/broken.tif", "a/notes.txt", "c/p2.tif", ".hidden/x.tif"})
    save_bytes(folder / name, "junk");
  std::filesystem::create_directory_symlink(folder.path(), folder / "a/loop");

  std::string warnings;
  const auto studies =
      find_studies(folder / "", {}, std::vector<Path>{folder / "out", folder / "flats.tif"},
                   [&](const std::string& text) { warnings += text; });
  Names names;
  for (const FoundStudy& study : studies) names.push_back(study.name);
  REQUIRE(names == Names{"a/b", "a/b_h5", "a/b_tif", "a/broken", "a/v1.2", "c"});
  CHECK(studies[0].files.back().filename() == "p10.tif");
  open_stack(studies[0].files, {}, {}, [&](const std::string& text) { warnings += text; });
  CHECK_HAS(warnings, "skip from p2.tif");
  CHECK_HAS(studies[3].problem, "broken.tif");
  CHECK(studies[5].files.size() == 2);
  CHECK_HAS(warnings, "dark.tif");
  CHECK(find_studies(folder / "a/b/", {}, {}, {}).at(0).name == "b");
  CHECK(find_studies(folder / "a/b.h5", {}, {}, {}).at(0).name == "b");
  CHECK_FAILS(DataError, "cannot list", find_studies(folder / "none", {}, {}, {}));
}

}  // namespace tomoprep::test
