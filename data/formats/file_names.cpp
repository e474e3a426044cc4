#include "data/formats/file_names.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

namespace tomoprep {
namespace {

constexpr std::string_view kDigits = "0123456789";

std::string stem_of(const Path& file) {
  return (format_named_by(file) != nullptr ? file.stem() : file.filename()).string();
}

/// One number in a name, as it is written.
struct Numeral {
  std::string whole;
  std::string fraction;
  bool has_hyphen = false;
  bool is_angle = false;  ///< "deg" follows it.
};

struct Name {
  explicit Name(const Path& file) {
    const std::string text = lower_case(stem_of(file));
    const auto digits_from = [&](std::size_t at) {
      return at < text.size() ? text.substr(at, text.find_first_not_of(kDigits, at) - at) : "";
    };
    const auto is_point = [&](std::size_t at) {
      return at < text.size() && (text[at] == '.' || text[at] == ',') &&
             !digits_from(at + 1).empty();
    };
    for (std::size_t at = 0; at < text.size();) {
      Numeral number{digits_from(at), {}, pattern.ends_with('-')};
      if (number.whole.empty()) {
        pattern += text[at] == '#' ? '/' : text[at];  // No name has a slash.
        ++at;
        continue;
      }
      // Three numbers between dots are a date or an identifier, not a decimal.
      const bool is_in_chain = pattern.ends_with("#.") || pattern.ends_with("#,");
      at += number.whole.size();
      if (!is_in_chain && is_point(at) && !is_point(at + 1 + digits_from(at + 1).size())) {
        number.fraction = digits_from(at + 1);
        at += 1 + number.fraction.size();
      }
      number.is_angle = text.compare(at, 3, "deg") == 0 || text.compare(at, 4, "_deg") == 0;
      if (pattern.ends_with('-') || pattern.ends_with('+')) pattern.pop_back();
      pattern += '#';
      numbers.push_back(std::move(number));
    }
  }

  std::string pattern;
  std::vector<Numeral> numbers;
};

/// One of the numbers in the names of a series, for each file.
struct Column {
  Column(const std::vector<Name>& names, std::size_t place)
      : is_angle(names[0].numbers[place].is_angle) {
    const auto any = [&](auto is) {
      return std::ranges::any_of(names, [&](const Name& name) { return is(name.numbers[place]); });
    };
    // A hyphen is a minus sign if some of the names lack it.
    const bool has_signs = any([](const Numeral& number) { return !number.has_hyphen; });
    // No program writes the decimals 1.9 and 1.10, so those are two numbers each.
    const bool is_pair = any([&](const Numeral& number) {
                           return number.fraction.size() != names[0].numbers[place].fraction.size();
                         }) &&
                         any([](const Numeral& number) {
                           return number.fraction.size() > 1 && number.fraction.ends_with('0');
                         });
    for (const Name& name : names) {
      const Numeral& number = name.numbers[place];
      const double whole = to_number(number.whole).value_or(0);
      const double value = is_pair ? (whole * 1e6) + to_number(number.fraction).value_or(0)
                                   : whole + to_number("0." + number.fraction + '0').value_or(0);
      values.push_back(has_signs && number.has_hyphen ? -value : value);
    }
    sorted = values;
    std::ranges::sort(sorted);
  }

  [[nodiscard]] bool varies() const { return sorted.front() != sorted.back(); }
  [[nodiscard]] bool repeats() const { return std::ranges::adjacent_find(sorted) != sorted.end(); }
  [[nodiscard]] double span() const { return sorted.back() - sorted.front() + 1; }
  [[nodiscard]] bool is_consecutive() const { return span() == static_cast<double>(sorted.size()); }

  /// 0 if it cannot be the number that counts the frames, and higher the more it looks like that.
  [[nodiscard]] int likeness_to_counter() const {
    const auto is_index = [](double value) { return value >= 0 && value == std::floor(value); };
    if (is_angle || repeats() || !std::ranges::all_of(sorted, is_index)) return 0;
    const auto count = static_cast<double>(sorted.size());
    if (span() <= 1 + (1.25 * count)) return sorted.front() <= 1 ? 3 : 2;
    return span() - 1 == (sorted[1] - sorted[0]) * (count - 1) ? 1 : 0;
  }

  std::vector<double> values;
  std::vector<double> sorted;
  bool is_angle;
};

/// For each file, the numbers that give its order.
using Keys = std::vector<std::vector<double>>;

std::vector<int> order_by(const Keys& keys) {
  std::vector<int> order(keys.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](const int& file) { return std::tie(keys[file], file); });
  return order;
}

Keys keys_from(std::span<const Column> columns, std::size_t files) {
  Keys keys(files);
  for (const Column& column : columns) {
    for (std::size_t file = 0; file < files; ++file) keys[file].push_back(column.values[file]);
  }
  return keys;
}

/// Empty where two numbers may count the frames, and disagree.
Keys keys_of(std::span<const Path> files) {
  const std::vector<Name> names(files.begin(), files.end());
  std::vector<Column> columns;
  for (std::size_t place = 0; place < names.front().numbers.size(); ++place) {
    if (Column column(names, place); column.varies()) columns.push_back(std::move(column));
  }
  Keys keys = keys_from(columns, files.size());
  int best = 0;
  bool is_nested = false;  // As seconds are in minutes, or a scan's frames in a series of scans.
  for (const Column& column : columns) {
    const int likeness = is_nested && !column.is_consecutive() ? 0 : column.likeness_to_counter();
    is_nested = is_nested || column.repeats();
    if (likeness == 0 || likeness < best) continue;
    Keys own = keys_from({&column, 1}, files.size());
    const bool disagrees = likeness == best && order_by(own) != order_by(keys);
    keys = disagrees ? Keys() : std::move(own);
    best = likeness;
  }
  return keys;
}

}  // namespace

std::string name_pattern(const Path& file) { return Name(file).pattern; }

bool is_one_series(std::span<const Path> files) {
  const std::string pattern = name_pattern(files.front());
  return pattern.find('#') != std::string::npos &&
         std::ranges::all_of(files, [&](const Path& file) {
           return file.parent_path() == files.front().parent_path() &&
                  name_pattern(file) == pattern;
         });
}

void sort_series(std::vector<Path>& files) {
  const Keys keys = keys_of(files);
  const auto refuse = [&](const auto&... parts) {
    return UsageError(files.front().parent_path().string(), ": ", parts...,
                      "; name the files you mean, in order");
  };
  if (keys.empty()) {
    throw refuse("in names such as ", files.front().filename().string(),
                 " two numbers may count the frames, and they disagree");
  }
  const std::vector<int> order = order_by(keys);
  const auto twice =
      std::ranges::adjacent_find(order, {}, [&](int file) -> auto& { return keys[file]; });
  if (twice != order.end()) {
    throw refuse(files[twice[0]].filename().string(), " and ", files[twice[1]].filename().string(),
                 " have the same number");
  }
  files = items_at(files, order);
}

Gaps gaps_in(std::span<const Path> files) {
  const Keys keys = is_one_series(files) ? keys_of(files) : Keys();
  if (keys.size() < 3 || std::ranges::adjacent_find(keys, std::greater_equal()) != keys.end())
    return {};
  // A step is 0 where an outer number has changed.
  std::vector<double> steps;
  for (std::size_t i = 1; i < keys.size(); ++i) {
    const bool is_inner = std::equal(keys[i].begin(), keys[i].end() - 1, keys[i - 1].begin());
    steps.push_back(is_inner ? keys[i].back() - keys[i - 1].back() : 0);
  }
  std::vector<double> sorted = steps;
  std::erase(sorted, 0);
  if (sorted.empty()) return {};
  std::ranges::sort(sorted);
  const double usual = sorted.front() == 1 ? 1 : sorted[(sorted.size() - 1) / 2];

  Gaps gaps{.places = {0}};
  for (std::size_t i = 0; i < steps.size(); ++i) {
    const double apart = steps[i] > 1.5 * usual ? std::round(steps[i] / usual) : 1;
    if (apart > 1 && gaps.evidence.empty()) {
      gaps.evidence = concat("the numbers skip from ", files[i].filename().string(), " to ",
                             files[i + 1].filename().string());
    }
    gaps.places.push_back(
        static_cast<int>(std::min<double>(gaps.places.back() + apart, kMaxViews)));
  }
  if (gaps.evidence.empty()) return {};
  gaps.exposed = gaps.places.back() + 1;
  if (gaps.exposed > kMaxViews) gaps.places.clear();
  return gaps;
}

bool may_be_first_of(const Path& single, const Path& first_numbered) {
  const Name first(first_numbered);
  const std::string own = name_pattern(single);
  const double number =
      first.numbers.empty() ? 0 : to_number(first.numbers.back().whole).value_or(0);
  return (number == 1 || number == 2) && first.pattern.starts_with(own) &&
         first.pattern.find_first_not_of("#_ .()", own.size()) == std::string::npos;
}

std::vector<std::string> words_in(const Path& file) {
  const auto is_small = [](char letter) { return letter >= 'a' && letter <= 'z'; };
  std::string spaced = " ";
  for (const char letter : stem_of(file)) {
    const bool is_capital = letter >= 'A' && letter <= 'Z';
    if (is_capital && is_small(spaced.back())) spaced += ' ';
    spaced += is_capital || is_small(letter) ? letter : ' ';
  }
  return words_of(lower_case(spaced));
}

Hint hint_in(const Path& file, const std::set<std::string>& ignored) {
  struct Word {
    std::string_view stem;
    Purpose purpose;
    bool is_always_clear = false;
  };
  constexpr auto kWords = std::to_array<Word>({{"dark", Purpose::dark, true},
                                               {"flat", Purpose::flat, true},
                                               {"thumb", Purpose::other, true},
                                               {"thumbnail", Purpose::other, true},
                                               {"offset", Purpose::dark},
                                               {"white", Purpose::flat},
                                               {"bright", Purpose::flat},
                                               {"gain", Purpose::flat},
                                               {"defect", Purpose::other},
                                               {"bad", Purpose::other}});
  constexpr auto kEndings =
      std::to_array<std::string_view>({"", "s", "field", "fields", "frame", "frames", "image",
                                       "map", "current", "pixel", "pixels"});
  std::vector<std::string> words = words_in(file);
  std::erase_if(words, [&](const std::string& word) { return ignored.contains(word); });
  for (const Word& known : kWords) {
    const auto found = std::ranges::find_if(words, [&](std::string_view word) {
      return word.starts_with(known.stem) &&
             std::ranges::count(kEndings, word.substr(known.stem.size())) > 0;
    });
    if (found != words.end())
      return {known.purpose, known.is_always_clear || found == words.begin()};
  }
  return {};
}

bool continues(const Path& first, const Path& next) {
  const Hint hint = hint_in(first);
  const Hint other = hint_in(next);
  const bool is_alike = hint.is_dark_or_flat() && other.is_clear && other.purpose == hint.purpose &&
                        first.parent_path() == next.parent_path() &&
                        first.extension() == next.extension();
  std::error_code absent;
  return std::filesystem::is_regular_file(first, absent) &&
         (is_alike || is_one_series(std::array{first, next}));
}

}  // namespace tomoprep
