// {a,b} and {0..3}. As in bash, they are expanded before anything else in a word.
#pragma once

#include "shell/syntax.hpp"

namespace cuwhy::shell {

struct BraceExpansion {
  std::vector<Word> words;
  bool is_whole = true;  // or else these are only the first, and the rest are not known
};

// Nothing if the word has no brace outside quotes.
std::optional<BraceExpansion> expand_braces(const Word& word);

}  // namespace cuwhy::shell
