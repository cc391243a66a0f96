#include "cli/targets.hpp"

#include "base/lists.hpp"
#include "base/path.hpp"
#include "catalog/extensions.hpp"
#include "catalog/frameworks.hpp"
#include "cli/manifests.hpp"
#include "cli/output.hpp"
#include "cli/tool_environment.hpp"
#include "packaging/name.hpp"
#include "paste/paste.hpp"
#include "setting/start.hpp"
#include "survey/interpreter.hpp"
#include "survey/sys_path.hpp"

namespace cuwhy {
namespace {

bool is_file_or_program(const FileSystem& files, const std::string& word) {
  return files.read_link(join_path(current_folder(), word)) ||
         files.find_program(word, value_of(users_variables(files), "PATH"), current_folder());
}

std::optional<std::string> environment_named(const FileSystem& files, const std::string& word) {
  if (word.contains('/') || runs_on_windows()) return std::nullopt;
  return conda_environment({files, users_variables(files), current_folder()}, word);
}

bool is_known_error(std::string_view message) {
  PasteReader reader;
  reader.feed(message);
  const auto setup = reader.finish();
  return setup && !setup->symptoms.empty();
}

bool has_gpu_package(const FileSystem& files, const Input& input, const std::string& python) {
  const auto is_gpu_package = [](const std::string& entry) {
    const auto name = normalise_package_name(before(entry, "-"));
    return entry.ends_with("-info") &&
           (framework_of_package(name) != nullptr || find_extension(name) != nullptr);
  };
  return any_where(survey_python(files, input, python).path, [&](const std::string& folder) {
    return any_where(files.list(folder).value_or(Strings{}), is_gpu_package);
  });
}

// The working folder's environment, if it has the GPU packages and the Python on PATH has none.
std::string inactive_environment(const FileSystem& files) {
  const Input input{.variables = users_variables(files), .working_folder = current_folder()};
  const auto own = python_in(files, input.working_folder);
  if (!own || !own->starts_with(input.working_folder) || !has_gpu_package(files, input, *own)) return "";
  auto prefix = parent(*own, 2);
  const auto usual = find_target(files, input);
  if (prefix == input.working_folder || !usual ||
      files.real_path(parent(usual->path)).value_or("") == files.real_path(parent(*own)).value_or("/"))
    return "";
  const auto name = trim(std::string_view(prefix).substr(input.working_folder.size()), "/\\");
  if (!usual->path.empty() && has_gpu_package(files, input, usual->path)) {
    tell(format("looking at the python on PATH; for the environment in this folder, name {}", name));
    return "";
  }
  tell(format("looking at {}, since the python on PATH has no GPU package", name));
  return prefix;
}

}  // namespace

bool names_something(const std::string& word) {
  const auto files = host_file_system();
  return is_file_or_program(*files, word) || environment_named(*files, word);
}

Options with_target_found(Options options) {
  const bool surveys = is_one_of(options.command, "check", "fix", "tree", "which", "probe", "snapshot");
  if (!options.root.empty() || options.pid > 0 || options.schema) return options;
  const auto files = host_file_system();
  if (options.command == "explain" && options.subject.contains(' ') && !files->exists(options.subject) &&
      is_known_error(options.subject))
    options.text = std::exchange(options.subject, "");
  if (options.target.empty()) {
    if (surveys || options.here) options.target = inactive_environment(*files);
  } else if (!options.slurm && !is_file_or_program(*files, options.target)) {
    options.target = environment_named(*files, options.target).value_or(options.target);
  }
  return options;
}

std::optional<Options> as_explanation(const Options& options) {
  if (options.target.empty() || !options.root.empty() || options.annotate || names_manifest(options))
    return std::nullopt;
  const auto files = host_file_system();
  auto explanation = options;
  explanation.command = "explain";
  explanation.target.clear();
  if (options.names.empty() && files->is_file(options.target)) {
    // Source may quote an error that it has never had.
    const auto head = files->read_text(options.target, 2).value_or("");
    if (head == "#!" || options.target.ends_with(".py") || is_script(options.target, head))
      return std::nullopt;
    explanation.subject = options.target;
    return explanation;
  }
  explanation.text = trim(format("{} {}", options.target, join(options.names, " ")));
  return files->exists(options.target) || explanation.text.empty() ? std::nullopt
                                                                   : std::optional(explanation);
}

}  // namespace cuwhy
