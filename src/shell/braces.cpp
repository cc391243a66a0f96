#include "shell/braces.hpp"

#include "base/lists.hpp"
#include "shell/state.hpp"

namespace cuwhy::shell {
namespace {

constexpr std::size_t most_words = 64;
constexpr std::ptrdiff_t most_braces = 32;
constexpr std::int64_t largest_bound = 1'000'000'000;

// A word's unquoted characters, with one code from `first_part` on for each of its other parts.
using Outline = std::u32string;
using Outlines = std::vector<Outline>;
constexpr char32_t first_part = 0x100;

bool is_bare_text(const Part& part) {
  return part.kind == Part::Kind::text && !part.is_quoted;
}

Outline outline_of(std::string_view text) {
  Outline outline;
  for (const char c : text) outline += static_cast<unsigned char>(c);
  return outline;
}

Word word_of(const Outline& outline, const Word& whole) {
  Word word{.span = whole.span};
  for (const auto code : outline) {
    if (code >= first_part) {
      word.parts.push_back(whole.parts[code - first_part]);
      continue;
    }
    if (word.parts.empty() || !is_bare_text(word.parts.back())) word.parts.emplace_back();
    word.parts.back().text += static_cast<char>(code);
  }
  return word;
}

// What the commas part within the brace at `open`. Empty if it is never closed.
Outlines items_within(const Outline& outline, std::size_t open) {
  Outlines items(1);
  int depth = 0;
  for (const auto code : std::u32string_view(outline).substr(open + 1)) {
    if (depth == 0 && code == '}') return items;
    depth += code == '{' ? 1 : code == '}' ? -1 : 0;
    if (depth == 0 && code == ',') {
      items.emplace_back();
    } else {
      items.back() += code;
    }
  }
  return {};
}

std::optional<std::int64_t> small_number(std::string_view text) {
  const auto number = whole_number(text);
  return number && *number <= largest_bound ? number : std::nullopt;
}

// FIRST..LAST or FIRST..LAST..STEP, up to one more than can be used. Nothing unless its ends are both
// numbers with no sign, or both letters of one case.
std::optional<Outlines> range_of(const Outline& inside) {
  std::string text;
  for (const auto code : inside) text += code < first_part ? static_cast<char>(code) : '?';
  const auto from = before(text, "..");
  const auto rest = after(text, "..");
  const auto to = before(rest, "..");
  const bool is_lettered = from.size() == 1 && to.size() == 1 && is_letter(from[0]) && is_letter(to[0]) &&
                           (lower(from) == from) == (lower(to) == to);
  const auto first = is_lettered ? std::optional<std::int64_t>(from[0]) : small_number(from);
  const auto last = is_lettered ? std::optional<std::int64_t>(to[0]) : small_number(to);
  const auto step = small_number(rest.contains("..") ? after(rest, "..") : "1");
  if (!first || !last || !step || *step == 0) return std::nullopt;
  const auto is_padded = [](std::string_view end) { return end.size() > 1 && end[0] == '0'; };
  const auto width = is_padded(from) || is_padded(to) ? std::max(from.size(), to.size()) : 0;
  Outlines items;
  for (std::int64_t gone = 0; gone <= std::abs(*last - *first) && items.size() <= most_words; gone += *step) {
    const auto value = *first < *last ? *first + gone : *first - gone;
    auto item = is_lettered ? std::string(1, static_cast<char>(value)) : std::to_string(value);
    item.insert(0, std::max(width, item.size()) - item.size(), '0');
    items.push_back(outline_of(item));
  }
  return items;
}

// False if it had to stop.
bool add_expansions(const Outline& outline, Outlines& all) {
  for (auto open = outline.find('{'); open != Outline::npos; open = outline.find('{', open + 1)) {
    auto items = items_within(outline, open);
    if (items.empty() || (items.size() == 1 && !items[0].contains(U".."))) continue;
    auto end = open + 1;
    for (const auto& item : items) end += item.size() + 1;
    const auto choices = items.size() == 1 ? range_of(items[0]) : std::move(items);
    return choices && std::ranges::all_of(*choices, [&](const Outline& item) {
             return add_expansions(outline.substr(0, open) + item + outline.substr(end), all);
           });
  }
  if (all.size() == most_words) return false;
  all.push_back(outline);
  return true;
}

}  // namespace

std::optional<BraceExpansion> expand_braces(const Word& word) {
  if (!any_where(word.parts, [](const Part& it) { return is_bare_text(it) && it.text.contains('{'); }))
    return std::nullopt;
  Outline outline;
  auto code = first_part;
  for (const auto& part : word.parts) {
    outline += is_bare_text(part) ? outline_of(part.text) : Outline(1, code);
    ++code;
  }
  Outlines all;
  BraceExpansion expansion{.is_whole = std::ranges::count(outline, U'{') <= most_braces &&
                                       add_expansions(outline, all)};
  for (const auto& it : all) expansion.words.push_back(word_of(it, word));
  return expansion;
}

}  // namespace cuwhy::shell
