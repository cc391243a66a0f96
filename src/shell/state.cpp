#include "shell/state.hpp"

#include "base/format.hpp"
#include "base/lists.hpp"

namespace cuwhy::shell {
namespace {

constexpr char mark_start = '\1';
constexpr char mark_end = '\2';

// The mark goes where they first differ.
std::string common_entries(std::string_view one, std::string_view other, const std::string& mark) {
  const auto ones = words(one, ":");
  const auto others = words(other, ":");
  const auto rest = std::ranges::mismatch(ones, others).in1;
  Strings kept(ones.begin(), rest);
  kept.push_back(mark);
  for (auto it = rest; it != ones.end(); ++it) {
    if (has(others, *it)) kept.emplace_back(*it);
  }
  return join(kept, ":");
}

}  // namespace

std::string mark_of(std::size_t doubt) {
  return format("{}{}{}", mark_start, doubt, mark_end);
}

bool is_doubtful(std::string_view text) {
  return text.contains(mark_start);
}

bool is_surely_not_empty(std::string_view text) {
  return is_doubtful(text) ? text.contains('/') : !text.empty();
}

std::vector<std::size_t> doubts_in(std::string_view text) {
  std::vector<std::size_t> doubts;
  for (auto at = text.find(mark_start); at != std::string_view::npos; at = text.find(mark_start, at + 1))
    doubts.push_back(static_cast<std::size_t>(leading_number(text.substr(at + 1)).value_or(0)));
  return doubts;
}

std::string_view after_doubts(std::string_view text) {
  return text.substr(text.rfind(mark_end) + 1);
}

std::string without_mark_bytes(std::string text) {
  std::ranges::replace(text, mark_start, '?');
  return text;
}

std::optional<std::int64_t> whole_number(std::string_view text) {
  return std::ranges::all_of(text, is_digit) ? leading_number(text) : std::nullopt;
}

bool is_search_path(std::string_view name) {
  return name.ends_with("PATH") || name == "LD_PRELOAD";
}

std::string State::value(std::string_view name) const {
  const auto found = variables.find(name);
  return found == variables.end() || found->second.values.empty() ? "" : found->second.values[0];
}

void State::set(const std::string& name, std::string value) {
  auto& variable = variables[true_name(name)];
  variable.values = {variable.converted.empty() ? std::move(value) : variable.converted};
  variable.is_exported = variable.is_exported || exports_all;
}

Variables State::exported() const {
  Variables all;
  for (const auto& [name, variable] : variables) {
    if (variable.is_exported && variable.values.size() == 1) all.emplace(name, variable.values[0]);
  }
  return all;
}

void State::merge(const State& other, const std::string& mark) {
  for (const auto& entry : other.variables) variables.try_emplace(entry.first);
  for (auto& [name, variable] : variables) {
    const auto found = other.variables.find(name);
    const auto theirs = found != other.variables.end() ? found->second : Variable{};
    if (variable == theirs) continue;
    variable = {{is_search_path(name) ? common_entries(value(name), other.value(name), mark) : mark},
                variable.is_exported || theirs.is_exported,
                std::max(variable.converted, theirs.converted)};
  }
  functions.insert(other.functions.begin(), other.functions.end());
  if (arguments != other.arguments) arguments = {arguments[0], mark};
  if (folder != other.folder) folder = mark;
  if (status != other.status) status = Status::unknown;
}

}  // namespace cuwhy::shell
