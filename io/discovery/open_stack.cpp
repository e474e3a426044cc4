#include "io/discovery/open_stack.hpp"

#include <algorithm>
#include <cctype>
#include <set>
#include <utility>

#include "io/discovery/file_names.hpp"
#include "io/discovery/folder.hpp"
#include "io/discovery/joined.hpp"
#include "io/discovery/studies.hpp"
#include "io/formats/dicom/instance.hpp"

namespace tomoprep {
namespace {

std::string in_brief(const std::vector<FoundStudy>& studies) {
  std::vector<std::string> words;
  words.reserve(studies.size());
  for (const FoundStudy& study : studies) {
    words.push_back(study.name.string() +
                    (study.series_number ? concat(" (series ", *study.series_number, ')') : ""));
  }
  return join_first_few(std::move(words));
}

/// The files of the only series under a folder, or else of its only sweep: a DICOM export may hold
/// slices and pictures too.
std::vector<Path> choose_series(const Path& folder, std::vector<FoundStudy> studies, bool is_named,
                                const Warn& warn) {
  auto chosen = std::ranges::find_if(studies, &FoundStudy::is_dicom_sweep);
  if (studies.size() == 1 && (is_named || studies.front().is_dicom)) {
    chosen = studies.begin();
  } else if (std::ranges::count_if(studies, &FoundStudy::is_dicom_sweep) != 1) {
    throw SeveralStacks(
        folder.string(), " is not one stack: it holds ", in_brief(studies),
        "; name the one you mean, add --set input.sweep=NAME",
        std::ranges::any_of(studies, &FoundStudy::is_dicom) ? " or input.series=NUMBER" : "",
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

/// Whether the folder is a DICOM export whose only top-level images are PNGs, such as a viewer's
/// logo or thumbnails.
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
    return is_dicom(file) && !hint_in(file).is_dark_or_flat();
  };
  const auto is_named_for_it = [&](const Path& file) {
    const Hint hint = hint_in(file);
    return hint.is_dark_or_flat() && hint.purpose == options.purpose;
  };
  const bool goes_by_names =
      (std::ranges::any_of(images, is_named_for_it) &&
       !std::ranges::all_of(images, is_named_for_it)) ||
      (!std::ranges::all_of(images, is_dicom) && std::ranges::none_of(images, is_dicom_view) &&
       !is_export_with_pictures(folder, contents, options, excluded));
  if (goes_by_names && options.sweep.empty())
    return order_frames(folder, images, options.purpose, warn);

  std::vector<FoundStudy> studies = find_studies(folder, options, excluded, warn);
  if (!studies.empty())
    return choose_series(folder, std::move(studies), !options.sweep.empty(), warn);
  if (!options.sweep.empty()) {
    throw UsageError("input.sweep: ", folder.string(), " has no sweep ", options.sweep,
                     "; `tomoprep info` lists those that it has");
  }
  if (options.series) {
    throw UsageError("input.series: ", folder.string(), " has no DICOM series ", *options.series,
                     "; `tomoprep info` lists those that it has");
  }
  if (!contents.unknown.empty())
    throw file_error(folder, "holds no image file that tomoprep reads: ",
                     why_not_read(contents.unknown.front()));
  throw file_error(folder, "holds no image file that tomoprep reads");
}

/// The path in lower case, without the characters for which `is_dropped` holds.
template <class Predicate>
std::string without(const Path& path, Predicate is_dropped) {
  std::string text = lower_case(path.string());
  std::erase_if(text, [&](char letter) { return is_dropped(static_cast<unsigned char>(letter)); });
  return text;
}

/// Re-sorts alphabetically ordered paths by their numbers, with a warning. A shell expands a
/// wildcard to p1, p10, p2, an order that nobody would type.
void undo_alphabetical_order(std::vector<Path>& paths, const Warn& warn) {
  // Most locales sort without regard to punctuation.
  const auto collated = [](const Path& path) { return without(path, ispunct); };
  const auto differs_in_words = [](const Path& a, const Path& b) {
    return without(a, [](int letter) { return isalpha(letter) == 0; }) !=
           without(b, [](int letter) { return isalpha(letter) == 0; });
  };
  const bool is_alphabetical = std::ranges::is_sorted(paths, {}, &Path::native) ||
                               std::ranges::is_sorted(paths, {}, collated);
  if (paths.size() < 3 || !is_alphabetical || std::ranges::adjacent_find(paths) != paths.end() ||
      std::ranges::adjacent_find(paths, differs_in_words) != paths.end())
    return;
  const std::vector<Path> given = paths;
  sort_naturally(paths);
  if (paths == given) return;
  warn(concat(given.front().string(),
              " and the inputs after it were in the order of the alphabet, ",
              "and are taken in that of their numbers"));
}

/// The images that a pattern matches, less the `excluded`.
std::vector<Path> list_matches(const Path& pattern, const ReadOptions& options,
                               std::span<const Path> excluded, const Warn& warn) {
  std::vector<Path> files = files_matching(pattern, options);
  const std::set<std::string> unwanted = identities_of(excluded);
  std::erase_if(files, [&](const Path& file) { return unwanted.contains(identity_of(file)); });
  if (files.empty()) throw file_error(pattern, "no image file matches this pattern");
  if (options.purpose == Purpose::projections && files.size() > 1 && !is_one_series(files)) {
    warn(concat(pattern.string(),
                ": the files are not one series, and are taken in the order of their names: ",
                join_first_few({files.begin(), files.end()})));
  }
  return files;
}

}  // namespace

std::unique_ptr<Stack> open_stack(std::span<const Path> inputs, const ReadOptions& options,
                                  std::span<const Path> excluded, const Warn& warn) {
  std::vector<Path> named(inputs.begin(), inputs.end());
  // DICOM has a warning of its own for files that are out of order.
  if (named.size() > 1 && !std::ranges::all_of(named, is_dicom))
    undo_alphabetical_order(named, warn);
  std::vector<Path> files;
  for (const Path& input : named) {
    std::error_code unreadable;  // Ignored: opening the input as a file reports the cause.
    if (std::filesystem::is_directory(input, unreadable)) {
      std::ranges::move(list_frames(input, options, excluded, warn), std::back_inserter(files));
    } else if (is_pattern(input)) {
      std::ranges::move(list_matches(input, options, excluded, warn), std::back_inserter(files));
    } else if (is_pattern(input.parent_path())) {
      throw UsageError(
          input.string(),
          ": a quoted pattern may have wildcards only in its last part; leave the quotes out");
    } else {
      files.push_back(input);
    }
  }
  std::unique_ptr<Stack> stack;
  if (files.size() == 1) {
    stack = open_file(files.front(), options);
  } else if (std::ranges::all_of(files, is_dicom)) {
    stack = dicom::open(files, options);
  } else {
    stack = open_joined(std::move(files), options);
  }
  for (const std::string& warning : stack->info().warnings) warn(warning);
  return stack;
}

}  // namespace tomoprep
