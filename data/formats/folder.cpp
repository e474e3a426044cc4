#include "data/formats/folder.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <utility>

namespace tomoprep {
namespace {

namespace fs = std::filesystem;

/// A file's name, split into its numbers and the rest.
struct Name {
  explicit Name(Path file) : path(std::move(file)) {
    const bool has_extension = format_named_by(path) != nullptr;
    const std::string text = lower_case((has_extension ? path.stem() : path.filename()).string());
    for (std::size_t at = 0; at < text.size();) {
      const std::size_t end = std::min(text.find_first_not_of("0123456789", at), text.size());
      if (end == at) {
        pattern += text[at++];
        continue;
      }
      negative.push_back(pattern.ends_with('-'));
      if (pattern.ends_with('-') || pattern.ends_with('+')) pattern.pop_back();
      numbers.push_back(to_number(text.substr(at, end - at)).value_or(0));
      pattern += '#';
      at = end;
    }
  }

  Path path;
  std::string pattern;  ///< With # for each number.
  std::vector<double> numbers;
  std::vector<bool> negative;  ///< Whether a hyphen comes before the number.
};

using Series = std::vector<Name>;

bool fits_raw(const fs::directory_entry& entry, const RawLayout& layout) {
  constexpr std::array<std::string_view, 9> kNeverRaw = {".db",  ".ini", ".log",  ".txt", ".csv",
                                                         ".xml", ".md",  ".json", ".toml"};
  return std::ranges::count(kNeverRaw, lower_case(entry.path().extension().string())) == 0 &&
         entry.file_size() > layout.offset &&
         (entry.file_size() - layout.offset) % (layout.size.pixels() * size_of(layout.type)) == 0;
}

bool is_image(const fs::directory_entry& entry, const ReadOptions& options) {
  // A file named like an image counts even if it is empty or a dead link: it is a lost frame.
  if (format_named_by(entry.path()) != nullptr) return true;
  try {
    return entry.is_regular_file() &&
           (format_of(entry.path()) != nullptr || (options.raw && fits_raw(entry, *options.raw)));
  } catch (const std::runtime_error&) {
    return true;  // It may be one, and opening it will tell why it cannot be read.
  }
}

/// The pixels of a MetaImage header, which stands for them.
bool has_header(const Path& file) {
  std::error_code absent;
  return lower_case(file.extension().string()) != ".mhd" &&
         lower_case(file.extension().string()).ends_with("raw") &&
         fs::exists(Path(file).replace_extension(".mhd"), absent);
}

/// Where names have no extension to tell, a file that is numbered like the images is a lost frame.
void add_lost_frames(std::vector<Path>& images, const std::vector<Path>& others) {
  std::set<std::string> patterns;
  for (const Path& image : images) {
    if (format_named_by(image) == nullptr) patterns.insert(name_pattern(image));
  }
  std::ranges::copy_if(others, std::back_inserter(images),
                       [&](const Path& other) { return patterns.contains(name_pattern(other)); });
}

/// A hyphen is a minus sign if some of the files have it there and some do not.
void sort_by_number(Series& series) {
  for (std::size_t field = 0; field < series.front().numbers.size(); ++field) {
    if (std::ranges::all_of(series, [&](const Name& name) { return name.negative[field]; }))
      continue;
    for (Name& name : series) name.numbers[field] *= name.negative[field] ? -1 : 1;
  }
  std::ranges::sort(series, {}, [](const Name& name) { return std::tie(name.numbers, name.path); });
}

std::string file_name(const Name& name) { return name.path.filename().string(); }

void check_numbering(const Path& folder, const Series& series, const Warn& warn) {
  std::vector<double> steps;
  for (std::size_t i = 1; i < series.size(); ++i) {
    const auto [before, after] = std::ranges::mismatch(series[i - 1].numbers, series[i].numbers);
    if (after == series[i].numbers.end()) {
      throw UsageError(folder.string(), ": ", file_name(series[i - 1]), " and ",
                       file_name(series[i]),
                       " have the same number; name the files you mean, in order");
    }
    steps.push_back(*after - *before);
  }
  if (steps.empty()) return;
  const double usual = std::ranges::min(steps);
  const auto gap = std::ranges::find_if(steps, [&](double step) { return step > 1.5 * usual; });
  if (gap == steps.end()) return;
  const auto at = static_cast<std::size_t>(gap - steps.begin());
  warn(concat(folder.string(), ": the numbers skip from ", file_name(series[at]), " to ",
              file_name(series[at + 1]), "; frames may be missing"));
}

std::string in_brief(const Series& series) {
  return file_name(series.front()) +
         (series.size() > 1 ? concat(" and ", series.size() - 1, " like it") : "");
}

std::string in_brief(const std::vector<Series>& all) {
  std::vector<std::string> words;
  words.reserve(all.size());
  for (const Series& series : all) words.push_back(in_brief(series));
  return join_first_few(std::move(words));
}

}  // namespace

std::string join_first_few(std::vector<std::string> names) {
  constexpr std::size_t kMostShown = 6;
  if (names.size() <= kMostShown) return join(names);
  const std::size_t more = names.size() - kMostShown;
  names.resize(kMostShown);
  return concat(join(names), " and ", more, " more");
}

std::string name_pattern(const Path& file) { return Name(file).pattern; }

bool names_calibration(const std::string& pattern) {
  constexpr std::array kWords = {"dark", "flat",   "white",  "bright",
                                 "gain", "offset", "defect", "bad"};
  return std::ranges::any_of(
      kWords, [&](const char* word) { return pattern.find(word) != std::string::npos; });
}

FolderContents list_folder(const Path& folder, const ReadOptions& options,
                           std::span<const Path> excluded) {
  std::error_code error;
  const fs::directory_iterator entries(folder, error);
  if (error) throw file_error(folder, "cannot list it: ", error.message());
  FolderContents contents;
  std::vector<Path> others;
  for (const fs::directory_entry& entry : entries) {
    const Path& path = entry.path();
    const auto is_this = [&](const Path& other) { return is_same_file(path, other); };
    if (path.filename().string().starts_with('.') || std::ranges::any_of(excluded, is_this))
      continue;
    if (entry.is_directory(error)) {
      contents.folders.push_back(path);
    } else if (!has_header(path)) {
      (is_image(entry, options) ? contents.images : others).push_back(path);
    }
  }
  add_lost_frames(contents.images, others);
  std::ranges::sort(contents.images);
  std::ranges::sort(contents.folders);
  return contents;
}

std::vector<Path> order_frames(const Path& folder, std::span<const Path> images, const Warn& warn) {
  std::map<std::string, Series> groups;
  for (const Path& image : images) {
    Name name(image);
    groups[name.pattern].push_back(std::move(name));
  }
  std::vector<Series> kept;
  std::vector<Series> left_out;
  for (auto& [pattern, series] : groups) {
    sort_by_number(series);
    (names_calibration(pattern) ? left_out : kept).push_back(std::move(series));
  }
  if (kept.empty()) std::swap(kept, left_out);
  if (kept.empty()) {
    throw file_error(folder,
                     "holds no image file that tomoprep reads; if its files are raw, check ",
                     "their size against input.raw, or ", kRawRemedy);
  }

  const auto is_series = [](const Series& series) { return series.size() > 1; };
  const bool mixes_calibration = kept.size() > 1 && names_calibration(kept.front().front().pattern);
  if (std::ranges::count_if(kept, is_series) > 1 || mixes_calibration) {
    throw SeveralStacks(folder.string(), " holds several series (", in_brief(kept),
                        "); name the files you mean, in order");
  }
  if (const auto main = std::ranges::find_if(kept, is_series); main != kept.end()) {
    std::iter_swap(main, kept.begin());
    std::move(kept.begin() + 1, kept.end(), std::back_inserter(left_out));
    kept.resize(1);
    check_numbering(folder, kept.front(), warn);
  } else if (kept.size() > 1) {
    warn(concat(folder.string(),
                ": the files are not numbered, and are taken in the order of their names: ",
                in_brief(kept)));
  }
  if (!left_out.empty()) {
    warn(concat(folder.string(), ": left out, as not part of the stack: ", in_brief(left_out)));
  }

  std::vector<Path> files;
  for (const Series& series : kept) {
    for (const Name& name : series) files.push_back(name.path);
  }
  return files;
}

}  // namespace tomoprep
