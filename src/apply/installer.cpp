#include "apply/installer.hpp"

#include "apply/dry_run.hpp"
#include "base/file_system.hpp"
#include "base/lists.hpp"
#include "base/path.hpp"
#include "base/process.hpp"
#include "plan/goal.hpp"
#include "render/installers.hpp"
#include "render/instructions.hpp"
#include "setup/dependencies.hpp"
#include "setup/queries.hpp"
#include "survey/packages.hpp"

namespace cuwhy {
namespace {

Result<Command> installer_command(const InstallerCall& call, Variables variables) {
  auto words = call.words;
  const auto manager = call.manager;
  for (const auto& [name, value] : call.variables) variables.try_emplace(name, value);
  const auto files = host_file_system();
  const auto find = [&](const std::string& name) {
    return name.empty() ? std::nullopt
                        : files->find_program(name, value_of(variables, "PATH"), current_folder());
  };
  auto program = find(words[0]);
  // conda and mamba are often shell functions, which leave their program's path in a variable.
  for (const auto& name : {value_of(variables, "MAMBA_EXE"), value_of(variables, "CONDA_EXE"),
                           std::string("micromamba"), std::string("mamba"), std::string("conda")}) {
    if (!program && manager == Manager::conda) program = find(name);
  }
  if (!program) return fail(format("{} is not on PATH, so the plan cannot be applied here", words[0]));
  words[0] = *program;
  if (manager == Manager::conda) words.emplace_back("--yes");
  Command command{*program, std::move(words), variables};
  if (manager != Manager::pip) return command;
  // With any of these the packages would land outside the environment, and so outside the backup.
  for (const auto* name : {"PIP_TARGET", "PIP_PREFIX", "PIP_ROOT"}) {
    if (!value_of(variables, name).empty() && call.installer != Python::Installer::uv)
      return fail(format("{} is set, so pip would not install into this environment; unset it", name));
  }
  command.variables["PIP_USER"] = "0";
  return command;
}

Result<Captured> ask_installer(Command command, const Strings& options) {
  append(command.arguments, options);
  auto result = capture(command, std::chrono::hours(1));
  if (interrupted()) return fail("it was interrupted");
  if (!result) return fail(format("cannot start {}: {}", command.program, result.error().message));
  return result;
}

// What one call would do.
Result<Announcements> dry_run(const Command& command, const InstallerCall& call, const Python& python) {
  constexpr std::size_t longest_complaint = 600;
  const auto manager = call.manager;
  const bool is_uv = call.installer == Python::Installer::uv;
  auto read = manager == Manager::conda ? read_conda_report : is_uv ? read_uv_report : read_pip_report;
  auto result =
      ask_installer(command, manager == Manager::conda ? Strings{"--dry-run", "--json"}
                             : is_uv ? Strings{"--dry-run", "--color", "never", "--output-format", "json"}
                                     : Strings{"--dry-run", "--quiet", "--report", "-"});
  const auto lacks = [&](std::string_view option) {
    return result && !result->ending.succeeded() && result->errors.contains(option);
  };
  if (is_uv && lacks("'--output-format'")) {
    read = read_uv_text;
    result = ask_installer(command, {"--dry-run", "--color", "never"});
    if (result) result->output = result->errors;
  }
  if (!result) return fail(result.error());
  if (lacks("no such option: --")) {
    return fail(
        format("this pip is too old to say what it would change (--dry-run came with 22.2). Upgrade it with "
               "`{} -m pip install --upgrade pip`",
               quote(python.executable)));
  }
  if (!result->ending.succeeded()) {
    const auto said = trim(result->errors.empty() ? result->output : result->errors);
    const auto ending = said.substr(said.size() - std::min(said.size(), longest_complaint));
    return fail("the installer's dry run failed: " + replace_all(ending, "\n", " "));
  }
  auto announced = read(result->output);
  if (!announced)
    return fail("cuwhy does not understand the report of the installer's dry run: " +
                announced.error().message);
  return announced;
}

void note_move(std::vector<PackageMove>& moves, Manager manager, const Announced& announced) {
  auto* move = find_by(moves, &PackageMove::name, announced.name);
  if (move == nullptr) move = &moves.emplace_back(announced.name, manager, Strings{}, Strings{});
  if (!announced.is_installed || !move->after) return;
  move->after->push_back(announced.release);
  if (announced.release.empty()) move->after.reset();
}

// pip and uv move a dependency from under an installed package without a word. conda does not, but it may
// drop a package that it finds in the way.
Result<> check_requirements(const std::vector<Package>& packages, const std::vector<PackageMove>& moves,
                            const Strings& named) {
  for (const auto& package : packages) {
    const auto* own = find_by(moves, &PackageMove::name, package.name);
    const bool is_dropped = own != nullptr && own->after && own->after->empty() && !has(named, package.name);
    if (is_dropped && (framework_of_package(package.name) != nullptr || package.name == "python" ||
                       find_extension(package.name) != nullptr))
      return fail(format("the installer would remove {}", package.name));
    for (const auto& it :
         own == nullptr && is_pips(package) ? package.requirements : std::vector<Dependency>{}) {
      const auto* move = it.is_needed() ? find_by(moves, &PackageMove::name, it.name) : nullptr;
      const auto* present = first_where(
          packages, [&](const Package& other) { return other.name == it.name && is_pips(other); });
      if (move == nullptr || !move->after || move->after->empty() || present == nullptr) continue;
      const auto release = before(move->after->back(), "-");
      if (meets(present->version, it) != Answer::no && meets(release, it) == Answer::no)
        return fail(format("the installer would change {} to {}, and {} requires {}", it.name, release,
                           package.name, it.clauses));
    }
  }
  return {};
}

}  // namespace

Result<std::vector<PackageMove>> rehearse(const Setup& setup, const Variables& variables,
                                          const Actions& actions, const Strings& keep) {
  std::vector<PackageMove> moves;
  Strings removed;
  for (const auto& remove : all_of_type<action::Remove>(actions)) {
    for (const auto& name : remove.packages)
      note_move(moves, remove.manager, {removed.emplace_back(normalise_package_name(name))});
  }
  for (const auto& action : actions) {
    const auto call = installer_call(setup, action);
    // pip and uv remove only what they are told to.
    if (call.manager == Manager::pip && call.removes) continue;
    const auto command = installer_command(call, variables);
    const auto announced = command ? dry_run(*command, call, *setup.python) : fail(command.error());
    if (!announced) return fail(announced.error());
    for (const auto& it : *announced) note_move(moves, call.manager, it);
  }
  if (moves.empty()) return moves;
  const auto packages = survey_packages(*host_file_system(), *setup.python, setup.host).list;
  for (const auto& package : packages) {
    const auto name = normalise_package_name(package.name);
    const auto* move = find_by(moves, &PackageMove::name, name);
    if (move == nullptr) continue;
    if (is_kept(name, keep))
      return fail(format("the installer would also change {}, which is to be kept", name));
    const bool is_here = is_one_of(package.folder, setup.python->site, setup.python->prefix);
    if (!is_here && package.is_in_use() && has(removed, name))
      return fail(format("{} is installed outside this environment, in {}", name, package.folder));
    if (is_here && move->manager == Manager::pip && package.where.name.ends_with(".egg-info"))
      return fail(format("{} has no record of its files, so replacing it could not be undone", name));
  }
  if (const auto held = check_requirements(packages, moves, named_packages(actions)); !held)
    return fail(held.error());
  return moves;
}

Result<> run_installer(const Setup& setup, const Variables& variables, const Actions& actions) {
  for (const auto& action : actions) {
    const auto call = installer_call(setup, action);
    const auto command = installer_command(call, variables);
    if (!command) return fail(command.error());
    const auto ending = supervise(*command, {.listen = [](Stream, std::string_view bytes) {
      std::ignore = write_stream(Stream::errors, bytes);
    }});
    if (interrupted()) return fail("it was interrupted");
    if (ending && ending->succeeded()) continue;
    const auto lack =
        lack_of_room(setup.python->site).or_else([&] { return lack_of_room(setup.python->prefix); });
    return fail(
        format("`{}` failed{}", command_line(call.words, shell_of(setup)), lack ? ", and " + *lack : ""));
  }
  return {};
}

}  // namespace cuwhy
