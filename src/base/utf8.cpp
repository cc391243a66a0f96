#include "base/utf8.hpp"

#include <utf8cpp/utf8.h>
#include <utf8proc.h>

#include <algorithm>
#include <iterator>

#include "base/format.hpp"

namespace cuwhy {
namespace {

bool steers_terminal(char32_t c) {
  return c < 0x20 || (c >= 0x7f && c < 0xa0) || (c >= 0x2028 && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069);
}

// For names of files, which may hold any bytes and must lose none.
void for_each_character(std::string_view text, const auto& on_character, const auto& on_stray_byte) {
  while (!text.empty()) {
    std::string_view valid(text.begin(), utf8::find_invalid(text.begin(), text.end()));
    text.remove_prefix(valid.size());
    while (!valid.empty()) on_character(take_character(valid));
    if (text.empty()) return;
    on_stray_byte(text[0]);
    text.remove_prefix(1);
  }
}

}  // namespace

std::string to_text(std::string_view bytes) {
  std::string text;
  text.reserve(bytes.size());
  utf8::replace_invalid(bytes.begin(), bytes.end(), std::back_inserter(text));
  std::erase(text, '\0');
  // The mark of UTF-16 has become two replacement characters.
  std::string_view rest = text;
  while (rest.starts_with(byte_order_mark) || rest.starts_with(replacement_character)) take_character(rest);
  text.erase(0, text.size() - rest.size());
  return text;
}

void append_without_nuls(std::string& out, std::string_view bytes) {
  const auto start = static_cast<std::ptrdiff_t>(out.size());
  out += bytes;
  out.erase(std::remove(out.begin() + start, out.end(), '\0'), out.end());
}

char32_t take_character(std::string_view& text) {
  const auto* next = text.data();
  const auto character = utf8::next(next, text.data() + text.size());
  text.remove_prefix(static_cast<std::size_t>(next - text.data()));
  return character;
}

void append_character(std::string& out, char32_t character) {
  if (utf8proc_codepoint_valid(static_cast<utf8proc_int32_t>(character))) {
    utf8::append(character, std::back_inserter(out));
  } else {
    out += replacement_character;
  }
}

std::string printable(std::string_view text) {
  std::string out;
  const auto spell_byte = [&](char byte) {
    out += format("\\x{:02x}", static_cast<unsigned>(static_cast<unsigned char>(byte)));
  };
  const auto show = [&](char32_t character) {
    if (!steers_terminal(character)) return append_character(out, character);
    if (character < 0x80) return spell_byte(static_cast<char>(character));
    out += format("\\u{:04x}", static_cast<unsigned>(character));
  };
  for_each_character(text, show, spell_byte);
  return out;
}

std::string fold_case(std::string_view text) {
  std::string out;
  const auto fold = [&](char32_t character) {
    append_character(out, static_cast<char32_t>(utf8proc_tolower(static_cast<utf8proc_int32_t>(character))));
  };
  for_each_character(text, fold, [&](char byte) { out += byte; });
  return out;
}

std::size_t display_width(std::string_view text) {
  if (std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~'; })) return text.size();
  std::size_t width = 0;
  const auto measure = [&](char32_t character) {
    width += static_cast<std::size_t>(utf8proc_charwidth(static_cast<utf8proc_int32_t>(character)));
  };
  for_each_character(text, measure, [&](char) { ++width; });
  return width;
}

}  // namespace cuwhy
