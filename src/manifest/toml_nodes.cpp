#include "manifest/toml_nodes.hpp"

#include "base/utf8.hpp"

namespace cuwhy {
namespace {

// toml++ 3.3's test for white space has undefined behaviour on some letters below U+FFFF, even in a valid
// file. So it is shown characters for private use in their place, one for one.
constexpr char32_t last_ascii = 0x7f;
constexpr char32_t plane_size = 0x10000;
constexpr char32_t private_plane = 0xf0000;

std::string with_each_character(std::string_view text, char32_t (*change)(char32_t)) {
  if (std::ranges::all_of(text, [](unsigned char c) { return c <= last_ascii; })) return std::string(text);
  std::string changed;
  while (!text.empty()) append_character(changed, change(take_character(text)));
  return changed;
}

std::string for_parser(std::string_view text) {
  return with_each_character(
      text, [](char32_t c) -> char32_t { return c > last_ascii && c < plane_size ? c + private_plane : c; });
}

std::string from_parser(std::string_view text) {
  return with_each_character(text, [](char32_t c) -> char32_t {
    return c > private_plane + last_ascii && c < private_plane + plane_size ? c - private_plane : c;
  });
}

// toml++ counts characters.
std::size_t offset_of(const Document& document, toml::source_position position) {
  if (position.line == 0 || position.line > document.line_count()) return document.text().size();
  auto rest = document.line(position.line);
  for (auto column = position.column; column > 1 && !rest.empty(); --column) take_character(rest);
  return document.start_of(position.line) + document.line(position.line).size() - rest.size();
}

}  // namespace

Result<toml::table> parse_toml(const std::string& path, std::string_view text) {
  try {
    return toml::parse(for_parser(text));
  } catch (const toml::parse_error& error) {
    return fail(format("{}:{}: it is not valid TOML: {}", path, error.source().begin.line,
                       from_parser(to_text(error.description()))));
  }
}

std::string text_of(TomlNode node) {
  return from_parser(node.value_or(std::string_view()));
}

void for_each_key(TomlNode table, const std::function<void(const std::string&, TomlNode)>& visit) {
  if (!table.is_table()) return;
  for (const auto& [key, value] : *table.as_table()) visit(from_parser(key.str()), TomlNode(&value));
}

void for_each_element(TomlNode list, const std::function<void(TomlNode)>& visit) {
  if (list && !list.is_array()) visit(list);
  for (std::size_t i = 0; list[i]; ++i) visit(list[i]);
}

Strings strings_in(TomlNode list) {
  Strings found;
  for_each_element(list, [&](TomlNode it) {
    if (it.is_string()) found.push_back(text_of(it));
  });
  return found;
}

Location location_of(const std::string& path, TomlNode node) {
  return {Location::Kind::file, path, node ? node.node()->source().begin.line : 0};
}

Spot spot_of(const Document& document, TomlNode node, Spot::Syntax syntax) {
  if (!node) return {};
  const auto begin = offset_of(document, node.node()->source().begin);
  const auto end = offset_of(document, node.node()->source().end);
  return document.spot(begin, end > begin ? end - begin : 0, syntax);
}

}  // namespace cuwhy
