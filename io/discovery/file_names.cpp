#include "io/discovery/file_names.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <numeric>
#include <ranges>

namespace tomoprep {
namespace {

constexpr std::string_view kDigits = "0123456789";

std::string stem_of(const Path& file) {
  // A name such as `p3.tif.gz` loses both extensions.
  if (format_named_by(file) != nullptr) return file.stem();
  return format_named_by(file.stem()) != nullptr ? file.stem().stem() : file.filename();
}

/// One number in a name, as it is written.
struct Numeral {
  std::string whole;
  std::string fraction;
  int hyphens = 0;          ///< The count of hyphens before the number.
  bool is_angle = false;    ///< "deg" follows the number.
  bool is_setting = false;  ///< An exposure unit follows, such as "ms" or "kV".
};

bool starts_with_exposure_unit(std::string_view text) {
  constexpr auto kUnits =
      std::to_array<std::string_view>({"ms", "kv", "kvp", "kev", "ma", "ua", "mas"});
  return std::ranges::count(
             kUnits, text.substr(0, text.find_first_not_of("abcdefghijklmnopqrstuvwxyz"))) > 0;
}

struct Name {
  explicit Name(const Path& file) {
    const std::string text = lower_case(stem_of(file));
    const auto digits_from = [&](std::size_t at) {
      return at < text.size() ? text.substr(at, text.find_first_not_of(kDigits, at) - at) : "";
    };
    const auto is_point = [&](std::size_t at) {
      const std::size_t digits = digits_from(at + 1).size();
      return digits > 0 && (text[at] == '.' || text[at] == ',' ||
                            (text[at] == 'p' && text.compare(at + 1 + digits, 3, "deg") == 0));
    };
    for (std::size_t at = 0; at < text.size();) {
      Numeral number{digits_from(at), {}};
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
      number.is_setting = starts_with_exposure_unit(std::string_view(text).substr(at));
      for (; pattern.ends_with('-') || pattern.ends_with('+'); pattern.pop_back())
        number.hyphens += pattern.ends_with('-') ? 1 : 0;
      pattern += '#';
      numbers.push_back(std::move(number));
    }
  }

  std::string pattern;
  std::vector<Numeral> numbers;
};

/// The number at one position in the names of a series, with its value for each file.
struct Column {
  Column(const std::vector<Name>& names, std::size_t place)
      : is_angle(names[0].numbers[place].is_angle), is_setting(names[0].numbers[place].is_setting) {
    const auto any = [&](auto is) {
      return std::ranges::any_of(names, [&](const Name& name) { return is(name.numbers[place]); });
    };
    // A hyphen is a minus sign if some of the names lack it.
    int fewest_hyphens = names[0].numbers[place].hyphens;
    for (const Name& name : names)
      fewest_hyphens = std::min(fewest_hyphens, name.numbers[place].hyphens);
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
      values.push_back(number.hyphens > fewest_hyphens ? -value : value);
    }
    sorted = values;
    std::ranges::sort(sorted);
  }

  [[nodiscard]] bool varies() const { return sorted.front() != sorted.back(); }
  [[nodiscard]] bool repeats() const { return std::ranges::adjacent_find(sorted) != sorted.end(); }
  [[nodiscard]] double span() const { return sorted.back() - sorted.front() + 1; }
  [[nodiscard]] bool is_consecutive() const { return span() == static_cast<double>(sorted.size()); }

  /// Scores the column as the frame counter: 0 if it cannot be that, and up to 3 the likelier it
  /// is.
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
  bool is_setting;
};

/// Each file's sort key: the numbers that give its order.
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

/// The columns whose values differ among the files.
std::vector<Column> columns_of(const std::vector<Name>& names) {
  std::vector<Column> columns;
  for (std::size_t place = 0; place < names.front().numbers.size(); ++place) {
    if (Column column(names, place); column.varies()) columns.push_back(std::move(column));
  }
  return columns;
}

/// Whether the names have a timestamp that does not sort in order of time: a date that ends with
/// its year and passes a month's end, or a 12-hour clock that passes 12.
bool has_unordered_time(const std::vector<Name>& names, const Path& file, const Column& first) {
  for (std::size_t place = 2; place < names[0].numbers.size(); ++place) {
    const std::string& year = names[0].numbers[place].whole;
    if (year.size() == 4 && year.starts_with("20") && Column(names, place - 1).varies() &&
        Column(names, place - 2).varies())
      return true;
  }
  const std::vector<std::string> words = words_in(file);
  return std::ranges::count(words, "am") + std::ranges::count(words, "pm") > 0 &&
         std::floor(first.sorted.back()) == 12 && first.sorted.front() < 12;
}

/// The files' sort keys. Empty if the numbers allow two orders.
Keys keys_of(std::span<const Path> files) {
  const std::vector<Name> names(files.begin(), files.end());
  std::vector<Column> columns = columns_of(names);
  const auto orders_alone = [](const Column& column) {
    return !column.is_setting && !column.repeats();
  };
  if (std::ranges::any_of(columns, orders_alone))
    std::erase_if(columns, std::mem_fn(&Column::is_setting));
  Keys keys = keys_from(columns, files.size());
  int best = 0;
  // A column is nested if an earlier one repeats, as seconds are in minutes, or a scan's frames in
  // a series of scans.
  bool is_nested = false;
  for (const Column& column : columns) {
    const int likeness = is_nested && !column.is_consecutive() ? 0 : column.likeness_to_counter();
    is_nested = is_nested || column.repeats();
    if (likeness == 0 || likeness < best) continue;
    Keys own = keys_from({&column, 1}, files.size());
    const std::vector<int> order = order_by(own);
    const std::vector<int> earlier = order_by(keys);
    // A clock's milliseconds may fall by one at each frame.
    const bool may_be_drift = likeness == 2 && (best > 0 || is_nested) &&
                              std::ranges::equal(order, earlier | std::views::reverse);
    const bool disagrees = may_be_drift || (likeness == best && order != earlier);
    keys = disagrees ? Keys() : std::move(own);
    best = likeness;
  }
  return best == 0 && !columns.empty() && has_unordered_time(names, files.front(), columns.front())
             ? Keys()
             : keys;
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
                 " the numbers may be taken in two orders");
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

bool counts_again(std::span<const Path> files) {
  const std::vector<Column> columns = columns_of(std::vector<Name>(files.begin(), files.end()));
  if (columns.size() < 2) return false;
  const std::vector<double>& inner = columns.back().sorted;
  constexpr double kLastSecond = 59;  // A clock's seconds restart too.
  const auto skips = [](double value, double next) { return next > value + 1; };
  const bool is_unique_elsewhere = !std::ranges::all_of(columns, &Column::repeats);
  return !is_unique_elsewhere && inner[0] == inner[1] && inner.back() != kLastSecond &&
         (columns.back().is_angle || std::ranges::adjacent_find(inner, skips) == inner.end());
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
  const auto is_alike = [](const Path& one, const Path& other) {
    const Hint hint = hint_in(one);
    return hint.is_dark_or_flat() && hint_in(other).is_clear &&
           hint_in(other).purpose == hint.purpose && one.parent_path() == other.parent_path() &&
           one.extension() == other.extension();
  };
  std::error_code absent;
  if (!std::filesystem::exists(first, absent)) return false;
  if (std::filesystem::is_directory(first, absent))
    return is_alike(without_slash(first), without_slash(next));
  return is_alike(first, next) || is_one_series(std::array{first, next}) ||
         (is_alike(first.parent_path(), next.parent_path()) &&
          name_pattern(first) == name_pattern(next));
}

}  // namespace tomoprep
