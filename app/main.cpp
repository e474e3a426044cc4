#include <fmt/core.h>

#include <cerrno>
#include <cstdio>
#include <new>
#include <system_error>

#include "app/command.hpp"
#include "app/interrupt.hpp"
#include "app/terminal.hpp"
#include "base/named.hpp"

namespace tomoprep::app {
namespace {

constexpr int kFailed = 1;
constexpr int kWrongUsage = 2;
constexpr int kInterrupted = 130;
constexpr int kReaderHasGone = 141;  // What a shell reports for SIGPIPE.

void print_overview(const std::vector<Command>& commands) {
  fmt::print(
      "tomoprep prepares X-ray tomosynthesis projections for reconstruction.\n\n"
      "Usage: tomoprep COMMAND [ARGUMENTS]\n\nCommands:\n");
  for (const Command& command : commands) fmt::print("  {:<11}{}\n", command.name, command.summary);
  fmt::print(R"(
Examples:
  tomoprep phantom -o scan
  tomoprep run scan/projections.tif -c scan/scan.toml --preset fbp -o out.tif
  tomoprep preview out.tif -o out.png
  tomoprep batch export/ --preset fbp --flat auto -o ready/

`tomoprep COMMAND --help` has a command's options, and `tomoprep --version` the version.
Exit status: 0 done; 1 a file, disk, device or study failed; 2 wrong usage; 130 interrupted.
)");
}

void print_help(const Command& command) {
  fmt::print("{}.\n\nUsage: tomoprep {} {}\n{}\nExamples:\n", command.summary, command.name,
             command.arguments, describe(command.options));
  for (const std::string& example : command.examples)
    fmt::print("  tomoprep {} {}\n", command.name, example);
}

void run_one(Command command, std::span<const std::string> words) {
  command.options.push_back({"Help", {{"help,h", "", "Show this"}}});
  const CommandLine line(words, command.options, command.most_positional > 0);
  if (line.has("help")) return print_help(command);
  if (line.positional().size() > command.most_positional) {
    throw UsageError("unexpected argument '", line.positional()[command.most_positional],
                     "'; usage: tomoprep ", command.name, ' ', command.arguments);
  }
  command.run(line);
}

void dispatch(std::vector<std::string> words) {
  const std::vector<Command> commands = {run_command(),       batch_command(),   info_command(),
                                         stages_command(),    plan_command(),    phantom_command(),
                                         calibrate_command(), preview_command(), profile_command(),
                                         bench_command()};
  if (words.empty()) throw UsageError("no command is given; `tomoprep --help` lists them");
  if (words.front() == "--version") return fmt::print("tomoprep {}\n", TOMOPREP_VERSION);
  if (words.front() == "--help" || words.front() == "-h" || words.front() == "help") {
    if (words.size() == 1) return print_overview(commands);
    words = {words[1], "--help"};
  }
  run_one(find_named(commands, &Command::name, words.front(), "command"),
          std::span(words).subspan(1));
}

int guarded(int argc, char** argv) noexcept {
  try {
    fill_standard_streams();
    catch_signals();
    dispatch({argv + 1, argv + argc});
    if (std::fflush(stdout) != 0)
      throw std::system_error(errno, std::generic_category(), "cannot write to standard output");
    return 0;
  } catch (const Interrupted&) {
    print_error("interrupted; no partial output is left");
    return kInterrupted;
  } catch (const UsageError& error) {
    print_error(error.what());
    return kWrongUsage;
  } catch (const std::system_error& error) {
    if (error.code() == std::errc::broken_pipe) return kReaderHasGone;
    print_error(error.what());
  } catch (const std::bad_alloc&) {
    print_error("out of memory");
  } catch (const std::exception& error) {
    print_error(error.what());
  }
  return kFailed;
}

}  // namespace
}  // namespace tomoprep::app

int main(int argc, char** argv) { return tomoprep::app::guarded(argc, argv); }
