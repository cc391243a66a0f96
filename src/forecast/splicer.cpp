#include "forecast/splicer.hpp"

#include <ranges>

#include "base/lists.hpp"
#include "base/shell.hpp"

namespace cuwhy {
namespace {

using enum Spot::Syntax;

}  // namespace

std::string spelled(std::string_view text, const Spot& beside) {
  auto in_quotes = format("\"{}\"", replace_all(text, "\"", "'"));
  switch (beside.syntax) {
    case line: return std::string(text);
    case word: return quote(text);
    case yaml_item: return text.find_first_of("[],;") == std::string::npos ? std::string(text) : in_quotes;
    default: return in_quotes;
  }
}

std::string_view Splicer::text_at(const Location& where) {
  return (*documents_.open(where.name))->line(where.line);
}

bool Splicer::can_change(const Spot& spot) {
  is_whole_ = is_whole_ && !spot.text.empty();
  return !spot.text.empty();
}

bool Splicer::is_alone(const Spot& spot) {
  const auto text = text_at(spot.where);
  const auto rest = trim(before(text.substr(spot.column + spot.text.size()), "#"), " \t,");
  return is_one_of(spot.syntax, value, Spot::Syntax::field) ||
         (spot.syntax != word && rest.empty() && is_one_of(trim(text.substr(0, spot.column)), "", "-"));
}

void Splicer::replace(const Spot& spot, const std::string& text) {
  if (!can_change(spot) || text == spot.text) return;
  auto& changed = line_at(spot.where);
  changed.splices[spot.column] = {spot.text.size(), text};
  add_once(changed.gist, text);
  for (auto more = spot.more_lines; more > 0; --more)
    lines_[{spot.where.name, spot.where.line + more}].is_removed = true;
}

void Splicer::remove(const Spot& spot) {
  if (!can_change(spot)) return;
  replace(spot, "");
  auto& changed = line_at(spot.where);
  changed.is_removed = is_alone(spot);
  if (spot.syntax == word) add_once(shortened_commands_, spot.where);
  if (spot.syntax == yaml_item && changed.is_removed) removed_items_.push_back(spot.where);
  // It takes the separator after it.
  const auto rest = text_at(spot.where).substr(spot.column + spot.text.size());
  changed.splices[spot.column].first +=
      std::min(rest.find_first_not_of(spot.syntax == word ? " " : ", "), rest.size());
}

void Splicer::insert_before(const Spot& spot, const std::string& text) {
  if (!can_change(spot)) return;
  if (is_alone(spot))
    return add_line_before(spot.where, format("{}{}{}", text_at(spot.where).substr(0, spot.column), text,
                                              spot.syntax == quoted ? "," : ""));
  auto& changed = line_at(spot.where);
  if (!has(changed.gist, text)) changed.insertions[spot.column] += text + (spot.syntax == word ? " " : ", ");
  add_once(changed.gist, text);
}

void Splicer::add_line_before(const Location& where, const std::string& text) {
  add_once(line_at(where).before, text);
  add_once(line_at(where).gist, text);
}

void Splicer::add_at_end(const std::string& file, const Strings& added) {
  auto& last = lines_[{file, (*documents_.open(file))->line_count()}];
  append(last.after, added);
  append(last.gist, added);
}

void Splicer::add_to_table(const std::string& file, const std::string& header, const std::string& entry) {
  const auto& document = **documents_.open(file);
  for (std::uint64_t number = 1; number <= document.line_count(); ++number) {
    if (trim(before(document.line(number), "#")) != header) continue;
    auto& changed = line_at(document.at(number));
    changed.after.insert(changed.after.begin(), entry);
    return changed.gist.push_back(entry);
  }
  add_once(new_tables_[{file, header}], entry);
}

std::string Splicer::changed_text(const Location& where) {
  std::string text(text_at(where));
  const auto found = lines_.find({where.name, where.line});
  if (found == lines_.end()) return text;
  auto splices = found->second.splices;
  for (const auto& [column, inserted] : found->second.insertions) splices[column].second.insert(0, inserted);
  for (const auto& [column, splice] : std::views::reverse(splices))
    text.replace(column, splice.first, splice.second);
  if (found->second.ends_command) {
    text.erase(text.find_last_not_of(" \t"));
    text.erase(text.find_last_not_of(" \t") + 1);
  }
  return text;
}

// Docker skips an empty line, so the line before it would go on into the next instruction.
void Splicer::end_command_before(Location where) {
  line_at(where).is_removed = true;
  while (--where.line > 0) {
    const auto text = changed_text(where);
    if (trim(text).empty() || trim(text).starts_with('#')) continue;
    if (!is_one_of(trim(text).back(), '\\', '`')) return;
    line_at(where).ends_command = true;
    if (!changed_text(where).empty()) return;
    line_at(where).is_removed = true;
  }
}

// In YAML a key with nothing under it is null, and micromamba refuses that for a list.
void Splicer::remove_empty_pip_list(Location item) {
  const auto code_at = [&](const Location& where) { return trim(before(text_at(where), "#")); };
  const auto indent_at = [&](const Location& where) { return text_at(where).find_first_not_of(' '); };
  auto key = item;
  while (key.line > 1 && (code_at(key).empty() || indent_at(key) >= indent_at(item))) --key.line;
  if (trim(code_at(key), "-:'\" ") != "pip") return;
  const auto last = (*documents_.open(key.name))->line_count();
  for (item.line = key.line + 1; item.line <= last; ++item.line) {
    if (code_at(item).empty()) continue;
    if (indent_at(item) <= indent_at(key)) break;
    const auto changed = lines_.find({item.name, item.line});
    if (changed == lines_.end() || !changed->second.is_removed || !changed->second.before.empty()) return;
  }
  line_at(key).is_removed = true;
}

std::vector<action::EditLine> Splicer::edits() {
  for (const auto& where : std::exchange(removed_items_, {})) remove_empty_pip_list(where);
  for (const auto& where : std::exchange(shortened_commands_, {})) {
    if (trim(changed_text(where)).empty() && !line_at(where).is_removed) end_command_before(where);
  }
  for (const auto& [table, entries] : std::exchange(new_tables_, {})) {
    add_at_end(table.first, {"", table.second});
    add_at_end(table.first, entries);
  }
  std::vector<action::EditLine> edits;
  for (auto& [place, changed] : std::views::reverse(lines_)) {
    const Location where(Location::Kind::file, place.first, place.second);
    auto all = changed.before;
    if (!changed.is_removed) all.push_back(changed_text(where));
    append(all, changed.after);
    std::erase(changed.gist, "");
    edits.push_back({where, join(all, "\n"), join(changed.gist, "\n")});
  }
  return edits;
}

}  // namespace cuwhy
