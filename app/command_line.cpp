#include "app/command_line.hpp"

#include <boost/program_options/options_description.hpp>
#include <boost/program_options/parsers.hpp>

#include <algorithm>
#include <set>

#include "base/error.hpp"
#include "io/discovery/file_names.hpp"

namespace tomoprep::app {
namespace {

namespace po = boost::program_options;

std::string long_name(const Option& option) { return option.name.substr(0, option.name.find(',')); }

po::options_description to_boost(std::span<const OptionGroup> groups) {
  constexpr unsigned kWidth = 100;
  po::options_description all(kWidth);
  for (const OptionGroup& group : groups) {
    po::options_description own(group.title, kWidth);
    for (const Option& option : group.options) {
      if (option.value.empty()) {
        own.add_options()(option.name.c_str(), option.help.c_str());
      } else {
        own.add_options()(option.name.c_str(), po::value<std::string>()->value_name(option.value),
                          option.help.c_str());
      }
    }
    all.add(own);
  }
  return all;
}

double checked(const Parameter& parameter, const std::string& text) {
  const auto number = to_number(text);
  parameter.check(number ? Value(*number) : Value(text), parameter.name);
  return number.value_or(0);
}

int checked_integer(std::string_view option, const std::string& text, int low, int high) {
  const Range range{static_cast<double>(low), static_cast<double>(high)};
  return static_cast<int>(checked(
      {.name = concat("--", option), .form = Form::integer, .range = range, .help = {}}, text));
}

bool is_positional(const po::option& word) { return word.position_key >= 0; }

/// Attaches to each option in `names` the positional arguments that follow it and continue its
/// value's series of files, as an unquoted shell wildcard gives them.
void gather_series(std::vector<po::option>& words, const std::set<std::string>& names,
                   bool takes_inputs) {
  auto inputs = std::ranges::count_if(words, is_positional);
  for (auto option = words.begin(); option != words.end(); ++option) {
    if (is_positional(*option) || !names.contains(option->string_key)) continue;
    const std::string first = option->value.front();
    const auto rest = std::find_if_not(option + 1, words.end(), is_positional);
    const auto end = std::find_if_not(option + 1, rest, [&](const po::option& word) {
      return continues(first, word.value.front());
    });
    if (takes_inputs && end - option - 1 == inputs && inputs > 0) {
      if (inputs == 1) return;  // As in `--flat scan1.tif scan2.tif`.
      throw UsageError("the files after --", option->string_key, ' ', first,
                       " are of its series, which leaves no input; put the inputs first");
    }
    std::error_code absent;
    if (end != rest && inputs > rest - option - 1 && std::filesystem::exists(first, absent)) {
      throw UsageError(end->value.front(), " follows --", option->string_key, ' ', first,
                       " but is not of its series; repeat --", option->string_key,
                       " for it, or put it with the other inputs");
    }
    for (auto word = option + 1; word != end; ++word) option->value.push_back(word->value.front());
    inputs -= end - option - 1;
    words.erase(option + 1, end);
  }
}

}  // namespace

CommandLine::CommandLine(std::span<const std::string> words, std::span<const OptionGroup> groups,
                         bool takes_inputs) {
  std::set<std::string> with_series;
  std::map<std::string, bool> repeats;
  std::vector<std::string> known;
  for (const OptionGroup& group : groups) {
    for (const Option& option : group.options) {
      repeats[long_name(option)] = option.repeats;
      if (option.takes_series) with_series.insert(long_name(option));
      known.push_back("--" + long_name(option));
    }
  }
  const po::options_description description = to_boost(groups);
  std::vector<po::option> parsed;
  try {
    // Abbreviated options are refused, since any new option could make one ambiguous.
    parsed =
        po::command_line_parser(std::vector(words.begin(), words.end()))
            .options(description)
            .style(po::command_line_style::default_style & ~po::command_line_style::allow_guessing)
            .run()
            .options;
  } catch (const po::unknown_option& error) {
    const std::string given = error.get_option_name().substr(0, error.get_option_name().find('='));
    throw UsageError("unknown option '", given, "'; ", suggestion(given, known));
  } catch (const po::error& error) {
    throw UsageError(error.what());
  }
  gather_series(parsed, with_series, takes_inputs);
  for (const po::option& option : parsed) {
    if (is_positional(option)) {
      positional_.push_back(option.value.front());
      continue;
    }
    const std::string& name = option.string_key;
    if (!option.value.empty() && has(name) && !repeats[name])
      throw UsageError("--", name, " is given twice");
    if (!option.value.empty() &&
        (option.value.front().empty() || std::ranges::count(known, option.value.front()) > 0)) {
      throw UsageError("--", name, " lacks its value");
    }
    std::ranges::copy(option.value, std::back_inserter(values_[name]));
  }
}

std::vector<std::string> CommandLine::all(std::string_view name) const {
  return has(name) ? values_.find(name)->second : std::vector<std::string>();
}

std::string CommandLine::text(std::string_view name) const {
  return has(name) ? all(name).at(0) : "";
}

std::string CommandLine::required(std::string_view name) const {
  if (!has(name)) throw UsageError("--", name, " is required; --help shows examples");
  return text(name);
}

double CommandLine::number(std::string_view name, double fallback, Range range) const {
  if (!has(name)) return fallback;
  return checked({.name = concat("--", name), .range = range, .help = {}}, text(name));
}

std::vector<double> CommandLine::numbers(std::string_view name) const {
  std::vector<double> values;
  for (const std::string& given : all(name))
    values.push_back(checked({.name = concat("--", name), .help = {}}, given));
  return values;
}

int CommandLine::integer(std::string_view name, int fallback, int low, int high) const {
  if (!has(name)) return fallback;
  return checked_integer(name, text(name), low, high);
}

std::vector<int> CommandLine::integers(std::string_view name, int low, int high) const {
  std::vector<int> values;
  const std::string given = text(name);
  for (const std::string_view item : comma_list(given))
    values.push_back(checked_integer(name, std::string(item), low, high));
  return values;
}

Size CommandLine::size(std::string_view name, Size fallback) const {
  if (!has(name)) return fallback;
  const std::string given = text(name);
  const std::size_t times = given.find('x');
  if (times == std::string::npos)
    throw UsageError("--", name, " takes WIDTHxHEIGHT, such as 704x896");
  const Parameter side{
      .name = concat("--", name), .form = Form::integer, .range = {1, kMaxSide}, .help = {}};
  return {static_cast<int>(checked(side, given.substr(0, times))),
          static_cast<int>(checked(side, given.substr(times + 1)))};
}

int CommandLine::choice(std::string_view name, const std::vector<std::string>& choices) const {
  if (!has(name)) return 0;
  const Parameter parameter{
      .name = concat("--", name), .form = Form::choice, .choices = choices, .help = {}};
  parameter.check(text(name), parameter.name);
  return static_cast<int>(std::ranges::find(choices, text(name)) - choices.begin());
}

std::string describe(std::span<const OptionGroup> groups) { return concat(to_boost(groups)); }

}  // namespace tomoprep::app
