#include "pipeline/files/fingerprint.hpp"

#include "data/formats/hash.hpp"

namespace tomoprep {

std::string fingerprint(const Plan& plan) {
  Hasher hasher;
  hasher.add(plan.structure());
  for (const Constant& constant : plan.constants) hasher.add(constant.bytes);
  return hasher.digest();
}

}  // namespace tomoprep
