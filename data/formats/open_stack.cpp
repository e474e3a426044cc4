#include "data/formats/open_stack.hpp"

#include <algorithm>
#include <cstring>
#include <mutex>
#include <utility>

#include "data/formats/dicom/image.hpp"
#include "data/formats/folder.hpp"
#include "data/formats/studies.hpp"

namespace tomoprep {
namespace {

/// Several files end to end. Few are open at a time, as there may be a million.
class Joined final : public Stack {
 public:
  Joined(std::vector<Path> files, ReadOptions options)
      : paths_(std::move(files)), options_(std::move(options)) {
    for (const Path& path : paths_) add(path, *open_file(path, options_));
    if (std::cmp_not_equal(info_.angles_deg.size(), info_.frames)) info_.angles_deg.clear();
    info_.mas.clear();
  }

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
  /// The last two files of several frames stay open for their other frames.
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

  void add(const Path& path, const Stack& stack) {
    const StackInfo& part = stack.info();
    starts_.push_back(info_.frames);
    if (starts_.size() == 1) {
      info_ = part;
      return;
    }
    if (part.size != info_.size) {
      throw file_error(path, "is ", part.size, " but ", paths_.front().string(), " is ", info_.size,
                       "; a stack's frames must have one size");
    }
    if (part.type != info_.type) info_.type = DType::float32;
    if (part.top != info_.top) info_.top.reset();
    info_.angles_have_unit = info_.angles_have_unit && part.angles_have_unit;
    // What the files do not all say is not known.
    std::erase_if(info_.statements, [&](const Statement& statement) {
      return std::ranges::count(part.statements, statement) == 0;
    });
    info_.set_shape(path, static_cast<std::uint64_t>(info_.frames) + part.frames, part.size.height,
                    part.size.width);
    info_.angles_deg.insert(info_.angles_deg.end(), part.angles_deg.begin(), part.angles_deg.end());
    info_.files.insert(info_.files.end(), part.files.begin(), part.files.end());
  }

  std::vector<Path> paths_;
  ReadOptions options_;
  std::vector<int> starts_;  ///< Each file's first frame.
  std::mutex mutex_;
  std::array<std::pair<std::size_t, std::shared_ptr<Stack>>, 2> open_;
};

std::string in_brief(const std::vector<FoundStudy>& studies) {
  std::vector<std::string> words;
  words.reserve(studies.size());
  for (const FoundStudy& study : studies) {
    words.push_back(study.name.string() +
                    (study.series_number ? concat(" (series ", *study.series_number, ')') : ""));
  }
  return join_first_few(std::move(words));
}

/// The one series under a folder, or else its one sweep: an export has slices and pictures too.
std::vector<Path> choose_series(const Path& folder, std::vector<FoundStudy> studies,
                                const Warn& warn) {
  auto chosen = std::ranges::find_if(studies, &FoundStudy::is_dicom_sweep);
  if (studies.size() == 1 && studies.front().is_dicom) {
    chosen = studies.begin();
  } else if (std::ranges::count_if(studies, &FoundStudy::is_dicom_sweep) != 1) {
    throw SeveralStacks(folder.string(), " is not one stack: it holds ", in_brief(studies),
                        "; name the one you mean",
                        std::ranges::any_of(studies, &FoundStudy::is_dicom)
                            ? ", add --set input.series=NUMBER"
                            : "",
                        ", or use `tomoprep batch`. `tomoprep info` lists them");
  }
  const FoundStudy study = std::move(*chosen);
  studies.erase(chosen);
  if (!study.problem.empty()) throw DataError(study.problem);
  for (const std::string& warning : study.warnings) warn(warning);
  if (!studies.empty())
    warn(concat(folder.string(), ": left out, as not part of the stack: ", in_brief(studies)));
  return study.files;
}

/// An export may have a viewer's logo or thumbnails at its top.
bool is_export_with_pictures(const Path& folder, const FolderContents& contents,
                             const ReadOptions& options, std::span<const Path> excluded) {
  const auto is_picture = [](const Path& file) {
    return lower_case(file.extension().string()) == ".png";
  };
  return !contents.folders.empty() && std::ranges::all_of(contents.images, is_picture) &&
         std::ranges::any_of(find_studies(folder, options, excluded, [](const std::string&) {}),
                             &FoundStudy::is_dicom_sweep);
}

/// The files of the one stack that a folder holds, in order. DICOM is looked for in its subfolders
/// too.
std::vector<Path> list_frames(const Path& folder, const ReadOptions& options,
                              std::span<const Path> excluded, const Warn& warn) {
  const FolderContents contents = list_folder(folder, options, excluded);
  const std::vector<Path>& images = contents.images;
  const auto is_dicom_view = [](const Path& file) {
    return is_dicom(file) && !names_calibration(name_pattern(file));
  };
  if (!std::ranges::all_of(images, is_dicom) && std::ranges::none_of(images, is_dicom_view) &&
      !is_export_with_pictures(folder, contents, options, excluded)) {
    return order_frames(folder, images, warn);
  }
  std::vector<FoundStudy> studies = find_studies(folder, options, excluded, warn);
  if (!studies.empty()) return choose_series(folder, std::move(studies), warn);
  if (options.series) {
    throw UsageError("input.series: ", folder.string(), " has no DICOM series ", *options.series,
                     "; `tomoprep info` lists those that it has");
  }
  return order_frames(folder, {}, warn);
}

}  // namespace

std::unique_ptr<Stack> open_stack(std::span<const Path> inputs, const ReadOptions& options,
                                  std::span<const Path> excluded, const Warn& warn) {
  std::vector<Path> files;
  for (const Path& input : inputs) {
    std::error_code unreadable;  // Opening it as a file then tells why.
    if (std::filesystem::is_directory(input, unreadable)) {
      std::ranges::move(list_frames(input, options, excluded, warn), std::back_inserter(files));
    } else {
      files.push_back(input);
    }
  }
  std::unique_ptr<Stack> stack;
  if (files.size() == 1) {
    stack = open_file(files.front(), options);
  } else if (std::ranges::all_of(files, is_dicom)) {
    stack = dicom::open(files);
  } else {
    stack = std::make_unique<Joined>(std::move(files), options);
  }
  for (const std::string& warning : stack->info().warnings) warn(warning);
  return stack;
}

}  // namespace tomoprep
