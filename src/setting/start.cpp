#include "setting/start.hpp"

#include "base/format.hpp"
#include "base/lists.hpp"
#include "base/path.hpp"
#include "setting/programs.hpp"
#include "setting/reader.hpp"

namespace cuwhy {
namespace {

// sbatch reads its directives up to the first command.
class Directives {
 public:
  struct Option {
    std::string_view name, value;
    std::size_t line = 0;
  };

  Excerpt first;  // that holds no address, since a fix shows it

  Directives(const std::string& path, std::string_view text) {
    std::size_t number = 0;
    for (const auto line : split(text, "\n")) {
      ++number;
      if (!trim(line).empty() && !trim(line).starts_with('#')) break;
      if (!line.starts_with("#SBATCH")) continue;
      for (const auto word : words(before(after(line, "#SBATCH"), "#"))) read(word, number);
      if (!first.where || first.line.contains('@'))
        first = {{Location::Kind::file, path, number}, std::string(trim(line, "\r")), "#SBATCH"};
    }
  }

  // The last one counts. It has no name if there is none.
  Option find(std::string_view name, std::string_view letter = "") const {
    Option found;
    for (const auto& option : options_) {
      if (is_one_of(option.name, name, letter)) found = option;
    }
    return found;
  }

  bool ask_for_gpu() const {
    return any_where(options_, [](const Option& it) {
      return it.name.starts_with("--gpus") || is_one_of(it.name, "-G", "--exclusive") ||
             (is_one_of(it.name, "--gres", "--tres-per-task") && it.value.contains("gpu"));
    });
  }

 private:
  // `--name=value`, `-Xvalue`, or either with its value as the next word.
  void read(std::string_view word, std::size_t line) {
    constexpr std::string_view quotes = "\"'";
    if (word.starts_with("--")) {
      options_.push_back({before(word, "="), trim(after(word, "="), quotes), line});
    } else if (word.size() > 1 && word[0] == '-') {
      options_.push_back({word.substr(0, 2), trim(word.substr(2), quotes), line});
    } else if (!options_.empty() && options_.back().value.empty()) {
      options_.back().value = trim(word, quotes);
    }
  }

  std::vector<Option> options_;
};

std::vector<Start> as_script(std::vector<Start> starts, const std::string& path) {
  for (auto& start : starts) {
    start.setting.kind = Setting::Kind::script;
    start.setting.target = path;
    if (!start.setting.start.where) start.setting.start.where = path;
  }
  return starts;
}

}  // namespace

bool is_script(std::string_view path, std::string_view text) {
  const auto extension = path.substr(std::min(path.size(), path.rfind('.')));
  if (text.starts_with("#!"))
    return any_where(words(before(text, "\n"), "#! \t\r"), [](std::string_view it) {
      return is_shell_name(file_name(it)) || is_interpreter_name(file_name(it));
    });
  return is_one_of(extension, ".sh", ".bash", ".csh", ".slurm", ".sbatch", ".pbs", ".job") ||
         text.starts_with("#SBATCH");
}

std::vector<Start> starts_of_script(const Outset& outset, const std::string& path) {
  const auto text = outset.files.read_text(path).value_or("");
  if (python_behind(outset.files, path, value_of(outset.variables, "PATH"), outset.working_folder))
    return starts_of_command(outset, {path});
  const Directives directives(path, text);
  const auto exports = directives.find("--export");
  const auto exported = words(exports.value, ",");
  const bool starts_afresh =
      !exported.empty() && !any_where(exported, [](std::string_view it) { return lower(it) == "all"; });
  auto variables = starts_afresh ? login_variables(outset.variables) : outset.variables;
  for (const auto name : exported) {
    if (const auto own = outset.variables.find(name); own != outset.variables.end())
      variables[own->first] = own->second;
  }
  // Slurm sets it for the job.
  if (directives.ask_for_gpu()) variables.erase("CUDA_VISIBLE_DEVICES");
  SettingReader reader(outset, variables, Origin::Kind::script);
  if (const auto folder = directives.find("--chdir", "-D").value; !folder.empty())
    reader.enter_folder(join_path(outset.working_folder, folder));
  if (starts_afresh) reader.read_start_up_files("bash", false);
  // No fix could be made in the directive, so a value that it gives is not judged.
  for (const auto entry : exported) {
    if (entry.contains('=')) reader.set_unknown(std::string(before(entry, "=")), {path, exports.line});
  }
  if (directives.first.where || text.contains("\n#PBS") || text.contains("\n#BSUB") || text.contains("\n#$ "))
    reader.become_job();
  reader.read_with_unknown_arguments(path);
  auto starts = as_script(reader.starts(), path);
  for (auto& start : starts) {
    if (directives.ask_for_gpu()) continue;
    start.setting.directive = directives.first;
    // A second --gres would only replace the first.
    start.setting.directive.stand_in = format(
        "#SBATCH {}\n#SBATCH", directives.find("--gres").name.empty() ? "--gres=gpu:1" : "--gpus-per-node=1");
  }
  return starts;
}

std::vector<Start> starts_of_command(const Outset& outset, const Strings& words) {
  SettingReader reader(outset, outset.variables, Origin::Kind::script);
  reader.perform(words);
  return as_script(reader.starts(), words[0]);
}

std::optional<std::string> conda_environment(const Outset& outset, const std::string& name) {
  return SettingReader(outset, outset.variables, Origin::Kind::activation).find_environment(name);
}

Start start_in_environment(const Outset& outset, const std::string& prefix) {
  SettingReader reader(outset, outset.variables, Origin::Kind::activation);
  reader.activate(prefix);
  auto start = reader.here();
  start.setting.kind = Setting::Kind::environment;
  std::erase_if(start.setting.unfollowed, [](const Unfollowed& it) { return it.variable == "PATH"; });
  return start;
}

Start start_in_image(const Outset& outset) {
  const auto& files = outset.files;
  SettingReader reader(outset, outset.variables, Origin::Kind::image);
  for (const auto& path : files.glob("/.singularity.d/env", "*.sh")) reader.read_file(path);
  // Without enroot's /etc/rc, that file is only for logins.
  if (files.is_file("/etc/rc") && files.read_link("/etc/environment") == "")
    reader.read_listed_variables("/etc/environment", Origin::Kind::image);
  auto start = reader.here();
  start.setting.kind = Setting::Kind::image;
  return start;
}

}  // namespace cuwhy
