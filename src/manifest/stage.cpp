#include "manifest/stage.hpp"

#include <ranges>

#include "base/lists.hpp"
#include "base/path.hpp"
#include "manifest/environment.hpp"
#include "manifest/project.hpp"
#include "packaging/name.hpp"

namespace cuwhy {
namespace {

class CommandReader {
 public:
  CommandReader(Documents& documents, const Outlook& outlook, BuildCommand command, Stage& stage)
      : documents_(documents),
        outlook_(outlook),
        command_(std::move(command)),
        words_(command_.words),
        stage_(stage) {}

  void read() {
    if (words_.empty()) return leave_open();
    skip_launchers();
    const auto program = std::string(file_name(word(0)));
    if (program == "pip-sync") return read_pip(Installer::pip, "sync", 1);
    if (program.starts_with("pip") && program != "pipx" && program != "pipenv")
      return read_pip_command(Installer::pip, 1);
    if (program == "uv") return read_uv();
    if (is_one_of(program, "conda", "mamba", "micromamba")) return read_conda();
    if (program == "poetry" && (says("install") || says("sync"))) return read_project_run(Installer::poetry);
    if (program == "pixi" && (says("install") || says("run") || says("shell-hook")))
      return read_project_run(Installer::pixi);
    if (is_one_of(program, "apt", "apt-get", "dnf", "yum", "dpkg", "microdnf")) return read_system_packages();
    if (may_install(program)) leave_open();
  }

 private:
  std::string_view word(std::size_t place) const {
    return place < words_.size() ? std::string_view(words_[place].text) : "";
  }
  bool says(std::string_view text) const { return find_by(words_, &Argument::text, text) != nullptr; }
  void skip(std::size_t count) {
    words_.erase(words_.begin(),
                 words_.begin() + static_cast<std::ptrdiff_t>(std::min(count, words_.size())));
  }

  // The place of the next word that is neither an option nor its value.
  std::size_t next_operand(std::size_t place) const {
    while (word(place).starts_with('-')) place += takes_value(word(place)) ? 2U : 1U;
    return place;
  }

  Strings values_of(std::initializer_list<std::string_view> options) const {
    Strings values;
    for (std::size_t i = 0; i < words_.size(); ++i) {
      if (has(options, before(word(i), "=")))
        values.emplace_back(word(i).contains('=') ? after(word(i), "=") : word(i + 1));
    }
    return values;
  }

  void leave_open() { add_once(stage_.blanks, Blank{Blank::Kind::line, "", command_.where}); }

  bool is_followable() {
    bool is_known = command_.is_sure;
    for (std::size_t i = 0; i < words_.size(); ++i) is_known = is_known && command_.is_known(i);
    if (!is_known) leave_open();
    return is_known;
  }

  void note_python(std::string_view name) {
    const auto version = Version::parse(name.substr(std::min(name.size(), name.find("3."))));
    if (version && version->size() > 1) stage_.python = version->first(2);
  }

  void skip_launchers() {
    while (words_.size() > 1) {
      const auto program = file_name(word(0));
      if (program.starts_with("python")) note_python(program);
      if (is_one_of(program, "sudo", "env", "time") || word(0).starts_with('-')) {
        skip(1);
      } else if (word(0).contains('=')) {
        command_.variables[std::string(before(word(0), "="))] = after(word(0), "=");
        skip(1);
      } else if (program.starts_with("python") && word(1) == "-m") {
        skip(2);
      } else if (word(1) == "run" && says("pip") &&
                 is_one_of(program, "conda", "mamba", "micromamba", "poetry", "uv", "pixi")) {
        while (words_.size() > 1 && !is_one_of(word(0), "pip", "python")) skip(1);
      } else {
        return;
      }
    }
  }

  // Behind a launcher that is not followed, such as xargs.
  bool mentions_pip_install() const {
    const auto is_pip = [](const Argument& it) { return is_one_of(file_name(it.text), "pip", "pip3"); };
    return says("install") && any_where(words_, is_pip);
  }

  // A script, or a build system, may do anything.
  bool may_install(const std::string& program) const {
    if (mentions_pip_install() && !is_one_of(program, "echo", "printf")) return true;
    const auto script =
        is_one_of(program, "bash", "sh", "source", ".") || program.starts_with("python") ? word(1) : word(0);
    if (script.contains("activate") || script.contains("conda") || script.contains("forge")) return false;
    return script.ends_with(".sh") || script.starts_with("./") ||
           (script.ends_with(".py") && (script.contains("install") || script.contains("setup"))) ||
           (is_one_of(program, "pipenv", "pdm", "poetry", "pixi") &&
            (says("install") || says("sync") || says("add")));
  }

  std::string locate(const std::string& path) const {
    return stage_.file_at(documents_.files(), tidy_path(join_path(command_.folder, path)));
  }

  void add(Installation step) {
    step.where = command_.where;
    step.base = stage_.base;
    step.variables = command_.variables;
    stage_.steps.push_back(std::move(step));
  }

  void add_indexes_of_variables(Installation& step) const {
    using enum PackageIndex::Use;
    const auto prefix = step.tool == Installer::uv ? "UV_" : "PIP_";
    for (const auto& [name, use] : {std::pair("INDEX_URL", main),
                                    {"DEFAULT_INDEX", main},
                                    {"EXTRA_INDEX_URL", extra},
                                    {"INDEX", extra},
                                    {"FIND_LINKS", links},
                                    {"TORCH_BACKEND", frameworks}}) {
      const auto urls = value_of(command_.variables, std::string(prefix) + name);
      for (const auto url : words(urls)) step.indexes.push_back({.url = std::string(url), .use = use});
    }
  }

  void read_pip_command(Installer tool, std::size_t first) {
    const auto place = next_operand(first);
    const auto verb = word(place);
    if (is_one_of(verb, "install", "uninstall", "wheel", "sync")) return read_pip(tool, verb, place + 1);
    if (says("install") || (verb == "config" && says("set"))) leave_open();
  }

  void read_pip(Installer tool, std::string_view verb, std::size_t first) {
    if (!is_followable()) return;
    Installation step{.tool = tool, .removes = verb == "uninstall", .is_aside = verb == "wheel"};
    // With this, uv looks at every index as pip does.
    if (says("unsafe-best-match") || says("--index-strategy=unsafe-best-match") ||
        value_of(command_.variables, "UV_INDEX_STRATEGY") == "unsafe-best-match")
      step.compares_indexes = true;
    add_indexes_of_variables(step);
    std::vector<Argument> arguments;
    for (auto place = first; place < words_.size(); ++place) {
      const bool is_operand = !word(place).starts_with('-') && !takes_value(word(place - 1));
      // Its operands are files.
      if (verb == "sync" && is_operand) arguments.push_back({"-r"});
      arguments.push_back(words_[place]);
    }
    RequirementsReader(documents_, step, stage_.blanks).read_arguments(arguments, [&](const std::string& it) {
      return locate(it);
    });
    if (!step.wants.empty()) add(std::move(step));
  }

  void read_uv() {
    for (const auto& python : values_of({"--python", "-p"})) note_python(python);
    if (word(1) == "python" && word(2) == "install") note_python(word(3));
    if (const auto verb = next_operand(1); word(verb) == "pip")
      return read_pip_command(Installer::uv, verb + 1);
    if (says("pip")) return leave_open();
    if (says("sync")) return read_project_run(Installer::uv);
    if (says("add")) leave_open();
  }

  void adopt(Manifest manifest) {
    append(stage_.blanks, std::move(manifest.blanks));
    if (manifest.python) stage_.python = manifest.python;
    if (!manifest.python_clauses.empty()) stage_.python_clauses = manifest.python_clauses;
    for (auto& step : manifest.steps) add(std::move(step));
  }

  // Of extras or groups.
  Strings names_after(std::initializer_list<std::string_view> options) const {
    Strings names;
    for (const auto& list : values_of(options)) {
      for (const auto name : words(list, ", ")) names.push_back(normalise_package_name(name));
    }
    return names;
  }

  Outlook chosen_outlook() const {
    Outlook outlook{.host = outlook_.host,
                    .extras = names_after(
                        {"--extra", "--extras", "-E", "--group", "--with", "--only", "-e", "--environment"}),
                    .skipped_groups = names_after({"--without", "--no-group"})};
    if (says("--no-dev")) outlook.skipped_groups.emplace_back("dev");
    if (says("--all-groups")) outlook.groups = Outlook::Groups::all;
    if (says("--no-default-groups") || !names_after({"--only"}).empty())
      outlook.groups = Outlook::Groups::none;
    return outlook;
  }

  bool leaves_out_main_list() const {
    const auto only = names_after({"--only", "--only-group"});
    return says("--only-dev") || (!only.empty() && !has(only, "main"));
  }

  void read_project_run(Installer tool) {
    if (!is_followable() || says("--only-root")) return;
    if (leaves_out_main_list()) return leave_open();
    const auto folders = values_of({"--project", "--directory", "-C"});
    const auto folder = folders.empty() ? "." : folders.back();
    auto path = tool == Installer::pixi ? locate(join_path(folder, "pixi.toml")) : "";
    if (path.empty()) path = locate(join_path(folder, "pyproject.toml"));
    Manifest manifest;
    if (!read_project(documents_, path, chosen_outlook(), manifest, tool))
      return stage_.blanks.push_back({Blank::Kind::absent_file, "pyproject.toml", command_.where});
    auto& step = manifest.steps.back();
    step.takes_all_extras = says("--all-extras");
    step.is_frozen = step.lock && says("--frozen");
    step.alternatives.clear();
    adopt(std::move(manifest));
  }

  void read_conda() {
    if (!(says("install") || says("create") || says("update")) || !is_followable()) return;
    for (const auto& file : values_of({"-f", "--file"})) {
      Manifest manifest;
      if (!read_environment(documents_, locate(file), manifest))
        stage_.blanks.push_back({Blank::Kind::absent_file, std::string(file_name(file)), command_.where});
      adopt(std::move(manifest));
    }
    Manifest manifest;
    auto& step = manifest.steps.emplace_back(Installation{.tool = Installer::conda});
    for (std::size_t i = 2; i < words_.size(); ++i) {
      const auto& [text, spot] = words_[i];
      if (is_one_of(word(i - 1), "-c", "--channel")) {
        step.channels.push_back({.wanted = {channel_name(text)}, .spot = spot});
      } else if (!text.starts_with('-') &&
                 !is_one_of(word(i - 1), "-n", "--name", "-p", "--prefix", "-f", "--file", "env")) {
        if (auto want = conda_want_from(text, spot)) step.wants.push_back(*std::move(want));
      }
    }
    note_conda_python(step, manifest);
    if (!step.wants.empty()) adopt(std::move(manifest));
  }

  void read_system_packages() {
    for (const auto& [name, spot] : words_) {
      if (name.starts_with("python3.")) note_python(name);
      const bool is_cudas = name.contains("cuda") || name.contains("cudnn") ||
                            name.starts_with("libcublas") || name.starts_with("libcusolver") ||
                            name.starts_with("libcusparse");
      if (is_cudas) stage_.base.is_added_to = true;
    }
  }

  Documents& documents_;
  const Outlook& outlook_;
  BuildCommand command_;
  std::vector<Argument>& words_;
  Stage& stage_;
};

}  // namespace

std::string Stage::file_at(const FileSystem& files, const std::string& path) const {
  for (const auto& [inside, outside] : std::views::reverse(copies)) {
    if (!is_within(path, inside)) continue;
    const auto rest = trim(std::string_view(path).substr(inside.size()), "/");
    const auto file = rest.empty() ? outside : join_path(outside, rest);
    if (files.is_file(file)) return file;
  }
  return "";
}

void follow_command(Documents& documents, const Outlook& outlook, BuildCommand command, Stage& stage) {
  CommandReader(documents, outlook, std::move(command), stage).read();
}

}  // namespace cuwhy
