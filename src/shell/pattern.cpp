#include "shell/pattern.hpp"

namespace cuwhy::shell {
namespace {

// The length of the pattern's first element, if that takes the character; else 0.
std::size_t first_element_taking(std::string_view pattern, char c) {
  if (pattern.empty()) return 0;
  if (pattern[0] == '\\' && pattern.size() > 1) return pattern[1] == c ? 2 : 0;
  const bool is_negated = pattern.starts_with("[!") || pattern.starts_with("[^");
  const auto first = is_negated ? 2U : 1U;
  const auto end = pattern[0] == '[' ? pattern.find(']', first + 1) : std::string_view::npos;
  if (end == std::string_view::npos) return pattern[0] == '?' || pattern[0] == c ? 1 : 0;
  bool is_in = false;
  for (std::size_t i = first; i < end; ++i) {
    const bool is_range = i + 2 < end && pattern[i + 1] == '-';
    is_in = is_in || (is_range ? pattern[i] <= c && c <= pattern[i + 2] : pattern[i] == c);
    if (is_range) i += 2;
  }
  return is_in != is_negated ? end + 1 : 0;
}

}  // namespace

bool has_wildcard(std::string_view text) {
  return text.contains('*') || text.contains('?') || after(text, "[").contains(']');
}

bool matches(std::string_view pattern, std::string_view text) {
  std::optional<std::pair<std::string_view, std::string_view>> after_star;
  while (!text.empty() || pattern.starts_with('*')) {
    if (pattern.starts_with('*')) {
      pattern.remove_prefix(1);
      if (pattern.empty()) return true;
      after_star = {pattern, text};
    } else if (const auto length = first_element_taking(pattern, text[0])) {
      pattern.remove_prefix(length);
      text.remove_prefix(1);
    } else if (after_star) {
      after_star->second.remove_prefix(1);
      std::tie(pattern, text) = *after_star;
    } else {
      return false;
    }
  }
  return pattern.empty();
}

std::string as_pattern(std::string_view text) {
  std::string pattern;
  for (const char c : text) pattern.append(std::string_view("*?[\\").contains(c) ? "\\" : "").push_back(c);
  return pattern;
}

std::string without_match(std::string_view text, std::string_view operation, std::string_view pattern,
                          std::string_view replacement) {
  const auto matching_length = [&](std::string_view rest, bool is_longest) -> std::optional<std::size_t> {
    for (std::size_t i = 0; i <= rest.size(); ++i) {
      const auto length = is_longest ? rest.size() - i : i;
      if (matches(pattern, rest.substr(operation[0] == '%' ? rest.size() - length : 0, length)))
        return length;
    }
    return std::nullopt;
  };
  if (operation[0] != '/') {
    const auto length = matching_length(text, operation.size() == 2).value_or(0);
    return std::string(text.substr(operation[0] == '#' ? length : 0, text.size() - length));
  }
  std::string result;
  while (!text.empty()) {
    const auto length = matching_length(text, true).value_or(0);
    result += length == 0 ? text.substr(0, 1) : replacement;
    text.remove_prefix(std::max<std::size_t>(length, 1));
    if (length != 0 && operation.size() == 1) break;
  }
  return result.append(text);
}

}  // namespace cuwhy::shell
