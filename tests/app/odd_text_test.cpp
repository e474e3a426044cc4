// Names and header strings that hold quotes, control characters and bytes that are not UTF-8.

#include <algorithm>

#include "tests/support/dicom.hpp"
#include "tests/support/program.hpp"
#include "tests/support/trial.hpp"

namespace tomoprep::test {

namespace {

constexpr const char* kOddText =
    "a\"'\\<&-->\n\r\t\x1b[2J\x7f\xc2\x9b\xff\xed\xa0\x80\u00e9\xe2\x82";
constexpr const char* kShown = R"(a"'\<&-->\x0a\x0d\x09\x1b[2J\x7f\xc2\x9b\xff\xed\xa0\x80)"
                               "\u00e9"
                               R"(\xe2\x82)";
/// TOML has no way to write a stray byte.
constexpr const char* kOddInToml = R"("a\"]; x -> y\n\u001b[2J\u007f\u009b\u0000\\")";

/// `@` stands for the odd name.
std::string with_odd(const std::string& arguments) {
  std::string quoted = kOddText;
  quoted.replace(quoted.find('\''), 1, R"('\'')");
  std::string all;
  for (const char letter : arguments)
    all += letter == '@' ? concat('\'', quoted, '\'') : concat(letter);
  return all;
}

void check_printable(const std::string& text) {
  CAPTURE(text);
  CHECK_NOTHROW(Json(text).dump());  // It throws unless the text is UTF-8.
  CHECK(std::ranges::none_of(
      text, [](unsigned char byte) { return (byte < ' ' && byte != '\n') || byte == 0x7f; }));
  CHECK_FALSE(has(text, "\xc2\x9b"));
}

/// What is left of a drawing without its quoted strings.
std::string without_strings(const std::string& dot) {
  std::string rest;
  bool is_quoted = false;
  for (std::size_t at = 0; at < dot.size(); ++at) {
    if (dot[at] == '"') is_quoted = !is_quoted;
    if (!is_quoted) rest += dot[at];
    if (is_quoted && dot[at] == '\\') ++at;
  }
  return rest;
}

class OddFiles : public Scratch {
 public:
  OddFiles() {
    for (const std::string& name : {concat("in/", kOddText, ".tif"), std::string("in/plain.tif")})
      save(*this / name, random_counts({4, 3}, 2, 100, 900), DType::uint16);
    for (const char* name : {kOddText, "plain"})
      save(*this / concat("two/", name, "/a.tif"), Frames(2, FloatFrame({1, 1})));
    save(*this / concat(kOddText, ".npy"), {FloatFrame({4, 3}, 1000)});
    save_bytes(*this / concat("bad/", kOddText, ".tif"), "cut");
    const std::string stages = "stage = [{type = 'flat_field'}, {type = 'log', name = ";
    save_bytes(*this / "odd.toml", concat(stages, kOddInToml, "}]"));
    save_bytes(*this / "plain.toml", stages + "'plain'}]");
  }
};

}  // namespace

TEST_CASE("odd names reach the terminal as printable text") {
  const OddFiles folder;
  for (const auto& [arguments, status] : std::vector<std::pair<const char*, int>>{
           {"run in/@.tif --flat @.npy -c odd.toml -o @.h5 --backend cpu", 0},
           {"run in/@.tif --flat @.npy -o @.h5", 2},
           {"run bad/@.tif --flat 1 -o a.tif", 1},
           {"run in/@.tif --flat 1 -o in/@.tif/a.tif", 1},
           {"run in/@.tif --set @=1 -o a.tif", 2},
           {"@", 2},
           {"info in/@.tif --flat @.npy", 0},
           {"info two", 0},
           {"preview in/@.tif -o @.png", 0},
           {"profile in/@.tif --flat @.npy -c odd.toml --backend cpu", 0},
           {"calibrate --dark in/@.tif -o maps", 0},
           {"phantom --size 8x8 --views 1 -o @", 0},
           {"batch in --flat @.npy -o ready --backend cpu", 0},
           {"batch bad --flat 1 -o ready --backend cpu", 1}}) {
    CAPTURE(arguments);
    const Exit exit = tomoprep(folder, with_odd(arguments));
    CHECK(exit.status == status);
    check_printable(exit.out + exit.err);
    if (!std::string_view(arguments).starts_with("profile")) CHECK_HAS(exit.out + exit.err, kShown);
  }
}

TEST_CASE("odd names leave JSON and XML well formed") {
  const OddFiles folder;
  const auto printed = [&](const std::string& arguments) {
    return parse_json(tomoprep(folder, with_odd(arguments + " --json")).out);
  };
  const std::string start(kOddText, std::string_view(kOddText).find('\xff'));
  const std::string options =
      " --flat @.npy -c odd.toml --backend cpu --export-geometry rtk,astra,leap"
      " --set geometry.pixel_mm=1 --set geometry.source_to_detector_mm=600"
      " --set 'geometry.angles_deg=[-1, 1]'";
  CHECK_HAS(printed("info in/@.tif --flat @.npy")["settings"]["calibration.flat"]["value"], start);
  CHECK_HAS(printed("info two")["sweeps"].dump(), "\\u001b[2J");
  CHECK_HAS(printed("profile in/@.tif" + options)["stages"].dump(), "\\u001b[2J");
  CHECK_HAS(printed("batch bad -o failed" + options)["studies"][0]["error"], kShown);
  CHECK_HAS(printed("batch in -o out" + options)["studies"][0]["name"], start);
  CHECK(printed("batch in -o out" + options)["counts"]["skipped"] == 2);
  must(folder, with_odd("calibrate --dark in/@.tif -o maps"));
  CHECK_HAS(load_json(folder / "maps/summary.json")["series"][0]["path"], start);
  CHECK_HAS(load_json(folder / "out/batch-summary.json")["studies"][0]["output"], start);
  const std::string output = folder / concat("out/", kOddText, ".tif");
  CHECK_HAS(load_json(output + ".json")["inputs"][0]["path"], start);
  for (const std::string suffix : {".rtk.xml", ".astra.txt", ".leap.json"})
    CHECK(load_bytes(output + suffix) == load_bytes(folder / ("out/plain.tif" + suffix)));
}

TEST_CASE("odd names leave a plan's TOML and its drawing well formed") {
  const OddFiles folder;
  const std::string toml =
      must(folder, with_odd("plan in/@.tif --flat @.npy -c odd.toml --dot odd.dot")).out;
  check_printable(toml);
  CHECK(Configuration::parse(toml).stages.at(1).name ==
        Configuration::parse(load_bytes(folder / "odd.toml")).stages.at(1).name);
  must(folder, "plan in/plain.tif --flat 1000 -c plain.toml --dot plain.dot");
  const std::string dot = load_bytes(folder / "odd.dot");
  check_printable(dot);
  CHECK_HAS(dot, "x -> y");
  CHECK(without_strings(dot) == without_strings(load_bytes(folder / "plain.dot")));
}

TEST_CASE("odd header strings are quoted as one printable line") {
  const Scratch folder;
  const std::string odd = concat("\x1b[2J\xff", '\0', '\r', "end");
  const std::string npy = "{'descr': '" + odd + "', 'fortran_order': False, 'shape': (1, 1)}";
  save_bytes(folder / "a.npy",
             concat("\x93NUMPY\x01", '\0', bytes_of<std::uint16_t>(npy.size()), npy));
  const std::string head = "NDims = 2\nDimSize = 1 1\nElementType = ";
  save_bytes(folder / "a.mhd", head + odd + "\nElementDataFile = LOCAL\n1");
  save_bytes(folder / "b.mhd", head + "MET_CHAR\nElementDataFile = " + odd);
  for (const char* name : {"a.npy", "a.mhd", "b.mhd"}) {
    const std::string message = tomoprep(folder, concat("info ", name)).err;
    check_printable(message);
    CHECK_HAS(message, R"(\x1b[2J\xff\x00\x0dend)");
    CHECK(std::ranges::count(message, '\n') == 1);
  }
}

TEST_CASE("no name places a file outside the output folder") {
  using namespace dicom;
  const Scratch folder;
  // Two series in one folder have to be told apart by something from their headers.
  for (const int series : {1, 2}) {
    Item climbing;
    for (const std::uint32_t tag : {0x00080018, 0x0008103e, 0x00100010, 0x00100020, 0x0020000d,
                                    0x0020000e, 0x00200010, 0x00200011}) {
      climbing[tag] = {"LO", concat("/../../escaped", series)};
    }
    for (const int instance : {1, 2})
      save_bytes(folder / concat("in/s/", series, instance), file_of(view(instance) | climbing));
  }
  save(folder / "in/...tif", Frames(2, FloatFrame({2, 1}, 5)));
  const std::string options = " --flat 9 -o a/b/out --dump-stages a/b/out/dumps --backend cpu";
  must(folder, "batch in" + options);
  must(folder, "batch in/...tif" + options);
  int stacks = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder.path())) {
    const std::string name = entry.path().lexically_relative(folder.path());
    if (entry.is_directory() || name.starts_with("in/")) continue;
    CAPTURE(name);
    CHECK(name.starts_with(has(name, "-log") ? "a/b/out/dumps/" : "a/b/out/"));
    CHECK_FALSE(has(name, "escaped"));
    stacks += name.ends_with("-log.tif") ? 1 : 0;
  }
  CHECK(stacks == 3);
}

}  // namespace tomoprep::test
