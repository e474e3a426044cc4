// What can go wrong while an output is written, for every command that writes one.

#include <linux/capability.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <future>

#include "io/disk/pending_file.hpp"
#include "io/formats/png.hpp"
#include "runs/batch/batch.hpp"
#include "tests/support/trial.hpp"
#include "tests/support/workplace.hpp"

namespace tomoprep::test {

namespace {

namespace fs = std::filesystem;

/// Each command, and the first file that it writes in `out`.
std::vector<Texts> writers() {
  return {{"run p.tif --flat 1 --backend cpu -o out/a.tif", "out/a.tif"},
          {"run p.tif --flat 1 --backend cpu -o out/a.h5", "out/a.h5"},
          {"run p.tif --flat 1 --backend cpu -o out/a.npy", "out/a.npy"},
          {"run p.tif --flat 1 --backend cpu -o out/a.mha", "out/a.mha"},
          {"run p.tif --flat 1 --backend cpu -o out/a.raw", "out/a.raw"},
          {"run p.tif --flat 1 --backend cpu -o out/series/", "out/series"},
          {"preview p.tif -o out/a.png", "out/a.png"},
          {"plan p.tif -c long.toml --no-fusion --dot out/a.dot", "out/a.dot"},
          {"calibrate --dark p.tif -o out", "out/dark.tif"},
          {"phantom --size 64x64 --views 2 --calibration-frames 1 -o out", "out/"}};
}

/// Gives each of them an earlier output to replace.
void add_outputs(const Scratch& folder) {
  std::string stages;
  for (int i = 0; i < 100; ++i) stages += "[[stage]]\ntype = 'transpose'\n";
  save_bytes(folder / "long.toml", stages);
  make_folder(folder / "out");
  for (const Texts& row : writers()) must(folder, concat(row.first, " --overwrite"));
}

/// Makes the programs that this thread starts obey permissions, as root's otherwise do not.
void obey_permissions() {
  __user_cap_header_struct header{_LINUX_CAPABILITY_VERSION_3, 0};
  std::array<__user_cap_data_struct, 2> sets{};
  REQUIRE(syscall(SYS_capget, &header, sets.data()) == 0);
  // Either step is enough: the first needs a privilege, and sandboxes may ignore the second.
  prctl(PR_CAPBSET_DROP, CAP_DAC_OVERRIDE, 0, 0, 0);
  REQUIRE(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
  for (auto* set : {&sets[0].effective, &sets[0].permitted, &sets[0].inheritable})
    *set &= ~(1U << CAP_DAC_OVERRIDE);
  REQUIRE(syscall(SYS_capset, &header, sets.data()) == 0);
}

/// A run that takes long, and gets `signal` once it has begun to write over `earlier.tif`.
class SlowRun {
 public:
  static constexpr const char* kArguments =
      "run long.tif -c slow.toml -o earlier.tif --overwrite --backend cpu --threads 2";

  SlowRun(const Scratch& folder, int signal) : folder_(folder), signal_(signal) {
    save(folder / "long.tif", Frames(2000, FloatFrame({64, 64})), DType::uint8);
    save_bytes(folder / "slow.toml", one_stage("gaussian", "sigma = 4, iterations = 100"));
  }

  Launch launch() {
    return {.meanwhile = [this](int process) {
      for (const std::string& name : folder_.names()) {
        std::error_code gone;
        if (!sent_ && name.starts_with(".earlier.tif") &&
            fs::file_size(folder_.path() / name, gone) > 10000) {
          sent_ = kill(process, signal_) == 0;
        }
      }
    }};
  }

 private:
  const Scratch& folder_;
  int signal_;
  bool sent_ = false;
};

}  // namespace

TEST_CASE("a disk that fills up leaves no partial output") {
  const Workplace place;
  add_outputs(place.folder);
  for (const Texts& row : writers()) {
    const std::string message =
        place.fails(concat(row.first, " --overwrite --quiet"), 1, {"ulimit -f 4"});
    CHECK_HAS(message, concat("error: ", row.second));
    CHECK_HAS(message, "cannot write it: File too large");
    CHECK_FALSE(has(message, ".partial"));
  }
}

TEST_CASE("a folder that cannot be written is named and keeps what it holds") {
  const Workplace place;
  add_outputs(place.folder);
  std::vector<Texts> rows = writers();
  rows.emplace_back("batch p.tif --flat 1 --backend cpu -o out", "out/batch-summary.json");
  rows.emplace_back("run p.tif --flat 1 --backend cpu -o a.tif --dump-stages out/new", "out/new");
  fs::permissions(place.folder / "out", fs::perms::owner_read | fs::perms::owner_exec);
  const auto run_all = [&] {
    obey_permissions();
    for (const Texts& row : rows) {
      const std::string message = place.fails(concat(row.first, " --overwrite --quiet"), 1);
      CHECK_HAS(message, row.second);
      CHECK_HAS(message, "Permission denied");
    }
  };
  auto done = std::async(std::launch::async, run_all);
  done.wait();
  fs::permissions(place.folder / "out", fs::perms::owner_all);
  done.get();
}

TEST_CASE("no output replaces an input under any of its names") {
  const Workplace place;
  const Scratch& folder = place.folder;
  must(folder, "run p.tif --preset none -o series/ --backend cpu");
  fs::create_symlink("p.tif", folder / "link.tif");
  fs::create_hard_link(folder / "p.tif", folder / "twin.tif");
  fs::create_symlink("series/00003.tif", folder / "inner.tif");
  write_png(folder / "a.png", Mask({2, 2}));
  save_bytes(folder / "a.mhd",
             "NDims = 2\nDimSize = 2 1\nElementType = MET_UCHAR\nElementDataFile = a.raw\n");
  save_bytes(folder / "a.raw", "12");
  save_bytes(folder / "b.tif.json", "1\n2\n3\n4\n5\n6\n7\n8\n");
  for (const char* name : {"maps/calibration.toml", "maps/scan.toml"})
    save_bytes(folder / name, "version = 1\n");
  fs::copy(folder / "p.tif", folder / "maps/dark.tif");
  const std::string run = "run --backend cpu --preset none ";
  for (const std::string& command : std::vector<std::string>{
           run + "p.tif -o ./maps/../p.tif", run + "link.tif -o p.tif", run + "p.tif -o link.tif",
           run + "p.tif -o twin.tif", run + "series -o series/", run + "inner.tif -o series/",
           run + "series -o series/00003.tif", run + "a.mhd -o a.raw",
           run + "p.tif --flat series -o series/00003.tif",
           run + "p.tif --flat earlier.tif -o earlier.tif",
           run + "p.tif --angles b.tif.json -o b.tif",
           "run --backend cpu p.tif --flat earlier.tif -o earlier.tif", "preview a.png -o a.png",
           "preview p.tif --compare a.png -o a.png", "plan p.tif --flat 1 --dot p.tif",
           "calibrate --dark maps/dark.tif -o maps",
           "calibrate --dark p.tif -c maps/calibration.toml -o maps",
           "phantom --size 8x8 --views 1 -c maps/scan.toml -o maps"}) {
    CHECK_HAS(place.fails(command + " --overwrite --quiet", 2), "would replace the input");
  }
}

TEST_CASE("an interrupt while writing exits with 130 and leaves no partial output") {
  const Workplace place;
  SlowRun slow(place.folder, GENERATE(SIGINT, SIGTERM, SIGHUP));
  CHECK_HAS(place.fails(SlowRun::kArguments, 130, slow.launch()), "interrupted");
}

TEST_CASE("an interrupt ends listing and planning at the next file or frame") {
  const Scratch folder;
  constexpr int kFrames = 40;
  for (int i = 0; i < kFrames; ++i) save(folder / concat("in/p", i, ".tif"), numbered(1));
  save(folder / "flats.npy", numbered(kFrames, 1000));
  std::atomic<int> polls = 0;
  const auto stop_at = [&](int last) {
    polls = 0;
    return [&polls, last] {
      if (++polls >= last) throw Interrupted();
    };
  };
  Request request{.inputs = {folder / "in"},
                  .flat = {folder / "flats.npy"},
                  .output = folder / "out",
                  .poll = stop_at(5)};
  BatchOptions options;
  options.dry_run = true;
  CHECK_THROWS_AS(run_batch(request, options, {}), Interrupted);
  CHECK(polls == 5);

  request.inputs = {folder / "in/p0.tif"};
  request.poll = stop_at(kFrames / 2);
  Study study(request, load_config(request, {}), [](const std::string&) {});
  CHECK_THROWS_AS(study.plan(true), Interrupted);
}

BACKEND_TEST("the watchdog gives up a GPU that finishes nothing in time and never the CPU",
             "[program]") {
  const Workplace place;
  save(place.folder / "in/wide.npy", Frames(2, FloatFrame({512, 512})));
  save_bytes(place.folder / "slow.toml",
             one_stage("gaussian",
                       backend == BackendKind::cpu ? "sigma = 4" : "sigma = 4, iterations = 100"));
  const std::string options = " -c slow.toml --watchdog 1e-6" + on(backend);
  const std::string run = "run in/wide.npy -o earlier.tif --overwrite" + options;
  if (backend == BackendKind::cpu) {
    must(place.folder, run);
    return;
  }
  CHECK_HAS(place.fails(run, 1), "has hung");
  const Exit batch = tomoprep(place.folder, "batch in -o out" + options);
  CHECK(batch.status == 1);
  CHECK_HAS(batch.out, "has hung");
}

TEST_CASE("a run that is killed while writing leaves only hidden files that harm no later one") {
  const Workplace place;
  SlowRun slow(place.folder, SIGKILL);
  const auto before = place.contents();
  CHECK(tomoprep(place.folder, SlowRun::kArguments, slow.launch()).status == 128 + SIGKILL);
  auto after = place.contents();
  CHECK(std::erase_if(after, [](const auto& file) {
          return file.first.filename().string().starts_with('.') &&
                 file.first.extension() == ".partial";
        }) > 0);
  CHECK((after == before));
  must(place.folder, "run p.tif --preset none -o earlier.tif --overwrite --backend cpu");
  CHECK((load(place.folder / "earlier.tif") == load(place.folder / "p.tif")));
}

TEST_CASE("an output that has made way comes back unless the new one takes its place") {
  const Scratch folder;
  save_bytes(folder / "a.tif", "earlier");
  {
    PendingFile pending(folder / "a.tif", true);
    pending.make_way();
    CHECK_FALSE(std::filesystem::exists(folder / "a.tif"));
  }
  CHECK(load_bytes(folder / "a.tif") == "earlier");
  CHECK(folder.names().size() == 1);
}

TEST_CASE("an earlier series is replaced whole") {
  const Workplace place;
  save(place.folder / "small.tif", {FloatFrame({3, 2})});
  must(place.folder, "run p.tif --preset none -o series/");
  must(place.folder, "run small.tif --preset none -o series/ --overwrite");
  CHECK(load(place.folder / "series").size() == 1);
  CHECK_FALSE(place.folder.names().front().starts_with('.'));
}

}  // namespace tomoprep::test
