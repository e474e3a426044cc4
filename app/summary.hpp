#pragma once

// Short descriptions of stacks and their settings, for the terminal.

#include <string>

#include "runs/study.hpp"

namespace tomoprep::app {

/// Describes a stack's shape, such as "25 views of 704 x 896, uint16".
std::string in_words(Size size, int views, DType type);
/// The same for a sweep or a volume.
std::string in_words(const SweepInfo& stack);

/// Formats a value as in TOML, with a long list cut short.
std::string in_words(const Value& value);

/// Prints the geometry, with each guess marked, to stderr.
void print_geometry(const Study& study);
/// Prints the input, the stages and the geometry to stderr.
void print_summary(const Study& study);

}  // namespace tomoprep::app
