#include "redact/expansion.hpp"

#include "base/format.hpp"

namespace cuwhy {
namespace {

// One character of a word, and how it is spelled.
struct Letter {
  std::size_t begin = 0, end = 0;
  std::string_view opening;  // of the quotes that it stands in
};

struct Word {
  std::size_t begin = 0, end = 0;
  std::string text;
  std::vector<Letter> letters;
};

// The length and the meaning of an escape at the start of `rest`; a length of 1 if there is none.
std::pair<std::size_t, char> unescaped(std::string_view rest, std::string_view opening, Shell shell) {
  if (rest.size() < 2 || shell == Shell::cmd) return {1, rest[0]};
  if (shell == Shell::powershell) return {opening == "'" && rest.starts_with("''") ? 2 : 1, rest[0]};
  const bool escapes = opening != "'" || shell == Shell::fish || (shell == Shell::csh && rest[1] == '!');
  if (rest[0] != '\\' || !escapes) return {1, rest[0]};
  if (rest[1] == 'x' && rest.size() >= 4) return {4, percent_decode('%' + std::string(rest.substr(2, 2)))[0]};
  return {2, rest[1]};
}

std::vector<Word> words_of(std::string_view command, Shell shell) {
  std::vector<Word> words(1);
  std::string_view opening;
  for (std::size_t at = 0; at < command.size(); words.back().end = at) {
    const auto rest = command.substr(at);
    const auto [length, c] = unescaped(rest, opening, shell);
    const bool opens = length == 1 && opening.empty() &&
                       (c == '"' || (shell != Shell::cmd && (c == '\'' || rest.starts_with("$'"))));
    if (opens) {
      opening = rest.substr(0, c == '$' ? 2 : 1);
      at += opening.size();
    } else if (length == 1 && opening.ends_with(c)) {
      opening = {};
      ++at;
    } else if (length == 1 && opening.empty() && c == ' ') {
      words.push_back({.begin = ++at});
    } else {
      words.back().text += c;
      words.back().letters.push_back({at, at + length, opening});
      at += length;
    }
  }
  return words;
}

std::string spelled(const Expansion& it, Shell shell) {
  const bool is_variable = !it.variable.empty();
  switch (shell) {
    // cmd has no way to put a program's output into a line.
    case Shell::cmd: return is_variable ? format("%{}%", it.variable) : "REDACTED";
    case Shell::powershell:
      return is_variable ? format("${{env:{}}}", it.variable) : format("$({})", it.program);
    case Shell::fish: return is_variable ? format("\"${}\"", it.variable) : format("({})", it.program);
    case Shell::csh: return is_variable ? format("\"${}\"", it.variable) : format("\"`{}`\"", it.program);
    default: return is_variable ? format("\"${}\"", it.variable) : format("\"$({})\"", it.program);
  }
}

// PowerShell does not join quoted pieces, so the whole word goes into double quotes.
std::string for_powershell(std::string_view command, const Word& word, const Substitute& substitute) {
  std::string out;
  bool any = false;
  for (std::size_t at = 0; at < word.text.size();) {
    const auto found = substitute(word.text, at);
    if (!found && std::string_view("`$\"").contains(word.text[at])) out += '`';
    out += found ? spelled(found->expansion, Shell::powershell) : word.text.substr(at, 1);
    at += found ? found->length : 1;
    any = any || found;
  }
  if (!any) return std::string(command.substr(word.begin, word.end - word.begin));
  return format("{}\"{}\"", word.begin == 0 ? "& " : "", out);
}

std::string spliced(std::string_view command, const Word& word, Shell shell, const Substitute& substitute) {
  std::string out;
  auto copied = word.begin;
  for (std::size_t at = 0; at < word.text.size();) {
    const auto found = substitute(word.text, at);
    if (!found) {
      ++at;
      continue;
    }
    const auto& first = word.letters[at];
    const auto& last = word.letters[(at += found->length) - 1];
    const auto before = command.substr(copied, first.begin - copied);
    // cmd expands inside quotes too.
    const auto opening = shell == Shell::cmd ? "" : first.opening;
    const bool is_first_in_quotes = before == opening;
    if (!is_first_in_quotes)
      out.append(before).append(opening.empty() ? "" : opening.substr(opening.size() - 1));
    out += spelled(found->expansion, shell);
    if (shell != Shell::cmd) out += last.opening;
    copied = last.end;
  }
  return out.append(command.substr(copied, word.end - copied));
}

}  // namespace

std::string with_expansions(std::string_view command, Shell shell, const Substitute& substitute) {
  Strings rewritten;
  for (const auto& word : words_of(command, shell)) {
    rewritten.push_back(shell == Shell::powershell ? for_powershell(command, word, substitute)
                                                   : spliced(command, word, shell, substitute));
  }
  return join(rewritten, " ");
}

}  // namespace cuwhy
