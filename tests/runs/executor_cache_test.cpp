#include "runs/run.hpp"
#include "tests/support/sweeps.hpp"

namespace tomoprep::test {
namespace {

constexpr Size kCachedSize{37, 23};

/// Runs studies one after another through one cache.
class Lane {
 public:
  explicit Lane(BackendKind backend) : backend_(backend), device_({.kind = backend}) {
    save_bytes(folder / "c.toml", std::string(kAngledStages));
  }

  /// Says how many executors that took, and checks the result against a fresh run's.
  int builds_for(const std::string& input, const std::string& flat = "4000") {
    Request request{.inputs = {folder / input}, .config_files = {folder / "c.toml"}};
    if (!flat.empty()) request.flat = {flat};
    request.output = folder / "fresh.npy";
    const Configuration config = load_config(request, {});
    run_request(request, {.kind = backend_}, {.overwrite = true}, {});
    request.output = folder / "kept.npy";
    const int before = executors.builds();
    run_study(request, config, {}, {.overwrite = true}, {}, executors, shared_);
    CHECK((load(folder / "kept.npy") == load(folder / "fresh.npy")));
    CHECK(load_bytes(folder / "kept.npy.json") == load_bytes(folder / "fresh.npy.json"));
    return executors.builds() - before;
  }

  Scratch folder;

 private:
  BackendKind backend_;
  Device device_;
  SharedInputs shared_;

 public:
  ExecutorCache executors{device_};
};

}  // namespace

BACKEND_TEST("executors are kept across studies of other angles and sizes", "[program]") {
  Lane lane(backend);
  save_sweep(lane.folder / "first.h5", kCachedSize, 20, -60);
  save_sweep(lane.folder / "alike.h5", kCachedSize, 20, -60);
  save_sweep(lane.folder / "turned.h5", kCachedSize, 3, 10);
  save_sweep(lane.folder / "larger.h5", {64, 50}, 20, -60);
  CHECK(lane.builds_for("first.h5") == 1);
  CHECK(lane.builds_for("alike.h5") == 0);
  CHECK(lane.builds_for("turned.h5") == 0);
  CHECK(lane.builds_for("larger.h5") == 1);
  CHECK(lane.builds_for("first.h5") == 0);
  CHECK(lane.builds_for("larger.h5") == 0);
  CHECK(lane.builds_for("first.h5", "5000") == 1);

  for (int width = 1; std::cmp_less_equal(width, ExecutorCache::kMostExecutors); ++width) {
    save_sweep(lane.folder / "other.h5", {width, 2}, 2, 0);
    CHECK(lane.builds_for("other.h5") == 1);
  }
  CHECK(lane.executors.size() == ExecutorCache::kMostExecutors);
  CHECK(lane.builds_for("first.h5") == 1);
}

TEST_CASE("a plan that is taken again brings its calibration's files and warnings") {
  Lane lane(BackendKind::cpu);
  save_sweep(lane.folder / "first.h5", kCachedSize, 3, 0);
  save_sweep(lane.folder / "alike.h5", kCachedSize, 3, 0);
  save(lane.folder / "flat.tif", {FloatFrame(kCachedSize, 4000)});
  CHECK(lane.builds_for("first.h5", lane.folder / "flat.tif") == 1);
  CHECK(lane.builds_for("alike.h5", lane.folder / "flat.tif") == 0);
  CHECK_HAS(load_bytes(lane.folder / "kept.npy.json"), "flat.tif: it is constant");
}

}  // namespace tomoprep::test
