#include "io/discovery/joined.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <mutex>
#include <utility>

#include "io/discovery/file_names.hpp"

namespace tomoprep {
namespace {

/// A stack that concatenates files. It keeps few of them open, as there may be a million.
class Joined final : public Stack {
 public:
  Joined(std::vector<Path> files, ReadOptions options)
      : paths_(std::move(files)), options_(std::move(options)) {
    for (const Path& path : paths_) add(path, *open_file(path, options_));
    if (std::cmp_not_equal(info_.angles_deg.size(), info_.frames)) info_.angles_deg.clear();
    info_.mas.clear();
    info_.has_darks = !with_darks_.empty();
    info_.has_flats = !with_flats_.empty();
    add_gaps();
  }

  std::unique_ptr<Stack> darks() override { return calibration(with_darks_, Purpose::dark); }
  std::unique_ptr<Stack> flats() override { return calibration(with_flats_, Purpose::flat); }

  void read(int frame, std::span<std::byte> samples) override {
    const auto part =
        static_cast<std::size_t>(std::ranges::upper_bound(starts_, frame) - starts_.begin() - 1);
    const std::shared_ptr<Stack> file = open_part(part);
    const int own = frame - starts_[part];
    const bool same_type = working_type(file->info().type) == working_type(info_.type);
    if (file->info().size != info_.size || own >= file->info().frames ||
        (!same_type && info_.type != DType::float32)) {
      throw file_error(paths_[part], "changed while it was being read");
    }
    if (same_type) return file->read(own, samples);
    std::memcpy(samples.data(), file->read_frame(own).pixels.data(), samples.size());
  }

 private:
  [[nodiscard]] std::unique_ptr<Stack> calibration(const std::vector<Path>& files,
                                                   Purpose purpose) const {
    ReadOptions options = options_;
    options.purpose = purpose;
    return files.empty() ? nullptr : open_joined(files, options);
  }

  /// Records gaps in the files' numbering. A missing file is assumed to have had as many frames as
  /// the others.
  void add_gaps() {
    const Gaps files = gaps_in(paths_);
    if (files.exposed == 0) return;
    info_.warnings.push_back(
        concat(paths_.front().parent_path().empty() ? "." : paths_.front().parent_path().string(),
               ": ", files.evidence, "; frames may be missing"));
    const std::int64_t each = starts_[1];
    const std::int64_t exposed = info_.frames + (each * (files.exposed - std::ssize(paths_)));
    info_.gaps = {
        static_cast<int>(std::min<std::int64_t>(exposed, kMaxViews + 1)), {}, files.evidence};
    const auto is_uneven = [&](int start, int next) { return next - start != each; };
    if (exposed > kMaxViews || std::ranges::adjacent_find(starts_, is_uneven) != starts_.end())
      return;
    for (int frame = 0; frame < info_.frames; ++frame) {
      const auto part = std::min<std::size_t>(frame / each, paths_.size() - 1);
      info_.gaps.places.push_back(static_cast<int>(files.places[part] * each) + frame -
                                  starts_[part]);
    }
  }

  /// Opens the file with index `part`. Up to two multi-frame files stay open for their other
  /// frames.
  std::shared_ptr<Stack> open_part(std::size_t part) {
    const int end = part + 1 < starts_.size() ? starts_[part + 1] : info_.frames;
    if (end - starts_[part] == 1) return open_file(paths_[part], options_);
    const std::scoped_lock lock(mutex_);
    auto& [held, stack] = open_.at(part % 2);
    if (!stack || held != part) {
      stack = open_file(paths_[part], options_);
      held = part;
    }
    return stack;
  }

  /// Whether a later file's `angles` restart at the stack's first two angles.
  [[nodiscard]] bool repeats_angles(const std::vector<double>& angles) const {
    const std::vector<double>& first = info_.angles_deg;
    if (options_.purpose != Purpose::projections || angles.size() < 2 || first.size() < 2)
      return false;
    const double near = std::abs(first[1] - first[0]) / 4;
    return std::abs(angles[0] - first[0]) < near && std::abs(angles[1] - first[1]) < near;
  }

  void add(const Path& path, const Stack& stack) {
    const StackInfo& part = stack.info();
    if (part.has_darks) with_darks_.push_back(path);
    if (part.has_flats) with_flats_.push_back(path);
    starts_.push_back(info_.frames);
    if (starts_.size() == 1) {
      info_ = part;
      return;
    }
    if (part.size != info_.size) {
      throw file_error(path, "is ", part.size, " but ", paths_.front().string(), " is ", info_.size,
                       "; a stack's frames must have one size");
    }
    if (part.channels != info_.channels)
      throw file_error(path, "has its channels laid out otherwise than ", paths_.front().string());
    if (info_.mixture.empty()) info_.mixture = part.mixture;
    if (info_.mixture.empty() && part.frames > 2 && repeats_angles(part.angles_deg)) {
      info_.mixture = concat("its angles come again in ", path.string(),
                             ", so they are several sweeps; name one, or add --select : for all");
    }
    if (info_.not_counts.empty()) info_.not_counts = part.not_counts;
    if (info_.refusal.empty()) info_.refusal = part.refusal;
    if (info_.warnings.empty()) info_.warnings = part.warnings;
    info_.is_revised = info_.is_revised || part.is_revised;
    if (part.type != info_.type) info_.type = DType::float32;
    if (part.top != info_.top) info_.top.reset();
    info_.angles_have_unit = info_.angles_have_unit && part.angles_have_unit;
    // Keep only the header statements on which all files agree.
    std::erase_if(info_.statements, [&](const Statement& statement) {
      return std::ranges::count(part.statements, statement) == 0;
    });
    info_.set_shape(path, static_cast<std::uint64_t>(info_.frames) + part.frames, part.size.height,
                    part.size.width);
    info_.angles_deg.insert(info_.angles_deg.end(), part.angles_deg.begin(), part.angles_deg.end());
    info_.files.insert(info_.files.end(), part.files.begin(), part.files.end());
    info_.linked.insert(info_.linked.end(), part.linked.begin(), part.linked.end());
  }

  std::vector<Path> paths_;
  std::vector<Path> with_darks_;
  std::vector<Path> with_flats_;
  ReadOptions options_;
  std::vector<int> starts_;  ///< Each file's first frame.
  std::mutex mutex_;
  std::array<std::pair<std::size_t, std::shared_ptr<Stack>>, 2> open_;
};

}  // namespace

std::unique_ptr<Stack> open_joined(std::vector<Path> files, ReadOptions options) {
  return std::make_unique<Joined>(std::move(files), std::move(options));
}

}  // namespace tomoprep
