// Which frames become views, darks and flats, and which entries of a list they take.

#include "tests/support/described.hpp"
#include "tests/support/tiff.hpp"
#include "tests/support/trial.hpp"

namespace tomoprep::test {

TEST_CASE("frames are selected and skipped as Python would") {
  const Scratch folder;
  save(folder / "p.npy", numbered(7));
  for (const auto& [options, expected] :
       std::vector<std::pair<const char*, Values>>{{"--select 0::2", {0, 2, 4, 6}},
                                                   {"--select=-2:", {5, 6}},
                                                   {"--select 5,1:3,5", {5, 1, 2}},
                                                   {"--select ::-3", {6, 3, 0}},
                                                   {"--select 4:99 --skip 5", {4, 6}},
                                                   {"--skip 0,2:-1", {1, 6}},
                                                   {"--set 'input.skip=[1,2,3,4]'", {0, 5, 6}}}) {
    CAPTURE(options);
    must(folder, concat("run p.npy --preset none -o a.npy --overwrite ", options));
    CHECK(first_pixels(folder / "a.npy") == expected);
    CHECK(load_json(folder / "a.npy.json")["views"].back()["frame"] == expected.back());
  }
  for (const Texts& row : std::vector<Texts>{{"--select 7", "there is no frame 7"},
                                             {"--skip :", "leave none"},
                                             {"--select 1-3", "input.select"},
                                             {"--select ::0", "input.select"}}) {
    const Exit exit = tomoprep(folder, concat("run p.npy --preset none -o b.npy ", row.first));
    CHECK(exit.status == 2);
    CHECK_HAS(exit.err, row.second);
  }
}

TEST_CASE("a per-view list may follow the frames or the views that are taken") {
  const Scratch folder;
  save(folder / "p.npy", numbered(5, 1));
  for (const char* angles : {"[0,10,20,30,40]", "[0,30,40]", "{first=0,last=40}"}) {
    const Described info(folder,
                         concat("p.npy --skip 1,2 --set 'geometry.angles_deg=", angles, "'"));
    CHECK(info.json["angles_deg"] == List{0, 30, 40});
  }
  CHECK_HAS(tomoprep(folder, "info p.npy --skip 1,2 --set 'geometry.angles_deg=[1,2]'").err,
            "5 views, of which 3 are taken");
  save_bytes(folder / "c.toml", one_stage("flat_field", "per_view = true"));
  save(folder / "flats.npy", numbered(5, 1));
  must(folder, "run p.npy -c c.toml --flat flats.npy --skip 1,2 -o a.npy");
  CHECK(first_pixels(folder / "a.npy") == Values{1, 1, 1});
}

BACKEND_TEST("lag decays over a skipped view", "[program]") {
  const Scratch folder;
  save(folder / "p.npy", {FloatFrame({4, 3}, 1), FloatFrame({4, 3}, 9), FloatFrame({4, 3}, 1)});
  save_bytes(folder / "c.toml", one_stage("lag", "decay = [0.7], weight = [0.2]"));
  save_bytes(folder / "twice.toml", one_stage("lag", "decay = [1.4], weight = [0.2]"));
  must(folder, "run p.npy --skip 1 -c c.toml -o a.npy" + on(backend));
  save(folder / "q.npy", Frames(2, FloatFrame({4, 3}, 1)));
  must(folder, "run q.npy -c twice.toml -o b.npy" + on(backend));
  const float skipped = first_pixels(folder / "a.npy").at(1);
  CHECK(skipped < 0.99);
  CHECK(std::abs(skipped - first_pixels(folder / "b.npy").at(1)) < 1e-6);
}

TEST_CASE("a configuration does not select again from its own output") {
  const Scratch folder;
  save(folder / "p.npy", numbered(6));
  save_bytes(folder / "c.toml", "stage = []\ninput.select = '1::2'");
  must(folder, "run p.npy -c c.toml -o a.npy");
  must(folder, "run a.npy -c c.toml -o b.npy");
  CHECK(first_pixels(folder / "b.npy") == Values{1, 3, 5});
}

TEST_CASE("a missing file never respaces the angles") {
  const Scratch folder;
  for (const int i : {1, 2, 4, 5}) save(folder / concat("in/p", i, ".tif"), numbered(1));
  const std::string spaced = "in --set 'geometry.angles_deg={first=0,last=12";
  const Exit open = tomoprep(folder, "run --preset none -o a.npy " + spaced + "}'");
  CHECK(open.status == 2);
  CHECK_HAS(open.err, "skip from p2.tif to p4.tif");
  CHECK(Described(folder, spaced + ",count=5}'").json["angles_deg"] == List{0, 3, 9, 12});
  CHECK(Described(folder, spaced + ",count=4}'").json["angles_deg"] == List{0, 4, 8, 12});
}

TEST_CASE("channels are never taken for views") {
  const auto [description, select, expected] = GENERATE(table<std::string, std::string, Values>(
      {{"ImageJ=1.54\nimages=6\nchannels=2\nslices=3\n", "1::2", {2, 4, 6}},
       {R"({"shape": [2, 3, 1, 2], "axes": "CZYX", "truncated": true})", "3:", {4, 5, 6}}}));
  const Scratch folder;
  save_bytes(folder / "p.tif",
             tiff::file_of({{tiff::kStripBytes, 2}}, "\1\1\2\2\3\3\4\4\5\5\6\6", description));
  const Exit exit = tomoprep(folder, "run p.tif --preset none -o a.npy");
  CHECK(exit.status == 2);
  CHECK_HAS(exit.err, "has 2 channels");
  must(folder,
       "run p.tif --preset none -o a.npy --set 'geometry.angles_deg=[7,8,9]' --select " + select);
  CHECK(first_pixels(folder / "a.npy") == expected);
}

TEST_CASE("darks and flats may be several files") {
  const Scratch folder;
  for (const int i : {1, 2, 3}) {
    save(folder / concat("air", i, ".tif"), numbered(1, 8198.0F + i));
    save(folder / concat("off", i, ".tif"), numbered(1, 6.0F + i));
    save(folder / concat("p", i, ".tif"), numbered(1, 4104));
    save(folder / concat("flats", i, "/0.tif"), numbered(1, 8198.0F + i));
  }
  save_bytes(folder / "c.toml", one_stage("flat_field"));
  save_bytes(folder / "maps.toml",
             "calibration = {dark = 'off?.tif', flat = ['air1.tif', 'air3.tif']}");
  for (const char* arguments :
       {"p?.tif --dark off?.tif --flat air?.tif", "--flat air?.tif --dark 'off*' p?.tif",
        "--dark 8 --flat air?.tif p?.tif", "p?.tif --dark 8 --flat air1.tif --flat air3.tif",
        "--dark 8 --flat flats? p?.tif", "--dark 8 --flat flats?/* p?.tif",
        "p?.tif -c maps.toml"}) {
    CAPTURE(arguments);
    must(folder, concat("run -c c.toml -o a.npy --overwrite ", arguments));
    CHECK(first_pixels(folder / "a.npy") == Values{0.5, 0.5, 0.5});
  }
  const Exit stray = tomoprep(folder, "run p?.tif --flat air1.tif off1.tif -o b.npy");
  CHECK(stray.status == 2);
  CHECK_HAS(stray.err, "off1.tif follows --flat air1.tif but is not of its series");
  must(folder, "calibrate --dark off?.tif --flat air?.tif -o maps");
  CHECK(first_pixels(folder / "maps/dark.tif") == Values{8});
}

}  // namespace tomoprep::test
