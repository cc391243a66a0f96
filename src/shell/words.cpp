#include "shell/words.hpp"

#include "base/lists.hpp"

namespace cuwhy::shell {
namespace {

constexpr std::string_view word_ends = " \t\n;&|<>()";
constexpr int deepest_syntax = 100;

bool is_in_name(char c) {
  return is_alphanumeric(c) || c == '_';
}

void add_text(Word& word, std::string_view text, bool is_quoted) {
  if (word.parts.empty() || word.parts.back().kind != Part::Kind::text ||
      word.parts.back().is_quoted != is_quoted)
    word.parts.push_back({.is_quoted = is_quoted});
  word.parts.back().text += text;
}

}  // namespace

bool is_name(std::string_view text) {
  return !text.empty() && !is_digit(text[0]) && std::ranges::all_of(text, is_in_name);
}

std::string_view Word::assignment() const {
  if (parts.empty() || parts[0].kind != Part::Kind::text || parts[0].is_quoted ||
      !parts[0].text.contains('='))
    return "";
  const auto start = before(parts[0].text, "=");
  return is_name(start.substr(0, start.size() - (start.ends_with('+') ? 1 : 0)))
             ? std::string_view(parts[0].text).substr(0, start.size() + 1)
             : "";
}

WordReader::Level::Level(WordReader& reader) : depth(reader.depth_) {
  if (++depth > deepest_syntax) reader.has_failed_ = true;
}

bool WordReader::take(std::string_view token) {
  if (!sees(token)) return false;
  at_ += token.size();
  return true;
}

void WordReader::skip_blanks() {
  while (take(" ") || take("\t") || take("\\\n")) {
  }
  if (next() == '#') at_ = std::min(text_.size(), text_.find('\n', at_));
}

void WordReader::skip_lines() {
  for (skip_blanks(); take("\n"); skip_blanks()) {
    for (const auto& end : std::exchange(here_ends_, {})) {
      for (bool is_over = false; !is_over && !at_end(); take("\n")) {
        const auto line = before(text_.substr(at_), "\n");
        at_ += line.size();
        is_over = trim(line, "\t") == end;
      }
    }
  }
}

void WordReader::skip_parentheses(int open) {
  for (; open > 0 && !at_end(); ++at_) open += next() == '(' ? 1 : next() == ')' ? -1 : 0;
  if (open > 0) has_failed_ = true;
}

bool WordReader::at_word() const {
  return !at_end() && (!word_ends.contains(next()) || sees("<(") || sees(">("));
}

Word WordReader::word() {
  const Level level(*this);
  Word word{.span = {at_}};
  if (take("<(") || take(">(")) {
    word.parts.push_back({.kind = Part::Kind::computed, .body = {commands()}});
    expect(")");
  }
  read_until(word, word_ends, false);
  if (!word.plain().empty() && word.plain() == word.assignment() && take("(")) {
    word.is_array = true;
    for (skip_lines(); at_word(); skip_lines()) word.elements.push_back(this->word());
    expect(")");
  }
  word.span.end = at_;
  if (word.parts.empty() && at_ == word.span.begin) has_failed_ = true;
  return word;
}

void WordReader::read_until(Word& word, std::string_view ends, bool is_quoted) {
  const Level level(*this);
  while (!at_end() && !ends.contains(next())) {
    if (take("\\\n")) continue;
    const char c = text_[at_++];
    if (c == '\\' && !at_end() &&
        (!is_quoted || std::string_view("$`\"\\").contains(next()) || ends.contains(next()))) {
      add_text(word, text_.substr(at_++, 1), true);
    } else if (c == '\'' && !is_quoted) {
      const auto inner = before(text_.substr(at_), "'");
      add_text(word, inner, true);
      at_ += inner.size();
      expect("'");
    } else if (c == '"') {
      // "$@" alone may be no word at all.
      if (next() == '"') add_text(word, "", true);
      read_until(word, "\"", true);
      expect("\"");
    } else if (c == '$') {
      read_dollar(word, is_quoted);
    } else if (c == '`') {
      read_backquotes(word, is_quoted);
    } else if (!is_quoted && next() == '(' && std::string_view("?*+@!").contains(c)) {
      ++at_;
      skip_parentheses(1);
      word.parts.push_back({Part::Kind::computed});
    } else {
      add_text(word, std::string_view(&c, 1), is_quoted);
    }
  }
}

void WordReader::read_dollar(Word& word, bool is_quoted) {
  if (take("((")) {
    const auto start = at_;
    skip_parentheses(2);
    word.parts.push_back({Part::Kind::arithmetic, is_quoted, std::string(text_.substr(start, at_ - start))});
  } else if (take("[")) {
    const auto expression = before(text_.substr(at_), "]");
    word.parts.push_back({Part::Kind::arithmetic, is_quoted, std::string(expression)});
    at_ += expression.size();
    expect("]");
  } else if (take("(")) {
    word.parts.push_back({.kind = Part::Kind::command, .is_quoted = is_quoted, .body = {commands()}});
    expect(")");
  } else if (take("{")) {
    word.parts.push_back(braced_parameter(is_quoted));
    expect("}");
  } else if (!is_quoted && take("'")) {
    const auto start = at_;
    while (!at_end() && next() != '\'') at_ = std::min(text_.size(), at_ + (next() == '\\' ? 2 : 1));
    const auto inner = replace_all(replace_all(text_.substr(start, at_ - start), "\\n", "\n"), "\\t", "\t");
    inner.contains('\\') ? word.parts.push_back({Part::Kind::computed, true}) : add_text(word, inner, true);
    expect("'");
  } else if (auto name = parameter_name(false); !name.empty()) {
    word.parts.push_back({Part::Kind::parameter, is_quoted, std::move(name)});
  } else {
    add_text(word, "$", is_quoted);
  }
}

// What is inside is parsed where it stands, so that its lines are the script's.
void WordReader::read_backquotes(Word& word, bool is_quoted) {
  auto end = at_;
  while (end < text_.size() && text_[end] != '`') end += text_[end] == '\\' ? 2U : 1U;
  const auto all = std::exchange(text_, text_.substr(0, end));
  word.parts.push_back({.kind = Part::Kind::command, .is_quoted = is_quoted, .body = {commands()}});
  text_ = all;
  expect("`");
}

std::string WordReader::parameter_name(bool is_braced) {
  const auto start = at_;
  if (!at_end() && (std::string_view("@*#?$!-").contains(next()) || (is_digit(next()) && !is_braced))) {
    ++at_;
  } else {
    while (is_in_name(next())) ++at_;
  }
  return std::string(text_.substr(start, at_ - start));
}

Part WordReader::braced_parameter(bool is_quoted) {
  Part part{Part::Kind::parameter, is_quoted, parameter_name(true)};
  if (is_one_of(part.text, "#", "!") && is_in_name(next())) {
    part.operation = part.text == "#" ? "length" : "indirect";
    part.text = parameter_name(true);
  }
  if (take("[")) {
    read_until(part.subscript.emplace_back(), "]", false);
    expect("]");
  }
  if (next() == '}' && !part.text.empty()) return part;
  constexpr std::array operations = {":-", ":=", ":+", ":?", "##", "%%", "//",
                                     "-",  "=",  "+",  "?",  "#",  "%",  "/"};
  const auto* operation = first_where(operations, [&](const char* it) { return take(it); });
  if (operation == nullptr || !part.operation.empty() || part.text.empty()) part.kind = Part::Kind::computed;
  part.operation = operation != nullptr ? *operation : "";
  // A pattern keeps its meaning inside double quotes.
  const bool is_pattern = part.operation.find_first_of("#%/") != std::string::npos;
  read_until(part.operands.emplace_back(), part.operation.starts_with('/') ? "/}" : "}",
             is_quoted && !is_pattern);
  if (part.operation.starts_with('/')) {
    take("/");
    read_until(part.operands.emplace_back(), "}", is_quoted);
  }
  return part;
}

}  // namespace cuwhy::shell
