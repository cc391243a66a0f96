// Activation as conda's `activate.py` does it. mamba and micromamba do the same.
#include "base/format.hpp"
#include "base/lists.hpp"
#include "base/path.hpp"
#include "base/shell.hpp"
#include "setting/reader.hpp"

namespace cuwhy {
namespace {

std::string option_value(const shell::Call& call, std::string_view letter, std::string_view name) {
  for (std::size_t i = 1; i < call.words.size(); ++i) {
    const auto& word = call.words[i];
    if (is_one_of(word, letter, name) && i + 1 < call.words.size()) return call.words[i + 1];
    if (before(word, "=") == name) return std::string(after(word, "="));
  }
  return "";
}

// A list of YAML's, in either of its forms.
Strings listed_under(std::string_view settings, std::string_view key) {
  Strings items;
  bool is_inside = false;
  for (const auto line : words(settings, "\r\n")) {
    const auto text = trim(before(line, "#"));
    const bool is_item = text.starts_with('-');
    if (!is_item && !text.empty()) is_inside = before(text, ":") == key;
    for (const auto item :
         is_inside ? words(is_item ? text.substr(1) : after(text, ":"), " [],'\"") : words(""))
      items.emplace_back(item);
  }
  return items;
}

std::int64_t level_of(const shell::State& state) {
  constexpr std::int64_t deepest = 100;
  const auto level =
      leading_number(state.value("CONDA_SHLVL")).value_or(state.value("CONDA_PREFIX").empty() ? 0 : 1);
  return std::clamp<std::int64_t>(level, 0, deepest);
}

std::string saved_name(std::int64_t level, std::string_view variable) {
  return format("__CONDA_SHLVL_{}_{}", level, variable);
}

}  // namespace

std::string SettingReader::conda_root(const std::string& program) const {
  const auto path = find_program(program).or_else([&] { return find_program(state_.value("CONDA_EXE")); });
  const auto root = path ? parent(files_.real_path(*path).value_or(*path), 2) : "";
  return !root.empty() && files_.is_directory(join_path(root, "conda-meta"))
             ? root
             : state_.value("MAMBA_ROOT_PREFIX");
}

// All of conda's settings files, the strongest first.
std::string SettingReader::conda_settings(const std::string& root) const {
  const auto home = state_.value("HOME");
  std::string text;
  for (const auto& path :
       {state_.value("CONDARC"), home + "/.condarc", home + "/.conda/.condarc",
        home + "/.config/conda/.condarc", root + "/.condarc", std::string("/etc/conda/.condarc")})
    text += files_.read_text(path).value_or("") + '\n';
  return text;
}

std::string SettingReader::conda_hook(const Call& call) const {
  if (file_name(call.words[0]) != "conda") {
    const auto root = option_value(call, "-r", "--root-prefix");
    return format("{}; conda {}", root.empty() ? ":" : "export MAMBA_ROOT_PREFIX=" + quote(root),
                  defines_function);
  }
  const auto root = conda_root(call.words[0]);
  const auto settings = lower(conda_settings(root));
  const auto wish = field(settings, "auto_activate", ':').or_else([&] {
    return field(settings, "auto_activate_base", ':');
  });
  const bool activates =
      !is_one_of(lower(state_.value("CONDA_AUTO_ACTIVATE") + state_.value("CONDA_AUTO_ACTIVATE_BASE")),
                 "false", "0") &&
      wish.value_or("true") == "true";
  return format(". {}{}", quote(join_path(root, "etc/profile.d/conda.sh")),
                activates ? "; conda activate base" : "");
}

shell::Status SettingReader::run_conda(const Call& call) {
  const auto& verb = call.words[1];
  const auto operands = call.from(1).operands();
  if (verb == defines_function) {
    has_conda_function_ = true;
    return Status::success;
  }
  if (verb.starts_with("shell") && has(call.words, "hook") && find_program(call.words[0]))
    return print(conda_hook(call));
  if (verb == "info" && has(call.words, "--base") && !conda_root(call.words[0]).empty())
    return print(conda_root(call.words[0]));
  if (verb == "run") {
    auto first = std::size_t{2};
    while (first < call.words.size() && call.words[first].starts_with('-'))
      first += is_one_of(call.words[first], "-n", "--name", "-p", "--prefix", "--cwd", "-r", "--root-prefix")
                   ? 2U
                   : 1U;
    Call own = call;
    own.words.resize(std::min(first, own.words.size()));
    const auto name = option_value(own, "-n", "--name") + option_value(own, "-p", "--prefix");
    in_other_process([&] {
      if (const auto root = conda_root(call.words[0]); files_.is_file(root + "/bin/conda"))
        state_.set_exported("CONDA_EXE", root + "/bin/conda");
      if (!name.empty()) activate_named(name, false);
      follow(call.from(first), true);
    });
    return Status::unknown;
  }
  if (!is_one_of(verb, "activate", "deactivate")) {
    print(doubt(Reason::output));
    return Status::unknown;
  }
  auto status = Status::success;
  if (verb == "activate") {
    status =
        activate_named(operands.empty() ? "base" : call.words[operands[0] + 1], has(call.words, "--stack"));
  } else if (const auto level = level_of(state_); level > 0) {
    const auto below = state_.value(format("CONDA_PREFIX_{}", level - 1));
    leave_conda();
    state_.set_exported("CONDA_SHLVL", std::to_string(std::max<std::int64_t>(level - 2, 0)));
    if (level > 1 && !below.empty()) activate_conda(below, false);
  }
  // A batch job does not inherit the function, and the program alone refuses to activate.
  return has_conda_function_ || kind_ == Origin::Kind::start_up ? status : lose_track(Reason::no_conda);
}

std::optional<std::string> SettingReader::find_environment(const std::string& name) const {
  const auto home = state_.value("HOME");
  const auto root = conda_root("conda");
  Strings places;
  if (name.contains('/') || name == "base") places = {name == "base" ? root : path_from_here(name)};
  if (places.empty()) {
    const auto listed = state_.value("CONDA_ENVS_PATH") + ':' + state_.value("CONDA_ENVS_DIRS");
    for (const auto folder : words(listed, ":")) places.push_back(join_path(folder, name));
    for (const auto& folder : listed_under(conda_settings(root), "envs_dirs"))
      places.push_back(join_path(
          substituted(folder.starts_with('~') ? home + folder.substr(1) : folder, state_.exported()), name));
    for (const auto& folder : {root, state_.value("MAMBA_ROOT_PREFIX"), home + "/.conda",
                               home + "/micromamba", home + "/.local/share/mamba"})
      places.push_back(format("{}/envs/{}", folder, name));
    const auto known = files_.read_text(home + "/.conda/environments.txt").value_or("");
    for (const auto line : words(known, "\r\n")) {
      if (file_name(line) == name) places.emplace_back(line);
    }
  }
  const auto* found = first_where(
      places, [&](const std::string& it) { return files_.is_directory(join_path(it, "conda-meta")); });
  return found != nullptr ? std::optional(tidy_path(*found)) : std::nullopt;
}

shell::Status SettingReader::activate_named(const std::string& name, bool stacks) {
  const auto prefix = find_environment(name);
  if (!prefix) return lose_track(shell::is_doubtful(name) ? Reason::value : Reason::file);
  activate_conda(*prefix, stacks);
  return Status::success;
}

std::vector<std::pair<JsonVariable, Origin::Kind>> SettingReader::conda_variables(
    const std::string& prefix) const {
  std::vector<std::pair<JsonVariable, Origin::Kind>> all;
  const auto add = [&](const std::string& path, const std::string& member, Origin::Kind kind) {
    for (auto& it : variables_in_json(path, files_.read_text(path).value_or(""), member)) {
      std::erase_if(all, [&](const auto& earlier) { return earlier.first.name == it.name; });
      if (it.value != "***unset***") all.emplace_back(std::move(it), kind);
    }
  };
  for (const auto& path : files_.glob(prefix, "etc/conda/env_vars.d/*"))
    add(path, "", Origin::Kind::activation);
  add(join_path(prefix, "conda-meta/state"), "env_vars", Origin::Kind::conda_variable);
  return all;
}

void SettingReader::read_conda_scripts(const std::string& prefix, std::string_view folder) {
  auto scripts = files_.glob(prefix, format("etc/conda/{}/*.sh", folder));
  if (folder == "deactivate.d") std::ranges::reverse(scripts);
  const auto outer = std::exchange(kind_, Origin::Kind::activation);
  in_function([&] {
    for (const auto& script : scripts) read_file(script);
  });
  kind_ = outer;
}

void SettingReader::leave_conda() {
  const auto prefix = state_.value("CONDA_PREFIX");
  if (prefix.empty() || shell::is_doubtful(prefix)) return;
  read_conda_scripts(prefix, "deactivate.d");
  for (const auto& [variable, kind] : conda_variables(prefix)) {
    const auto saved = saved_name(level_of(state_) - 1, variable.name);
    state_.variables.erase(variable.name);
    if (state_.variables.contains(saved)) state_.set_exported(variable.name, state_.value(saved));
    forget_absent(variable.name);
  }
  state_.variables.erase("CONDA_PREFIX");
  state_.variables.erase("CONDA_DEFAULT_ENV");
  auto entries = entries_of("PATH", state_.value("PATH"));
  std::erase(entries, prefix + "/bin");
  state_.set_exported("PATH", join(entries, ":"));
}

std::string SettingReader::conda_name(const std::string& prefix) const {
  const auto root = conda_root("conda");
  const bool is_base =
      root.empty() ? files_.is_directory(join_path(prefix, "envs"))
                   : files_.real_path(root).value_or(root) == files_.real_path(prefix).value_or(prefix);
  if (is_base) return "base";
  return file_name(parent(prefix)) == "envs" ? std::string(file_name(prefix)) : prefix;
}

void SettingReader::activate_conda(const std::string& prefix, bool stacks) {
  const auto name = conda_name(prefix);
  const auto old = state_.value("CONDA_PREFIX");
  const auto level = level_of(state_);
  // The new folder takes the old one's place on PATH.
  auto entries = entries_of("PATH", state_.value("PATH"));
  const auto place = stacks ? entries.end() : std::ranges::find(entries, old + "/bin");
  if (place != entries.end() && !old.empty()) {
    *place = prefix + "/bin";
  } else {
    entries.insert(entries.begin(), prefix + "/bin");
  }
  state_.set_exported("PATH", join(entries, ":"));
  // For the environment that is active already, only the scripts run again.
  if (old == prefix) {
    read_conda_scripts(prefix, "deactivate.d");
    return read_conda_scripts(prefix, "activate.d");
  }
  if (!stacks) leave_conda();
  if (!old.empty()) state_.set_exported(format("CONDA_PREFIX_{}", level), old);
  state_.set_exported("CONDA_PREFIX", prefix);
  state_.set_exported("CONDA_SHLVL", std::to_string(level + 1));
  state_.set_exported("CONDA_DEFAULT_ENV", name);
  for (const auto& [variable, kind] : conda_variables(prefix)) {
    if (state_.variables.contains(variable.name))
      state_.set_exported(saved_name(level, variable.name), state_.value(variable.name));
    set_from_json(variable, variable.value, kind);
  }
  read_conda_scripts(prefix, "activate.d");
}

}  // namespace cuwhy
