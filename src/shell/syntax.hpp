// The POSIX shell's language, with what job scripts use of bash's.
#pragma once

#include <vector>

#include "base/text.hpp"

namespace cuwhy::shell {

// Offsets into the text that was parsed.
struct Span {
  std::size_t begin = 0, end = 0;
};

struct Word;
struct Node;

struct Part {
  enum class Kind { text, parameter, command, arithmetic, computed };

  Kind kind = Kind::text;
  bool is_quoted = false;
  std::string text;       // or a parameter's name, or an expression
  std::string operation;  // ":-", "##", "/"
  std::vector<Word> subscript, operands;
  std::vector<Node> body;
};

struct Word {
  std::vector<Part> parts;
  Span span;
  bool is_array = false;  // NAME=(elements)
  std::vector<Word> elements;

  // Empty if any of it is quoted or expanded.
  std::string_view plain() const {
    return parts.size() == 1 && parts[0].kind == Part::Kind::text && !parts[0].is_quoted
               ? std::string_view(parts[0].text)
               : "";
  }
  // "NAME=" or "NAME+=", if it starts so.
  std::string_view assignment() const;
};

struct Node {
  enum class Kind {
    simple,
    sequence,
    both,    // &&
    either,  // ||
    negation,
    pipeline,
    subshell,  // or in the background
    branch,    // children: the condition, then, else
    loop,      // children: the condition, the body
    each,      // words: the variable, its values; one child
    choice,    // words: the subject; children: each a sequence whose words are its patterns
    function,  // words: its name; one child
    test,      // [[ words ]]
    computed,  // (( ))
    unreadable,
  };

  Kind kind = Kind::sequence;
  std::vector<Word> words;
  std::vector<Node> children;
  Span span;
  bool is_alone = false;  // a whole statement at the top, which may be taken out
  bool redirects_output = false;
};

// It refuses nothing: a statement that it cannot read becomes an `unreadable` node, and it goes on at the
// next line.
Node parse(std::string_view text);

bool is_name(std::string_view text);

}  // namespace cuwhy::shell
