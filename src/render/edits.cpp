#include "render/edits.hpp"

#include "base/lists.hpp"

namespace cuwhy {
namespace {

using Type = Instruction::Type;

bool is_edge(std::string_view text, std::size_t place) {
  return place >= text.size() || std::string_view(" \t:=\"'{}$()").contains(text[place]);
}

// Not where it is only a part of a longer one.
std::size_t find_piece(std::string_view whole, std::string_view piece) {
  auto at = whole.rfind(piece);
  while (at != std::string_view::npos && at > 0 &&
         !(is_edge(whole, at - 1) && is_edge(whole, at + piece.size())))
    at = whole.rfind(piece, at - 1);
  return at;
}

// With one separator. A quote that opens or closes in the piece stays.
std::string without_piece(std::string whole, const std::string& piece) {
  const auto at = find_piece(whole, piece);
  if (at == std::string::npos) return whole;
  std::string quotes;
  for (const char mark : {'"', '\''})
    quotes.append(static_cast<std::size_t>(std::ranges::count(piece, mark) % 2), mark);
  const auto end = at + piece.size();
  const bool takes_next = end < whole.size() && whole[end] == ':';
  const bool takes_last =
      !takes_next && at > 0 && is_one_of(whole[at - 1], ':', ' ') && whole.find('=') != at - 1;
  const bool takes_blank = !takes_next && !takes_last && end < whole.size() && whole[end] == ' ';
  return whole.replace(at - (takes_last ? 1 : 0),
                       piece.size() + (takes_next || takes_last || takes_blank ? 1 : 0), quotes);
}

// Between double quotes.
constexpr std::string_view special_in_shell = R"($`"\)";
constexpr std::string_view special_in_json = R"("\)";

std::string with_backslash_before(std::string_view text, std::string_view special) {
  std::string result;
  for (const char c : text) result.append(special.contains(c) ? "\\" : "").push_back(c);
  return result;
}

class Editor {
 public:
  explicit Editor(const Setup& setup)
      : setup_(setup),
        setting_(setup.setting),
        shell_(shell_of(setup)),
        own_(setting_.has_own_variables() ? setting_.inherited : setup.host.variables),
        there_(setup.host.variables) {}

  void operator()(const Stray& stray) {
    take_out(there_, stray);
    for (const auto* origin : setting_.origins_of(stray)) {
      if (!origin->module.empty()) continue;
      if (origin->kind == Origin::Kind::conda_variable && setup_.python && setup_.host.root.empty()) {
        add_once(in_conda_, stray.variable);
      } else if (!origin->source.line.empty()) {
        cut(origin->source);
      }
    }
    if (setting_.inherits(stray)) take_out_of_shell(stray);
  }

  void operator()(const action::Overrule& it) {
    const auto& [name, entry] = it.stray;
    take_out(there_, it.stray);
    if (setting_.kind == Setting::Kind::script) return add_once(at_launch_, name);
    take_out_of_shell(it.stray);
    // What else the variable holds may be otherwise at the next login.
    const bool can_filter = shell_ == Shell::posix && name.ends_with("PATH");
    rendered_.appended.push_back(
        can_filter ? format(R"({0}=":${0}:"; {0}=${{{0}//":{1}:"/:}}; {0}=${{{0}#:}}; {0}=${{{0}%:}})", name,
                            with_backslash_before(entry, special_in_shell))
                   : shell_command(name, there_));
  }

  void operator()(const action::ChangeModule& change) {
    const auto command = command_line(change.words(), shell_);
    const auto* module = find_by(setting_.modules, &EnvironmentModule::name, change.name);
    if (module == nullptr) return;
    for (const auto& [source, is_at_start_up] : module->loadings) {
      if (source.line.empty()) {
        is_at_start_up ? add_once(rendered_.appended, command) : void(rendered_.by_hand = Actor::user);
      } else if (source.piece.empty()) {
        text_of(source) += "; " + command;
      } else if (change.replacement.empty()) {
        cut(source);
      } else if (const auto at = find_piece(text_of(source), source.piece); at != std::string::npos) {
        text_of(source).replace(at, source.piece.size(), quote(change.replacement));
      }
    }
    if (module->is_inherited && !setting_.is_typed_in_cell) module_commands_.push_back(command);
  }

  void operator()(const action::SetVariable& it) {
    const auto& name = it.name;
    if (setting_.kind == Setting::Kind::script) {
      launch_settings_.push_back(!it.value
                                     ? "-u " + name
                                     : format("{}={}{}", name, quote(*it.value),
                                              it.goes_first ? format("\"${{{0}:+:${0}}}\"", name) : ""));
    } else if (it.value && setting_.kind == Setting::Kind::kernel &&
               !any_where(setting_.origins, [&](const Origin& origin) {
                 return origin.variable == name && origin.kind == Origin::Kind::kernel;
               })) {
      kernel_settings_.push_back(format(R"("{}": "{}{}")", name,
                                        with_backslash_before(*it.value, special_in_json),
                                        it.goes_first ? format(":${{{}}}", name) : ""));
    } else {
      rendered_.by_hand = Actor::user;
    }
  }

  void operator()(const action::Launch& /*launch*/) {
    launcher_ = command_line(own_words(setup_, {"run"})) + " -- ";
  }
  void operator()(action::AskForGpu /*ask*/) {
    if (setting_.directive.line.empty()) return void(rendered_.by_hand = Actor::user);
    cut(setting_.directive);
  }
  void operator()(const auto& /*other*/) {}

  Rendered finish() && {
    change_start();
    add_edits();
    // The file may not end with a line's end.
    auto lines = rendered_.appended;
    lines.insert(lines.begin(), "");
    for (const auto& path : rendered_.appended.empty() ? Strings{} : setting_.start_up_files)
      add_command(append_lines(path, lines, shell_));
    for (const auto& name : in_conda_) change_conda_variable(name);
    for (const auto& command : module_commands_) add_command(command);
    for (const auto& name : in_shell_) change_shell(name);
    return std::move(rendered_);
  }

 private:
  struct Change {
    Excerpt source;
    std::string text;  // in place of its `whole`
    Strings cut;
  };

  Change& change_of(const Excerpt& source) {
    auto* same = first_where(changes_, [&](const Change& it) {
      return it.source.where == source.where && it.source.whole == source.whole;
    });
    return same != nullptr ? *same : changes_.emplace_back(source, source.whole);
  }
  std::string& text_of(const Excerpt& source) { return change_of(source).text; }

  void take_out_of_shell(const Stray& stray) {
    if (!own_.contains(stray.variable)) return;
    take_out(own_, stray);
    add_once(in_shell_, stray.variable);
  }

  void cut(const Excerpt& source) {
    auto& change = change_of(source);
    if (has(change.cut, source.piece) && source.pieces == 1) return;
    change.cut.push_back(source.piece);
    change.text =
        std::ssize(change.cut) >= source.pieces ? source.stand_in : without_piece(change.text, source.piece);
  }

  void change_start() {
    for (const auto& name : at_launch_)
      (*this)(
          action::SetVariable{name, there_.contains(name) ? std::optional(there_.at(name)) : std::nullopt});
    if (launch_settings_.empty() && launcher_.empty() && kernel_settings_.empty()) return;
    const auto& start = setting_.start;
    if (start.line.empty()) return void(rendered_.by_hand = Actor::user);
    // env takes its options first.
    std::ranges::stable_partition(launch_settings_,
                                  [](const std::string& it) { return it.starts_with('-'); });
    const auto members = join(kernel_settings_, ", ");
    auto& text = text_of(start);
    if (kernel_settings_.empty()) {
      text = format("{}{}{}", launch_settings_.empty() ? "" : format("env {} ", join(launch_settings_, " ")),
                    launcher_, text);
    } else {
      text = start.whole.ends_with('{') ? text + members + start.stand_in
                                        : format(R"("env": {{{}}}, {})", members, text);
    }
  }

  void add_edits() {
    auto& all = rendered_.instructions;
    for (const auto& [source, text, ignored] : changes_) {
      const Location where(Location::Kind::file, setup_.host.root + source.where.name, source.where.line);
      auto* edit = find_by(all, &Instruction::where, where);
      if (edit == nullptr) edit = &all.emplace_back(Instruction{Type::edit, Actor::user, source.line, where});
      const auto at = edit->text.find(source.whole);
      if (at == std::string::npos) continue;
      const bool leaves_gap = text.empty() && edit->text.substr(at + source.whole.size()).starts_with(' ');
      edit->text.replace(at, source.whole.size() + (leaves_gap ? 1 : 0), text);
      const bool is_start = source.whole == setting_.start.whole && source.whole.contains(' ');
      const auto shown = is_start ? replace_all(text, source.whole, before(source.whole, " ")) : text;
      edit->gist += trim(source.line) == source.whole && !is_start
                        ? edit->text
                        : format("... {} ...", shown.empty() ? "(without " + source.whole + ")" : shown);
    }
    // From the bottom up, so that a line that is added moves none that is still to be changed.
    if (any_where(all, [](const Instruction& it) { return it.text.contains('\n'); }))
      std::ranges::stable_sort(all, std::greater{}, [](const Instruction& it) { return it.where.line; });
  }

  void change_conda_variable(const std::string& name) {
    Strings kept;
    for (const auto& origin : setting_.origins) {
      if (origin.kind == Origin::Kind::conda_variable && origin.variable == name && there_.contains(name) &&
          has(entries_of(name, there_.at(name)), origin.entry))
        add_once(kept, origin.entry);
    }
    const auto& python = *setup_.python;
    add_command(command_line({python.conda_tool.empty() ? "conda" : python.conda_tool, "env", "config",
                              "vars", kept.empty() ? "unset" : "set", "-p", python.prefix,
                              kept.empty() ? name : format("{}={}", name, join(kept, ":"))},
                             shell_));
  }

  std::string shell_command(const std::string& name, const Variables& variables) const {
    return variables.contains(name) ? set_variable(name, variables.at(name), shell_)
                                    : unset_variable(name, shell_);
  }

  void change_shell(const std::string& name) {
    const bool is_read_at_start = name.starts_with("LD_") || name.starts_with("PYTHON");
    const bool is_running_kernel = setting_.is_kernel && setting_.kind != Setting::Kind::kernel;
    if (is_running_kernel && !is_read_at_start) {
      rendered_.instructions.push_back(
          {Type::python, Actor::user, format("import os; os.environ.pop('{}', None)", name)});
    } else if (setup_.host.root.empty() && !is_running_kernel) {
      // What the module system has just changed is not to be put back.
      auto value = own_;
      for (const auto& origin : module_commands_.empty() ? std::vector<Origin>{} : setting_.origins) {
        if (any_where(module_commands_, [&](const std::string& it) {
              return !origin.module.empty() && has(words(it), origin.module);
            }))
          take_out(value, {origin.variable, origin.entry});
      }
      add_command(shell_command(name, value));
    } else if (rendered_.instructions.empty()) {
      rendered_.by_hand = is_running_kernel ? Actor::user : Actor::host;
    }
  }

  void add_command(std::string text) {
    rendered_.instructions.push_back({Type::command, Actor::user, std::move(text)});
  }

  const Setup& setup_;
  const Setting& setting_;
  Shell shell_;
  Variables own_, there_;  // the shell's and the work's, as they will be
  std::vector<Change> changes_;
  Strings in_shell_, in_conda_, at_launch_;  // variables
  Strings module_commands_, launch_settings_, kernel_settings_;
  std::string launcher_;
  Rendered rendered_;
};

}  // namespace

bool changes_setting(const Setup& setup, const Action& action) {
  const auto& setting = setup.setting;
  if (std::holds_alternative<action::Launch>(action))
    return setting.kind == Setting::Kind::script && !setting.start.line.empty();
  if (std::holds_alternative<action::SetVariable>(action))
    return setting.has_own_variables() || setting.is_kernel;
  return is_at_origin(action) || std::holds_alternative<action::AskForGpu>(action);
}

Rendered setting_instructions(const Setup& setup, const Actions& actions) {
  Editor editor(setup);
  for (const auto& action : actions) {
    if (changes_setting(setup, action)) std::visit(editor, action);
  }
  return std::move(editor).finish();
}

}  // namespace cuwhy
