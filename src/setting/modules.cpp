#include "setting/modules.hpp"

#include "base/lists.hpp"
#include "base/path.hpp"
#include "base/process.hpp"
#include "base/version.hpp"
#include "setting/reader.hpp"

namespace cuwhy {
namespace {

// The subcommands that only print code for the shell.
bool prints_code(std::string_view verb) {
  return is_one_of(verb, "load", "add", "try-load", "try-add", "load-any", "unload", "rm", "del", "swap",
                   "switch", "sw", "purge", "use", "unuse", "reset", "restore", "is-loaded", "is-avail");
}

bool leaves_shell_alone(std::string_view verb) {
  return is_one_of(verb, "list", "li", "avail", "av", "show", "display", "spider", "whatis", "help", "save");
}

// `ml A -B` loads A and unloads B. With a subcommand, it is `module`.
std::vector<shell::Call> spelled_out(const shell::Call& call) {
  const auto operands = call.operands();
  const auto first = operands.empty() ? "" : call.words[operands[0]];
  // These are Lmod's too, and are not followed.
  const bool is_other_verb = is_one_of(first, "r", "refresh", "update", "delete");
  if (call.words[0] == "module" || call.words.size() == 1 || prints_code(first) ||
      leaves_shell_alone(first) || is_other_verb)
    return {call};
  shell::Call unload{{"module", "unload"}, {nullptr, nullptr}};
  shell::Call load{{"module", "load"}, {nullptr, nullptr}};
  for (std::size_t i = 1; i < call.words.size(); ++i) {
    const bool goes = call.words[i].starts_with('-') && !call.words[i].starts_with("--");
    (goes ? unload : load).words.push_back(call.words[i].substr(goes ? 1 : 0));
    (goes ? unload : load).sources.push_back(call.sources[i]);
  }
  std::vector calls = {unload, load};
  std::erase_if(calls, [](const shell::Call& it) { return it.words.size() == 2; });
  return calls;
}

// What these name would be loaded or run in the module system's own process.
bool injects_code(std::string_view name) {
  return is_one_of(name, "LD_PRELOAD", "LD_AUDIT", "BASH_ENV", "ENV", "MODULERCFILE", "MODULES_SITECONFIG",
                   "LMOD_PACKAGE_PATH", "LMOD_RC", "MODULES_PAGER", "LMOD_PAGER", "PAGER") ||
         name.starts_with("LUA_") || name.starts_with("TCL");
}

std::optional<Captured> ask(const Outset& outset, Variables variables, const Strings& arguments) {
  constexpr std::chrono::seconds patience(20);
  if (outset.module_command.empty()) return std::nullopt;
  std::erase_if(variables, [](const auto& it) { return injects_code(it.first); });
  for (const auto& [name, value] : outset.variables) {
    if (injects_code(name) && !name.starts_with("LD_")) variables[name] = value;
  }
  // Lmod writes a cache of its own whenever looking has taken longer than this.
  variables["LMOD_SHORT_TIME"] = "86400";
  variables["LMOD_REDIRECT"] = "no";
  variables["LMOD_COLORIZE"] = "no";
  Strings words = {outset.module_command, "sh"};
  append(words, arguments);
  auto answer = capture({outset.module_command, words, variables, outset.working_folder}, patience);
  return answer && !answer->ending.timed_out ? std::optional(*std::move(answer)) : std::nullopt;
}

// The shell code for `module ARGUMENTS`. Nothing for a subcommand that may write, or if there is no answer.
std::optional<std::string> module_code(const Outset& outset, const Variables& variables,
                                       const Strings& arguments) {
  const auto* verb = first_where(arguments, [](const std::string& it) { return !it.starts_with('-'); });
  const auto answer =
      verb != nullptr && prints_code(*verb) ? ask(outset, variables, arguments) : std::nullopt;
  if (!answer) return std::nullopt;
  return answer->output + (answer->ending.succeeded() ? "\ntrue\n" : "\nfalse\n");
}

}  // namespace

std::string find_module_command(const FileSystem& files, const Variables& variables) {
  for (const auto* name : {"LMOD_CMD", "MODULES_CMD"}) {
    if (auto path = value_of(variables, name); is_absolute(path) && files.is_program(path)) return path;
  }
  // Modules 3 and 4.0 name only their folder.
  const auto home = value_of(variables, "MODULESHOME");
  return is_absolute(home)
             ? files.find_program("modulecmd", join_path(home, "bin") + ":/usr/bin", "/").value_or("")
             : "";
}

std::optional<Variables> after_module_command(const Outset& outset, const Variables& variables,
                                              const Strings& words) {
  SettingReader reader(outset, variables, Origin::Kind::script);
  return reader.perform(words) == shell::Status::success ? std::optional(reader.here().variables)
                                                         : std::nullopt;
}

Strings loaded_modules(const Variables& variables) {
  const auto list = value_of(variables, "LOADEDMODULES");
  const auto names = words(list, ":");
  return {names.begin(), names.end()};
}

// Both systems head each module's part with its file.
std::map<std::string, std::string> module_descriptions(const Outset& outset, const Variables& variables) {
  const auto names = loaded_modules(variables);
  const auto list = value_of(variables, "_LMFILES_");
  const auto files = words(list, ":");
  Strings arguments = {"show"};
  append(arguments, names);
  const auto answer =
      !names.empty() && names.size() == files.size() ? ask(outset, variables, arguments) : std::nullopt;
  std::map<std::string, std::string> descriptions;
  std::string current;
  for (const auto line : answer ? words(answer->errors, "\n") : words("")) {
    if (const auto file = std::ranges::find(files, trim(line, " :")); file != files.end())
      current = names[static_cast<std::size_t>(file - files.begin())];
    if (!current.empty()) descriptions[current].append(line).push_back('\n');
  }
  return descriptions;
}

Strings other_releases(const Outset& outset, const Variables& variables, const std::string& module) {
  const auto family = parent(module);
  const auto answer = module.contains('/') ? ask(outset, variables, {"-t", "avail", family}) : std::nullopt;
  Strings releases;
  for (const auto line : answer ? words(answer->errors, "\n") : words("")) {
    const std::string name(before(before(line, "("), " "));
    if (parent(name) == family && !name.ends_with('/') && name != module) add_once(releases, name);
  }
  std::ranges::stable_sort(releases, std::greater{},
                           [](const std::string& it) { return Version::parse(file_name(it)); });
  return releases;
}

shell::Status SettingReader::run_modules(const Call& call) {
  auto status = Status::success;
  for (const auto& step : spelled_out(call)) status = run_module(step);
  return status;
}

shell::Status SettingReader::run_module(const Call& call) {
  // Each takes a tenth of a second or more.
  constexpr int most_calls = 64;
  const auto operands = call.operands();
  if (operands.empty() || leaves_shell_alone(call.words[operands[0]])) return Status::unknown;
  if (any_where(call.words, shell::is_doubtful)) return lose_track(Reason::value);
  const auto variables = state_.exported();
  const auto earlier = loaded_modules(variables);
  const Outset there{files_, outset_.variables,
                     files_.is_directory(state_.folder) ? state_.folder : outset_.working_folder,
                     outset_.module_command};
  const auto code =
      ++module_calls_ <= most_calls ? module_code(there, variables, call.from(1).words) : std::nullopt;
  if (!code) return lose_track(outset_.module_command.empty() ? Reason::no_modules : Reason::command);
  const auto outer = std::exchange(kind_, Origin::Kind::module);
  const auto preloads = state_.value("LD_PRELOAD");
  read_text(*code);
  kind_ = outer;
  // The module system was not given the old value.
  if (!preloads.empty() && state_.value("LD_PRELOAD") != preloads)
    state_.set_exported("LD_PRELOAD", state_.value("LD_PRELOAD") + ':' + preloads);
  for (const auto& name : traced_variables()) {
    const auto old = entries_of(name, value_of(variables, name));
    for (const auto& entry : entries_of(name, state_.value(name))) {
      if (!has(old, entry)) add_once(by_modules_, entry);
    }
  }
  has_conda_function_ = has_conda_function_ || state_.functions.contains("conda");
  note_modules(call, earlier);
  return state_.status;
}

void SettingReader::note_modules(const Call& call, const Strings& earlier) {
  const auto loaded = loaded_modules(state_.exported());
  auto& modules = setting_.modules;
  if (guesses_ == 0)
    std::erase_if(modules, [&](const EnvironmentModule& it) { return !has(loaded, it.name); });
  auto operands = call.operands();
  const auto verb = call.words[operands[0]];
  operands.erase(operands.begin());
  const bool loads =
      verb.contains("load") ? !verb.starts_with("un") && !verb.starts_with("is") : verb.contains("add");
  for (const auto& name : loaded) {
    const auto* named = !loads ? nullptr : first_where(operands, [&](std::size_t it) {
      return name == call.words[it] || name.starts_with(call.words[it] + '/');
    });
    if (named == nullptr && has(earlier, name)) continue;
    const auto* word = named != nullptr ? call.sources[*named] : nullptr;
    // A word that stands for several cannot be taken out for one of them.
    if (word != nullptr && *named + 1 < call.sources.size() && call.sources[*named + 1] == nullptr)
      word = nullptr;
    auto source = excerpt_here(word, true);
    if (word != nullptr && !source.line.empty()) {
      source.piece = spelling_of(*script_, word->span);
      source.pieces = source.stand_in.empty() ? 1 : static_cast<int>(operands.size());
    }
    if (find_by(modules, &EnvironmentModule::name, name) == nullptr) modules.push_back({name});
    add_once(find_by(modules, &EnvironmentModule::name, name)->loadings,
             EnvironmentModule::Loading{std::move(source), kind_ == Origin::Kind::start_up});
  }
}

}  // namespace cuwhy
