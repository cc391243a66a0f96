// Who gave a shell its variables. A login is read again from its start-up files, and each line that brings an
// entry which is really there is that entry's origin.
#include "base/lists.hpp"
#include "base/path.hpp"
#include "catalog/components.hpp"
#include "setting/modules.hpp"
#include "setting/reader.hpp"

namespace cuwhy {
namespace {

bool holds_nvidias(const FileSystem& files, const Origin& origin) {
  if (origin.variable == "PATH") return files.is_program(join_path(origin.entry, "ptxas"));
  return any_where(files.list(origin.entry).value_or(Strings{}), [](const std::string& it) {
    return parse_library_name(it).component != nullptr || it == "libstdc++.so.6";
  });
}

// The last is the one that new lines are added to.
Strings start_up_paths(const FileSystem& files, const shell::State& state, std::string_view shell,
                       bool is_interactive) {
  const auto in_home = [&](std::string_view name) { return join_path(state.value("HOME"), name); };
  Strings paths = {"/etc/profile"};
  if (shell == "zsh") {
    const auto folder = state.value("ZDOTDIR").empty() ? in_home("") : state.value("ZDOTDIR");
    paths = {"/etc/zsh/zshenv",
             join_path(folder, ".zshenv"),
             "/etc/zsh/zprofile",
             "/etc/zprofile",
             join_path(folder, ".zprofile"),
             join_path(folder, is_interactive ? ".zshrc" : ".zlogin")};
  } else if (shell == "fish") {
    paths = files.glob("/etc/fish/conf.d", "*.fish");
    append(paths, files.glob(in_home(".config/fish/conf.d"), "*.fish"));
    append(paths, {"/etc/fish/config.fish", in_home(".config/fish/config.fish")});
  } else if (shell.ends_with("csh")) {
    paths = files.glob("/etc/profile.d", "*.csh");
    append(paths, {"/etc/csh.cshrc", in_home(".login"),
                   in_home(files.is_file(in_home(".tcshrc")) ? ".tcshrc" : ".cshrc")});
  } else {
    const Strings profiles = {in_home(".bash_profile"), in_home(".bash_login"), in_home(".profile")};
    if (const auto* first = first_where(profiles, [&](const std::string& it) { return files.is_file(it); }))
      paths.push_back(*first);
    // A terminal that is no login reads this alone.
    if (is_interactive) append(paths, {"/etc/bash.bashrc", in_home(".bashrc")});
  }
  return paths;
}

void log_in(const Outset& outset, SettingReader& reader) {
  reader.read_listed_variables("/etc/environment", Origin::Kind::start_up);
  reader.read_start_up_files(file_name(value_of(outset.variables, "SHELL")), true);
  for (const auto* name : {"CONDA_PREFIX", "VIRTUAL_ENV"}) {
    if (const auto active = value_of(outset.variables, name); is_absolute(active)) reader.activate(active);
  }
}

// Of `$(some command)/lib`, the end is known, and is taken as enough if no other line accounts for the entry.
void add_likely_lines(const std::vector<Origin>& lines, Setting& setting) {
  for (const auto& inherited : std::vector(setting.origins)) {
    if (!setting.origins_of({inherited.variable, inherited.entry}).empty()) continue;
    for (auto line : lines) {
      const auto end = shell::after_doubts(line.entry);
      if (line.variable != inherited.variable || !shell::is_doubtful(line.entry) || end.empty() ||
          !inherited.entry.ends_with(end))
        continue;
      line.entry = inherited.entry;
      setting.origins.push_back(std::move(line));
    }
  }
}

std::vector<Origin> add_login(const Outset& outset, const std::string& prefix, Setting& setting) {
  SettingReader reader(outset, login_variables(outset.variables), Origin::Kind::start_up);
  reader.keep_all_origins();
  log_in(outset, reader);
  auto origins = reader.setting().origins;
  for (const auto& path : setting.is_kernel ? kernels_for(outset, prefix) : Strings{}) {
    const auto starts = starts_of_kernel(
        {outset.files, login_variables(outset.variables), outset.working_folder, outset.module_command},
        path);
    if (starts) append(origins, starts->front().setting.origins);
  }
  for (const auto& origin : origins) {
    const auto is_its_entry = [&](const Origin& it) {
      return it.kind == Origin::Kind::inherited && it.variable == origin.variable && it.entry == origin.entry;
    };
    if (origin.kind != Origin::Kind::inherited && any_where(setting.origins, is_its_entry))
      add_once(setting.origins, origin);
  }
  for (auto& module : setting.modules) {
    const auto* same = module.is_inherited
                           ? find_by(reader.setting().modules, &EnvironmentModule::name, module.name)
                           : nullptr;
    for (const auto& loading : same != nullptr ? same->loadings : std::vector<EnvironmentModule::Loading>{})
      add_once(module.loadings, loading);
  }
  setting.start_up_files = reader.setting().start_up_files;
  return origins;
}

void add_modules(const Outset& outset, const Variables& variables, Setting& setting) {
  for (const auto& [name, description] : module_descriptions(outset, variables)) {
    auto* module = find_by(setting.modules, &EnvironmentModule::name, name);
    for (const auto line : module != nullptr ? words(description, "\n") : words("")) {
      // prepend_path("NAME","VALUE"), or prepend-path NAME VALUE
      const auto parts = words(line, " \t\"(),:{}");
      const auto variable = std::ranges::find_first_of(parts, traced_variables());
      if (variable == parts.end() || parts[0].starts_with("remove") || parts[0].starts_with("unset"))
        continue;
      for (const auto& entry : entries_of(*variable, value_of(variables, *variable))) {
        if (!any_where(parts, [&](std::string_view it) {
              return it == entry || (is_absolute(it) && tidy_path(it) == tidy_path(entry));
            }))
          continue;
        const Origin origin{Origin::Kind::module, std::string(*variable), entry, {}, name};
        add_once(setting.origins, origin);
        if (module->other_releases.empty() && holds_nvidias(outset.files, origin))
          module->other_releases = other_releases(outset, variables, name);
      }
    }
  }
}

}  // namespace

void SettingReader::become_interactive() {
  options_ += 'i';
  state_.set("PS1", "$ ");
}

void SettingReader::read_start_up_files(std::string_view shell, bool is_interactive) {
  const auto paths = start_up_paths(files_, state_, shell, is_interactive);
  if (is_interactive) {
    become_interactive();
    setting_.start_up_files = {paths.back()};
    // Other shells read .profile too, and could not read what is added.
    if (const auto profile = join_path(state_.value("HOME"), ".bash_profile"); has(paths, profile))
      setting_.start_up_files.push_back(profile);
  }
  if (shell != "bash") become_shell(shell);
  state_.is_login = true;
  const auto outer = std::exchange(kind_, Origin::Kind::start_up);
  for (const auto& path : paths) {
    if (files_.is_file(path) && !has(files_read_, files_.in_real_folder(path)))
      read_file(files_.in_real_folder(path));
    state_.flow = shell::Flow::onward;
  }
  kind_ = outer;
}

Variables login_variables(const Variables& variables) {
  Variables kept = {{"PATH", "/usr/local/bin:/usr/bin:/bin"}};
  for (const auto& [name, value] : variables) {
    const bool is_of_modules = name.starts_with("LMOD_") || name.starts_with("MODULE");
    if (is_of_modules || is_one_of(name, "HOME", "USER", "LOGNAME", "SHELL", "TERM", "ZDOTDIR"))
      kept.emplace(name, value);
  }
  return kept;
}

Start start_of_login(const Outset& outset, const std::string& prefix) {
  SettingReader reader(outset, login_variables(outset.variables), Origin::Kind::start_up);
  log_in(outset, reader);
  if (!prefix.empty()) reader.activate(prefix);
  return reader.here();
}

void trace_origins(const Outset& outset, const Variables& variables, const std::string& prefix,
                   Setting& setting) {
  if (setting.kind == Setting::Kind::shell || setting.kind == Setting::Kind::process) {
    const SettingReader reader(outset, variables, Origin::Kind::inherited);
    setting.origins = reader.setting().origins;
    setting.modules = reader.setting().modules;
  }
  // Of PATH, only the folders that supply a compiler are anyone's business.
  const auto is_private = [&](const Origin& it) {
    return it.variable == "PATH" && !holds_nvidias(outset.files, it);
  };
  std::erase_if(setting.origins, is_private);
  const bool inherits = find_by(setting.origins, &Origin::kind, Origin::Kind::inherited) != nullptr ||
                        any_where(setting.modules, &EnvironmentModule::is_inherited);
  const auto lines = inherits && setting.kind != Setting::Kind::image ? add_login(outset, prefix, setting)
                                                                      : std::vector<Origin>{};
  add_modules(outset, variables, setting);
  add_likely_lines(lines, setting);
  std::erase_if(setting.origins, is_private);
}

}  // namespace cuwhy
