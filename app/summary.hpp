#pragma once

// Stacks and their settings in a few words.

#include <string>

#include "runs/study.hpp"

namespace tomoprep::app {

/// "25 views of 704 x 896, uint16".
std::string in_words(Size size, int views, DType type);

/// A value as in TOML, with a long list cut short.
std::string in_words(const Value& value);

/// Prints the geometry, with each guess marked, to stderr.
void print_geometry(const Study& study);
/// The same, after the input and the stages.
void print_summary(const Study& study);

}  // namespace tomoprep::app
