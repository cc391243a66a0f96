#include "survey/entering.hpp"

#include "base/lists.hpp"
#include "base/path.hpp"
#include "catalog/components.hpp"
#include "setting/modules.hpp"
#include "setting/programs.hpp"
#include "survey/imports.hpp"
#include "survey/interpreter.hpp"

namespace cuwhy {
namespace {

Input entered(Input input, Start start) {
  if (!input.outset) input.outset = {input.variables, input.working_folder};
  start.setting.is_typed_in_cell = input.setting.is_typed_in_cell;
  start.setting.is_kernel = start.setting.kind == Setting::Kind::kernel ||
                            (input.setting.is_kernel && !start.setting.has_own_variables());
  if (start.setting.has_own_variables()) input.target = std::move(start.program);
  input.arguments = std::move(start.arguments);
  input.variables = std::move(start.variables);
  input.working_folder = std::move(start.working_folder);
  input.setting = std::move(start.setting);
  // --env stands for what is typed, and so comes after an activation, but before a script.
  for (const auto& [name, value] : input.setting.has_own_variables() ? Variables{} : input.given)
    input.variables[name] = value;
  apply_python_options(input);
  return input;
}

}  // namespace

Outset outset_of(const FileSystem& files, const Input& input) {
  const auto& variables = input.own_variables();
  return {files, variables, input.outset ? input.outset->working_folder : input.working_folder,
          input.is_live ? find_module_command(files, variables) : "", input.is_live};
}

void apply_python_options(Input& input) {
  const auto letters = python_option_letters(input.arguments);
  // site reads the user's base by itself, whatever the options.
  const auto is_ignorable = [](const auto& it) {
    return it.first.starts_with("PYTHON") && it.first != "PYTHONUSERBASE";
  };
  if (letters.contains('E') || letters.contains('I')) std::erase_if(input.variables, is_ignorable);
  if (letters.contains('s') || letters.contains('I')) input.variables["PYTHONNOUSERSITE"] = "1";
  if (letters.contains('P')) input.variables["PYTHONSAFEPATH"] = "1";
}

bool uses_nvidia(const Setup& setup) {
  const auto is_nvidias = [](const Load& it) { return component_of_library(it.name) != nullptr; };
  return !setup.frameworks.empty() &&
         (setup.python || setup.frameworks[0].has_cuda ||
          any_where(setup.runs, [&](const Run& run) { return any_where(run.loads, is_nvidias); }));
}

Input enter_one_of(Surveyor& surveyor, const Input& input, std::vector<Start> starts) {
  constexpr std::ptrdiff_t most_surveyed = 8;
  const auto is_work = [&](const Start& start) {
    const auto setup = surveyor.survey(entered(input, start));
    return (start.program.empty() && start.setting.start.where.line != 0) || (setup && uses_nvidia(*setup));
  };
  const auto last = starts.begin() + (starts.size() > 1 ? std::min(std::ssize(starts), most_surveyed) : 0);
  auto chosen = std::find_if(starts.begin(), last, is_work);
  if (chosen == last) chosen = std::ranges::find_if(starts, &Start::is_python);
  for (const auto& other : starts) {
    if (&other != &*chosen && other.is_python && other.setting.start.where.line != 0 &&
        other.setting.start.where != chosen->setting.start.where)
      add_once(chosen->setting.unfollowed,
               Unfollowed{Unfollowed::Reason::other_start, other.setting.start.where});
  }
  return entered(input, std::move(*chosen));
}

Input enter_image(const FileSystem& files, Input input) {
  auto start = start_in_image(outset_of(files, input));
  input = entered(std::move(input), std::move(start));
  input.outset.reset();
  return input;
}

Result<Input> enter_target(const FileSystem& files, Surveyor& surveyor, Input input) {
  constexpr std::size_t head_length = 4096;
  if (input.target.empty() || input.platform().is_windows()) return input;
  auto path = join_path(input.working_folder, input.target);
  if (files.is_directory(path) && files.is_file(join_path(path, "kernel.json")))
    path = join_path(path, "kernel.json");
  const auto outset = outset_of(files, input);
  if (files.is_directory(path)) {
    const auto python = python_in(files, path);
    if (!python || !input.root.empty()) return input;
    return entered(input, start_in_environment(outset, parent(files.in_real_folder(*python), 2)));
  }
  if (!files.exists(path))
    path = files.find_program(input.target, value_of(input.variables, "PATH"), input.working_folder)
               .value_or(path);
  path = files.in_real_folder(path);
  const auto head =
      is_interpreter_name(file_name(path)) ? "" : files.read_text(path, head_length).value_or("");
  if (head.empty()) return input;
  if (is_script(path, head)) return enter_one_of(surveyor, input, starts_of_script(outset, path));
  if (!is_kernel_spec(path, head)) return input;
  auto starts = starts_of_kernel(outset, path);
  if (!starts) return fail(starts.error());
  return enter_one_of(surveyor, input, *std::move(starts));
}

}  // namespace cuwhy
