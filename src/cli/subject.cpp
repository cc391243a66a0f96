#include "cli/subject.hpp"

#include "base/lists.hpp"
#include "base/path.hpp"
#include "base/utf8.hpp"
#include "base/windows_drive.hpp"
#include "catalog/releases.hpp"
#include "cli/activity.hpp"
#include "cli/images.hpp"
#include "cli/manifests.hpp"
#include "cli/tool_environment.hpp"
#include "diagnose/diagnose.hpp"
#include "plan/plan.hpp"
#include "prove/kernels.hpp"
#include "prove/settle.hpp"
#include "setup/completion.hpp"
#include "setup/queries.hpp"
#include "setup/snapshot.hpp"
#include "survey/entering.hpp"
#include "survey/windows/from_linux.hpp"

namespace cuwhy {
namespace {

// What a survey has read takes a twentieth of a check to free, unless the process's end does that.
Surveyor* volatile left_to_exit = nullptr;

// The target's text if it is JSON, which can only be meant as a snapshot.
Result<std::optional<std::string>> snapshot_text(const Options& options) {
  const auto& target = options.target;
  const bool piped = target == "-" || target == "/dev/stdin" || target.starts_with("/dev/fd/");
  if (!options.root.empty() || (!piped && !host_file_system()->is_file(target))) return std::nullopt;
  if (!piped && host_file_system()->read_text(target, 4) == "\177ELF") return std::nullopt;
  std::string bytes;
  const auto is_json = [&](std::string_view text) {
    return piped || target.ends_with(".json") || trim(text).starts_with('{') || looks_like_snapshot(text);
  };
  const auto read = read_pieces(target, [&](std::string_view piece) {
    const bool is_first = bytes.empty();
    append_without_nuls(bytes, piece);
    return (!is_first || is_json(to_text(bytes))) && bytes.size() <= largest_snapshot;
  });
  if (!read) return fail(format("{}: {}", target, read.error().message));
  const auto text = to_text(bytes);
  return is_json(text) && (piped || looks_like_snapshot(text) || !is_kernel_spec(target, text))
             ? std::optional(text)
             : std::nullopt;
}

// A snapshot holds each framework alone, and the pairs that load differently from that.
Result<> select_imports(Setup& setup, const Strings& names) {
  Strings imports;
  for (const auto& name : names) {
    const auto* info = find_framework(name);
    imports.push_back(info != nullptr ? info->id : name);
    if (find_installed(setup, imports.back()) == nullptr)
      return fail(format("--imports names {}, which the snapshot does not have", name));
  }
  const bool has_order = find_by(setup.runs, &Run::imports, imports) != nullptr;
  std::erase_if(setup.runs, [&](const Run& run) {
    return has_order ? run.imports != imports : run.imports.size() != 1 || !has(imports, run.imports[0]);
  });
  keep_frameworks(setup, [&](const std::string& id) { return has(imports, id); });
  for (auto& run : setup.runs) run.asked_for = true;
  return {};
}

}  // namespace

Result<Machine> open_machine(const Options& options) {
  Machine machine{.files = host_file_system(),
                  .input = {.target = options.target,
                            .variables = users_variables(*host_file_system()),
                            .working_folder = current_folder(),
                            .shell = own_shell(),
                            .imports = options.imports,
                            .driver = options.driver,
                            .gpu = options.gpu,
                            .processor = own_processor(),
                            .asks_to_compile = options.compile}};
  if (options.compile && runs_on_windows()) return fail("--compile knows only Linux's compilers");
  if (names_manifest(options))
    return fail(
        format("{}: it only asks for packages, so there is nothing to {} yet. `cuwhy check` judges it, and "
               "gives the lines to change",
               options.target, options.apply || options.undo ? "change" : "look into"));
  if (const auto moved = move_into_image(options, machine); !moved) return fail(moved.error());
  if (!options.root.empty()) {
    if (runs_on_windows())
      return fail("--root needs the Linux build, which reads Linux images and Windows drives alike");
    const auto root = machine.files->real_path(join_path(machine.input.working_folder, options.root));
    if (!root || !machine.files->is_directory(*root))
      return fail(format("--root {}: {}", options.root, root ? "it is not a folder" : root.error().message));
    machine.files = rooted_file_system(std::move(machine.files), *root);
    machine.input.is_live = false;
    if (holds_windows(*machine.files)) {
      machine.files = windows_drive(std::move(machine.files));
      machine.input = as_windows_input(std::move(machine.input), *machine.files, *root);
    } else {
      machine.input.working_folder = "/";
      machine.input.root = *root;
      machine.input.variables = {{"PATH", std::string(usual_image_path)}};
    }
  }
  for (const auto& setting : options.settings) {
    std::string name(before(setting, "="));
    if (name.empty() || !setting.contains('='))
      return fail(format("--env takes NAME=VALUE, not '{}'", setting));
    if (machine.input.platform().is_windows()) std::ranges::transform(name, name.begin(), upper);
    machine.input.variables[name] = machine.input.given[name] = after(setting, "=");
  }
  auto& input = machine.input;
  input.setting.is_kernel = input.setting.is_typed_in_cell = input.variables.contains("JPY_PARENT_PID");
  if (!input.root.empty()) input = enter_image(*machine.files, std::move(input));
  machine.surveyor = std::make_unique<Surveyor>(*machine.files);
  // What is launched gets the shell's variables, and a process has its own.
  if (!options.rest.empty() || options.pid > 0 || options.undo) return machine;
  auto entered = enter_target(*machine.files, *machine.surveyor, input);
  if (!entered) return fail(entered.error());
  input = *std::move(entered);
  return machine;
}

Result<Setup> open_snapshot(const Options& options, std::string_view text) {
  if (!options.settings.empty())
    return fail("a snapshot holds what loaded under its own variables, so --env cannot change them");
  auto setup = read_snapshot(text);
  if (!setup) return setup;
  if (options.compile && !any_where(setup->builders, &Builder::is_asked_about))
    return fail("this snapshot holds no compilers; take one with `cuwhy snapshot --compile`");
  if (const auto assumed = assume_hardware(*setup, options.driver, options.gpu); !assumed)
    return fail(assumed.error());
  if (const auto selected = options.imports.empty() ? Result<>() : select_imports(*setup, options.imports);
      !selected)
    return fail(selected.error());
  return setup;
}

Diagnosis diagnose_elsewhere(const Options& options, const Setup& setup) {
  return plan(setup, diagnose(setup), options.keep);
}

Result<Diagnosis> diagnose_target(const Options& options, Input::Depth depth) {
  if (is_one_of(options.command, "check", "fix") && names_manifest(options))
    return diagnose_manifest(options);
  const auto text = snapshot_text(options);
  if (!text) return fail(text.error());
  if (*text) {
    const auto setup = open_snapshot(options, **text);
    if (!setup) return fail(format("{}: {}", options.target, setup.error().message));
    return diagnose_elsewhere(options, *setup);
  }
  if (!options.python.empty())
    return fail("--python says what a dependency file is resolved for, and the target is none");
  const Activity activity("reading the libraries");
  auto machine = open_machine(options);
  if (!machine) return fail(machine.error());
  machine->input.depth = depth;
  auto examined = examine(*machine->surveyor, machine->input);
  if (!examined) return fail(image_trouble(options, *machine).value_or(examined.error()));
  if (examined->input.setting.is_mended) {
    if (auto settled = settle(*machine->surveyor, *examined); !has_error(settled.findings))
      examined = Examined(std::move(settled));
  }
  auto diagnosis = prescribe(*machine->surveyor, *examined, options.keep);
  if (!diagnosis.has_error())
    diagnosis.kernels = failing_kernels(*machine->files, *machine->surveyor, *examined);
  if (const auto trouble = image_trouble(options, *machine)) return fail(*trouble);
  if (options.answer == nullptr) left_to_exit = machine->surveyor.release();
  return diagnosis;
}

}  // namespace cuwhy
