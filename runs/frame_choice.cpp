#include "runs/frame_choice.hpp"

#include <algorithm>

namespace tomoprep {

Selection select_frames(const StackInfo& stack, const Arguments& settings) {
  const auto listed = [&](const char* key, const char* fallback) {
    return frames_in(settings.has(key) ? settings.value(key) : Value(std::string(fallback)),
                     stack.frames, key);
  };
  return {stack.frames, listed("input.select", ":"), listed("input.skip", ":0"), stack.gaps,
          stack.channels};
}

std::string why_no_sweep(const StackInfo& stack, const Selection& selection,
                         const Arguments& settings) {
  const std::string file = stack.files.front().string();
  const auto [channels, step] = stack.channels;
  // ImageJ labels the pages of a plain stack as channels, if the stack has no other axis.
  if (channels > 1 && stack.frames > channels && !selection.channel() &&
      !settings.has("input.select")) {
    return concat(file, ": has ", channels,
                  " channels, which are no views of one sweep; take one, as with --select ",
                  step == 1 ? concat("0::", channels) : concat("0:", step));
  }
  if (stack.mixture.empty() || settings.has("input.select") || settings.has("input.skip"))
    return {};
  return concat(file, ": ", stack.mixture);
}

bool has_become_counts(const Arguments& settings, std::span<const StageConfig> stages) {
  const auto turns = [](const StageConfig& stage) {
    return stage.info->rank == Rank::polynomial || stage.info->rank == Rank::linearize;
  };
  return (settings.has("input.domain") && settings.origin("input.domain") > Origin::file) ||
         std::ranges::any_of(stages, turns);
}

void check_logarithm(const Configuration& config, const std::string& cause) {
  const auto log = std::ranges::find(config.stages, Rank::log,
                                     [](const StageConfig& stage) { return stage.info->rank; });
  if (cause.empty() || log == config.stages.end() ||
      has_become_counts(config.settings, {config.stages.begin(), log}))
    return;
  throw UsageError(cause,
                   ", so their logarithm is no line integral; turn them with `polynomial` first, ",
                   "or if they are counts after all, add --set input.domain=counts");
}

}  // namespace tomoprep
