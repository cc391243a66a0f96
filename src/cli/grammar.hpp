// The commands and their options.
#pragma once

#include <CLI/CLI.hpp>

#include "base/lists.hpp"
#include "cli/options.hpp"

namespace cuwhy {

inline bool launches_command(std::string_view command) {
  return is_one_of(command, "run", "trace");
}

// Parsing with `app` fills in `options`.
struct CommandLine {
  CommandLine();
  // Defining every option takes longer than most rules, so this has only those of the commands that these
  // arguments may mean.
  explicit CommandLine(const Strings& arguments);

  Options options;
  CLI::App app;
};

}  // namespace cuwhy
