// What people type in place of a target: a conda environment's name, an error message, a log, or nothing.
#pragma once

#include "base/result.hpp"
#include "cli/options.hpp"

namespace cuwhy {

// Whether it is a file, a program on PATH or a conda environment.
bool names_something(const std::string& word);

// The options as they would have been, had the target been spelled out.
Options with_target_found(Options options);

// The options of `explain`, if what `check` was given may be a log or a message.
std::optional<Options> as_explanation(const Options& options);

}  // namespace cuwhy
