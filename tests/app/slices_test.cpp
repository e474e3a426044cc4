// Slices and free poses, from file to file.

#include "tests/support/workplace.hpp"
#include "tests/validation/figures.hpp"

namespace tomoprep::test {
namespace {

constexpr std::string_view kSmall = "phantom --no-step -o . --size 88x112 --views 7 ";
constexpr std::string_view kScan = "projections.tif -c scan.toml ";

void check_alike(const Frames& volume, const Frames& expected) {
  REQUIRE(volume.size() == expected.size());
  for (std::size_t slice = 0; slice < volume.size(); ++slice)
    check_close(volume[slice], widen(expected[slice]), kChainTolerance);
}

}  // namespace

BACKEND_TEST("exported poses give the trajectory's slices", "[slices][program]") {
  const std::string setting = GENERATE("chest_wall=right", "sweep_axis=x", "trajectory=linear",
                                       "detector_angles_deg={first=-4,last=4}");
  CAPTURE(setting);
  const Scratch folder;
  must(folder, concat(kSmall, "--set 'geometry.", setting, "'"));
  const std::string scan = concat(kScan, "--slices 10:50:20");
  const Frames nominal = result_of(folder, backend, scan + " --export-geometry astra");
  std::filesystem::rename(folder / "out.npy.astra.txt", folder / "poses.txt");
  check_alike(result_of(folder, backend, scan + " --set geometry.poses=poses.txt"), nominal);
}

TEST_CASE("the poses of a full turn give that turn's slices", "[slices][program]") {
  const int views = GENERATE(8, 36, 45);
  const Scratch folder;
  save(folder / "views.npy", random_frames({40, 12}, views, 0, 1));
  save_bytes(folder / "turn.toml",
             concat("input.domain = 'line_integral'\n[geometry]\ntrajectory = 'circular'\n"
                    "pixel_mm = 1\nsource_to_detector_mm = 500\npivot_height_mm = 200\n"
                    "sweep_axis = 'x'\nangles_deg = {first = 0, last = ",
                    360 - (360 / views), "}"));
  const std::string scan = "views.npy --slices -4:4:4 ";
  const Frames nominal =
      result_of(folder, BackendKind::cpu, scan + "-c turn.toml --export-geometry astra");
  std::filesystem::rename(folder / "out.npy.astra.txt", folder / "poses.txt");
  check_alike(result_of(folder, BackendKind::cpu,
                        scan + "--set input.domain=line_integral --set geometry.poses=poses.txt"),
              nominal);
}

TEST_CASE("poses for other frames, or in metres, are refused", "[slices][program]") {
  const Scratch folder;
  must(folder, concat(kSmall, "--wobble 1"));
  save(folder / "binned.npy", random_frames({44, 56}, 7, 0, 1));
  save(folder / "two.npy", random_frames({44, 56}, 2, 0, 1));
  save_bytes(folder / "metres.txt",
             "-0.1 0 0.6 0 0 0 1e-4 0 0 0 1e-4 0\n0.1 0 0.6 0 0 0 1e-4 0 0 0 1e-4 0\n");
  const std::string run = "run -o v.npy --flat 1 --slices 0:0 --set geometry.poses=";
  CHECK_HAS(tomoprep(folder, run + "true_poses.txt binned.npy").err, "poses for frames of");
  CHECK_HAS(tomoprep(folder, run + "metres.txt two.npy").err, "not in metres");
}

TEST_CASE("slices that are taken from a volume keep their heights", "[slices][program]") {
  const Scratch folder;
  must(folder, std::string(kSmall));
  must(folder, concat("run ", kScan, "--slices 10:20:2 -o v.npy"));
  must(folder, "run v.npy --preset none --select 1::2 -o part.npy");
  const auto heights = load_json(folder / "part.npy.json")["output"]["slices"];
  CHECK(heights["first_mm"] == 12);
  CHECK(heights["step_mm"] == 4);
  CHECK_HAS(tomoprep(folder, "run v.npy --preset none --select 0,1,3 -o odd.npy").err, "evenly");
}

BACKEND_TEST("free poses follow the frame and reach a second run", "[slices][program]") {
  const Scratch folder;
  must(folder, concat(kSmall, "--roll 2 --wobble 2"));
  const std::string scan = concat(kScan, "--set geometry.poses=true_poses.txt ");
  Frames expected = result_of(folder, backend, scan + "--slices 10:50:20");
  must(folder, "run -o filtered.npy --preset fbp " + scan + on(backend));
  check_alike(result_of(folder, backend, "filtered.npy --slices 10:50:20"), expected);

  save_bytes(folder / "turn.toml", "stage = [{type = 'flip', axis = 'y'}, {type = 'transpose'}]");
  for (FloatFrame& slice : expected) {
    FloatFrame turned({slice.size.height, slice.size.width});
    for (int y = 0; y < slice.size.height; ++y) {
      for (int x = 0; x < slice.size.width; ++x) turned(slice.size.height - 1 - y, x) = slice(x, y);
    }
    slice = turned;
  }
  check_alike(result_of(folder, backend, "filtered.npy -c turn.toml --slices 10:50:20"), expected);
}

TEST_CASE("every format holds the volume and knows it for one", "[slices][program]") {
  const Scratch folder;
  must(folder, std::string(kSmall));
  const std::string scan = concat(kScan, "--slices 12:18:2");
  const Frames expected = result_of(folder, BackendKind::cpu, scan);
  REQUIRE(expected.size() == 4);
  for (const std::string name : {"v.tif", "v.h5", "v.mha"}) {
    must(folder, concat("run ", scan, " --backend cpu -o ", name));
    CHECK((load(folder / name) == expected));
    CHECK(load_json(folder / (name + ".json"))["output"]["domain"] == "slices");
    CHECK_HAS(tomoprep(folder, "run -o again.npy --slices 1:2 " + name).err, "slices already");
  }
  CHECK_HAS(load_bytes(folder / "v.mha"), "Offset = 0 -150.96 12\nElementSpacing = 2.72 2.72 2\n");
  CHECK_HAS(load_bytes(folder / "v.tif"), "slices=4\nunit=cm\nspacing=0.2\n");
}

TEST_CASE("a plane in preview is the slice of a volume", "[slices][program]") {
  const Scratch folder;
  must(folder, std::string(kSmall));
  must(folder, concat("run ", kScan, "--preset fbp --backend cpu -o views.npy"));
  must(folder, "run views.npy --slices 20:40:10 --backend cpu -o volume.npy");
  // The title and the label differ, so only a row through the picture is compared.
  const auto middle_row = [&](const std::string& arguments) {
    must(folder, "preview -o a.png --overwrite " + arguments);
    const FloatFrame picture = load(folder / "a.png").front();
    return reference::line_of(widen(picture), 'x', picture.size.height / 2);
  };
  const reference::Line plane = middle_row("views.npy --plane-mm 30");
  CHECK((middle_row("volume.npy --plane-mm 30") == plane));
  CHECK((middle_row("volume.npy --plane-mm 40") != plane));
  CHECK((middle_row("volume.npy --plane-mm 30 --window 0:0.001") != plane));
  CHECK((middle_row("volume.npy --plane-mm 30 --zoom 0,20,44,56") != plane));
}

TEST_CASE("a batch redoes its studies for other slices", "[slices][program]") {
  const Scratch folder;
  must(folder, std::string(kSmall));
  std::filesystem::copy(folder / "projections.tif", folder / "in/a.tif");
  const std::string batch = "batch in -c scan.toml -o out --slices ";
  must(folder, batch + "10:12");
  const auto written = std::filesystem::last_write_time(folder / "out/a.tif");
  must(folder, batch + "10:12");
  CHECK(std::filesystem::last_write_time(folder / "out/a.tif") == written);
  must(folder, batch + "10:14 --overwrite");
  CHECK(load(folder / "out/a.tif").size() == 5);
  CHECK_HAS(tomoprep(folder, "batch in -c scan.toml -o new --format dcm --dry-run").err,
            "--slices");
}

TEST_CASE("slices that cannot be made are refused", "[slices][program]") {
  const Workplace place;
  save_bytes(place.folder / "rig.toml",
             "geometry = {pixel_mm = 1, source_to_detector_mm = 500, angles_deg = {first = -9, "
             "last = 9}}\ncalibration = {flat = 1000}");
  save_bytes(place.folder / "short.txt", "0 0 500 0 0 0 1 0 0 0 1\n");
  const auto [arguments, message] =
      GENERATE(Texts{"--slices 0:10 -o v.npy --flat 1000", "geometry."},
               Texts{"-c rig.toml --slices 10 -o v.npy", "FIRST:LAST"},
               Texts{"-c rig.toml --slices 0:600 -o v.npy", "not under the source"},
               Texts{"-c rig.toml --slices 0:10 -o v.dcm", "DICOM"});
  CHECK_HAS(place.fails(concat("run p.tif ", arguments), 2), message);
  CHECK_HAS(place.fails("run p.tif -c rig.toml -o v.npy --set geometry.poses=short.txt", 1), "12");
}

}  // namespace tomoprep::test
