// Text is UTF-8 throughout. utfcpp decodes it, and utf8proc knows its characters.
#pragma once

#include <string>
#include <string_view>

namespace cuwhy {

constexpr std::string_view byte_order_mark = "\ufeff";
// U+FFFD, which stands for bytes that were not UTF-8.
constexpr std::string_view replacement_character = "\ufffd";

// Any bytes as valid UTF-8 without NULs or a byte-order mark. No encoding is guessed: of Latin-1 and
// UTF-16 the ASCII remains, and that is what messages, versions and JSON are written in.
std::string to_text(std::string_view bytes);

// The one step of `to_text` that does not depend on where a stream is cut.
void append_without_nuls(std::string& out, std::string_view bytes);

// Removes the first character from valid text that is not empty.
char32_t take_character(std::string_view& text);
// A number that is no character, such as half of a UTF-16 pair, gives the replacement character.
void append_character(std::string& out, char32_t character);

// Valid UTF-8 that a terminal only displays: control characters, direction overrides and stray
// bytes are spelled as escapes. File names and pasted text pass through here on their way out.
std::string printable(std::string_view text);

// For comparing names as Windows does.
std::string fold_case(std::string_view text);

// How many columns of a terminal the text takes.
std::size_t display_width(std::string_view text);

}  // namespace cuwhy
