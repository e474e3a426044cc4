#include "tests/support/dicom.hpp"

#include <dcmtk/dcmdata/dcfilefo.h>
#include <dcmtk/dcmdata/dcrleerg.h>
#include <dcmtk/dcmjpeg/djencode.h>
#include <dcmtk/dcmjpls/djencode.h>

#include <future>

#include "io/discovery/open_stack.hpp"
#include "runs/study.hpp"
#include "tests/support/described.hpp"
#include "tests/support/trial.hpp"

namespace tomoprep::test::dicom {

namespace {

/// Three views, 7 degrees apart about `middle`, as single files or as one.
void put_sweep(const Scratch& folder, bool as_one_file, double middle, const Item& positioner,
               const Item& top) {
  std::vector<Item> frames;
  for (int i = 0; i < 3; ++i) {
    const Item own = positioner | Item{{0x00181510, decimal(middle + (7 * (i - 1)))}};
    frames.push_back({{0x00189405, group(own)}});
    if (!as_one_file) put(folder / concat("in/", i), view(i + 1) | own | top);
  }
  if (as_one_file) put(folder / "in/all", sweep(frames) | top);
}

}  // namespace

TEST_CASE("DICOM angles are positive towards growing index in CC and MLO views of both breasts") {
  // The tube of an MLO view is on the medial side: towards the left for the right breast. In the
  // first view of each row, the tube is furthest to the patient's left under CW.
  struct Row {
    const char* orientation;
    const char* direction;
    double middle;
    double first;
    const char* wall;
    const char* axis;
  };
  const Row row = GENERATE(values<Row>({
      {"A\\R", "CW", 0, -7, "left", "y"},  // Left CC.
      {"P\\L", "CW", 0, 7, "right", "y"},  // Right CC.
      {"A\\R", "CC", 0, 7, "left", "y"},
      {"P\\L", "CC", 0, -7, "right", "y"},
      {"A\\FR", "CW", 45, -7, "left", "y"},   // Left MLO.
      {"P\\FL", "CW", -45, 7, "right", "y"},  // Right MLO.
      {"A\\FR", "CC", -45, 7, "left", "y"},
      {"P\\FL", "CC", 45, -7, "right", "y"},
      {"P\\HR", "CW", 315, -7, "right", "y"},  // Right MLO, upside down, from 0 to 360.
      {"A\\F", "CW", 90, -7, "left", "y"},     // Left ML.
      {"P\\F", "CW", -90, 7, "right", "y"},    // Right ML.
      {"L\\P", "CW", 0, 7, "bottom", "x"},     // Right CC, transposed.
  }));
  const bool as_one_file = GENERATE(false, true);
  CAPTURE(row.orientation, row.direction, as_one_file);
  const Scratch folder;
  put_sweep(folder, as_one_file, row.middle, {{0x00189559, code(row.direction)}},
            {{0x00200020, code(row.orientation)}});
  const Described info(folder, "in");
  CHECK(info.json["angles_deg"] == List{row.first, 0, -row.first});
  CHECK(info.setting("geometry.chest_wall") == concat('"', row.wall, "\" (file)"));
  CHECK(info.setting("geometry.sweep_axis") == concat('"', row.axis, "\" (file)"));
  CHECK(has(info.warnings, "the sweep's middle") == (row.middle != 0));
  CHECK_FALSE(has(info.warnings, "sign"));
}

TEST_CASE("DICOM that does not settle the sign or the axis says so") {
  const Scratch folder;
  put_sweep(folder, false, 2, {}, {});
  const Described info(folder, "in");
  CHECK(info.json["angles_deg"] == List{-5, 2, 9});
  CHECK_HAS(info.warnings, "does not settle the angles' sign");
  CHECK(info.setting("geometry.sweep_axis") == R"("y" (assumed))");
  CHECK(Described(folder, "in --set 'geometry.angles_deg=[1,2,3]'").warnings.empty());
  CHECK_HAS(tomoprep(folder, "run in --flat auto --preset fbp -o a.mha").err, "geometry.pixel_mm");
  put_sweep(folder, false, 45, {}, {{0x00200020, code("P\\FL")}});
  CHECK_HAS(Described(folder, "in").warnings, "sign is in doubt");
}

TEST_CASE("DICOM values come from a frame's own groups then the shared ones then the top") {
  std::vector<Item> frames;
  frames.reserve(3);
  for (int i = 0; i < 3; ++i) {
    frames.push_back({{0x00189405, group({{0x00181510, decimal(40 + (5 * i))}})},
                      {0x00189542, group({{0x00189332, real(2.5 + i)}})},
                      {0x00189462, group({{0x00189545, real(44)}, {0x00189550, real(43 + i)}})}});
  }
  frames[2][0x00289145] = group({{0x00281052, decimal(1)}, {0x00281053, decimal(3)}});
  const Item shared = {
      {0x00189476, group({{0x00181110, decimal(660)},
                          {0x00181111, decimal(640)},
                          {0x00189402, {"FL", bytes_of(619.9F)}}})},
      {0x00289145, group({{0x00281052, decimal(-10)}, {0x00281053, decimal(2)}})},
      {0x00289443, group({{0x00181164, {"DS", "0.2\\0.1"}}, {0x00281040, code("LIN")}})}};
  const Scratch folder;
  put(folder / "a", sweep(frames) | Item{{0x52009229, group(shared)},
                                         {0x00181110, decimal(1)},
                                         {0x00189332, real(99)},
                                         {0x00200020, code("A\\FR")},
                                         {0x00280120, word(7)},
                                         {0x00280121, word(0)}});
  const Described info(folder, "a");
  CHECK(info.json["angles_deg"] == List{-4, 1, 6});
  CHECK_HAS(info.warnings, "the breast support's angle, 44 degrees");
  CHECK(info.setting("geometry.detector_angles_deg") == "[-1,0,1] (file)");
  CHECK(info.setting("geometry.pixel_mm") == "[0.1,0.2] (file)");
  CHECK(info.setting("geometry.source_to_detector_mm") == "660 (file)");
  CHECK(info.setting("geometry.pivot_height_mm") == "40.1 (file)");
  CHECK(info.setting("input.padding") == "[-10,4] (file)");
  CHECK(info.setting("input.saturation") == "32756 (file)");
  CHECK(info.json["mas"] == List{2.5, 3.5, 4.5});
  CHECK(first_pixels(folder / "a") == std::vector<float>{190, 190, 301});
}

TEST_CASE("normalize takes each view's exposure from DICOM and reports name no patient") {
  const Scratch folder;
  const Item rounded = {
      {0x00181152, integer(1)}, {0x00181111, decimal(640)}, {0x00181110, decimal(660)}};
  put(folder / "in/a", view(1) | rounded | Item{{0x00181153, integer(1250)}});
  put(folder / "in/b", view(2) | rounded | Item{{0x00189332, real(0.5)}});
  put(folder / "in/c", view(3) | rounded);
  save_bytes(folder / "c.toml", one_stage("normalize", "method = 'exposure'"));
  const Exit exit = must(folder, "run in -c c.toml -o out.npy");
  CHECK(first_pixels(folder / "out.npy") == std::vector<float>{1, 5, 3.75});
  CHECK_HAS(exit.err, "pivot_height_mm = 0");
  for (const char* identifier : {"Doe", "8675309", "1.2.3."})
    CHECK_FALSE(has(load_bytes(folder / "out.npy.json"), identifier));
  must(folder, "run in -c c.toml --set 'normalize.mas=[1,1,1]' -o own.npy");
  CHECK(first_pixels(folder / "own.npy") == std::vector<float>{1, 2, 3});
}

TEST_CASE("DICOM keeps the stored bits alone and never inverts them") {
  const Scratch folder;
  put(folder / "a", view(1) | Item{{0x7fe00010, pixels({0xc005, 0x3fff})}});
  CHECK(load(folder / "a")[0].pixels == std::vector<float>{5, 16383});
  put(folder / "a", view(1) | Item{{0x00280103, word(1)}, {0x7fe00010, pixels({0x3ffe, 0x8001})}});
  CHECK(load(folder / "a")[0].pixels == std::vector<float>{-2, 1});
  save_bytes(folder / "bare", encode(view(9)));
  CHECK(first_pixels(folder / "bare") == std::vector<float>{9});

  const Item colour = {{0x00280002, word(3)}, {0x00280004, code("RGB")}, {0x00280006, word(1)}};
  put(folder / "a", view(1) | colour | Item{{0x7fe00010, pixels({3, 4, 3, 4, 3, 4})}});
  CHECK(load(folder / "a")[0].pixels == std::vector<float>{3, 4});
  put(folder / "a", view(1) | colour | Item{{0x7fe00010, pixels({3, 3, 3, 4, 4, 4})}});
  CHECK_FAILS(DataError, "channels differ", load(folder / "a"));
  put(folder / "a", view(1) | Item{{0x00280008, integer(2)}});
  CHECK_FAILS(DataError, "has 4 bytes but 2 frames", load(folder / "a"));
}

TEST_CASE("DICOM that is no raw projection is refused or warned of") {
  const Scratch folder;
  const auto run = [&](const Item& changes, const char* arguments = "") {
    put(folder / "a", view(1) | changes);
    return tomoprep(folder, concat("run a --flat 100 -o out.npy --overwrite ", arguments));
  };
  const auto of_class = [](const char* end) {
    return Item{{0x00080016, uid(concat("1.2.840.10008.5.1.4.1.1.", end))}};
  };
  for (const auto& [changes, status, message] : std::vector<std::tuple<Item, int, const char*>>{
           {of_class("1.2"), 2, "For Presentation"},
           {of_class("2"), 0, "no X-ray projection For Processing (CTImageStorage)"},
           {{{0x00282110, code("01")}}, 0, "lossy"},
           {{{0x00281040, code("LIN")}, {0x00281041, {"SS", "\xff\xff"}}},
            2,
            "fall as the beam grows"},
           {of_class("13.1.3"), 1, "reconstructed slices"},
           {{{0x00281040, code("LOG")}}, 2, "the input's domain is line_integral"}}) {
    const Exit exit = run(changes);
    CHECK(exit.status == status);
    CHECK_HAS(exit.err, message);
  }
  CHECK(run({{0x00281040, code("LOG")}}, "--set input.domain=counts").status == 0);

  std::string table = "Projection data\r\n";
  for (const int view : {0, 1}) {
    table += concat(view, " 00 angle ", view == 0 ? -7.5 : 7.25, "\r\n");
    for (int element = 1; element < 12; ++element) table += concat(view, ' ', element, " v 30\r\n");
  }
  const Exit packed =
      run(of_class("7") | Item{{0x00191060, {"UT", table}}, {0x7e011001, {"LO", "codec"}}});
  CHECK(packed.status == 1);
  CHECK_HAS(packed.err, "must be unpacked first");
  CHECK(Described(folder, "a").json["angles_deg"] == List{-7.5, 7.25});
}

TEST_CASE("DICOM values that are no counts have no logarithm until they are turned") {
  const Item kind = GENERATE(Item{{0x00080016, uid("1.2.840.10008.5.1.4.1.1.1.2")}},
                             Item{{0x00281040, code("LIN")}, {0x00281041, {"SS", "\xff\xff"}}});
  const Scratch folder;
  put(folder / "a", view(25) | kind);
  const auto status = [&](const std::string& arguments) {
    return tomoprep(folder, "run --flat 100 -o out.npy --overwrite " + arguments).status;
  };
  CHECK(status("a") == 2);
  CHECK(status("a --set input.domain=counts") == 0);
  save_bytes(folder / "c.toml",
             "stage = [{type = 'polynomial', coefficients = [0, 2]}, {type = 'flat_field'}, {type "
             "= 'log'}]");
  CHECK(status("a -c c.toml") == 0);
  // Another format does not make counts of them.
  must(folder, "run a --preset none -o copy.tif");
  CHECK(status("copy.tif") == 2);
}

TEST_CASE("only an oblique DICOM sweep is recentred") {
  const Scratch folder;
  put_sweep(folder, false, -15, {{0x00189559, code("CW")}}, {{0x00200020, code("A\\R")}});
  CHECK(Described(folder, "in").json["angles_deg"] == List{-22, -15, -8});
  // Of five views about 45 degrees, the last two are missing.
  put_sweep(folder, false, 38, {}, {{0x00200020, code("A\\FR")}, {0x00201002, integer(5)}});
  const Described cut(folder, "in");
  CHECK(cut.json["angles_deg"] == List{-14, -7, 0});
  CHECK_HAS(cut.warnings, "its acquisition had 5 images, of which 3 are here");
}

TEST_CASE("a DICOM sweep's sign is assumed unless the header gives the positioner's direction") {
  const Scratch folder;
  const Item straight = {{0x00200020, code("A\\R")}};
  put_sweep(folder, false, 0, {}, straight);
  CHECK(Described(folder, "in").setting("geometry.reverse_angles") == "false (assumed)");
  put_sweep(folder, false, 0, {{0x00189559, code("CW")}}, straight);
  CHECK_FALSE(has(must(folder, "run in --preset none -o a.npy").err, "reverse_angles"));
}

TEST_CASE("other DICOM angles stand in for a positioner that rests") {
  struct Row {
    std::uint32_t tag;
    double first;
    const char* axis;
  };
  const Row row = GENERATE(values<Row>({{0x00181530, 5, R"("x" (file))"},
                                        {0x00181531, -5, R"("y" (file))"},
                                        {0x00181511, -5, R"("y" (assumed))"}}));
  const Scratch folder;
  for (const int i : {0, 1, 2}) {
    put(folder / concat("in/", i),
        view(i + 1) | Item{{0x00181510, decimal(0)}, {row.tag, decimal(5 * (i - 1))}});
  }
  const Described info(folder, "in");
  CHECK(info.json["angles_deg"] == List{row.first, 0, -row.first});
  CHECK(info.setting("geometry.sweep_axis") == row.axis);
  CHECK(info.setting("geometry.reverse_angles") == "false (assumed)");
}

TEST_CASE("the spacing of a detector's elements wins where the field of view confirms it") {
  const Scratch folder;
  const auto pitch = [&](const char* binning, const char* field) {
    put(folder / "a", view(1) | Item{{0x00280010, word(100)},
                                     {0x00280011, word(200)},
                                     {0x7fe00010, pixels(std::vector<int>(20000))},
                                     {0x00181164, {"DS", "0.38\\0.38"}},
                                     {0x00187022, {"DS", "0.2\\0.2"}},
                                     {0x0018701a, {"DS", binning}},
                                     {0x00181149, {"IS", field}}});
    return Described(folder, "a").setting("geometry.pixel_mm");
  };
  CHECK(pitch("2\\2", "40\\80") == "[0.4,0.4] (file)");
  CHECK(pitch("2\\2", "38\\76") == "[0.38,0.38] (file)");
  CHECK(pitch("1\\1", "40\\80") == "[0.38,0.38] (file)");
}

TEST_CASE("a scanner preset fills in what DICOM lacks") {
  const Scratch folder;
  for (int i = 0; i < 25; ++i)
    put(folder / concat("victre/", i, ".dcm"), view(i) | Item{{0x00200020, code("P\\H")}});
  const Described victre(folder, "victre --scanner victre");
  CHECK(victre.setting("geometry.chest_wall") == R"("left" (scanner preset))");
  CHECK(victre.setting("calibration.dark") == "400 (scanner preset)");
  CHECK(victre.json["angles_deg"].at(0) == -25);
  for (int i = 0; i < 15; ++i) {
    put(folder / concat("hologic/", i),
        view(i) | Item{{0x00181510, decimal(i - 7)}, {0x00200020, code("P\\L")}});
  }
  const Described hologic(folder, "hologic --scanner hologic-dimensions");
  CHECK(hologic.json["angles_deg"].at(0) == 7);
  CHECK_HAS(hologic.setting("geometry.detector_angles_deg"), "[2.1,");
}

TEST_CASE("every transfer syntax gives the same frames in any order from several threads") {
  // Fragments of 1 KiB and no offset table: frames are found by their markers.
  DJEncoderRegistration::registerCodecs(ECC_lossyYCbCr, EUC_never, false, 0, 0, 1, false);
  DJLSEncoderRegistration::registerCodecs(0, 0, 0, 0, false, 1, true);
  DcmRLEEncoderRegistration::registerCodecs();
  const E_TransferSyntax syntax =
      GENERATE(EXS_LittleEndianImplicit, EXS_BigEndianExplicit, EXS_DeflatedLittleEndianExplicit,
               EXS_RLELossless, EXS_JPEGProcess14SV1, EXS_JPEGLSLossless);
  CAPTURE(syntax);
  const Frames frames = random_counts({41, 33}, 6, 0, 16383);
  std::vector<int> samples;
  for (const FloatFrame& frame : frames)
    samples.insert(samples.end(), frame.pixels.begin(), frame.pixels.end());
  const Scratch folder;
  const Item angle = {{0x00189405, group({{0x00181510, decimal(3)}})}};
  put(folder / "plain",
      sweep({{}, {}, {}, {}, {}, angle}) |
          Item{{0x52009229, group({{0x00189405, group({{0x00181510, decimal(-3)}})}})},
               {0x00280010, word(33)},
               {0x00280011, word(41)},
               {0x7fe00010, pixels(samples)}});
  REQUIRE((load(folder / "plain") == frames));
  DcmFileFormat file;
  REQUIRE(file.loadFile((folder / "plain").c_str()).good());
  REQUIRE(file.getDataset()->chooseRepresentation(syntax, nullptr).good());
  REQUIRE(file.saveFile((folder / "coded").c_str(), syntax).good());
  DcmRLEEncoderRegistration::cleanup();
  DJLSEncoderRegistration::cleanup();
  DJEncoderRegistration::cleanup();

  const auto stack = open_file(folder / "coded");
  std::vector<std::future<FloatFrame>> read(frames.size());
  for (int i = 5; i >= 0; --i)
    read[i] = std::async(std::launch::async, [&, i] { return stack->read_frame(i); });
  for (std::size_t i = 0; i < frames.size(); ++i) CHECK((read[i].get() == frames[i]));
  CHECK(Described(folder, "coded").json["angles_deg"] == List{-3, -3, -3, -3, -3, 3});

  const std::string bytes = load_bytes(folder / "coded");
  for (std::size_t lost = 2; lost < bytes.size(); lost += 1 + (lost / 4)) {
    CAPTURE(lost);
    save_bytes(folder / "cut", bytes.substr(0, bytes.size() - lost));
    CHECK_FAILS(DataError, "/cut: ", load(folder / "cut"));
  }
}

TEST_CASE("a header's mAs reaches the air level with no stage that names it") {
  const Scratch folder;
  must(folder, "phantom -o . --size 32x32 --views 3 --fault drift --dicom multiframe");
  Request request;
  request.inputs = {folder / "projections.dcm"};
  const Study study(request, Configuration::parse("calibration.flat = 'auto'"),
                    [](const std::string&) {});
  const auto& mas = study.sweep().mas;
  REQUIRE(mas.size() == 3);
  CHECK(std::abs((mas[2] / mas[0]) - ((1 + (0.08 * std::cos(1.8))) / 1.08)) < 1e-3);
}

TEST_CASE("the phantom's DICOM needs no configuration and gives what its TIFF does") {
  const std::string geometry =
      GENERATE("chest_wall=left", "chest_wall=right", "sweep_axis=x", "trajectory=linear",
               "trajectory=circular", "'detector_angles_deg={first=2,last=-2}'");
  const Texts form =
      GENERATE(Texts{"multiframe", "projections.dcm"}, Texts{"series", "projections"});
  CAPTURE(geometry, form.first);
  const Scratch folder;
  const std::string phantom =
      "phantom --no-step --size 64x64 --views 5 --calibration-frames 1 --set geometry." + geometry;
  must(folder, phantom + " -o tiff");
  must(folder, concat(phantom, " -o dicom --dicom ", form.first));
  const std::string fbp = " --preset fbp --flat auto --dark 400 --backend cpu ";
  must(
      folder,
      "run tiff/projections.tif -c tiff/scan.toml --bad-pixels tiff/bad_pixels.tif -o a.mha" + fbp);
  const Exit exit = must(
      folder, concat("run dicom/", form.second, " --bad-pixels tiff/bad_pixels.tif -o b.mha", fbp));
  CHECK_FALSE(has(exit.err, "assumed"));
  CHECK_FALSE(has(exit.err, "warning"));
  CHECK(load_json(folder / "a.mha.json")["views"] == load_json(folder / "b.mha.json")["views"]);
  CHECK((load(folder / "a.mha") == load(folder / "b.mha")));
}

}  // namespace tomoprep::test::dicom
