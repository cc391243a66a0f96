// From a command to the program that does the work, through launchers, shells and other scripts.
#include "base/lists.hpp"
#include "base/path.hpp"
#include "setting/programs.hpp"
#include "setting/reader.hpp"

namespace cuwhy {
namespace {

// How likely a start is to be what the script is for.
namespace rank {
constexpr int aside = 0;  // pip, a version, a value for a variable
constexpr int program = 1;
constexpr int one_liner = 2;
constexpr int unknown = 3;
constexpr int without_gpu = 4;
constexpr int work = 5;
}  // namespace rank

// By the interpreter's own arguments, up to its script or module.
int rank_of(const Strings& arguments) {
  for (const auto& word : arguments) {
    if (is_one_of(word, "-c", "-")) return rank::one_liner;
    if (is_one_of(file_name(word), "pip", "pip3", "venv", "site", "-V", "--version")) return rank::aside;
    if (!word.starts_with('-')) break;
  }
  return rank::work;
}

bool is_systems(std::string_view program) {
  return is_within(program, "/usr/bin") || is_within(program, "/bin");
}

bool is_known_command(std::string_view name) {
  return is_interpreter_name(name) || is_plain_launcher(name) || starts_on_other_nodes(name) ||
         chooses_for_itself(name) || name == "cuwhy";
}

struct ShellOptions {
  std::string letters;
  std::size_t first_operand = 1;

  explicit ShellOptions(const Strings& command) {
    for (; first_operand < command.size() && command[first_operand].starts_with('-'); ++first_operand) {
      const auto& word = command[first_operand];
      if (word == "--login") letters += 'l';
      if (word.starts_with("--")) continue;
      letters += word;
      if (word.ends_with('o')) ++first_operand;
    }
  }
};

}  // namespace

void SettingReader::in_other_process(const std::function<void()>& work) {
  const auto outer = std::tuple(has_conda_function_, exports_conda_function_, options_);
  in_subshell(work);
  std::tie(has_conda_function_, exports_conda_function_, options_) = outer;
}

shell::Status SettingReader::start(const Call& call) {
  in_other_process([&] { follow(call, false); });
  if (output_) print(doubt(Reason::output));
  return Status::unknown;
}

void SettingReader::follow(const Call& call, bool is_launched) {
  if (call.words.empty()) return;
  const auto name = file_name(call.words[0]);
  if (is_launched && is_one_of(name, "conda", "mamba", "micromamba") && call.words.size() > 1)
    return void(run_conda(call));
  if (name == "env") return follow_env(call);
  if (is_plain_launcher(name) || starts_on_other_nodes(name) ||
      (is_one_of(name, "xargs", "parallel") && any_where(call.from(1).words, is_known_command)) ||
      (name == "cuwhy" && has(call.words, "run")))
    return follow_launcher(call);
  if (is_shell_name(name)) return follow_shell(call);
  if (is_one_of(name, "uv", "poetry", "pixi")) return follow_project_tool(call);
  if (chooses_for_itself(name))
    return is_one_of(name, "make", "sbatch") ? void() : note_unknown_start(call, Reason::elsewhere);
  const auto path = shell::is_doubtful(call.words[0]) ? std::nullopt : find_program(call.words[0]);
  auto arguments = call.from(1).words;
  if (!path) {
    const auto is_pythons = [](const std::string& it) { return it.ends_with(".py"); };
    if (is_interpreter_name(name) || is_launched || any_where(call.words, is_pythons) ||
        shell::is_doubtful(name))
      note_unknown_start(call, Reason::command);
    return;
  }
  const auto text = files_.read_text(*path, 4).value_or("");
  // A version manager's shim is asked later. Any other script of that name may set variables.
  const bool is_wrapper = text.starts_with("#!") && file_name(parent(*path)) != "shims";
  if (is_interpreter_name(name) && !is_wrapper) return note_start(call, *path, arguments, rank_of(arguments));
  if (const auto python = python_behind(files_, *path, state_.value("PATH"), state_.folder)) {
    arguments.insert(arguments.begin(), *path);
    return note_start(call, *python, arguments, rank_of(arguments));
  }
  if (is_systems(*path) && !is_interpreter_name(name)) return;
  if (text.starts_with("#!")) {
    begin_new_shell(call.words);
    return read_script(files_.in_real_folder(*path));
  }
  // It may be a launcher that is not known.
  if (const auto* python =
          first_where(arguments, [](const std::string& it) { return is_interpreter_name(file_name(it)); }))
    return follow(call.from(1 + static_cast<std::size_t>(python - arguments.data())), true);
  if (text == "\177ELF") note_start(call, *path, arguments, rank::program, false);
}

void SettingReader::follow_env(const Call& call) {
  std::size_t next = 1;
  for (; next < call.words.size(); ++next) {
    const auto& word = call.words[next];
    const bool has_value = next + 1 < call.words.size();
    if (is_one_of(word, "-u", "--unset") && has_value) {
      state_.variables.erase(call.words[++next]);
    } else if (is_one_of(word, "-C", "--chdir") && has_value) {
      state_.folder = path_from_here(call.words[++next]);
    } else if (is_one_of(word, "-i", "-", "--ignore-environment")) {
      state_.variables.clear();
    } else if (word.starts_with("--unset=") || word.starts_with("-u")) {
      state_.variables.erase(word.starts_with("-u") ? word.substr(2) : std::string(after(word, "=")));
    } else if (word.contains('=') && !word.starts_with('-')) {
      assign_word(word, call.sources[next]);
    } else if (word != "--") {
      break;
    }
  }
  follow(call.from(next), true);
}

void SettingReader::assign_word(const std::string& text, const shell::Word* word) {
  const std::string name(before(text, "="));
  state_.set_exported(name, std::string(after(text, "=")));
  note_change(name, word != nullptr && !word->assignment().empty() ? word : nullptr);
}

// Any word may be the program, or only an option's value, as in `srun -p test python`.
void SettingReader::follow_launcher(const Call& call) {
  const auto& all = call.words;
  std::optional<std::size_t> launched;
  for (std::size_t i = 1; i < all.size() && !launched; ++i) {
    const auto& word = all[i];
    if (word.starts_with("--container-image")) return note_unknown_start(call, Reason::elsewhere);
    if (all[i - 1] == "-x" && word.contains('=')) assign_word(word, call.sources[i]);
    if (word.starts_with("--export=") && !word.contains("ALL")) lose_track(Reason::command);
    for (const auto piece : word.starts_with("--export=") ? words(after(word, "="), ",") : words("")) {
      if (piece.contains('=')) assign_word(std::string(piece), nullptr);
    }
    if (word.starts_with('-') || (word == "run" && i == 1)) continue;
    const bool may_be_value = all[i - 1].starts_with('-') && all[i - 1] != "--" && !all[i - 1].contains('=');
    const auto path = find_program(word);
    if (is_known_command(file_name(word)) || (path && (!may_be_value || !is_systems(*path)))) launched = i;
  }
  const auto outer = std::exchange(is_mended_, is_mended_ || file_name(all[0]) == "cuwhy");
  launched ? follow(call.from(*launched), true) : note_unknown_start(call, Reason::command);
  is_mended_ = outer;
}

void SettingReader::become_shell(std::string_view command) {
  using enum shell::Dialect;
  const auto name = file_name(command);
  state_.dialect = name == "bash" ? bash : name == "zsh" ? zsh : other;
  for (const auto* own : {"BASH", "BASH_VERSION", "ZSH_VERSION"}) state_.variables.erase(own);
  if (name == "zsh") state_.set("ZSH_VERSION", "5");
  if (!is_one_of(name, "bash", "sh")) return;
  // /bin/sh is bash on some systems only.
  state_.set("BASH_VERSION", name == "bash" ? "5" : doubt(Reason::value));
  const auto path = is_absolute(command) ? std::string(command) : find_program(command);
  state_.set("BASH", name == "bash" && path ? *path : doubt(Reason::value));
}

void SettingReader::begin_new_shell(Strings arguments) {
  std::erase_if(state_.variables,
                [](const auto& it) { return !it.second.is_exported && it.first != "OSTYPE"; });
  std::erase_if(state_.functions, [](const auto& it) { return !it.second.is_exported; });
  state_.arguments = std::move(arguments);
  state_.exports_all = state_.refuses_unset = false;
  std::erase(options_, 'i');
  has_conda_function_ = exports_conda_function_ || state_.functions.contains("conda");
}

void SettingReader::prepare_shell(const Strings& command) {
  const auto name = file_name(command[0]);
  const auto letters = ShellOptions(command).letters;
  become_shell(command[0]);
  state_.is_login = false;
  if (letters.contains('i')) {
    become_interactive();
    if (const auto own = join_path(state_.value("HOME"), ".bashrc"); name == "bash" && files_.is_file(own))
      read_file(own);
  }
  if (letters.contains('l')) read_start_up_files(name, false);
  if (const auto first = state_.value("BASH_ENV"); files_.is_file(first)) read_file(first);
}

// A shell that is given a script takes its first line for a comment.
void SettingReader::follow_shell(const Call& call) {
  const auto [letters, first] = ShellOptions(call.words);
  if (first >= call.words.size()) return note_unknown_start(call, Reason::elsewhere);
  const auto& operand = call.words[first];
  const auto path = files_.in_real_folder(path_from_here(operand));
  const bool is_text = letters.contains('c');
  if (!is_text && !files_.is_file(path)) return note_unknown_start(call, Reason::file);
  auto arguments = call.from(is_text ? first + 1 : first).words;
  begin_new_shell(arguments.empty() ? Strings{call.words[0]} : std::move(arguments));
  prepare_shell(call.words);
  is_text ? read_text(operand) : read_file(path);
}

void SettingReader::read_script(const std::string& path) {
  const auto text = files_.read_text(path).value_or("");
  const auto header = words(text.starts_with("#!") ? before(text, "\n") : "", "#! \t\r");
  const auto shell =
      std::ranges::find_if(header, [](std::string_view it) { return is_shell_name(file_name(it)); });
  if (!header.empty() && shell == header.end()) return;
  prepare_shell(header.empty() ? Strings{"bash"} : Strings(shell, header.end()));
  read_file(path);
}

std::string SettingReader::doubt_at(const shell::Place& place) {
  doubts_.push_back({Reason::value, place});
  return shell::mark_of(doubts_.size() - 1);
}

void SettingReader::read_with_unknown_arguments(const std::string& path) {
  state_.arguments = {path, doubt_at({path})};
  read_script(path);
}

void SettingReader::follow_project_tool(const Call& call) {
  const auto verb = std::ranges::find(call.words, "run");
  if (verb == call.words.end()) return;
  auto first = static_cast<std::size_t>(verb - call.words.begin()) + 1;
  std::string prefix;
  for (auto folder = state_.folder; prefix.empty() && is_absolute(folder) && folder != parent(folder);
       folder = parent(folder)) {
    if (files_.is_file(join_path(folder, "pyproject.toml")) || files_.is_file(join_path(folder, "pixi.toml")))
      prefix = join_path(folder, file_name(call.words[0]) == "pixi" ? ".pixi/envs/default" : ".venv");
  }
  if (file_name(call.words[0]) == "uv" && !state_.value("UV_PROJECT_ENVIRONMENT").empty())
    prefix = path_from_here(state_.value("UV_PROJECT_ENVIRONMENT"));
  if (prefix.empty() || has(call.words, "--active")) prefix = state_.value("VIRTUAL_ENV");
  bool is_known = files_.is_directory(prefix) && first == 2;
  for (; first < call.words.size() && call.words[first].starts_with('-') && call.words[first] != "-m";
       ++first)
    is_known = is_known && is_one_of(call.words[first], "--", "--active", "--frozen", "--locked", "--no-sync",
                                     "--offline", "--no-dev", "-q", "--quiet");
  if (!is_known || first == call.words.size()) return note_unknown_start(call, Reason::elsewhere);
  if (file_name(call.words[0]) == "pixi") {
    activate_conda(prefix, true);
    state_.set_exported("CONDA_DEFAULT_ENV", doubt(Reason::value));  // the project's name
  } else {
    state_.set_exported("VIRTUAL_ENV", prefix);
    state_.set_exported("PATH", prefix + "/bin:" + state_.value("PATH"));
  }
  const auto rest = call.from(first);
  if (!rest.words[0].ends_with(".py") && rest.words[0] != "-m") return follow(rest, true);
  note_start(call, prefix + "/bin/python", rest.words, rank_of(rest.words));
}

void SettingReader::note_start(const Call& call, std::string program, Strings arguments, int its_rank,
                               bool is_python) {
  constexpr std::size_t most_starts = 256;
  if (starts_.size() == most_starts) return;
  auto start = here();
  auto& setting = start.setting;
  // Of PATH, only what comes before the program's own folder matters.
  std::erase_if(setting.unfollowed, [&](const Unfollowed& it) {
    const auto holds_it = [&](const std::string& folder) {
      return files_.is_program(join_path(folder, call.words[0]));
    };
    return it.variable == "PATH" && !program.empty() &&
           (call.words[0].contains('/') || has(it.ahead, parent(program)) || any_where(it.ahead, holds_it));
  });
  setting.start = excerpt_here(call.sources[0], false);
  if (call.sources[0] == nullptr) setting.start.line.clear();
  setting.start.whole = setting.start.line.empty()
                            ? ""
                            : spelling_of(*script_, {call.sources[0]->span.begin, std::string::npos});
  if (any_where(start.variables, [](const auto& it) { return hides_gpu(it.first, it.second); }))
    its_rank = std::min(its_rank, rank::without_gpu);
  std::erase_if(arguments, shell::is_doubtful);
  start.program = std::move(program);
  start.arguments = std::move(arguments);
  start.is_python = is_python;
  starts_.emplace_back(output_ ? rank::aside : its_rank, std::move(start));
}

void SettingReader::note_unknown_start(const Call& call, Reason reason) {
  const auto count = starts_.size();
  note_start(call, "", {}, rank::unknown);
  if (starts_.size() == count) return;
  auto& setting = starts_.back().second.setting;
  setting.unfollowed.push_back({reason_of(reason), setting.start.where, "PATH"});
}

std::vector<Start> SettingReader::starts() {
  std::ranges::reverse(starts_);
  std::ranges::stable_sort(starts_, std::greater{}, &std::pair<int, Start>::first);
  std::vector<Start> all;
  for (auto& [its_rank, start] : starts_) {
    const auto is_same = [&](const Start& it) {
      return it.program == start.program &&
             std::ranges::all_of(traced_variables(), [&](const std::string& name) {
               return it.variables.contains(name) == start.variables.contains(name) &&
                      value_of(it.variables, name) == value_of(start.variables, name);
             });
    };
    auto* same = first_where(all, is_same);
    // One fix is to mend both.
    for (const auto& origin : same != nullptr ? start.setting.origins : std::vector<Origin>{})
      add_once(same->setting.origins, origin);
    if (its_rank > rank::aside && same == nullptr) all.push_back(std::move(start));
  }
  // A script that starts nothing is meant to be sourced.
  if (!any_where(all, &Start::is_python)) all.push_back(here());
  return all;
}

}  // namespace cuwhy
