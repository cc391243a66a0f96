#include "manifest/dockerfile.hpp"

#include "base/lists.hpp"
#include "base/path.hpp"
#include "manifest/bases.hpp"
#include "manifest/stage.hpp"
#include "shell/state.hpp"

namespace cuwhy {
namespace {

// Each stage copies what the one before has, so their number has to be bounded.
constexpr std::size_t most_instructions = 2000;

// Whether a folder that is taken from another stage may be the one with its packages.
bool may_hold_packages(std::string_view path) {
  const auto folder = trim(path, "/");
  return is_one_of(folder, "", "usr", "usr/local", "usr/local/lib", "opt", "install", "root/.local") ||
         folder.contains("env") || folder.contains("conda") || folder.contains("mamba") ||
         folder.contains("-packages") || folder.contains("lib/python") || folder.contains(".pixi");
}

// Of [linux/]ARCHITECTURE[/VARIANT]. Empty if it is none that has CUDA.
std::string machine_of(std::string_view platform) {
  const auto architecture = before(platform.starts_with("linux/") ? after(platform, "/") : platform, "/");
  if (is_one_of(architecture, "amd64", "x86_64", "x86-64")) return "x86_64";
  return is_one_of(architecture, "arm64", "aarch64") ? "aarch64" : "";
}

class DockerBuild {
 public:
  DockerBuild(Documents& documents, const Document& document, const Outlook& outlook)
      : documents_(documents), files_(documents.files()), document_(document), outlook_(outlook) {
    const std::string architecture = outlook.host.machine == "aarch64" ? "arm64" : "amd64";
    globals_ = {{"TARGETARCH", architecture},
                {"TARGETOS", "linux"},
                {"TARGETPLATFORM", "linux/" + architecture},
                {"BUILDARCH", architecture},
                {"BUILDPLATFORM", "linux/" + architecture}};
  }

  Result<> follow(Manifest& manifest) {
    const auto instructions = docker_instructions(document_);
    if (instructions.size() > most_instructions)
      return fail(format("{}: it has more than {} instructions", document_.path(), most_instructions));
    for (const auto& it : instructions) follow(it);
    if (stages_.empty())
      return fail(format("{}: it has no FROM line, so it is no Dockerfile", document_.path()));
    auto& last = stages_.back();
    if (last.base.kind == Base::Kind::unknown)
      manifest.blanks.push_back({Blank::Kind::unknown_base, last.base.repository, last.base.spot.where});
    for (const auto& blank : last.blanks) add_once(manifest.blanks, blank);
    manifest.steps = std::move(last.steps);
    manifest.base = last.base;
    manifest.base->python = last.python ? last.python : last.base.python;
    if (last.base.is_python_firm && manifest.base->python == last.base.python)
      manifest.python = last.base.python;
    manifest.python_clauses = last.python_clauses;
    manifest.variables = last.variables;
    return {};
  }

 private:
  void follow(const DockerInstruction& instruction) {
    const auto& keyword = instruction.keyword;
    if (!is_one_of(keyword, "from", "arg") &&
        (stages_.empty() || !is_one_of(keyword, "env", "workdir", "copy", "add", "run")))
      return;
    if (keyword == "run") return run(instruction);
    auto commands = commands_of(document_, instruction,
                                keyword == "from" || stages_.empty() ? globals_ : variables(), "/");
    if (commands.empty() || commands[0].words.size() < 2) {
      if (keyword == "from") stages_.push_back({.base = {.spot = document_.spot(instruction.offset, 0, {})}});
      return;
    }
    const std::vector<Argument> operands(commands[0].words.begin() + 1, commands[0].words.end());
    if (keyword == "from") return start_stage(instruction, operands);
    if (keyword == "arg") return declare(operands);
    auto& stage = stages_.back();
    if (keyword == "workdir")
      return void(stage.folder = tidy_path(join_path(stage.folder, operands[0].text)));
    if (keyword != "env") return copy(instruction, operands);
    Strings rest;
    for (const auto& [text, spot] : operands) {
      if (operands[0].text.contains('=')) stage.variables[std::string(before(text, "="))] = after(text, "=");
      if (&text != &operands[0].text) rest.push_back(text);
    }
    if (!operands[0].text.contains('=')) stage.variables[operands[0].text] = join(rest, " ");
  }

  Variables variables() const {
    auto all = stages_.back().variables;
    all.insert(stages_.back().arguments.begin(), stages_.back().arguments.end());
    return all;
  }

  const Stage* stage_named(const std::string& name) const {
    const auto place = leading_number(name);
    if (place && std::to_string(*place) == name && std::cmp_less(*place, stages_.size()))
      return &stages_[static_cast<std::size_t>(*place)];
    return name.empty() ? nullptr : find_by(stages_, &Stage::name, lower(name));
  }

  // Empty if it is not given.
  std::string platform_of(DockerInstruction from) const {
    from.script = ": " + from.flag("--platform");
    const auto commands = commands_of(document_, from, globals_, "/");
    return commands.empty() || commands[0].words.size() < 2 ? "" : lower(commands[0].words[1].text);
  }

  void start_stage(const DockerInstruction& instruction, const std::vector<Argument>& operands) {
    const auto* earlier = stage_named(operands[0].text);
    Stage stage = earlier != nullptr ? *earlier : Stage{};
    if (earlier == nullptr) {
      stage.base = base_named(shell::without_mark_bytes(operands[0].text), operands[0].spot);
      if (const auto platform = platform_of(instruction); !platform.empty()) {
        stage.base.machine = machine_of(platform);
        if (stage.base.machine.empty())
          stage.blanks.push_back({Blank::Kind::line, "", operands[0].spot.where});
      }
      stage.variables = variables_of(stage.base);
      if (auto step = preinstalled(stage.base)) stage.steps.push_back(*std::move(step));
    }
    stage.name = operands.size() > 2 ? lower(operands[2].text) : "";
    stages_.push_back(std::move(stage));
  }

  void declare(const std::vector<Argument>& operands) {
    for (const auto& [text, spot] : operands) {
      const std::string name(before(text, "="));
      const auto value = outlook_.arguments.contains(name) ? outlook_.arguments.at(name)
                         : text.contains('=')              ? std::string(after(text, "="))
                                                           : value_of(globals_, name);
      (stages_.empty() ? globals_ : stages_.back().arguments)[name] = value;
    }
  }

  // Nothing in a Dockerfile names its context. It is its own folder or one above, and seldom a folder for
  // Docker's files.
  Strings in_context(const std::string& source) const {
    constexpr std::size_t most_levels = 4;
    Strings folders = {parent(document_.path())};
    while (folders.size() < most_levels && !files_.exists(join_path(folders.back(), ".git")))
      folders.push_back(parent(folders.back()));
    std::ranges::stable_partition(
        folders, [](const std::string& it) { return !lower(file_name(it)).contains("docker"); });
    const auto name = tidy_path('/' + source).substr(1);
    if (name.empty()) return {folders.rbegin(), folders.rend()};
    for (const auto& folder : folders) {
      if (auto found = files_.glob(folder, name); !found.empty()) return found;
    }
    return {};
  }

  void copy(const DockerInstruction& instruction, const std::vector<Argument>& operands) {
    auto& stage = stages_.back();
    if (instruction.has_here_document || operands.size() < 2) return;
    const auto& target = operands.back().text;
    const auto inside = tidy_path(join_path(stage.folder, target));
    for (std::size_t i = 0; i + 1 < operands.size(); ++i) {
      const auto& source = operands[i].text;
      if (const auto from = instruction.flag("--from"); !from.empty()) {
        take_from(stage_named(from), source, inside, operands[i].spot.where);
        continue;
      }
      for (const auto& outside : in_context(source)) {
        // A target that does not end in a slash may still be a folder that is there.
        if (!files_.is_directory(outside))
          stage.copies.push_back({join_path(inside, file_name(outside)), outside});
        stage.copies.push_back({inside, outside});
      }
    }
  }

  void take_from(const Stage* other, const std::string& source, const std::string& inside,
                 const Location& where) {
    auto& stage = stages_.back();
    if (source.contains("cuda") || source.contains("cudnn")) stage.base.is_added_to = true;
    if (other == nullptr || other == &stage) return;
    if (const auto file = other->file_at(files_, source); !file.empty()) {
      append(stage.copies, {{inside, file}, {join_path(inside, file_name(file)), file}});
      return;
    }
    // A project's own folder holds its .venv.
    const bool holds_project =
        is_within(other->folder, tidy_path(source)) &&
        any_where(other->steps, [](const Installation& it) { return !it.project.empty(); });
    const bool takes_packages = may_hold_packages(source) || holds_project;
    for (auto step : other->steps) {
      const auto is_same = [&](const Installation& it) {
        return it.where == step.where && it.tool == step.tool;
      };
      step.is_aside = step.is_aside || !takes_packages;
      if (auto* known = first_where(stage.steps, is_same)) {
        known->is_aside = known->is_aside && step.is_aside;
      } else {
        stage.steps.push_back(std::move(step));
      }
    }
    // Any other folder may still be what that stage has installed.
    if (!takes_packages && !file_name(source).contains('.') &&
        (!other->steps.empty() || !other->blanks.empty()))
      add_once(stage.blanks, Blank{Blank::Kind::line, "", where});
    if (!takes_packages) return;
    for (const auto& blank : other->blanks) add_once(stage.blanks, blank);
    if (!stage.python) stage.python = other->python ? other->python : other->base.python;
    if (stage.python_clauses.empty()) stage.python_clauses = other->python_clauses;
  }

  void run(const DockerInstruction& instruction) {
    auto& stage = stages_.back();
    const auto copied = stage.copies.size();
    for (const auto& flag : instruction.flags) {
      Variables mount;
      for (const auto option : words(after(flag, "--mount="), ","))
        mount.emplace(before(option, "="), after(option, "="));
      if (mount.empty() || !is_one_of(value_of(mount, "type"), "", "bind") || mount.contains("from"))
        continue;
      for (const auto& outside : in_context(value_of(mount, "source") + value_of(mount, "src")))
        stage.copies.push_back(
            {tidy_path(join_path(stage.folder, value_of(mount, "target") + value_of(mount, "dst"))),
             outside});
    }
    auto outlook = outlook_;
    if (!stage.base.machine.empty()) outlook.host.machine = stage.base.machine;
    for (auto& command : commands_of(document_, instruction, variables(), stage.folder))
      follow_command(documents_, outlook, std::move(command), stage);
    stage.copies.resize(copied);
  }

  Documents& documents_;
  const FileSystem& files_;
  const Document& document_;
  const Outlook& outlook_;
  Variables globals_;
  std::vector<Stage> stages_;
};

}  // namespace

Result<> read_dockerfile(Documents& documents, const std::string& path, const Outlook& outlook,
                         Manifest& manifest) {
  const auto document = documents.open(path);
  if (!document) return fail(document.error());
  return DockerBuild(documents, **document, outlook).follow(manifest);
}

}  // namespace cuwhy
