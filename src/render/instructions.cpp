#include "render/instructions.hpp"

#include "base/lists.hpp"
#include "base/path.hpp"
#include "base/utf8.hpp"
#include "catalog/frameworks.hpp"
#include "render/edits.hpp"
#include "render/images.hpp"
#include "render/installers.hpp"
#include "render/projects.hpp"
#include "render/system.hpp"
#include "setup/queries.hpp"

namespace cuwhy {
namespace {

using Instructions = std::vector<Instruction>;
using Type = Instruction::Type;

// A fix for an unpacked image is typed on the host, where the image's paths name other files. So each
// command is either held inside the image or left out. For an image file, it is a line of a Dockerfile.
// In a container one is root, and there is seldom a sudo.
bool takes_sudo(const Setup& setup, const std::string& path) {
  const auto holds_it = [&](std::string_view folder) { return is_within(path, folder); };
  return setup.host.container == Host::Container::none && setup.host.root.empty() &&
         setup.host.home != "/root" && !holds_it(setup.host.home) &&
         any_where(std::array{"/usr", "/lib", "/lib64"}, holds_it);
}

class Renderer {
 public:
  Renderer(const Setup& setup, const Action& action)
      : setup_(setup), action_(action), shell_(shell_of(setup)), is_image_(!setup.host.root.empty()) {}

  Instructions operator()(const action::Install& install) const {
    if (install.requirements.empty()) return {};
    const auto call = installer_call(setup_, action_);
    return inside(call.words, call.variables);
  }
  Instructions operator()(const action::Remove& /*remove*/) const {
    return inside(installer_call(setup_, action_).words);
  }

  Instructions operator()(const action::ChangeProject& change) const {
    Instructions all;
    for (const auto& text : project_commands(*setup_.python, change, is_image_ ? Shell::posix : shell_))
      append(all, is_image_ ? inside({"sh", "-c", text}) : command(text));
    return all;
  }

  Instructions operator()(const action::InstallToolkit& toolkit) const {
    action::Install install{Manager::conda, {format("cudatoolkit={}", toolkit.cuda.first(2))}};
    if (toolkit.cudnn) install.requirements.push_back(format("cudnn={}", toolkit.cudnn->first(2)));
    return inside(installer_call(setup_, install).words);
  }

  Instructions operator()(const action::NewEnvironment& environment) const {
    const std::string folder = setup_.host.is_image_file() ? environment_in_image : "gpu-env";
    return environment.installs.front().manager == Manager::conda
               ? make_conda_environment(environment.installs.front(), folder)
               : make_venv(environment, folder);
  }

  Instructions operator()(const action::SetVariable& it) const {
    if (is_image_) return {};
    return command(!it.value       ? unset_variable(it.name, shell_)
                   : it.goes_first ? prepend_variable(it.name, *it.value, shell_)
                                   : set_variable(it.name, *it.value, shell_));
  }

  Instructions operator()(const action::Launch& launch) const {
    auto words = launch.command;
    if (setup_.setting.kind == Setting::Kind::script) words = {"bash", setup_.setting.target};
    if (words.empty())
      words = setup_.python ? Strings{setup_.python->executable, "YOUR_SCRIPT.py"} : Strings{"YOUR_COMMAND"};
    words.insert(words.begin(), "--");
    return own_command({"run"}, words);
  }

  Instructions operator()(const action::Hook& hook) const {
    Strings ending = hook.keep.empty() ? Strings{} : Strings{"--keep", join(hook.keep, ",")};
    if (hook.alone) ending.emplace_back("--no-install");
    if (setup_.setting.is_typed_in_cell) ending.emplace_back("--yes");
    if (setup_.setting.has_own_variables()) {
      ending.push_back(setup_.setting.target);
    } else if (setup_.python && !setup_.python->prefix.empty()) {
      // Its folder would be judged as activated, and so perhaps with other variables.
      const bool is_active = is_one_of(setup_.python->prefix, value_of(setup_.host.variables, "CONDA_PREFIX"),
                                       value_of(setup_.host.variables, "VIRTUAL_ENV"));
      ending.push_back(is_active || setup_.platform().is_windows() || setup_.python->executable.empty()
                           ? setup_.python->prefix
                           : setup_.python->executable);
    }
    return own_command({"fix", "--apply"}, ending);
  }

  Instructions operator()(action::LeadWithWheels /*lead*/) const {
    if (setup_.host.is_image_file())
      return setup_.python ? expose_wheels_in_image(setup_, setup_.python->site) : Instructions{};
    return lead_with_wheels(setup_.python && !setup_.python->executable.empty() ? setup_.python->executable
                                                                                : "python");
  }

  Instructions operator()(const action::EditLine& it) const {
    return {{Type::edit, Actor::user, it.text, it.where, it.gist}};
  }
  Instructions operator()(const action::Relock& it) const { return command(command_line(it.words, shell_)); }

  Instructions operator()(const action::Verbatim& it) const {
    return {{it.is_example ? Type::flag : Type::command, it.actor, it.text}};
  }

  Instructions operator()(const action::RunFirst& first) const {
    return {{Type::python, Actor::user, first.code}};
  }

  Instructions operator()(const action::MoveAside& move) const {
    if (setup_.host.is_image_file()) return inside({"mv", move.path, move.path + ".unused"});
    // With no symlink among its folders, the path cannot lead out of an image.
    const auto path = setup_.host.root + move.path;
    Strings words = {shell_ == Shell::cmd ? "move" : "mv", path, path + ".unused"};
    if (takes_sudo(setup_, path)) words.insert(words.begin(), "sudo");
    return command(command_line(words, shell_));
  }

  Instructions operator()(const action::Link& link) const {
    return inside({"ln", "-s", link.target, link.path});
  }

  Instructions operator()(action::Recompile it) const {
    return {{Type::flag, Actor::user,
             format("nvcc -arch={} YOUR_SOURCES", it.gpu != 0 ? sm_name(it.gpu) : "native")}};
  }

  Instructions operator()(action::StartWith option) const {
    constexpr std::array examples = {
        "srun --gres=gpu:1 YOUR_COMMAND",
        "apptainer exec --nv YOUR_IMAGE YOUR_COMMAND",
        "kubectl set resources deployment YOUR_DEPLOYMENT --limits=nvidia.com/gpu=1",
        "podman run --device nvidia.com/gpu=all YOUR_IMAGE",
        "docker run --gpus all YOUR_IMAGE",
        "docker run --gpus all -e NVIDIA_DRIVER_CAPABILITIES=compute,utility YOUR_IMAGE",
        "docker restart YOUR_CONTAINER",
        "docker run --gpus all --security-opt label=disable YOUR_IMAGE",
        "docker run --gpus all --shm-size=1g YOUR_IMAGE",
        "docker run --gpus all --ulimit memlock=-1 YOUR_IMAGE",
        "docker run --gpus all --device /dev/infiniband YOUR_IMAGE"};
    if (option > action::StartWith::docker && setup_.host.container == Host::Container::kubernetes) return {};
    const std::string_view example = examples[static_cast<std::size_t>(option)];
    return {{Type::flag, Actor::host,
             option > action::StartWith::docker && setup_.host.container == Host::Container::other
                 ? replace_all(replace_all(example, "docker", "podman"), "--gpus all",
                               "--device nvidia.com/gpu=all")
                 : std::string(example)}};
  }

  Instructions operator()(const action::SystemStep& step) const {
    if (!is_image_) return system_instructions(setup_, step);
    if (!setup_.host.is_image_file() || step.kind != action::SystemStep::Kind::install_package) return {};
    const auto typed = system_instructions(setup_, step);
    return typed.empty() ? Instructions{} : install_in_image(typed.back().text);
  }

  // These are for `setting_instructions`.
  Instructions operator()(const action::Overrule& /*overrule*/) const { return {}; }
  Instructions operator()(const Stray& /*stray*/) const { return {}; }
  Instructions operator()(const action::ChangeModule& /*change*/) const { return {}; }
  Instructions operator()(action::AskForGpu /*ask*/) const { return {}; }

  Instructions operator()(action::Ask /*ask*/) const {
    return is_image_ ? Instructions{} : command("nvidia-smi");
  }

 private:
  Instructions command(std::string text) const {
    return text.empty() ? Instructions{} : Instructions{{Type::command, actor_of(action_), std::move(text)}};
  }

  Instructions make_conda_environment(const action::Install& install, const std::string& folder) const {
    const Setup fresh{.host = {.packing = setup_.host.packing},
                      .python = Python{.prefix = join_path(".", folder),
                                       .conda_tool = setup_.python.value_or(Python{}).conda_tool}};
    auto call = installer_call(fresh, install);
    std::ranges::replace(call.words, std::string("install"), std::string("create"));
    return inside(call.words, call.variables);
  }

  // Another Python than the present one comes from uv.
  Instructions make_venv(const action::NewEnvironment& environment, const std::string& folder) const {
    const auto program = folder + (setup_.platform().is_windows() ? R"(\Scripts\python)" : "/bin/python");
    const Setup fresh{.python = environment.python
                                    ? Python{.executable = folder, .installer = Python::Installer::uv}
                                    : Python{.executable = program}};
    auto all =
        inside(environment.python ? Strings{"uv", "venv", "--python", environment.python->str(), folder}
                                  : Strings{setup_.python->executable, "-m", "venv", folder});
    for (const auto& install : environment.installs) {
      const auto call = installer_call(fresh, install);
      append(all, inside(call.words, call.variables));
    }
    if (!environment.needs_pointing) return all;
    if (setup_.host.is_image_file()) {
      append(all, expose_wheels_in_image(setup_, folder, "/lib/python*/site-packages"));
    } else if (setup_.knowledge.has_all_files() && (environment.python || setup_.python->runs_pth_code())) {
      append(all, own_command({"fix", "--apply"}, {folder}));
    } else {
      append(all, lead_with_wheels(program));
    }
    return all;
  }

  Instructions lead_with_wheels(const std::string& python) const {
    const bool is_windows = setup_.platform().is_windows();
    const auto folders = format(
        R"~({} -c "import glob, nvidia; print('{}'.join(f for p in nvidia.__path__ for f in glob.glob(p + '/*/{}')))")~",
        python, is_windows ? ';' : ':', is_windows ? "bin" : "lib");
    return command(
        is_windows ? format("$env:PATH = ({}) + ';' + $env:PATH", folders)
                   : format("export LD_LIBRARY_PATH=$({})${{LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}}", folders));
  }

  // Entering an image so needs no root, and fails before the command starts if the system does not allow it.
  Instructions inside(const Strings& call, const Variables& variables = {}) const {
    if (setup_.host.is_image_file()) return run_in_image(call, variables);
    if (!is_image_) {
      auto text = command_line(call, shell_);
      for (const auto& [name, value] : variables) text = with_variable(name, value, text, shell_);
      return command(text);
    }
    Strings folders = {"/opt/conda/bin", "/usr/local/bin", "/usr/bin", "/bin"};
    if (setup_.python) folders.insert(folders.begin(), parent(setup_.python->executable));
    Strings words = {"unshare", "-r", "--root=" + setup_.host.root, "env", "PATH=" + join(folders, ":")};
    for (const auto& [name, value] : variables) words.push_back(format("{}={}", name, value));
    append(words, call);
    return command(command_line(words, shell_));
  }

  // An image has no cuwhy in it.
  Instructions own_command(Strings words, const Strings& end) const {
    if (is_image_) return {};
    words = own_words(setup_, std::move(words));
    append(words, end);
    return command(command_line(words, shell_));
  }

  const Setup& setup_;
  const Action& action_;
  Shell shell_;
  bool is_image_;
};

}  // namespace

std::vector<Instruction> instructions_for(const Setup& setup, const Action& action) {
  return std::visit(Renderer(setup, action), action);
}

Strings own_words(const Setup& setup, Strings words) {
  words.insert(words.begin(), "cuwhy");
  const auto is_framework = [](const Package& it) {
    const auto* info = framework_of_package(it.name);
    return info != nullptr && info->is_package(it.name) && it.name != info->front;
  };
  if (!setup.runs.empty() && setup.runs[0].asked_for && setup.python &&
      std::ranges::count_if(setup.packages, is_framework) > 1)
    append(words, {"--imports", run_name(setup.runs[0])});
  if (const auto& driver = setup.driver.version; driver && driver->basis == Basis::given)
    append(words, {"--driver", driver->value.str()});
  Strings gpus;
  for (const auto& gpu : setup.gpus) {
    if (gpu.capability && gpu.capability->basis == Basis::given)
      gpus.push_back(sm_name(gpu.capability->value));
  }
  if (!gpus.empty()) append(words, {"--gpu", join(gpus, ",")});
  for (const auto& [name, value] : setup.host.given) append(words, {"--env", name + '=' + value});
  return words;
}

Rendered render(const Setup& setup, const Actions& actions) {
  const auto steps = setup.host.is_image_file() ? with_image_variables(setup, actions) : actions;
  Rendered all;
  bool has_setting = false;
  for (const auto& action : steps) {
    if (setup.host.is_image_file() && changes_variable(action)) {
      if (std::exchange(has_setting, true)) continue;
      auto part = image_variable_instructions(setup, steps);
      if (part.empty()) all.by_hand = Actor::host;
      append(all.instructions, std::move(part));
      continue;
    }
    if (!setup.host.is_image_file() && changes_setting(setup, action)) {
      if (std::exchange(has_setting, true)) continue;
      auto part = setting_instructions(setup, steps);
      append(all.instructions, std::move(part.instructions));
      all.appended = std::move(part.appended);
      if (part.by_hand) all.by_hand = part.by_hand;
      continue;
    }
    auto part = instructions_for(setup, action);
    if (part.empty())
      all.by_hand = std::holds_alternative<action::SetVariable>(action) ? Actor::host : actor_of(action);
    append(all.instructions, std::move(part));
  }
  // A path that lost a character in decoding names some other file, or none.
  const auto is_garbled = [](const Instruction& it) {
    return (it.type == Type::edit ? it.gist : it.text).contains(replacement_character);
  };
  if (any_where(all.instructions, is_garbled)) return {.by_hand = Actor::user};
  return all;
}

Shell shell_of(const Setup& setup) {
  const auto shell = shell_named(value_of(setup.host.variables, "SHELL"));
  return setup.platform().is_windows() && shell != Shell::cmd ? Shell::powershell : shell;
}

}  // namespace cuwhy
