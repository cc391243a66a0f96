// The shell's patterns: *, ?, [set], and a backslash before what stands for itself.
#pragma once

#include "base/text.hpp"

namespace cuwhy::shell {

bool has_wildcard(std::string_view text);
bool matches(std::string_view pattern, std::string_view text);
std::string as_pattern(std::string_view text);

// ${text#pattern} and its kin, by their signs: #, ##, %, %%, / and //.
std::string without_match(std::string_view text, std::string_view operation, std::string_view pattern,
                          std::string_view replacement);

}  // namespace cuwhy::shell
