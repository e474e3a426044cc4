#include "data/parameters/arguments.hpp"

#include <algorithm>
#include <utility>

#include "base/error.hpp"
#include "base/named.hpp"

namespace tomoprep {

std::string_view name(Origin origin) {
  constexpr std::array kNames = {"default", "assumed",       "scanner preset", "images",
                                 "file",    "configuration", "option"};
  return kNames.at(static_cast<std::size_t>(origin));
}

Arguments::Arguments(std::span<const Parameter> parameters, std::string prefix)
    : parameters_(parameters), prefix_(std::move(prefix)) {
  for (const Parameter& parameter : parameters) {
    if (parameter.fallback) entries_[parameter.name] = {*parameter.fallback, Origin::fallback};
  }
}

void Arguments::set(std::string_view name, Value value, Origin origin) {
  parameter(name).check(value, key(name));
  Entry& entry = entries_[std::string(name)];
  if (origin >= entry.origin) entry = {std::move(value), origin};
}

void Arguments::erase(std::string_view name) { entries_.erase(std::string(name)); }

void Arguments::check_complete() const {
  for (const Parameter& parameter : parameters_) {
    if (parameter.required) static_cast<void>(entry(parameter.name));
  }
}

const Parameter& Arguments::parameter(std::string_view name) const {
  const auto found = std::ranges::find(parameters_, name, &Parameter::name);
  if (found != parameters_.end()) return *found;
  throw UsageError("unknown key '", key(name), "'; ",
                   suggestion(name, names_of(parameters_, &Parameter::name)));
}

std::string Arguments::key(std::string_view name) const { return prefix_ + std::string(name); }

const Arguments::Entry& Arguments::entry(std::string_view name) const {
  const auto found = entries_.find(name);
  if (found != entries_.end()) return found->second;
  throw UsageError(key(name), " is required: set it to ", parameter(name).expectation());
}

bool Arguments::is_number(std::string_view name) const {
  return std::holds_alternative<double>(value(name));
}

bool Arguments::is_path(std::string_view name) const {
  return has(name) && parameter(name).is_path(value(name));
}

std::vector<std::string> Arguments::with_origin(Origin wanted) const {
  std::vector<std::string> names;
  for (const Parameter& known : parameters_) {
    if (has(known.name) && origin(known.name) == wanted) names.push_back(known.name);
  }
  return names;
}

bool Arguments::flag(std::string_view name) const { return std::get<bool>(value(name)); }

double Arguments::number(std::string_view name) const { return std::get<double>(value(name)); }

float Arguments::real(std::string_view name) const { return static_cast<float>(number(name)); }

int Arguments::integer(std::string_view name) const { return static_cast<int>(number(name)); }

const std::string& Arguments::text(std::string_view name) const {
  return std::get<std::string>(value(name));
}

const std::vector<double>& Arguments::list(std::string_view name) const {
  return std::get<std::vector<double>>(value(name));
}

std::array<double, 2> Arguments::pair(std::string_view name) const {
  if (is_number(name)) return {number(name), number(name)};
  return {list(name)[0], list(name)[1]};
}

Rect Arguments::rectangle(std::string_view name, Size frame) const {
  const auto at = [&](std::size_t i) { return static_cast<int>(list(name)[i]); };
  const Rect rect{at(0), at(1), at(2), at(3)};
  if (!frame.contains(rect.x + rect.width - 1, rect.y + rect.height - 1)) {
    throw UsageError(key(name), ": ", to_toml(value(name)), " leaves the frame, which is ", frame,
                     " (width x height) at this stage");
  }
  return rect;
}

std::vector<double> Arguments::per_view(std::string_view name, const Selection& views) const {
  const auto* spacing = std::get_if<Spacing>(&value(name));
  const std::vector<double> given =
      spacing == nullptr
          ? list(name)
          : spacing->values(spacing->views > 0 ? spacing->views : views.spaced_views(key(name)));
  const auto entries = views.entries_in(static_cast<int>(given.size()));
  if (!entries) {
    throw DataError(key(name), " (from the ", tomoprep::name(origin(name)), ") has ",
                    counted(given.size(), "value"), " but the input has ", views.in_words(),
                    "; give one value per view");
  }
  return items_at(given, *entries);
}

std::vector<std::string> Arguments::paths(std::string_view name) const {
  const auto* several = std::get_if<std::vector<std::string>>(&value(name));
  return several != nullptr ? *several : std::vector{text(name)};
}

void Arguments::change_paths(std::string_view name,
                             const std::function<std::string(const std::string&)>& change) {
  std::vector<std::string> all = paths(name);
  std::ranges::transform(all, all.begin(), change);
  set(name, all.size() == 1 ? Value(all.front()) : Value(all), origin(name));
}

std::ptrdiff_t Arguments::choice_index(std::string_view name) const {
  const std::vector<std::string>& choices = parameter(name).choices;
  return std::ranges::find(choices, text(name)) - choices.begin();
}

}  // namespace tomoprep
