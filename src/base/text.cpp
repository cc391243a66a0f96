#include "base/text.hpp"

#include <algorithm>
#include <bitset>
#include <charconv>
#include <climits>

#include "base/format.hpp"

namespace cuwhy {
namespace {

// The standard's find_first_of and its kin call memchr for each character of the text.
class CharacterSet {
 public:
  explicit CharacterSet(std::string_view characters) {
    for (const char c : characters) members_.set(static_cast<unsigned char>(c));
  }
  bool operator()(char c) const { return members_[static_cast<unsigned char>(c)]; }

 private:
  std::bitset<UCHAR_MAX + 1> members_;
};

}  // namespace

std::string lower(std::string_view text) {
  std::string result(text);
  for (char& c : result) c = lower(c);
  return result;
}

std::string_view trim(std::string_view text, std::string_view characters) {
  const CharacterSet is_trimmed(characters);
  while (!text.empty() && is_trimmed(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_trimmed(text.back())) text.remove_suffix(1);
  return text;
}

std::vector<std::string_view> split(std::string_view text, std::string_view separators) {
  constexpr std::size_t usual_count = 8;
  const CharacterSet is_separator(separators);
  std::vector<std::string_view> pieces;
  pieces.reserve(usual_count);
  while (true) {
    const auto end = separators.size() == 1
                         ? text.find(separators[0])
                         : static_cast<std::size_t>(std::ranges::find_if(text, is_separator) - text.begin());
    pieces.push_back(text.substr(0, end));
    if (end >= text.size()) return pieces;
    text.remove_prefix(end + 1);
  }
}

std::vector<std::string_view> words(std::string_view text, std::string_view separators) {
  auto pieces = split(text, separators);
  std::erase(pieces, std::string_view{});
  return pieces;
}

std::string_view before(std::string_view text, std::string_view separator) {
  return text.substr(0, text.find(separator));
}

std::string_view after(std::string_view text, std::string_view separator) {
  const auto at = text.find(separator);
  return at == std::string_view::npos ? std::string_view{} : text.substr(at + separator.size());
}

std::string join(const Strings& pieces, std::string_view separator) {
  std::string result;
  for (const auto& piece : pieces) {
    if (&piece != pieces.data()) result += separator;
    result += piece;
  }
  return result;
}

std::string join_prose(const Strings& pieces, std::string_view conjunction) {
  if (pieces.size() < 2) return join(pieces, "");
  return join({pieces.begin(), pieces.end() - 1}, ", ") + ' ' + std::string(conjunction) + ' ' +
         pieces.back();
}

std::string replace_all(std::string_view text, std::string_view from, std::string_view to) {
  std::string result;
  for (auto at = text.find(from); !from.empty() && at != std::string_view::npos; at = text.find(from)) {
    result.append(text.substr(0, at)).append(to);
    text.remove_prefix(at + from.size());
  }
  result += text;
  return result;
}

std::optional<std::int64_t> leading_number(std::string_view text) {
  std::int64_t value = 0;
  if (text.empty() || !is_digit(text[0])) return std::nullopt;
  if (std::from_chars(text.data(), text.data() + text.size(), value).ec != std::errc{}) return std::nullopt;
  return value;
}

std::optional<std::string> field(std::string_view text, std::string_view key, char separator) {
  const std::string wanted = lower(key);
  for (const auto line : split(text, "\n")) {
    const auto at = line.find(separator);
    if (at != std::string_view::npos && lower(trim(line.substr(0, at))) == wanted) {
      return std::string(trim(line.substr(at + 1)));
    }
  }
  return std::nullopt;
}

std::string percent_encode(std::string_view text) {
  std::string out;
  for (const char c : text)
    out += c > ' ' && c < '\x7f' && c != '%'
               ? std::string(1, c)
               : format("%{:02X}", static_cast<unsigned>(static_cast<unsigned char>(c)));
  return out;
}

std::string percent_decode(std::string_view text) {
  std::string out;
  for (std::size_t i = 0; i < text.size(); ++i) {
    unsigned byte = static_cast<unsigned char>(text[i]);
    if (text[i] == '%' && i + 2 < text.size()) {
      std::from_chars(&text[i + 1], &text[i + 1] + 2, byte, 16);
      i += 2;
    }
    out += static_cast<char>(byte);
  }
  return out;
}

bool wildcard_match(std::string_view pattern, std::string_view text) {
  const auto star = pattern.find('*');
  if (star == std::string_view::npos) return pattern == text;
  if (!text.starts_with(pattern.substr(0, star))) return false;
  text.remove_prefix(star);
  const auto pieces = split(pattern.substr(star + 1), "*");
  for (std::size_t i = 0; i + 1 < pieces.size(); ++i) {
    const auto at = text.find(pieces[i]);
    if (at == std::string_view::npos) return false;
    text.remove_prefix(at + pieces[i].size());
  }
  return text.ends_with(pieces.back());
}

}  // namespace cuwhy
