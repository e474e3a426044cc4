#pragma once

#include <string>

#include "pipeline/config.hpp"

struct tomoprep_config {
  tomoprep::Config config;
  std::string scanner;
  bool has_default_stages = false;
};
