#include "render/installers.hpp"

#include "base/lists.hpp"

namespace cuwhy {
namespace {

using Installer = Python::Installer;

Installer installer_for(const Setup& setup, Manager manager) {
  const auto own = setup.python ? setup.python->installer : Installer::pip;
  if (manager == Manager::conda) return own == Installer::pixi ? own : Installer::conda;
  return own == Installer::uv ? own : Installer::pip;
}

Strings with(Strings words, const std::vector<Strings>& more) {
  for (const auto& part : more) append(words, part);
  return words;
}

Strings start_of_call(const Setup& setup, Manager manager, bool installs) {
  // A text's paths may be stale, or of another machine.
  const bool knows_paths = !setup.knowledge.is_hearsay;
  auto python = knows_paths && setup.python ? *setup.python : Python{};
  if (!knows_paths && setup.python) {
    python.conda_tool = setup.python->conda_tool;
    python.executable = setup.python->executable;  // an application's own, from its folder
  }
  if (knows_paths && !setup.python && !setup.packages.empty()) python.prefix = setup.packages[0].folder;
  switch (installer_for(setup, manager)) {
    case Installer::uv:
      return with({"uv", "pip", installs ? "install" : "uninstall"},
                  {flag_with("--python", python.executable)});
    case Installer::pixi:
      return with({"pixi", installs ? "add" : "remove"},
                  {flag_with("-m", python.project.value_or(Project{}).manifest)});
    case Installer::conda:
      return with({python.conda_tool.empty() ? "conda" : python.conda_tool, installs ? "install" : "remove"},
                  {setup.setting.is_typed_in_cell || setup.host.is_image_file() ? Strings{"-y"} : Strings{},
                   flag_with("-p", python.prefix), installs ? Strings{"-c", "conda-forge"} : Strings{}});
    default: break;
  }
  Strings call = {"pip"};
  if (!python.executable.empty())
    call = python.has_pip ? Strings{python.executable, "-m", "pip"}
                          : Strings{"pip", "--python", python.executable};
  return with(call, {installs ? Strings{"install"} : Strings{"uninstall", "-y"}});
}

Strings flags_for(Installer installer, action::Install::Way way) {
  using enum action::Install::Way;
  if (way == resolve || installer == Installer::pixi) return {};
  if (way == upgrade) return {"--upgrade"};
  if (installer == Installer::conda) return {"--force-reinstall"};
  const bool is_uv = installer == Installer::uv;
  Strings flags = {is_uv ? "--reinstall" : "--force-reinstall"};
  if (way == with_all) return flags;
  flags.emplace_back("--no-deps");
  if (way != again) flags.emplace_back(is_uv ? "--no-cache" : "--no-cache-dir");
  if (way == from_source) flags.emplace_back("--no-build-isolation");
  if (way == as_copies && is_uv) append(flags, {"--link-mode", "copy"});
  return flags;
}

}  // namespace

Strings flag_with(const char* name, const std::string& value) {
  return value.empty() ? Strings{} : Strings{name, value};
}

InstallerCall installer_call(const Setup& setup, const Action& action) {
  const auto overriding =
      setup.python && setup.python->refuses_changes && setup.python->kind == Python::Kind::system
          ? Strings{"--break-system-packages"}
          : Strings{};
  if (const auto* remove = std::get_if<action::Remove>(&action))
    return {remove->manager, installer_for(setup, remove->manager),
            with(start_of_call(setup, remove->manager, false), {overriding, remove->packages}), true};
  const auto& install = std::get<action::Install>(action);
  const auto installer = installer_for(setup, install.manager);
  const auto wanted = install.is_editable ? Strings{"-e", std::string(after(install.requirements[0], " @ "))}
                                          : install.requirements;
  InstallerCall call{install.manager, installer,
                     with(start_of_call(setup, install.manager, true),
                          {overriding, flags_for(installer, install.way), wanted, install.held})};
  // Other packages must still come from the usual index.
  for (const auto& index : install.indexes)
    append(call.words, {index.is_flat    ? "--find-links"
                        : index.is_alone ? "--index-url"
                                         : "--extra-index-url",
                        index.url});
  // uv stops at the first index that has a package's name, whatever its versions.
  if (installer == Installer::uv && has(call.words, "--extra-index-url"))
    append(call.words, {"--index-strategy", "unsafe-best-match"});
  call.variables = install.variables;
  if (install.cuda) call.variables["CONDA_OVERRIDE_CUDA"] = install.cuda->first(2).str();
  return call;
}

}  // namespace cuwhy
