// Lmod and Environment Modules, asked what they would do. They only print it, and no modulefile is read here.
#pragma once

#include "setting/start.hpp"

namespace cuwhy {

// From the variables that cuwhy was started with: a script must not choose what is run.
std::string find_module_command(const FileSystem& files, const Variables& variables);

// The variables afterwards; nothing if it fails.
std::optional<Variables> after_module_command(const Outset& outset, const Variables& variables,
                                              const Strings& words);

Strings loaded_modules(const Variables& variables);
// The words in which the system says what each loaded module does, by the module.
std::map<std::string, std::string> module_descriptions(const Outset& outset, const Variables& variables);
Strings other_releases(const Outset& outset, const Variables& variables, const std::string& module);

}  // namespace cuwhy
