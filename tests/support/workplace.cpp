#include "tests/support/workplace.hpp"

#include "io/disk/hash.hpp"
#include "tests/support/trial.hpp"

namespace tomoprep::test {

Workplace::Workplace() {
  save(folder / "p.tif", random_counts({64, 64}, 8, 100, 900), DType::uint16);
  must(folder, "run p.tif --flat 1000 -o earlier.tif --backend cpu");
}

std::string Workplace::fails(const std::string& arguments, int status, const Launch& launch) const {
  const auto before = contents();
  const Exit exit = tomoprep(folder, arguments, launch);
  CAPTURE(arguments, exit.err);
  CHECK(exit.status == status);
  CHECK(exit.out.empty());
  CHECK((contents() == before));
  return exit.err;
}

std::map<Path, std::string> Workplace::contents() const {
  std::map<Path, std::string> files;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder.path()))
    files[entry.path()] = entry.is_regular_file() ? hash_file(entry.path()) : "";
  return files;
}

}  // namespace tomoprep::test
