#include "report/purposes.hpp"

#include "base/lists.hpp"
#include "catalog/components.hpp"
#include "render/system.hpp"
#include "report/phrases.hpp"
#include "setup/queries.hpp"

namespace cuwhy {
namespace {

std::string_view pattern_of(Aim aim) {
  using enum Aim;
  switch (aim) {
    case leave_search_path: return "Take {paths} off {name}";
    case leave_preload: return "Take {paths} out of LD_PRELOAD";
    case lead_search_path: return "Put {paths} first on {name}";
    case try_without_path: return "Try without LD_LIBRARY_PATH, which is how another copy usually gets in";
    case add_to_path: return "Add the folder that holds the library to {name}, and start the program again";
    case launch_fitting: return "Launch with the copy that fits, changing nothing";
    case lead_with_wheels:
      return "Put the folders of NVIDIA's wheels, such as nvidia/cudnn/lib, first on LD_LIBRARY_PATH";
    case start_first: return "Start {first} before {last} is imported, at the top of your program";
    case preload_wheels:
      return "Have {first} load NVIDIA's wheels ({version} and later), before the session is created";
    case use_tool: return "Use the {name} in {paths}";
    case set_variable: return "Set {name} to {paths}";
    case leave_user_site: return "Keep your user site out of this environment";
    case unload_module: return "Unload {names}";
    case swap_module: return "Swap {name} for {paths}";
    case ask_for_gpu: return "Ask Slurm for a GPU, with --gres=gpu:1";
    case restart_kernel: return "Restart the kernel";
    case restart_process: return "Start the program again";
    case rename_shadow: return "Rename {paths}, or start Python in another folder";
    case unset: return "Unset {name}";
    case choose_gpus: return "Hide that GPU from the program";
    case drop_repeats: return "Name each GPU once in {name}";
    case drop_flags: return "Take {names} out of {paths}";
    case see_memory: return "See what holds the memory, and end it or choose another GPU";
    case reserve_less: return "Keep {titles} from reserving most of the GPU as they start";
    case start_with_gpus: return "{option}";
    case hook_fitting: return "Make this environment load the copy that fits, for good";
    case borrow: return "The copy is borrowed from {paths}, and must stay there";
    case install_again: return "Install {names} again";
    case install_as_copies: return "Install the packages again, as copies that need no cache";
    case install_for_framework: return "Install the {titles} that {parties} can use";
    case install_fitting: return "Install a {titles} that fits: {version} or later";
    case install_for_cuda: return "Install {titles} for CUDA {version}";
    case install_required: return "Install the required {titles}";
    case put_back: return "Install {parties}, the release for {names}";
    case install_companions: return "Install {names} for {parties}";
    case with_companions: return "Take {names} to match";
    case restore_conda: return "Put conda's {parties} back in place of what pip has installed over it";
    case install_builds: return "Install {parties}";
    case install_for_libraries: return "Install {parties}, which works with the libraries that you have";
    case install_for_driver: return "Install {parties}, for driver {version} or later";
    case install_toolkit: return "Install CUDA {version}{with_cudnn}, beside any other";
    case conda_libstdcxx: return "Take a newer libstdc++ from conda-forge";
    case conda_runtime: return "Take the runtime from conda-forge";
    case conda_zlib: return "Take it from conda-forge";
    case arm_build:
      return "Install a CUDA build of {first} made for this ARM machine (for a Jetson, NVIDIA's for its "
             "JetPack), or compile one";
    case jetson_build:
      return "Install {first} as built for this JetPack; then check again, since it may want more of "
             "NVIDIA's libraries";
    case compile_extension: return "Compile {names} against {parties}";
    case compile_for_gpu: return "Compile {name} again with CUDA turned on, which needs nvcc";
    case compile_program: return "Compile {name} again for this GPU, with an nvcc of CUDA {version}";
    case swap_twins: return "Take the CUDA {version} builds of {names}";
    case take_from_conda: return "Take {names} from conda-forge{for_cuda}";
    case make_link: return "Give {paths} the name that the linker looks for";
    case install_later: return "Install {name} {version} or later, which starts without a toolkit";
    case remove_stale: return "Remove {names}, which has no release that matches";
    case remove_intruder: return "Remove {names}, so that the other copy loads";
    case remove_twins: return "Remove {names}, which would be in the way";
    case override_refusal: return "This overrides the system's protection of its own Python";
    case own_environment:
      return "These packages are not yours to change, so make an environment of your own for {parties}";
    case retire_record: return "Move the stale record out of the way";
    case new_environment: return "Make a new environment with Python {version} for {parties}";
    case ask_for_build: return "Ask for the build of {parties} with CUDA, by {name}";
    case assume_cuda:
      return "Where there is no GPU, create the environment with CONDA_OVERRIDE_CUDA={version}";
    case hold_back: return "Hold {name} below {version}";
    case use_extra: return "Install it with [{name}], which suits this machine";
    case load_once_installed:
      return "Once that is installed, `cuwhy fix --apply` has the framework load NVIDIA's wheels";
    case change_base: return "Build on {names}";
    case upgrade_driver: return "Upgrade the driver{to_version}, and restart{whose_driver}";
    case install_driver: return "Install NVIDIA's driver, and restart{whose_driver}";
    case load_module: return "Load the kernel module{whose_driver}; if that fails, `sudo dmesg` says why";
    case block_nouveau: return "Keep nouveau from loading, and restart{whose_driver}";
    case restart: return "Restart, so that the new driver's kernel module loads";
    case join_group: return "Join the group {name}, and log in again";
    case open_devices:
      return "Open the devices to everyone; to make that last, take NVreg_DeviceFileMode out of "
             "/etc/modprobe.d";
    case install_libcuda: return "Install the libraries of driver {version}{whose_driver}";
    case install_jetpack: return "Install JetPack's driver again{whose_driver}";
    case upgrade_jetpack: return "Move to a later JetPack, which is where a Jetson's driver comes from";
    case match_driver: return "Bring all the driver's packages to one release, and restart{whose_driver}";
    case follow_cure:
    case mend_machine: return "{advice}{whose_driver}";
    case tell_administrators:
      return "Tell the cluster's administrators, who alone can mend this, and use another node{with_driver}";
    case make_devices: return "Create the device files";
    case make_readable: return "Have its owner let everyone read {paths}";
    case move_aside: return "Move the file out of the way";
    case leave_compat: return "Move the compat package aside, so that the host's driver loads";
    case install_runtime: return "Install Microsoft's latest Visual C++ Redistributable for x64";
    case supply_zlib:
      return "Put a 64-bit zlibwapi.dll beside cuDNN's files, or move to cuDNN 8.9.5 or later, which does "
             "without";
    case install_from_system: return "Install the system's {name}";
    case other_build: return "Get a build of {name} for {parties}{elsewhere}, or compile one";
    case install_nvcc:
      return "Install the CUDA {version} toolkit, or load its module, and set CUDA_HOME to it";
    case catalog_ends:
      return "Note that cuwhy's catalog ends at {name} {version}, so a later release may serve too";
    case cudnn_for_cuda: return "That library is usually cuDNN: install its build for CUDA {version}";
    case follow_hint:
    case standing_remedy: return "{advice}";
  }
  std::unreachable();
}

std::string_view words_for_option(action::StartWith option) {
  using enum action::StartWith;
  switch (option) {
    case slurm: return "Ask Slurm for a GPU, with --gres=gpu:1 on srun or sbatch";
    case apptainer: return "Start the container with --nv";
    case kubernetes: return "Give the container a limit of nvidia.com/gpu: 1";
    case podman: return "Give the container the GPUs as CDI devices";
    case docker:
      return "Start the container with --gpus all, which needs NVIDIA's container toolkit on the host";
    case compute: return "Start the container with NVIDIA_DRIVER_CAPABILITIES=compute,utility";
    case afresh:
      return "Start the container again; to keep this from recurring, give it its GPUs as CDI devices";
    case no_label:
      return "Start the container without SELinux's label, or in the group that owns /dev/nvidiactl";
    case shared_memory:
      return "Start the container with --shm-size=1g (in Kubernetes, an emptyDir of medium Memory at "
             "/dev/shm)";
    case locked_memory:
      return "Start the container with --ulimit memlock=-1 (in Kubernetes, give it the capability IPC_LOCK)";
    case adapters:
      return "Give the container the devices in /dev/infiniband (in Kubernetes, through an RDMA device "
             "plugin)";
  }
  std::unreachable();
}

std::string option_words(const Actions& actions) {
  const auto options = all_of_type<action::StartWith>(actions);
  return options.empty() ? "" : std::string(words_for_option(options[0]));
}

std::string whose_driver(const Setup& setup, const Actions& actions) {
  const auto steps = all_of_type<action::SystemStep>(actions);
  if (steps.empty()) return "";
  if (setup.platform().is_windows() ||
      (setup.host.wsl && steps[0].kind != action::SystemStep::Kind::install_package))
    return " (in Windows)";
  if (!setup.host.root.empty() || steps[0].is_outside) return " (on the host)";
  const bool is_general = steps[0].kind > action::SystemStep::Kind::install_module;
  return distribution_of(setup.host) != nullptr || is_general
             ? ""
             : format(" (the command is {}'s)", distributions().front().title);
}

std::string advice_for(const Purpose& purpose) {
  if (purpose.cure != nullptr) {
    auto text = purpose.cure->says;
    for (const auto& [name, value] : purpose.blanks) text = replace_all(text, format("<<{}>>", name), value);
    return text;
  }
  if (purpose.aim == Aim::follow_hint) return find_signature(purpose.names[0])->hint;
  if (!is_one_of(purpose.aim, Aim::standing_remedy, Aim::mend_machine)) return "";
  const auto own = kind_info(purpose.kind).remedy;
  return own.empty() ? find_cause(purpose.kind.cause)->remedy
                     : fill(own, {{"subject", join(purpose.names, ", ")},
                                  {"version", purpose.version.value_or(Version{}).str()}});
}

std::string purpose_words(const Setup& setup, const Purpose& purpose, const Actions& actions) {
  constexpr std::size_t most_titles = 3;
  constexpr std::size_t most_names = 3;
  constexpr std::size_t most_paths = 2;
  const auto name = purpose.names.empty() ? "" : purpose.names.front();
  Strings titles;
  for (const auto& it : purpose.names) titles.push_back(framework_title(title_of(it)));
  Strings paths;
  for (const auto& path : purpose.paths) paths.push_back(short_path(setup, path));
  Strings parties;
  for (const auto& party : purpose.parties) parties.push_back(describe(party));
  const auto* framework = find_installed(setup, name);
  const auto version = purpose.version ? purpose.version->str() : "";
  const auto& elsewhere = extension_traits(name).elsewhere;
  if (parties.empty()) parties = {version.empty() ? "this machine" : "CUDA " + version};
  return fill(
      pattern_of(purpose.aim),
      {{"name", name},
       {"names", purpose.names.size() > most_names ? format("{} and {} more", name, purpose.names.size() - 1)
                                                   : join_prose(purpose.names)},
       {"first", titles.empty() ? "" : titles.front()},
       {"last", titles.empty() ? "" : titles.back()},
       {"titles", titles.size() > most_titles ? "libraries" : join_prose(titles)},
       {"parties", join_prose(parties)},
       {"paths", paths.empty() || paths.size() > most_paths ? "the libraries' folders" : join_prose(paths)},
       {"version", version},
       {"to_version", version.empty() ? "" : format(" to {} or later", version)},
       {"with_cudnn",
        framework != nullptr && framework->cudnn ? format(" with cuDNN {}", framework->cudnn->value) : ""},
       {"for_cuda", version.empty() ? "" : ", built for CUDA " + version},
       {"elsewhere", elsewhere.empty() ? "" : format(" (its makers keep more at {})", elsewhere)},
       {"with_driver", version.empty() ? "" : format(", with driver {} or later", version)},
       {"whose_driver", whose_driver(setup, actions)},
       {"option", option_words(actions)},
       {"advice", std::string(trim(advice_for(purpose), "."))}});
}

std::string for_image_file(const Setup& setup, const Actions& actions) {
  const auto steps = render(setup, actions).instructions;
  const bool needs_cuwhy = has_action<action::Launch>(actions);
  const bool needs_build = find_by(steps, &Instruction::type, Instruction::Type::dockerfile) != nullptr;
  return std::string(needs_build ? ", at the end of the image's Dockerfile" : "") +
         (needs_cuwhy ? " (with cuwhy in the image)" : "");
}

// What cannot be typed on an image's host has to be said.
std::string for_container(const Setup& setup, const Actions& actions) {
  if (setup.host.is_image_file()) return for_image_file(setup, actions);
  Strings settings;
  for (const auto& [name, value, goes_first] : all_of_type<action::SetVariable>(actions))
    settings.push_back(!value       ? "no " + name
                       : goes_first ? format("{} first on {}", *value, name)
                                    : name + '=' + *value);
  for (const auto& [name, entry] : all_of_type<Stray>(actions)) {
    if (setup.setting.origins_of({name, entry}).empty())
      settings.push_back(name.ends_with("PATH") ? format("{} off {}", entry, name) : "no " + name);
  }
  auto text = settings.empty() ? "" : ": start the container with " + join_prose(settings);
  if (has_action<action::Launch>(actions) || has_action<action::Hook>(actions))
    text += format(" (with `cuwhy {}`, in the running container)",
                   has_action<action::Launch>(actions) ? "run" : "fix --apply");
  return text;
}

// A kernel has no shell, and keeps what it has loaded.
std::string for_kernel(const Setup& setup, const Fix& fix) {
  if (!setup.setting.is_kernel || fix.actions.empty() || fix.safety == Safety::system) return "";
  const auto is_inherited = [&](const Stray& it) {
    return setup.setting.inherits(it) && !any_where(setup.setting.origins_of(it), [](const Origin* origin) {
             return origin->kind == Origin::Kind::kernel;
           });
  };
  const auto is_loaded_for_jupyter = [&](const action::ChangeModule& it) {
    return find_by(setup.setting.modules, &EnvironmentModule::name, it.name)->is_inherited;
  };
  auto strays = all_of_type<Stray>(fix.actions);
  for (const auto& it : all_of_type<action::Overrule>(fix.actions)) strays.push_back(it.stray);
  const bool is_read_at_start = any_where(strays, [](const Stray& it) {
    return it.variable.starts_with("LD_") || it.variable.starts_with("PYTHON");
  });
  if ((is_read_at_start && any_where(strays, is_inherited)) ||
      any_where(all_of_type<action::ChangeModule>(fix.actions), is_loaded_for_jupyter))
    return "; then start Jupyter itself again, from a new shell";
  const bool needs_spec = has_action<action::SetVariable>(fix.actions) && render(setup, fix.actions).by_hand;
  return std::string(needs_spec ? ", under `env` in the kernel's spec" : "") + "; then restart the kernel";
}

// A change of a manifest that no command can make has to be said.
std::string for_manifest(const Setup& setup, const Actions& actions) {
  const auto changes = all_of_type<action::ChangeProject>(actions);
  if (changes.empty() || !changes[0].by_hand) return "";
  const auto& project = *setup.python->project;
  Strings wanted;
  for (const auto& [entry, index] : changes[0].additions)
    add_once(wanted,
             requirement_text(entry.wanted) + (index ? " from " + index->url : " from the usual index"));
  Strings edits;
  if (!wanted.empty()) edits.push_back("ask for " + join_prose(wanted));
  for (const auto& entry : changes[0].removals) {
    if (!any_where(changes[0].additions,
                   [&](const auto& it) { return it.entry.wanted.name == entry.wanted.name; }))
      add_once(edits, "take out " + entry.wanted.name);
  }
  if (!project.general_index.empty())
    edits.push_back(format("give the index {} `explicit = true`", project.general_index));
  for (const auto& spec : setup.declaration ? changes[0].conda : Strings{})
    edits.push_back("ask for " + spec);
  if (setup.declaration)
    return format(". cuwhy finds no line for that, so {} wherever its packages are named", join(edits, "; "));
  const auto tool = setup.python->installer;
  return format(". No command can do that to {}, so there {}; then run `{}`",
                short_path(setup, project.manifest), join(edits, "; "),
                tool == Python::Installer::uv     ? "uv sync --reinstall"
                : tool == Python::Installer::pixi ? "pixi reinstall"
                                                  : "poetry lock && poetry sync");
}

}  // namespace

std::string fix_summary(const Setup& setup, const Fix& fix) {
  Strings parts;
  for (const auto& purpose : fix.purposes) {
    auto& part = parts.emplace_back(purpose_words(setup, purpose, fix.actions));
    if (parts.size() > 1) part[0] = lower(part[0]);
  }
  const auto is_loading = [](const Purpose& it) {
    return is_one_of(it.aim, Aim::launch_fitting, Aim::lead_with_wheels, Aim::hook_fitting, Aim::follow_cure);
  };
  const bool then_loads = (has_action<action::Hook>(fix.actions) || has_action<action::Launch>(fix.actions) ||
                           has_action<action::LeadWithWheels>(fix.actions)) &&
                          !any_where(fix.purposes, is_loading);
  return join(parts, "; ") + (then_loads ? "; then have the framework load NVIDIA's wheels" : "") +
         for_manifest(setup, fix.actions) +
         (setup.host.root.empty() ? "" : for_container(setup, fix.actions)) + for_kernel(setup, fix);
}

}  // namespace cuwhy
