#include "render/images.hpp"

#include "base/lists.hpp"

namespace cuwhy {
namespace {

// A path in an image must not be able to start an instruction of its own.
bool has_line_end(std::string_view text) {
  return text.contains('\n') || text.contains('\r');
}

std::vector<Instruction> dockerfile_line(std::string text) {
  if (has_line_end(text)) return {};
  return {{Instruction::Type::dockerfile, Actor::user, std::move(text)}};
}

bool is_apptainers(const Setup& setup) {
  return setup.host.container == Host::Container::apptainer || setup.host.packing == Host::Packing::sif;
}

// A Dockerfile cannot unset a variable, but for these an empty one is the same.
bool may_be_empty(std::string_view name) {
  return name.starts_with("LD_") || name.starts_with("PYTHON") || name.ends_with("_FLAGS");
}

// The loader's cache is enough for the wheels, unless another copy could come before them. Then they are
// linked into this folder, which leads LD_LIBRARY_PATH.
constexpr const char* wheel_links = "/opt/nvidia-wheels";

bool has_rivals_to_wheels(const Setup& setup) {
  return any_where(setup.libraries, [](const Library& it) {
    return it.component != "driver" && it.is_installed() && it.place != Library::Place::environment;
  });
}

// What the actions make of the variables. PATH is not among those that a Setup keeps.
struct VariableChanges {
  Variables values;
  Strings names;
  Strings path_folders;

  VariableChanges(const Setup& setup, const Actions& actions) : values(setup.host.variables) {
    for (const auto& stray : strays_of(actions)) {
      take_out(values, stray);
      add_once(names, stray.variable);
    }
    for (const auto& change : all_of_type<action::SetVariable>(actions)) {
      if (change.name == "PATH" && change.goes_first) {
        path_folders.insert(path_folders.begin(), *change.value);
        continue;
      }
      change_variables(values, {change});
      add_once(names, change.name);
    }
  }
};

// An example of starting the image with GPUs.
Instruction start_image(const Setup& setup, const Strings& options, const Strings& launcher) {
  auto words = is_apptainers(setup)                            ? Strings{"apptainer", "exec", "--nv"}
               : setup.host.packing == Host::Packing::squashfs ? Strings{"enroot", "start"}
                                                               : Strings{"docker", "run", "--gpus", "all"};
  append(words, options);
  words.emplace_back("YOUR_IMAGE");
  append(words, launcher);
  words.emplace_back("YOUR_COMMAND");
  return {Instruction::Type::flag, Actor::host, command_line(words)};
}

}  // namespace

std::vector<Instruction> run_in_image(const Strings& words, const Variables& variables) {
  auto text = command_line(words);
  for (const auto& [name, value] : variables) text = with_variable(name, value, text, Shell::posix);
  return dockerfile_line("RUN " + text);
}

std::vector<Instruction> install_in_image(std::string_view command) {
  const auto text = after(command, "sudo ");
  const auto tool = before(text, " ");
  const auto verb = before(after(text, " "), " ");
  return dockerfile_line(format("RUN {}{} {} {} {}", tool == "apt-get" ? "apt-get update && " : "", tool,
                                verb, tool == "pacman" ? "-y --noconfirm" : "-y",
                                after(after(text, " "), " ")));
}

std::vector<Instruction> expose_wheels_in_image(const Setup& setup, const std::string& folder,
                                                std::string_view below) {
  const auto folders = format(R"("$0"{}/nvidia/*/lib)", below);
  const auto script = has_rivals_to_wheels(setup)
                          ? format("mkdir -p {0} && ln -sf {1}/*.so* {0}", wheel_links, folders)
                          : format("ls -d {} > /etc/ld.so.conf.d/nvidia-wheels.conf && ldconfig", folders);
  return run_in_image({"sh", "-c", script, folder});
}

Actions with_image_variables(const Setup& setup, const Actions& actions) {
  Actions all;
  for (const auto& step : actions) {
    all.push_back(step);
    const auto* environment = std::get_if<action::NewEnvironment>(&step);
    if (environment != nullptr)
      all.emplace_back(action::SetVariable{"PATH", format("{}/bin", environment_in_image), true});
    const bool exposes_wheels = environment != nullptr ? environment->needs_pointing
                                                       : std::holds_alternative<action::LeadWithWheels>(step);
    if (exposes_wheels && has_rivals_to_wheels(setup))
      add_once(all, Action(action::SetVariable{"LD_LIBRARY_PATH", wheel_links, true}));
  }
  return all;
}

bool changes_variable(const Action& action) {
  return std::holds_alternative<action::SetVariable>(action) || std::holds_alternative<Stray>(action) ||
         std::holds_alternative<action::Overrule>(action);
}

std::vector<Instruction> image_variable_instructions(const Setup& setup, const Actions& actions) {
  const VariableChanges changes(setup, actions);
  const auto& [values, names, path_folders] = changes;
  const auto spans_lines = [&](const std::string& name) {
    return has_line_end(value_of(changes.values, name));
  };
  if (has(names, "PATH") || any_where(names, spans_lines) || any_where(path_folders, has_line_end)) return {};
  std::vector<Instruction> all;
  if (!path_folders.empty())
    all = dockerfile_line(format("ENV PATH={}:$PATH", quote(join(path_folders, ":"))));
  Strings options;
  Strings unsettings;
  Strings settings;
  for (const auto& name : names) {
    const auto value = value_of(values, name);
    if (!values.contains(name) && !may_be_empty(name)) {
      append(unsettings, {"-u", name});
    } else if (setup.host.packing == Host::Packing::layers && !setup.host.given.contains(name)) {
      append(all, dockerfile_line(format("ENV {}={}", name, quote(value))));
    } else if (is_apptainers(setup)) {
      // Apptainer's own --env splits a value at its commas.
      settings.push_back(name + '=' + value);
    } else {
      append(options, {"--env", name + '=' + value});
    }
  }
  auto launcher = unsettings;
  append(launcher, settings);
  if (!launcher.empty()) launcher.insert(launcher.begin(), "env");
  if (!options.empty() || !launcher.empty()) all.push_back(start_image(setup, options, launcher));
  return all;
}

}  // namespace cuwhy
