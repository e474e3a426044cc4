// Sound DICOM files with any values in the attributes that are interpreted. Each line of the input
// is one attribute: a byte for its place, a byte that picks it from the table, and its value.

#include "tests/support/dicom.hpp"

#include <algorithm>
#include <array>

#include "io/discovery/dicom_series.hpp"
#include "tests/fuzz/harness.hpp"

namespace tomoprep::fuzz {
namespace {

using test::dicom::Item;

struct Attribute {
  std::uint32_t group;  ///< The sequence of its functional group, if it has one.
  std::uint32_t tag;
};

constexpr auto kAttributes = std::to_array<Attribute>(
    {{0x00189405, 0x00181510}, {0x00189405, 0x00189559}, {0x00189462, 0x00189543},
     {0x00189462, 0x00189545}, {0x00189462, 0x00189550}, {0x00189541, 0x00181530},
     {0x00189541, 0x00181531}, {0x00189542, 0x00189332}, {0x00189542, 0x00181153},
     {0x00189542, 0x00181152}, {0x00189476, 0x00181110}, {0x00189476, 0x00189402},
     {0x00289443, 0x00181164}, {0x00289110, 0x00280030}, {0x00289443, 0x00281040},
     {0x00289443, 0x00281041}, {0x00209450, 0x00200020}, {0x00289145, 0x00281053},
     {0x00289145, 0x00281052}, {0, 0x00181450},          {0, 0x00080016},
     {0, 0x00080060},          {0, 0x00180015},          {0, 0x00181500},
     {0, 0x00181508},          {0, 0x00191060},          {0, 0x0020000e},
     {0, 0x00200011},          {0, 0x00200013},          {0, 0x00280002},
     {0, 0x00280004},          {0, 0x00280006},          {0, 0x00280008},
     {0, 0x00280010},          {0, 0x00280011},          {0, 0x00280100},
     {0, 0x00280101},          {0, 0x00280102},          {0, 0x00280103},
     {0, 0x00280120},          {0, 0x00280121},          {0, 0x00282110},
     {0, 0x7e010010},          {0x00189405, 0x00181511}, {0x00189432, 0x00187022},
     {0x00189432, 0x0018701a}, {0x00189432, 0x00181149}, {0x00189432, 0x00189461},
     {0, 0x00080018},          {0, 0x00080032},          {0, 0x00185101},
     {0, 0x00200012},          {0, 0x00200062},          {0, 0x00201002}});

constexpr std::size_t kViews = 6;
constexpr std::size_t kShared = kViews;
constexpr std::size_t kTop = kViews + 1;

/// The attributes of one place, by their functional group.
using Place = std::map<std::uint32_t, Item>;
using Places = std::array<Place, kTop + 1>;

Places read_places(std::string_view input) {
  Places places;
  while (!input.empty()) {
    const std::string_view line = input.substr(0, input.find('\n'));
    input.remove_prefix(std::min(line.size() + 1, input.size()));
    if (line.size() < 2) continue;
    const auto byte = [&](std::size_t at) { return static_cast<unsigned char>(line[at] - '0'); };
    const auto [group, tag] = kAttributes.at(byte(1) % kAttributes.size());
    std::string value(line.substr(2));
    std::ranges::replace(value, ';', '\n');
    places.at(byte(0) % places.size())[group][tag] = {"LO", value};
  }
  return places;
}

Item flat(const Place& place) {
  Item item;
  for (const auto& [group, attributes] : place) item.insert(attributes.begin(), attributes.end());
  return item;
}

Item grouped(const Place& place) {
  Item item;
  for (const auto& [group, attributes] : place) {
    if (group != 0) item[group] = test::dicom::group(attributes);
  }
  return item;
}

}  // namespace

/// An even first byte makes one file of all the frames, and an odd one a file for each.
void try_input(std::string_view input) {
  using namespace test::dicom;
  if (input.empty()) return;
  const Places places = read_places(input.substr(1));
  const Item over = Item{{0x7fe00010, pixels(std::vector<int>(36, 100))}} | flat(places[kTop]);
  std::vector<Path> files;
  if (input[0] % 2 == 0) {
    std::vector<Item> frames(kViews);
    std::transform(places.begin(), places.begin() + kViews, frames.begin(), grouped);
    const Item all = sweep(frames) | Item{{0x52009229, group(grouped(places[kShared]))}};
    files.push_back(fuzz::put("0.dcm", file_of(all | over)));
  } else {
    for (std::size_t i = 0; i < kViews; ++i) {
      const Item one = view(static_cast<int>(i)) | over | flat(places.at(i));
      files.push_back(fuzz::put(concat(i, ".dcm"), file_of(one)));
    }
  }
  for (const dicom::Series& series : dicom::group_series(files, {})) {
    require(!series.files.empty(), "a series has a file");
    try_stack(series.files);
  }
}

}  // namespace tomoprep::fuzz
