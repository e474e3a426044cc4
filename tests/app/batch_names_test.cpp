// Batches that meet earlier batches, or each other, in one folder.

#include <optional>

#include "io/disk/output_lock.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/dicom.hpp"
#include "tests/support/program.hpp"

namespace tomoprep::test {
namespace {

/// "NAME OUTCOME" for each study of a batch that has to succeed.
std::string batch_into_out(const Scratch& folder, const std::string& arguments) {
  const Exit exit = must(folder, "batch -o out --preset none --backend cpu --json " + arguments);
  const auto summary = parse_json(exit.out);
  std::vector<std::string> words;
  for (const auto& study : summary["studies"])
    words.push_back(study["name"].get<std::string>() + ' ' + study["outcome"].get<std::string>());
  return join(words);
}

}  // namespace

TEST_CASE("a batch never replaces the output of another root's study") {
  const Scratch folder;
  save(folder / "first/scan.npy", numbered(2, 1));
  save(folder / "second/scan.npy", numbered(2, 5));
  CHECK(batch_into_out(folder, "first") == "scan done");
  CHECK(batch_into_out(folder, "second") == "scan_2 done");
  CHECK(batch_into_out(folder, "second --overwrite") == "scan_2 done");
  CHECK(batch_into_out(folder, "first") == "scan skipped");
  CHECK(first_pixels(folder / "out/scan.tif") == Values{1, 2});
  CHECK(first_pixels(folder / "out/scan_2.tif") == Values{5, 6});

  std::filesystem::rename(folder / "second", folder / "moved");
  CHECK(batch_into_out(folder, "moved") == "scan_2 done");
}

TEST_CASE("a study keeps its name when the archive grows") {
  const Scratch folder;
  save(folder / "in/a.npy", numbered(2, 1));
  CHECK(batch_into_out(folder, "in") == "a done");
  save(folder / "in/a.h5", numbered(2, 5));
  CHECK(batch_into_out(folder, "in") == "a_h5 done, a skipped");
}

TEST_CASE("a DICOM series keeps its name among new series and copies of itself") {
  const Scratch folder;
  const auto add = [&](const char* stem, int series) {
    for (const int i : {1, 2})
      dicom::put(folder / concat(stem, i), dicom::view(i + series, series));
  };
  add("in/x/a", 5);
  CHECK(batch_into_out(folder, "in") == "x done");
  add("in/x/b", 3);
  CHECK(batch_into_out(folder, "in") == "x_3 done, x skipped");
  add("in/copy/a", 5);
  CHECK(batch_into_out(folder, "in") == "x done, x_3 skipped");
  // The next export has the same names for another series.
  std::filesystem::remove_all(folder / "in");
  add("in/x/a", 8);
  CHECK(batch_into_out(folder, "in") == "x_2 done");
  CHECK(first_pixels(folder / "out/x.tif") == Values{6, 7});
}

TEST_CASE("a batch waits for a study that another has in hand and then skips it") {
  const Scratch folder;
  save(folder / "in/a.npy", numbered(2));
  save(folder / "in/b.npy", numbered(2));
  batch_into_out(folder, "in");
  std::filesystem::rename(folder / "out", folder / "made");
  const Path partial = folder / "out/.a.tif.1f.partial";
  save_bytes(partial, "work in hand");

  std::optional<OutputLock> lock(std::in_place, folder / "out/a.tif", [] { return false; });
  const auto finish_it = [&](int) {
    if (!lock || !std::filesystem::exists(folder / "out/b.tif")) return;
    CHECK(std::filesystem::remove(partial));
    CHECK_FALSE(std::filesystem::exists(folder / "out/a.tif"));
    for (const std::string name : {"a.tif.json", "a.tif"})
      std::filesystem::rename(folder / ("made/" + name), folder / ("out/" + name));
    lock.reset();
  };
  CHECK_HAS(
      must(folder, "batch in -o out --preset none --backend cpu", {.meanwhile = finish_it}).out,
      "1 done, 1 skipped");
}

TEST_CASE("what a batch passes over is in its summary") {
  const Scratch folder;
  save(folder / "in/a.npy", numbered(2));
  save_bytes(folder / "in/week.zip", std::string("PK\3\4") + std::string(99, '\0'));
  save_bytes(folder / "in/b/views.bin", std::string(128, '\1'));
  std::filesystem::create_symlink("unmounted", folder / "in/c");
  CHECK(batch_into_out(folder, "in") == "a done");
  const std::string warnings = load_json(folder / "out/batch-summary.json")["warnings"].dump();
  for (const char* part : {"week.zip: it is a ZIP", "views.bin: it is of no known format",
                           "c: it is a link that leads nowhere"})
    CHECK_HAS(warnings, part);
}

}  // namespace tomoprep::test
