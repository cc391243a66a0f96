#include "setting/excerpts.hpp"

#include <nlohmann/json.hpp>

#include "base/format.hpp"
#include "base/lists.hpp"
#include "base/nesting.hpp"

namespace cuwhy {
namespace {

constexpr std::size_t longest_line = 1000;

std::size_t line_number(std::string_view text, std::size_t offset) {
  return 1 + static_cast<std::size_t>(std::ranges::count(text.substr(0, offset), '\n'));
}

std::size_t line_start(std::string_view text, std::size_t offset) {
  return text.substr(0, offset).rfind('\n') + 1;
}

std::string_view line_at(const shell::Script& script, std::size_t offset) {
  std::string_view rest = script.text;
  for (auto number = line_number(script.code, offset); number > 1; --number) rest = after(rest, "\n");
  return before(rest, "\n");
}

// The length of `$NAME`, `${NAME}` or `${NAME:+...}` at the start of the text.
std::size_t reference_length(std::string_view text, std::string_view name) {
  const bool is_braced = text.starts_with("${");
  const auto rest = text.substr(std::min<std::size_t>(text.size(), is_braced ? 2 : 1));
  if (!text.starts_with('$') || !rest.starts_with(name) ||
      (rest.size() > name.size() && shell::is_name(rest.substr(0, name.size() + 1))))
    return 0;
  if (!is_braced) return name.size() + 1;
  int depth = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    depth += text[i] == '{' ? 1 : text[i] == '}' ? -1 : 0;
    if (text[i] == '}' && depth == 0) return i + 1;
  }
  return 0;
}

nlohmann::json member_of(const std::string& text, const std::string& member) {
  auto root =
      json_extent(text).depth > deepest_json ? nlohmann::json() : nlohmann::json::parse(text, nullptr, false);
  if (member.empty()) return root;
  return root.is_object() ? root.value(member, nlohmann::json()) : nlohmann::json();
}

}  // namespace

std::string spelling_of(const shell::Script& script, shell::Span span) {
  const auto line = line_at(script, span.begin);
  return std::string(line.substr(std::min(line.size(), span.begin - line_start(script.code, span.begin)),
                                 span.end - span.begin));
}

Excerpt excerpt_of(const shell::Script& script, const shell::Node& command, const shell::Word* word,
                   bool is_only_word) {
  const auto at = word != nullptr ? word->span : command.span;
  Excerpt excerpt{{Location::Kind::file, script.file, line_number(script.code, at.begin)}};
  const auto line = line_at(script, at.begin);
  const auto is_on_one_line = [&](shell::Span span) {
    return !std::string_view(script.code).substr(span.begin, span.end - span.begin).contains('\n');
  };
  if (line.size() > longest_line || !is_on_one_line(at)) return excerpt;
  excerpt.line = line;
  const bool is_translated = !script.text.contains(
      trim(before(std::string_view(script.code).substr(line_start(script.code, at.begin)), "\n")));
  if (!is_translated && !(is_only_word && is_on_one_line(command.span))) {
    excerpt.whole = spelling_of(script, at);
    return excerpt;
  }
  excerpt.whole = is_translated ? trim(line) : spelling_of(script, command.span);
  // A POSIX shell's `if` may not be left with nothing in it.
  const bool is_all_of_line = trim(before(line, " #")) == excerpt.whole;
  excerpt.stand_in = is_translated || (command.is_alone && is_all_of_line) ? "# " + excerpt.whole
                     : is_all_of_line                                      ? "true  # " + excerpt.whole
                                                                           : "true";
  return excerpt;
}

std::vector<shell::Span> pieces_of(const shell::Script& script, const shell::Word& assignment,
                                   std::string_view variable) {
  const std::string_view code = script.code;
  std::vector<shell::Span> pieces;
  auto start = assignment.span.begin + assignment.assignment().size();
  const auto end = assignment.span.end;
  if (!shell::is_search_path(variable)) return {{start, end}};
  int depth = 0;
  for (auto at = start; at <= end; ++at) {
    const auto own = at < end && depth == 0 ? reference_length(code.substr(at, end - at), variable) : 0;
    if (at < end) depth += is_one_of(code[at], '{', '(') ? 1 : is_one_of(code[at], '}', ')') ? -1 : 0;
    if (at < end && own == 0 && (depth > 0 || code[at] != ':')) continue;
    if (!trim(code.substr(start, at - start), "\"'").empty()) pieces.push_back({start, at});
    at += std::max<std::size_t>(own, 1) - 1;
    start = at + 1;
  }
  return pieces;
}

std::vector<JsonVariable> variables_in_json(const std::string& path, const std::string& text,
                                            const std::string& member) {
  std::vector<JsonVariable> found;
  const auto object = member_of(text, member);
  if (!object.is_object()) return found;
  for (const auto& [name, value] : object.items()) {
    if (!value.is_string()) continue;
    auto& variable =
        found.emplace_back(name, shell::without_mark_bytes(value.get<std::string>()), Excerpt{path});
    const auto at = text.find(format("\"{}\"", name));
    if (at == std::string::npos) continue;
    auto& source = variable.source;
    source.where.line = line_number(text, at);
    const auto line = trim(before(std::string_view(text).substr(line_start(text, at)), "\n"), "\r");
    const auto spelled = format("\"{}\"", variable.value);
    const auto rest = line.substr(std::min(line.size(), at - line_start(text, at)));
    if (line.size() > longest_line || !rest.contains(spelled)) continue;
    source.line = line;
    source.whole = rest.substr(0, rest.find(spelled) + spelled.size());
    // JSON has no comments, and to take a member out may leave a comma on another line.
    source.stand_in = "\"UNUSED_" + source.whole.substr(1);
  }
  return found;
}

Excerpt place_for_variables(const std::string& path, std::string_view text) {
  const bool has_variables = text.contains("\"env\"");
  const auto at = text.find(has_variables ? "\"env\"" : "\"argv\"");
  if (at == std::string_view::npos) return {path};
  const auto line = trim(before(text.substr(line_start(text, at)), "\n"), "\r");
  const auto rest = text.substr(at);
  const auto whole = has_variables ? rest.substr(0, rest.find('{') + 1) : "\"argv\"";
  if (line.size() > longest_line || whole.empty() || !line.contains(whole)) return {path};
  return {{Location::Kind::file, path, line_number(text, at)},
          std::string(line),
          std::string(whole),
          trim(after(rest, "{")).starts_with('}') ? "" : ","};
}

Strings strings_in_json(const std::string& text, const std::string& member) {
  Strings strings;
  const auto list = member_of(text, member);
  for (const auto& it : list.is_array() ? list : nlohmann::json::array()) {
    if (it.is_string()) strings.push_back(shell::without_mark_bytes(it.get<std::string>()));
  }
  return strings;
}

}  // namespace cuwhy
