#include "prove/replay.hpp"

#include "base/editing.hpp"
#include "base/lists.hpp"
#include "render/instructions.hpp"
#include "setting/modules.hpp"
#include "setting/reader.hpp"
#include "survey/entering.hpp"

namespace cuwhy {
namespace {

std::map<std::string, std::string> edited_texts(const FileSystem& files, const Setup& setup,
                                                const Rendered& rendered) {
  std::map<std::string, std::string> texts;
  const auto text_of = [&](const std::string& path) -> std::string& {
    return texts.try_emplace(path, files.read_text(path).value_or("")).first->second;
  };
  for (const auto& step : rendered.instructions) {
    if (step.type != Instruction::Type::edit) continue;
    auto& text = text_of(step.where.name.substr(setup.host.root.size()));
    const auto pieces = split(text, "\n");
    Strings lines(pieces.begin(), pieces.end());
    if (step.where.line <= lines.size()) lines[step.where.line - 1] = step.text;
    text = join(lines, "\n");
  }
  for (const auto& path : rendered.appended.empty() ? Strings{} : setup.setting.start_up_files)
    text_of(files.in_real_folder(path)) += '\n' + join(rendered.appended, "\n");
  return texts;
}

bool holds(const Variables& variables, const std::string& name, const std::string& entry) {
  return variables.contains(name) && has(entries_of(name, variables.at(name)), entry);
}

class Replay {
 public:
  Replay(const Examined& examined, const Variables& intended)
      : present_(examined.input.variables), intended_(intended) {}

  bool is_as_meant(const FileSystem& files, const Start& before, const Start& after) const {
    const auto python_of = [&](const Start& it) {
      return it.program.empty()
                 ? files.find_program("python", value_of(it.variables, "PATH"), it.working_folder)
                       .value_or("")
                 : it.program;
    };
    const auto is_new = [&](const Unfollowed& it) {
      return find_by(before.setting.unfollowed, &Unfollowed::where, it.where) == nullptr;
    };
    if (python_of(before) != python_of(after) || any_where(after.setting.unfollowed, is_new)) return false;
    return std::ranges::all_of(traced_variables(), [&](const std::string& name) {
      return name == "PATH" || is_as_meant(name, before.variables, after.variables);
    });
  }

 private:
  bool is_as_meant(const std::string& name, const Variables& before, const Variables& after) const {
    for (const auto& entry : before.contains(name) ? entries_of(name, before.at(name)) : Strings{}) {
      // Jupyter leaves the name of an unset variable in a value, where it is no folder.
      if (entry.starts_with('$')) continue;
      const bool is_to_go = holds(present_, name, entry) && !holds(intended_, name, entry);
      if (holds(after, name, entry) == is_to_go) return false;
    }
    // An earlier line's value may show once a later one is gone.
    return shell::is_search_path(name) || !after.contains(name) || holds(before, name, after.at(name)) ||
           holds(intended_, name, after.at(name));
  }

  const Variables& present_;
  const Variables& intended_;
};

// A module system may also unload what stood on the one that goes.
bool keeps_other_modules(const Setting& setting, const Actions& actions, const Variables& intended) {
  const auto changes = all_of_type<action::ChangeModule>(actions);
  const auto loaded = loaded_modules(intended);
  return !any_where(setting.modules, [&](const EnvironmentModule& it) {
    const bool was_asked_for =
        any_where(it.loadings, [](const auto& loading) { return !loading.source.piece.empty(); });
    const auto is_its_release = [&](const std::string& name) {
      return before(name, "/") == before(it.name, "/");
    };
    return was_asked_for && !any_where(loaded, is_its_release) &&
           find_by(changes, &action::ChangeModule::name, it.name) == nullptr;
  });
}

// As the fix's commands leave the shell from which the script is started.
Variables shell_afterwards(const Outset& outset, const Setting& setting, const Actions& actions) {
  auto variables = outset.variables;
  for (const auto& change : all_of_type<action::ChangeModule>(actions)) {
    if (has(loaded_modules(variables), change.name))
      variables = after_module_command(outset, variables, change.words()).value_or(variables);
  }
  // A script overrules an entry at its own launch.
  const auto strays =
      setting.kind == Setting::Kind::script ? all_of_type<Stray>(actions) : strays_of(actions);
  for (const auto& stray : strays) {
    if (holds(variables, stray.variable, stray.entry)) take_out(variables, stray);
  }
  return variables;
}

}  // namespace

bool edits_do_as_meant(const Surveyor& surveyor, const Examined& examined, const Actions& actions,
                       const Variables& intended) {
  const auto& setting = examined.setup.setting;
  if (!keeps_other_modules(setting, actions, intended)) return false;
  const auto& files = surveyor.files();
  const auto rendered = render(examined.setup, actions);
  const auto texts = edited_texts(files, examined.setup, rendered);
  // conda's own command is believed, and an image has no login.
  const auto is_condas = [&](const Stray& it) {
    return any_where(setting.origins_of(it),
                     [](const Origin* origin) { return origin->kind == Origin::Kind::conda_variable; });
  };
  if (texts.empty() || any_where(all_of_type<Stray>(actions), is_condas) || !examined.input.is_live)
    return true;

  const auto edited = editing_file_system(files, texts);
  const auto now = outset_of(files, examined.input);
  const Outset later{*edited, shell_afterwards(now, setting, actions), now.working_folder,
                     now.module_command};
  const Replay replay(examined, intended);
  if (setting.has_own_variables()) {
    const auto starts = setting.kind == Setting::Kind::script
                            ? starts_of_script(later, setting.target)
                            : starts_of_kernel(later, setting.target).value_or(std::vector<Start>{});
    const auto* same =
        first_where(starts, [&](const Start& it) { return it.program == examined.input.target; });
    const Start before{.program = examined.input.target,
                       .variables = examined.input.variables,
                       .working_folder = examined.input.working_folder,
                       .setting = setting};
    return same != nullptr && replay.is_as_meant(files, before, *same);
  }
  const auto prefix = setting.kind == Setting::Kind::environment && examined.setup.python
                          ? examined.setup.python->prefix
                          : "";
  return replay.is_as_meant(files, start_of_login(now, prefix), start_of_login(later, prefix));
}

}  // namespace cuwhy
