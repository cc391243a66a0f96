// From words to the fields that a command gets.
#include "base/format.hpp"
#include "base/lists.hpp"
#include "base/path.hpp"
#include "shell/braces.hpp"
#include "shell/interpreter.hpp"
#include "shell/pattern.hpp"

namespace cuwhy::shell {
namespace {

// Beyond these, a script is only trying to use up memory or time.
constexpr std::size_t longest_value = 1U << 16U;
constexpr std::size_t most_fields = 4096;
constexpr std::ptrdiff_t most_wild_names = 2;
constexpr std::size_t longest_to_rewrite = 1024;

// Sorted, and relative if the pattern is.
Strings matching_paths(const FileSystem& files, const std::string& folder, std::string_view pattern) {
  Strings paths = {""};
  const auto steps = split(pattern, "/");
  for (const auto& step : steps) {
    const auto* slash = &step == &steps.back() ? "" : "/";
    Strings longer;
    for (const auto& path : paths) {
      if (!has_wildcard(step)) {
        longer.push_back(format("{}{}{}", path, step, slash));
        continue;
      }
      for (const auto& name : files.list(join_path(folder, path)).value_or(Strings{})) {
        if (name.starts_with('.') == step.starts_with('.') && matches(step, name) &&
            longer.size() < most_fields)
          longer.push_back(path + name + slash);
      }
    }
    paths = std::move(longer);
  }
  std::erase_if(paths, [&](const std::string& it) {
    return it.ends_with('/') ? !files.is_directory(join_path(folder, it))
                             : !files.exists(join_path(folder, it));
  });
  return paths;
}

bool changes_by_itself(std::string_view name) {
  return is_one_of(name, "$", "!", "RANDOM", "SECONDS", "LINENO", "PPID", "UID", "EUID");
}
bool is_given_by_shell(std::string_view name) {
  return is_one_of(name, "BASHPID", "BASH_REMATCH", "BASH_VERSINFO", "FUNCNAME", "HOSTTYPE", "MACHTYPE",
                   "OPTIND", "PIPESTATUS", "REPLY");
}

bool takes_all_elements(const Part& part) {
  return part.subscript.empty() ? is_one_of(part.text, "@", "*")
                                : is_one_of(part.subscript[0].plain(), "@", "*");
}

// zsh counts from 1, takes a subscript with no braces, and has other rules for lengths.
bool reads_otherwise_in_zsh(const Word& word, const Part& part) {
  if (part.kind != Part::Kind::parameter || takes_all_elements(part)) return false;
  const auto* next = &part == &word.parts.back() ? nullptr : std::next(&part);
  return !part.subscript.empty() || part.operation == "length" ||
         (next != nullptr && next->kind == Part::Kind::text && next->text.starts_with('['));
}

}  // namespace

struct Interpreter::Fields {
  enum class Mode { split, whole, pattern };

  Mode mode = Mode::split;
  std::string separators;
  Strings done;
  std::string current;
  bool is_begun = false;
  bool may_name_files = false;

  void add(std::string_view text, bool is_quoted) {
    current += mode == Mode::pattern && is_quoted ? as_pattern(text) : std::string(text);
    is_begun = is_begun || is_quoted || !text.empty();
    may_name_files = may_name_files || (!is_quoted && text.find_first_of("*?[") != std::string_view::npos);
  }

  void add_value(std::string_view text, bool is_quoted) {
    if (is_quoted || mode != Mode::split) return add(text, is_quoted);
    const auto pieces = split(text, separators);
    for (const auto& piece : pieces) {
      if (&piece != pieces.data()) end_field();
      add(piece, false);
    }
  }

  void end_field() {
    if (mode != Mode::split) return void(current += ' ');
    if (std::exchange(is_begun, false)) done.push_back(std::exchange(current, ""));
  }
};

Call Interpreter::expand(std::span<const Word> words) {
  Call call;
  for (const auto& word : words) {
    const auto* source = &word;
    const auto add = [&](Strings fields) {
      for (auto& field : fields) {
        if (call.words.size() >= most_fields) break;
        call.words.push_back(std::move(field));
        call.sources.push_back(std::exchange(source, nullptr));
      }
    };
    const auto braces = is_spent() ? std::nullopt : expand_braces(word);
    for (const auto& it : braces ? std::span(braces->words) : std::span(&word, 1)) add(fields_of(it));
    if (!braces) continue;
    work_ += (braces->words.size() + 1) * (word.span.end - word.span.begin);
    if (!braces->is_whole) add({doubt(Doubt::Reason::value)});
  }
  return call;
}

Strings Interpreter::fields_of(const Word& word) {
  Fields fields{.separators = state_.variables.contains("IFS") ? state_.value("IFS") : " \t\n"};
  expand_parts(word, fields);
  fields.end_field();
  if (!fields.may_name_files) return std::move(fields.done);
  Strings names;
  for (const auto& field : fields.done) {
    if (names.size() < most_fields) append(names, expand_file_names(field));
  }
  return names;
}

Strings Interpreter::expand_file_names(const std::string& field) {
  if (is_doubtful(field) || !has_wildcard(field)) return {field};
  if (std::ranges::count_if(words(field, "/"), has_wildcard) > most_wild_names)
    return {doubt(Doubt::Reason::length)};
  auto paths = matching_paths(files_, state_.folder, field);
  return paths.empty() ? Strings{field} : paths;
}

std::string Interpreter::expand_whole(const Word& word) {
  Fields fields{Fields::Mode::whole};
  expand_parts(word, fields);
  return fields.current;
}

std::string Interpreter::expand_elsewhere(const Word& word) {
  const auto outer = std::exchange(script_, std::make_shared<Script>(Script{.stands_at = place()}));
  auto value = expand_whole(word);
  script_ = outer;
  return value;
}

std::string Interpreter::expand_pattern(const Word& word) {
  Fields fields{Fields::Mode::pattern};
  expand_parts(word, fields);
  // Classes such as [[:space:]] are not known.
  return after(fields.current, "[:").contains(":]]") ? doubt(Doubt::Reason::value) : fields.current;
}

void Interpreter::expand_text(const Word& word, const Part& part, Fields& fields) {
  const std::string_view text = part.text;
  if (part.is_quoted) return fields.add(text, true);
  const bool is_assignment = !word.assignment().empty();
  for (std::size_t i = 0; i < text.size(); ++i) {
    const bool is_first =
        i == 0 ? &part == word.parts.data() : is_assignment && is_one_of(text[i - 1], '=', ':');
    if (is_first && text[i] == '~') {
      const auto user = text.substr(i + 1, text.find_first_of("/:", i) - i - 1);
      if (user.empty() || is_letter(user[0])) {
        fields.add(
            user.empty() || user == state_.value("USER") ? state_.value("HOME") : doubt(Doubt::Reason::value),
            true);
        i += user.size();
        continue;
      }
    }
    fields.add(text.substr(i, 1), false);
  }
}

void Interpreter::expand_parts(const Word& word, Fields& fields) {
  for (const auto& part : word.parts) {
    if (fields.current.size() > longest_value || fields.done.size() > most_fields)
      return fields.add(doubt(Doubt::Reason::length), true);
    if (state_.dialect == Dialect::zsh && reads_otherwise_in_zsh(word, part)) {
      fields.add(doubt(Doubt::Reason::value), true);
      continue;
    }
    switch (part.kind) {
      case Part::Kind::text: expand_text(word, part, fields); break;
      case Part::Kind::parameter: expand_parameter(part, fields); break;
      case Part::Kind::command: fields.add_value(output_of(part.body[0]), part.is_quoted); break;
      case Part::Kind::arithmetic: compute(part.text); [[fallthrough]];
      case Part::Kind::computed: fields.add_value(doubt(Doubt::Reason::output), part.is_quoted); break;
    }
  }
  work_ += fields.current.size() + fields.done.size();
}

std::string Interpreter::output_of(const Node& node) {
  auto outer = std::exchange(output_, "");
  state_.status = in_subshell([&] { run(node); });
  auto text = *std::exchange(output_, std::move(outer));
  text.resize(text.find_last_not_of('\n') + 1);
  return text;
}

std::optional<Strings> Interpreter::look_up(const Part& part) {
  const auto& arguments = state_.arguments;
  // With an array, the same sign asks for its keys.
  const bool is_indirect = part.operation == "indirect" && !takes_all_elements(part);
  const auto name = is_indirect ? state_.value(part.text) : part.text;
  const auto unknown = [&] { return Strings{doubt(Doubt::Reason::value)}; };
  const auto last_known = std::ranges::find_if(arguments, is_doubtful) - arguments.begin();
  const bool knows_count = std::cmp_equal(last_known, arguments.size());
  if (is_doubtful(name)) return Strings{name};
  if (is_one_of(name, "@", "*")) return Strings(arguments.begin() + 1, arguments.end());
  if (name == "#") return knows_count ? Strings{std::to_string(arguments.size() - 1)} : unknown();
  if (name == "?")
    return state_.status == Status::unknown ? unknown()
                                            : Strings{state_.status == Status::success ? "0" : "1"};
  if (name == "-") return Strings{options_};
  if (const auto number = leading_number(name)) {
    if (*number >= 0 && *number < last_known) return Strings{arguments[static_cast<std::size_t>(*number)]};
    return knows_count ? std::nullopt : std::optional(unknown());
  }
  if (name == "PWD") return Strings{state_.folder};
  if (name == "BASH_SOURCE") return Strings{place().file};
  if (changes_by_itself(name)) return unknown();
  if (state_.is_path_array(name)) {
    const auto path = state_.value("PATH");
    const auto folders = words(path, ":");
    return Strings(folders.begin(), folders.end());
  }
  const auto found = state_.variables.find(name);
  if (found != state_.variables.end() && !found->second.values.empty())
    return elements_of(part, found->second.values);
  if (is_given_by_shell(name)) return unknown();
  return value_there(name).transform([](const std::string& it) { return Strings{it}; });
}

// Those that the subscript chooses, or their keys.
std::optional<Strings> Interpreter::elements_of(const Part& part, Strings values) {
  if (state_.dialect == Dialect::zsh) return values;
  const bool knows_places = !any_where(values, is_doubtful);
  if (takes_all_elements(part)) {
    if (part.operation != "indirect") return values;
    if (!knows_places) return Strings{doubt(Doubt::Reason::value)};
    for (std::size_t i = 0; i < values.size(); ++i) values[i] = std::to_string(i);
    return values;
  }
  const auto index = whole_number(part.subscript.empty() ? "0" : expand_whole(part.subscript[0]));
  if (!index || (*index != 0 && !knows_places)) return Strings{doubt(Doubt::Reason::value)};
  if (std::cmp_greater_equal(*index, values.size())) return std::nullopt;
  return Strings{values[static_cast<std::size_t>(*index)]};
}

// ${name#pattern} and its kin.
void Interpreter::rewrite(const Part& part, Strings& values) {
  const auto pattern = expand_pattern(part.operands[0]);
  const auto replacement = part.operands.size() > 1 ? expand_whole(part.operands[1]) : "";
  const bool replaces = part.operation[0] == '/';
  const bool is_anchored = replaces && (pattern.starts_with('#') || pattern.starts_with('%'));
  for (auto& value : values) {
    const bool is_plain = !is_anchored && !is_doubtful(value + pattern) &&
                          value.size() + pattern.size() + replacement.size() < longest_to_rewrite;
    work_ += is_plain ? value.size() * value.size() / (replaces ? 1 : 4) : 0;
    value = is_plain && !is_spent() ? without_match(value, part.operation, pattern, replacement)
                                    : doubt(Doubt::Reason::value);
  }
}

// ${name:+text}, of a value that may be empty. Colons at its ends stay, so that in a search path the folders
// beside it are still known.
std::string Interpreter::unknown_alternative(const Part& part, const std::string& value) {
  auto text = expand_whole(part.operands[0]);
  if (text.empty() || trim(text, ":") == value) return text;
  return format("{}{}{}", text.starts_with(':') ? ":" : "", value, text.ends_with(':') ? ":" : "");
}

void Interpreter::expand_parameter(const Part& part, Fields& fields) {
  auto values = look_up(part);
  const auto whole = values ? join(*values, " ") : "";
  const std::string_view operation = part.operation;
  const bool is_bare_in_zsh = state_.dialect == Dialect::zsh && !part.is_quoted;
  const bool is_list =
      is_bare_in_zsh || part.text == "@" || (!part.subscript.empty() && part.subscript[0].plain() == "@");
  const bool is_there = values && (!operation.starts_with(':') || !whole.empty());
  if (operation == "length") {
    values = {is_doubtful(whole)
                  ? whole
                  : std::to_string(takes_all_elements(part) && values ? values->size() : whole.size())};
  } else if (operation.ends_with('+') && is_doubtful(whole) && !is_surely_not_empty(whole)) {
    values = {unknown_alternative(part, whole)};
  } else if (operation.ends_with('+') ? is_there : operation.ends_with('-') && !is_there) {
    if (part.is_quoted) fields.add("", true);
    return expand_parts(part.operands[0], fields);
  } else if (operation.ends_with('+')) {
    values.reset();
  } else if (operation.ends_with('=') && !is_there) {
    values = {expand_whole(part.operands[0])};
    state_.set(part.text, values->front());
    note_change(part.text, nullptr);
  } else if (operation.find_first_of("#%/") != std::string_view::npos && values) {
    rewrite(part, *values);
  }
  // The script would end here, unless the variable is set where it runs.
  if (!values && operation.empty() && state_.refuses_unset && is_search_path(part.text))
    values = {doubt(Doubt::Reason::value)};
  const auto separator = state_.variables.contains("IFS") ? state_.value("IFS").substr(0, 1) : " ";
  if (!is_list) return fields.add_value(values ? join(*values, separator) : "", part.is_quoted);
  const auto list = values.value_or(Strings{});
  for (const auto& value : list) {
    if (&value != list.data()) fields.end_field();
    // Whether zsh splits a value depends on its options.
    const bool may_split = is_bare_in_zsh && fields.mode == Fields::Mode::split &&
                           value.find_first_of(fields.separators) != std::string::npos;
    fields.add_value(may_split ? doubt(Doubt::Reason::value) : value, part.is_quoted);
  }
}

}  // namespace cuwhy::shell
