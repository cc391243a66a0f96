// The builtins that change a shell, and the few programs whose output is plain from their arguments.
#include "base/format.hpp"
#include "base/lists.hpp"
#include "base/path.hpp"
#include "shell/interpreter.hpp"

namespace cuwhy::shell {
namespace {

// "/" stays.
std::string_view without_last_slashes(std::string_view path) {
  return path.substr(0, std::max<std::size_t>(path.find_last_not_of('/') + 1, 1));
}

}  // namespace

Status Interpreter::print(std::string_view text, std::string_view end) {
  constexpr std::size_t longest_output = 1U << 16U;
  if (output_ && output_->size() < longest_output) output_->append(text).append(end);
  return Status::success;
}

std::optional<Status> Interpreter::run_builtin(const Call& call) {
  const auto& name = call.words[0];
  const auto rest = call.from(1);
  if (is_declaration(name)) return declare(call);
  if (const auto array = before(name, "["); name.contains("]=") && is_name(array))
    return compute(format("{}=", array));
  if (name == "printf" && call.words.size() > 2 && call.words[1] == "-v") return compute(call.words[2] + '=');
  if (name == "let") return compute(join(rest.words, " "));
  if (is_one_of(name, "source", ".")) return source(call);
  if (name == "eval") return evaluate(join(rest.words, " "));
  if (name == "set") return set_options(call);
  if (name == "shopt") return shell_option(call);
  if (name == "shift") return shift(call);
  if (name == "unset") return unset(call);
  if (is_one_of(name, "read", "getopts", "mapfile", "readarray")) return read_input(call);
  if (is_one_of(name, "cd", "pushd", "popd")) return change_folder(call);
  if (is_one_of(name, "test", "["))
    return test(
        std::span(rest.words).first(rest.words.size() - (name == "[" && !rest.words.empty() ? 1 : 0)));
  if (is_one_of(name, ":", "true", "false", "trap", "alias", "unalias", "umask", "ulimit", "wait",
                "complete") ||
      (name == "hash" && call.operands().empty()))
    return status_of(name != "false");
  if (is_one_of(name, "return", "exit")) return leave(name == "exit" ? Flow::exited : Flow::returned, call);
  if (is_one_of(name, "break", "continue"))
    return leave_loops(name == "break" ? Flow::out_of_loop : Flow::next_round, call);
  if (is_one_of(name, "builtin", "command", "exec") && !rest.words.empty() &&
      !rest.words[0].starts_with('-')) {
    const auto status = this->call(rest);
    if (name == "exec") state_.flow = Flow::exited;
    return status;
  }
  return run_printer(call);
}

Status Interpreter::evaluate(const std::string& text) {
  if (const auto first = before(trim(text), " "); is_doubtful(first) && !first.contains('='))
    return lose_track(Doubt::Reason::output);
  read_text(text);
  return state_.status;
}

Status Interpreter::shift(const Call& call) {
  auto& arguments = state_.arguments;
  for (auto count = call.words.size() == 1 ? 1 : leading_number(call.words[1]).value_or(1);
       count > 0 && arguments.size() > 1 && !is_doubtful(arguments[1]); --count)
    arguments.erase(arguments.begin() + 1);
  return Status::success;
}

Status Interpreter::unset(const Call& call) {
  for (const auto place : call.operands()) {
    const auto& name = call.words[place];
    if (name.contains('[')) {
      state_.set(std::string(before(name, "[")), doubt(Doubt::Reason::value));
    } else if (call.has_option('f')) {
      state_.functions.erase(name);
    } else {
      state_.variables.erase(name);
      note_change(name, nullptr);
    }
  }
  return Status::success;
}

Status Interpreter::read_input(const Call& call) {
  for (const auto place : call.operands()) {
    if (is_name(call.words[place])) state_.set(call.words[place], doubt(Doubt::Reason::value));
  }
  if (call.words[0] != "getopts") return Status::unknown;
  state_.set("OPTARG", doubt(Doubt::Reason::value));
  return state_.arguments.size() == 1 ? Status::failure : Status::unknown;
}

std::optional<Status> Interpreter::run_printer(const Call& call) {
  const auto name = file_name(call.words[0]);
  const auto operands = call.operands();
  const auto first = operands.empty() ? "" : call.words[operands[0]];
  if (name == "echo") return echo(call);
  if (name == "pwd")
    return print(call.has_option('P') ? files_.real_path(state_.folder).value_or(state_.folder)
                                      : state_.folder);
  if (name == "uname" && call.words.size() == 1) return print("Linux");
  if (name == "printf" && call.words.size() == 3 && is_one_of(call.words[1], "%s", "%s\\n"))
    return print(call.words[2], call.words[1] == "%s" ? "" : "\n");
  if (name == "whoami" && !state_.value("USER").empty()) return print(state_.value("USER"));
  if (operands.size() != 1) return std::nullopt;
  if (is_one_of(name, "which", "command", "type", "hash")) return look_for_command(call, first);
  const bool resolves =
      name == "realpath" ? !call.has_option('s') : name == "readlink" && call.has_option('f');
  if (!resolves && !is_one_of(name, "dirname", "basename")) return std::nullopt;
  if (is_doubtful(first)) return print(first);
  if (name == "dirname") return print(parent(without_last_slashes(first)));
  if (name == "basename") return print(file_name(without_last_slashes(first)));
  const auto real = files_.real_path(path_from_here(first));
  return real ? std::optional(print(*real)) : std::nullopt;
}

Status Interpreter::echo(const Call& call) {
  const auto is_option = [](const std::string& it) {
    return it.size() > 1 && it[0] == '-' && it.find_first_not_of("neE", 1) == std::string::npos;
  };
  const auto first = std::find_if_not(call.words.begin() + 1, call.words.end(), is_option);
  const auto options = join({call.words.begin() + 1, first}, "");
  const auto text = join({first, call.words.end()}, " ");
  const bool has_escapes = output_ && options.contains('e') && text.contains('\\');
  return print(has_escapes ? doubt(Doubt::Reason::output) : text, options.contains('n') ? "" : "\n");
}

Status Interpreter::declare(const Call& call) {
  const bool is_export = call.words[0] == "export";
  if (call.has_option('f') || call.has_option('F')) {
    for (auto& [name, function] : state_.functions)
      function.is_exported = function.is_exported || (is_export && has(call.words, name));
    return is_export ? Status::success : Status::unknown;
  }
  if (call.has_option('p')) {
    print(doubt(Doubt::Reason::output));
    return Status::unknown;
  }
  // A name that stands for another, or that zsh ties to another.
  if ((!is_export && call.has_option('n')) || call.has_option('T')) return lose_track(Doubt::Reason::syntax);
  const bool converts = call.has_option('i') || call.has_option('l') || call.has_option('u');
  const bool exports = is_export ? !call.has_option('n') : call.has_option('x');
  for (const auto place : call.operands()) {
    const auto& text = call.words[place];
    if (text.starts_with('+')) continue;
    const auto name = state_.true_name(trim(before(text, "="), "+"));
    // As in `export $(xargs < .env)`.
    if (is_doubtful(name)) return lose_track(Doubt::Reason::output);
    if (!is_export && call.words[0] != "readonly" && !call.has_option('g') && !locals_.empty())
      make_local(name, text.contains('=') && !before(text, "=").ends_with('+'));
    if (converts) state_.variables[name].converted = doubt(Doubt::Reason::value);
    const auto* word = call.sources[place];
    if (word != nullptr && word->is_array) {
      assign(*word, exports);
    } else if (text.contains('=')) {
      assign_text(text, word != nullptr && !word->assignment().empty() ? word : nullptr);
    }
    if (exports || is_export || call.has_option('x', '+')) state_.variables[name].is_exported = exports;
  }
  return Status::success;
}

void Interpreter::make_local(const std::string& name, bool has_value) {
  auto& saved = locals_.back();
  if (any_where(saved, [&](const auto& it) { return it.first == name; })) return;
  save(saved, name);
  const auto outer = state_.variables.find(name);
  if (outer == state_.variables.end()) return;
  outer->second.converted.clear();
  if (has_value) return;
  // dash keeps the outer value. bash hides it from the script, and still gives it to programs.
  if (state_.dialect == Dialect::other || outer->second.is_exported) {
    outer->second.values = {doubt(Doubt::Reason::value)};
  } else {
    state_.variables.erase(outer);
  }
}

Status Interpreter::source(const Call& call) {
  if (call.words.size() < 2) return Status::failure;
  auto path = path_from_here(call.words[1]);
  const auto search_path = call.words[1].contains('/') ? "" : state_.value("PATH");
  const auto folders = words(search_path, ":");
  if (const auto* folder = first_where(
          folders, [&](std::string_view it) { return files_.is_file(join_path(it, call.words[1])); }))
    path = join_path(*folder, call.words[1]);
  const auto outer = state_.arguments;
  if (call.words.size() > 2) state_.arguments = call.from(1).words;
  state_.arguments[0] = state_.dialect == Dialect::zsh ? call.words[1] : outer[0];
  state_.status = Status::success;
  read_file(files_.in_real_folder(path));
  if (call.words.size() > 2) state_.arguments = outer;
  state_.arguments[0] = outer[0];
  return state_.status;
}

Status Interpreter::set_options(const Call& call) {
  for (std::size_t i = 1; i < call.words.size(); ++i) {
    const auto& word = call.words[i];
    if (word == "--" || (!word.starts_with('-') && !word.starts_with('+'))) {
      state_.arguments.resize(1);
      append(state_.arguments, call.from(word == "--" ? i + 1 : i).words);
      break;
    }
    const bool is_named = word.ends_with('o') && i + 1 < call.words.size();
    if (word.contains('a') || (is_named && call.words[i + 1] == "allexport"))
      state_.exports_all = word[0] == '-';
    if (word.contains('u') || (is_named && call.words[i + 1] == "nounset"))
      state_.refuses_unset = word[0] == '-';
    if (is_named) ++i;
  }
  return Status::success;
}

// Options are not kept, so only the one that no script can change is known.
Status Interpreter::shell_option(const Call& call) {
  if (call.has_option('s') || call.has_option('u')) return Status::success;
  if (!call.has_option('q')) print(doubt(Doubt::Reason::output));
  const bool is_known =
      state_.dialect == Dialect::bash && call.operands().size() == 1 && has(call.words, "login_shell");
  return is_known ? status_of(state_.is_login) : Status::unknown;
}

Status Interpreter::change_folder(const Call& call) {
  constexpr auto stack = "DIRSTACK";
  const auto operands = call.operands();
  auto folder = has(call.words, "-") ? state_.value("OLDPWD")
                : operands.empty()   ? state_.value("HOME")
                                     : call.words[operands[0]];
  auto& pushed = state_.variables[stack].values;
  if (call.words[0] == "pushd") pushed.push_back(state_.folder);
  if (call.words[0] == "popd") {
    if (pushed.empty()) return Status::failure;
    folder = pushed.back();
    pushed.pop_back();
  }
  folder = is_doubtful(folder) ? folder : tidy_path(path_from_here(folder));
  state_.set("OLDPWD", state_.folder);
  // It may be made by the script, or be there only on the node.
  state_.folder = folder;
  return files_.is_directory(folder) ? Status::success : Status::unknown;
}

Status Interpreter::leave(Flow flow, const Call& call) {
  state_.flow = flow;
  if (call.words.size() == 1) return state_.status;
  // `$?` gives every failure as 1, so any other is left open.
  return is_one_of(call.words[1], "0", "1") ? status_of(call.words[1] == "0") : Status::unknown;
}

Status Interpreter::leave_loops(Flow flow, const Call& call) {
  if (loops_ == 0) return Status::success;
  const auto leave_so_many = [&](std::int64_t count) {
    state_.flow = flow;
    state_.loops_to_leave = static_cast<int>(std::min<std::int64_t>(count, loops_)) - 1;
  };
  const auto count = call.words.size() == 1 ? 1 : whole_number(call.words[1]).value_or(0);
  // One that is not known may be any.
  for (int guess = 1; count == 0 && guess < loops_; ++guess)
    choose(Status::unknown, [&] { leave_so_many(guess); }, [] {});
  leave_so_many(count == 0 ? loops_ : count);
  return Status::success;
}

}  // namespace cuwhy::shell
