#include "runs/batch/shard.hpp"

#include <array>
#include <charconv>
#include <cstdint>
#include <cstdlib>

#include "base/error.hpp"

namespace tomoprep {
namespace {

constexpr std::int64_t kMostShards = 1'000'000;

std::optional<int> to_count(std::string_view text) {
  int value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  return error == std::errc() && end == text.end() && value >= 0 ? std::optional(value)
                                                                 : std::nullopt;
}

std::optional<int> variable(const char* name) {
  const char* text = std::getenv(name);
  if (text == nullptr) return std::nullopt;
  if (const auto value = to_count(text)) return value;
  throw UsageError("--shard auto: ", name, " is '", text,
                   "', not a whole number; give --shard I/N");
}

/// The names of the environment variables that a launcher sets.
struct Launcher {
  const char* rank;
  const char* size;
  const char* local_rank;
};

// mpirun comes first: inside a Slurm job, its ranks inherit the variables of the step that started
// their node. A batch script has SLURM_PROCID and SLURM_NTASKS though it is one process, so only
// the count of a step is trusted.
constexpr std::array kLaunchers = {
    Launcher{"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_RANK"},
    Launcher{"MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE", "MV2_COMM_WORLD_LOCAL_RANK"},
    Launcher{"PMI_RANK", "PMI_SIZE", "MPI_LOCALRANKID"},  // MPICH and Intel MPI.
    Launcher{"SLURM_PROCID", "SLURM_STEP_NUM_TASKS", "SLURM_LOCALID"}};

std::optional<Shard> from_launcher() {
  for (const Launcher& launcher : kLaunchers) {
    const auto rank = variable(launcher.rank);
    const auto size = variable(launcher.size);
    if (!rank || !size) continue;
    if (*rank >= *size) {
      throw UsageError("--shard auto: ", launcher.rank, " is ", *rank, " but ", launcher.size,
                       " is ", *size, "; give --shard I/N");
    }
    const auto local = variable(launcher.local_rank);
    return Shard{*rank, *size, local ? local : variable("SLURM_LOCALID")};
  }
  return std::nullopt;
}

std::optional<Shard> from_array() {
  const auto id = variable("SLURM_ARRAY_TASK_ID");
  if (!id) return std::nullopt;
  const int first = variable("SLURM_ARRAY_TASK_MIN").value_or(0);
  const int last = variable("SLURM_ARRAY_TASK_MAX").value_or(-1);
  const int step = std::max(1, variable("SLURM_ARRAY_TASK_STEP").value_or(1));
  const int count = ((last - first) / step) + 1;
  if (*id < first || *id > last || (*id - first) % step != 0 ||
      variable("SLURM_ARRAY_TASK_COUNT").value_or(count) != count) {
    throw UsageError("--shard auto: the job array's tasks are not evenly spaced, so their shares ",
                     "would miss studies; submit --array=0-N, or give --shard I/N");
  }
  return Shard{(*id - first) / step, count};
}

/// Works out the shard for `--shard auto`. The ranks of a job array's task divide its share among
/// them.
Shard from_environment() {
  const auto ranks = from_launcher();
  const auto tasks = from_array();
  if (!ranks && !tasks && std::getenv("SLURM_JOB_ID") == nullptr) {
    throw UsageError("--shard auto: neither Slurm nor mpirun has started this process; start it ",
                     "with sbatch, srun or mpirun, or give --shard I/N");
  }
  const Shard rank = ranks.value_or(Shard());
  const Shard task = tasks.value_or(Shard());
  if (std::int64_t{task.count} * rank.count > kMostShards)
    throw UsageError("--shard auto: there are over ", kMostShards, " shards; start fewer");
  return {(task.index * rank.count) + rank.index, task.count * rank.count, rank.local_rank};
}

}  // namespace

Shard parse_shard(const std::string& text) {
  if (text.empty()) return {};
  if (text == "auto") return from_environment();
  const std::size_t slash = text.find('/');
  const auto index = to_count(text.substr(0, slash));
  const auto count = to_count(slash == std::string::npos ? "" : text.substr(slash + 1));
  if (!index || !count || *index >= *count) {
    throw UsageError("--shard takes auto, or I/N with I from 0 to N - 1, such as 0/4; not '", text,
                     "'");
  }
  return {*index, *count};
}

}  // namespace tomoprep
