#include "runs/batch/batch.hpp"

#include <algorithm>
#include <csignal>
#include <map>

#include "io/disk/hash.hpp"
#include "io/formats/formats.hpp"
#include "runs/batch/record.hpp"
#include "tests/support/dicom.hpp"
#include "tests/support/program.hpp"
#include "tests/support/sweeps.hpp"
#include "tests/support/trial.hpp"

namespace tomoprep::test {

namespace {

namespace fs = std::filesystem;

using Outcomes = std::map<std::string, std::string>;

constexpr Size kStudySize{37, 23};

/// in/a/b.tif, the folder in/a/c and in/d.npy, with a folder of flats among them.
struct Archive {
  Archive() {
    save(folder / "in/a/b.tif", random_counts(kStudySize, 4, 500, 3000), DType::uint16);
    for (int i = 1; i <= 3; ++i)
      save(folder / concat("in/a/c/p", i, ".tif"), random_counts(kStudySize, 1, 500, 3000));
    save(folder / "in/d.npy", random_counts(kStudySize, 2, 500, 3000));
    save(folder / "in/open/1.tif", random_frames(kStudySize, 1, 3000, 3300));
    save_bytes(folder / "in/notes.txt", "no study");
  }

  [[nodiscard]] Exit batch(const std::string& more, const Launch& launch = {}) const {
    return tomoprep(folder, "batch in -o out --flat in/open --backend cpu " + more, launch);
  }

  /// The studies that a batch which has to succeed works on, or would.
  [[nodiscard]] std::string redone(const std::string& more = "") const {
    const Exit exit = batch("--json " + more);
    CAPTURE(more, exit.err);
    REQUIRE(exit.status == 0);
    std::vector<std::string> names;
    for (const auto& [name, outcome] : outcomes(parse_json(exit.out))) {
      if (outcome != "skipped") names.push_back(name);
    }
    return join(names, " ");
  }

  static Outcomes outcomes(const Json& summary) {
    Outcomes found;
    for (const auto& study : summary["studies"]) found[study["name"]] = study["outcome"];
    return found;
  }

  /// All files under a folder, hidden ones too.
  [[nodiscard]] std::string files(const std::string& under) const {
    std::vector<std::string> names;
    for (const auto& entry : fs::recursive_directory_iterator(folder.path() / under)) {
      if (!entry.is_directory())
        names.push_back(entry.path().lexically_relative(folder.path() / under));
    }
    std::ranges::sort(names);
    return join(names, " ");
  }

  Scratch folder;
};

constexpr const char* kAll = "a/b a/c d";

}  // namespace

BACKEND_TEST("a batch gives each study what run gives it", "[program]") {
  const Scratch folder;
  save_bytes(folder / "c.toml", std::string(kAngledStages));
  constexpr int kStudies = 6;
  for (int i = 0; i < kStudies; ++i)
    save_sweep(folder / concat("in/", i, ".h5"), i % 3 == 0 ? Size{20, 31} : kStudySize, 5,
               -4.0 * i);
  const std::string settings = " -c c.toml --flat 4000 --export-geometry rtk,leap" + on(backend);
  const Exit exit = must(folder, "batch in -o out --format npy" + settings);
  CHECK_HAS(exit.out, "6 studies: 6 done, 0 skipped, 0 failed, 0 pending");
  CHECK_HAS(exit.out, "assumed  geometry.sweep_axis, in 6");
  for (int i = 0; i < kStudies; ++i) {
    must(folder, concat("run in/", i, ".h5 -o one.npy --overwrite", settings));
    for (const std::string suffix : {".npy", ".npy.rtk.xml", ".npy.leap.json"})
      CHECK((load_bytes(folder / concat("out/", i, suffix)) ==
             load_bytes(folder / ("one" + suffix))));
  }
}

BACKEND_TEST("studies are spread over several devices", "[program]") {
  const Scratch folder;
  constexpr int kStudies = 12;
  for (int i = 0; i < kStudies; ++i)
    save(folder / concat("in/", i, ".npy"),
         Frames(3, FloatFrame(kStudySize, static_cast<float>(i))));
  BatchOptions options;
  options.devices = {{.kind = backend}, {.kind = backend}};
  int opened = 0;
  const BatchSummary summary =
      run_batch({.inputs = {folder / "in"}, .preset = "none", .output = folder / "out"}, options,
                {.opened = [&](const ComputeBackend&) { ++opened; }});
  CHECK(opened == 2);
  CHECK(summary.count(JobState::done) == kStudies);
  for (int i = 0; i < kStudies; ++i)
    CHECK((load(folder / concat("out/", i, ".tif")) == load(folder / concat("in/", i, ".npy"))));
}

TEST_CASE("a GPU is picked by number or by local rank", "[program][cuda]") {
  const Archive archive;
  const std::string batch = "batch in --flat 4000 --overwrite -o out ";
  CHECK_HAS(must(archive.folder, batch + "--devices 0").err, "back end  cuda");
  const Launch rank{"export PMI_RANK=0 PMI_SIZE=1 MPI_LOCALRANKID=97"};
  CHECK_HAS(must(archive.folder, batch + "--shard auto", rank).err, "back end  cuda");
  const Exit absent = tomoprep(archive.folder, batch + "--devices 0,97");
  CHECK(absent.status == 1);
  CHECK_HAS(absent.err, "no GPU number 97");
}

TEST_CASE("a batch mirrors its root and sums up") {
  const Archive archive;
  const Exit dry = archive.batch("--dry-run");
  CHECK_HAS(dry.out, "pending  a/c  would write a/c.tif");
  CHECK_FALSE(fs::exists(archive.folder.path() / "out"));

  const Exit exit = archive.batch("", {.on_terminal = true});
  CHECK(exit.status == 0);
  CHECK_HAS(exit.err, "3/3 studies, 0 s left");
  CHECK(archive.files("out") ==
        "a/b.tif a/b.tif.json a/c.tif a/c.tif.json batch-summary.json d.tif d.tif.json index.html");
  const auto summary = load_json(archive.folder / "out/batch-summary.json");
  CHECK(summary["format_version"] == 1);
  CHECK(summary["counts"] == parse_json(R"({"done": 3, "skipped": 0, "failed": 0, "pending": 0})"));
  CHECK(summary["studies"][1]["inputs"].size() == 3);
  CHECK(load(summary["studies"][1]["output"].get<std::string>()).size() == 3);

  const Exit quiet = archive.batch("--quiet --dump-stages steps");
  CHECK((quiet.out + quiet.err).empty());
  CHECK((load(archive.folder / "steps/d/03-log.tif") == load(archive.folder / "out/d.tif")));
}

TEST_CASE("each DICOM series of an export is a study") {
  const Archive archive;
  const auto add = [&](int instance, int series) {
    save_bytes(archive.folder / concat("in/x/IM", instance, series),
               dicom::file_of(dicom::view(instance, series)));
  };
  for (const int instance : {1, 2, 3}) {
    for (const int series : {4, 9}) add(instance, series);
  }
  CHECK(archive.redone("--preset none") == concat(kAll, " x_4 x_9"));
  add(4, 9);
  CHECK(archive.redone("--preset none") == "x_9");
  CHECK(load(archive.folder / "out/x_9.tif").at(3).pixels == std::vector<float>{4, 4});
}

TEST_CASE("a bad study is reported and the rest go on") {
  const Archive archive;
  save_bytes(archive.folder / "in/a/cut.tif",
             load_bytes(archive.folder / "in/a/b.tif").substr(0, 3000));
  save(archive.folder / "in/b small.tif", Frames(2, FloatFrame({3, 2})));
  save_bytes(archive.folder / "out/d.tif", "mine");
  const Exit exit = archive.batch("");
  CHECK(exit.status == 1);
  CHECK_HAS(exit.err, "3 of 5 studies failed");
  CHECK_HAS(exit.out, "cut.tif: is cut short");
  CHECK_HAS(exit.out, "calibration must have the projections' size");
  CHECK_HAS(exit.out, "d.tif exists and is not a batch's output");
  CHECK(Archive::outcomes(load_json(archive.folder / "out/batch-summary.json")) ==
        Outcomes{{"a/b", "done"},
                 {"a/c", "done"},
                 {"a/cut", "failed"},
                 {"b small", "failed"},
                 {"d", "failed"}});
  CHECK(archive.files("out") ==
        "a/b.tif a/b.tif.json a/c.tif a/c.tif.json batch-summary.json d.tif index.html");
  CHECK(load_bytes(archive.folder / "out/d.tif") == "mine");
}

TEST_CASE("a second batch redoes only what has changed") {
  const Archive archive;
  const Scratch& folder = archive.folder;
  save_bytes(folder / "c.toml", "geometry.pixel_mm = 1");
  CHECK(archive.redone("-c c.toml") == kAll);
  save_bytes(folder / "c.toml", "# The same.\n[geometry]\npixel_mm = 1.0");
  CHECK(archive.redone("-c c.toml --threads 1").empty());
  CHECK_HAS(
      must(folder, "batch ../../in/ -o ../../out/ --flat ../open/ -c ../../c.toml", {"cd in/a"})
          .out,
      "3 skipped");
  CHECK(archive.redone() == kAll);

  const auto time = fs::last_write_time(folder / "in/d.npy");
  fs::last_write_time(folder / "in/d.npy", time + std::chrono::hours(1));
  CHECK(archive.redone().empty());
  // Other contents under the same size and date, as a copy that keeps dates leaves them.
  save(folder / "in/d.npy", random_counts(kStudySize, 2, 500, 3000));
  fs::last_write_time(folder / "in/d.npy", time);
  CHECK(archive.redone("--dry-run") == "d");
  CHECK(archive.redone() == "d");

  save(folder / "in/a/c/p4.tif", random_counts(kStudySize, 1, 500, 3000));
  CHECK(archive.redone() == "a/c");
  fs::remove(folder / "out/a/b.tif");
  fs::resize_file(folder / "out/d.tif", 100);
  CHECK(archive.redone() == "a/b d");

  save(folder / "in/open/1.tif", random_frames(kStudySize, 1, 3000, 3300));
  CHECK(archive.redone() == kAll);
  save(folder / "in/open/2.tif", random_frames(kStudySize, 1, 3000, 3300));
  CHECK(archive.redone() == kAll);
  for (const char* option : {"--set log.floor=1e-3", "--dtype float16", "--dark 1", "--overwrite",
                             "--export-geometry rtk"}) {
    CHECK(archive.redone(concat("--dry-run ", option)) == kAll);
  }
  CHECK(archive.redone().empty());
}

TEST_CASE("a batch of the first release is redone where a correction changes its results") {
  const Scratch folder;
  Request request;
  request.inputs = {folder / "p.npy"};
  save(request.inputs[0], Frames(2, FloatFrame({3, 2})));
  const auto is_redone = [&](const std::string& toml) {
    const Study study(request, Configuration::parse(toml), [](const std::string&) {});
    Hasher first_release;
    for (const std::string& text :
         {std::string("batch"), study.config().to_toml(), request.inputs[0].string()})
      first_release.add(std::as_bytes(std::span(text.c_str(), text.size() + 1)));
    return study_digest("batch", study) != first_release.digest();
  };
  CHECK(is_redone(one_stage("lag", "decay = [1], weight = [0.1]")));
  CHECK(is_redone(one_stage("log", "floor = 1e-5")));
  CHECK(is_redone(one_stage("normalize", "method = 'air'")));
  CHECK(is_redone("stage = []\ngeometry.angles_deg = [350, 10]"));
  CHECK_FALSE(is_redone("stage = []\ngeometry.angles_deg = [-10, 10]"));
  CHECK_FALSE(is_redone(one_stage("normalize", "method = 'mean'")));
  CHECK_FALSE(is_redone(one_stage("gaussian", "sigma = 1")));
}

TEST_CASE("a batch never reads its own outputs") {
  const Archive archive;
  const auto studies = [&](const std::string& arguments) {
    const Exit exit = must(archive.folder, "batch --json --backend cpu " + arguments);
    return parse_json(exit.out)["studies"].size();
  };
  for (const char* output : {"in/out", "in/out", "in/a/later"})
    CHECK(studies(concat("in --flat in/open -o ", output)) == 3);
  CHECK(studies("in/out --preset none -o further") == 3);

  save(archive.folder / "in/in/x.tif", Frames(2, FloatFrame(kStudySize)));
  const Exit exit = tomoprep(archive.folder, "batch in --flat in/open -o .");
  CHECK_HAS(exit.out, "3 done, 0 skipped, 1 failed");
  CHECK_HAS(exit.out, "would lie among the inputs");
}

TEST_CASE("a batch that is stopped leaves no partial output and goes on where it was") {
  const Archive archive;
  const Scratch& folder = archive.folder;
  save(folder / "in/long.tif", Frames(300, FloatFrame(kStudySize)), DType::uint8);
#ifdef TOMOPREP_SANITIZED
  constexpr int kIterations = 10;  // Each takes over ten times as long.
#else
  constexpr int kIterations = 100;
#endif
  save_bytes(folder / "slow.toml",
             one_stage("gaussian", concat("sigma = 4, iterations = ", kIterations)));
  const int signal = GENERATE(SIGINT, SIGKILL);
  bool sent = false;
  const auto stop = [&](int process) {
    for (const char* name : {"out/a/b.tif", "out/a/c.tif", "out/d.tif"}) {
      if (!fs::exists(folder.path() / name)) return;
    }
    const auto is_begun = [](const fs::directory_entry& entry) {
      return entry.path().filename().string().starts_with(".long.tif");
    };
    if (!sent && std::ranges::any_of(fs::directory_iterator(folder.path() / "out"), is_begun))
      sent = kill(process, signal) == 0;
  };
  CHECK(archive.batch("-c slow.toml", {.meanwhile = stop}).status == 128 + signal);
  CHECK_FALSE(fs::exists(folder / "out/long.tif"));
  CHECK(has(archive.files("out"), ".partial") == (signal == SIGKILL));
  CHECK(Archive::outcomes(load_json(folder / "out/batch-summary.json"))["long"] == "pending");

  CHECK(archive.redone("-c slow.toml") == "long");
  CHECK_FALSE(has(archive.files("out"), ".partial"));
}

TEST_CASE("shards cover each study once") {
  const Archive archive;
  CHECK(archive.redone("--shard 0/2") == "a/b d");
  CHECK(archive.redone("--shard 1/2") == "a/c");
  CHECK(archive.redone("--shard 6/7").empty());
  CHECK(archive.redone().empty());
  CHECK(load_json(archive.folder / "out/batch-summary-1-of-2.json")["counts"]["done"] == 1);

  const std::string array = "SLURM_ARRAY_TASK_ID=5 SLURM_ARRAY_TASK_MIN=1 SLURM_ARRAY_TASK_MAX=7 ";
  const auto share = [&](const std::string& variables) {
    const Exit exit =
        archive.batch("--shard auto --dry-run",
                      {"unset $(env | grep -oE '^(SLURM|OMPI|PMI)\\w*')\nexport X= " + variables});
    return exit.out + exit.err;
  };
  CHECK_HAS(share(array + "SLURM_ARRAY_TASK_STEP=2"), "in shard 2/4");
  CHECK_HAS(share(array + "SLURM_PROCID=1 SLURM_STEP_NUM_TASKS=3"), "in shard 13/21");
  CHECK_HAS(share("SLURM_JOB_ID=9 SLURM_PROCID=0 SLURM_NTASKS=8"), "3 studies: ");
  CHECK_HAS(share("SLURM_PROCID=0 SLURM_STEP_NUM_TASKS=2 PMI_RANK=3 PMI_SIZE=5"), "in shard 3/5");
  CHECK_HAS(share(array + "SLURM_ARRAY_TASK_COUNT=3"), "not evenly spaced");
  CHECK_HAS(share("PMI_RANK=one PMI_SIZE=2"), "PMI_RANK is 'one'");
  CHECK_HAS(share(""), "neither Slurm nor mpirun");
}

TEST_CASE("a batch that cannot start says why") {
  const Archive archive;
  fs::create_directory(archive.folder / "empty");
  struct Row {
    const char* arguments;
    int status;
    const char* message;
  };
  for (const Row& row :
       std::vector<Row>{{"-o out", 2, "batch takes one ROOT"},
                        {"in -o in/", 2, "a folder of their own"},
                        {"in -o out", 2, "needs a flat"},
                        {"in -o out --format jpg", 2, "names no format"},
                        {"in -o out --format ../tif", 2, "--format takes an extension"},
                        {"in -o out --shard 2/2", 2, "I from 0 to N - 1"},
                        {"in -o out --devices 0,x", 2, "--devices: must be"},
                        {"in -o out --devices 1,1", 2, "GPU 1 twice"},
                        {"in -o out --devices 0 --backend cpu", 2, "neither --device nor"},
                        {"in -o out --flat 1 --devices 0,1", 1, "cannot use CUDA"},
                        {"absent -o out", 1, "absent: cannot open it"},
                        {"empty -o out", 1, "holds no study"},
                        {"in -o in/notes.txt/out", 1, "cannot create it"}}) {
    const Exit exit =
        tomoprep(archive.folder, concat("batch ", row.arguments), {"export CUDA_VISIBLE_DEVICES="});
    CAPTURE(row.arguments);
    CHECK(exit.status == row.status);
    CHECK_HAS(exit.err, row.message);
  }
  CHECK(archive.files("out") == "batch-summary.json index.html");
}

}  // namespace tomoprep::test
