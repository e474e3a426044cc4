#pragma once

#include <string>

#include "pipeline/config/config.hpp"

struct tomoprep_config {
  tomoprep::Configuration config;
  std::string scanner;
};
