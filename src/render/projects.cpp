// With each tool the manifest is changed first, then twins are removed, and only then is anything installed:
// left to itself, a tool removes the old twin after it has installed the new.
#include "render/projects.hpp"

#include "base/lists.hpp"
#include "base/path.hpp"
#include "render/installers.hpp"

namespace cuwhy {
namespace {

using action::ChangeProject;
using Addition = ChangeProject::Addition;

class ProjectCommands {
 public:
  ProjectCommands(const Python& python, const ChangeProject& change, Shell shell)
      : python_(python), project_(*python.project), change_(change), shell_(shell) {
    for (const auto& package : change.uninstalls) uninstalls_.push_back(package.name);
  }

  Strings for_uv() {
    const Strings place = {"--project", parent(project_.manifest)};
    const auto group = [](const Project::Entry& it) {
      return flag_with(it.is_optional ? "--optional" : "--group", it.group);
    };
    remove({{"uv", "remove"}, place, {"--frozen"}}, group);
    // No flag makes an index serve only the packages that name it, and any other index outranks the usual
    // one.
    Strings lines;
    auto known = project_.indexes;
    for (const auto& [entry, index] : change_.additions) {
      const auto source = format("[tool.uv.sources.{}]", entry.wanted.name);
      if (!index || has(lines, source)) continue;
      if (!has(known, index->name)) {
        append(lines, {"", "[[tool.uv.index]]", setting("name", known.emplace_back(index->name)),
                       setting("url", index->url), "explicit = true"});
        if (index->is_flat) lines.push_back(setting("format", "flat"));
      }
      append(lines, {"", source, setting("index", index->name)});
    }
    append_to_manifest(lines);
    add({{"uv", "add"}, place, {"--frozen"}}, [&](const Addition& it) { return group(it.entry); });
    if (!uninstalls_.empty()) run({{"uv", "pip", "uninstall", "--python", python_.executable}, uninstalls_});
    Strings flags = {"--inexact"};
    Strings reached;  // two extras may exclude each other, and one is enough
    for (const auto& it : change_.additions) {
      if (has(reached, it.entry.wanted.name)) continue;
      reached.push_back(it.entry.wanted.name);
      if (!it.entry.group.empty() && !has(flags, it.entry.group))
        append(flags, {it.entry.is_optional ? "--extra" : "--group", it.entry.group});
    }
    for (const auto& name : change_.renewals) append(flags, {"--reinstall-package", name});
    run({{"uv", "sync"}, place, flags});
    return commands_;
  }

  Strings for_poetry() {
    Strings poetry = {"poetry"};
    append(poetry, flag_with("-C", project_.manifest.empty() ? "" : parent(project_.manifest)));
    remove({poetry, {"remove", "--lock"}}, [](const Project::Entry& /*entry*/) { return Strings{}; });
    for (const auto& it : change_.additions) {
      if (it.index) run({poetry, {"source", "add", "--priority=explicit", it.index->name, it.index->url}});
    }
    add({poetry, {"add", "--lock"}}, [](const Addition& it) {
      auto flags = flag_with(it.entry.is_optional ? "--optional" : "--group", it.entry.group);
      append(flags, flag_with("--source", it.index ? it.index->name : ""));
      return flags;
    });
    // It has no way to install a package again, and does not notice lost files.
    if (!uninstalls_.empty() || !change_.renewals.empty())
      run({{python_.executable, "-m", "pip", "uninstall", "-y"}, uninstalls_, change_.renewals});
    run({poetry, {"install", "--no-root"}});
    return commands_;
  }

  Strings for_pixi() {
    const auto place = flag_with("-m", project_.manifest);
    const auto feature = [](const Project::Entry& it) { return flag_with("--feature", it.group); };
    // It removes only what it has installed itself, and the environment has no pip.
    Strings strays;
    for (const auto& package : change_.uninstalls) {
      if (!package.installer.contains("pixi")) strays.push_back(package.name);
    }
    if (!strays.empty())
      run({{"pixi", "exec", "uv", "pip", "uninstall", "--python", python_.executable}, strays});
    remove({{"pixi", "remove"}, place, {"--pypi", "--no-install"}}, feature);
    if (change_.cuda)
      run({{"pixi", "workspace"},
           place,
           {"system-requirements", "add", "cuda", change_.cuda->first(2).str()}});
    if (!change_.conda.empty()) run({{"pixi", "add"}, place, {"--no-install"}, change_.conda});
    // Its `add` cannot name an index.
    Strings lines;
    for (const auto& [entry, index] : change_.additions) {
      if (!index) continue;
      append(lines, {"",
                     format("[{}{}pypi-dependencies.{}]",
                            project_.manifest.ends_with("pyproject.toml") ? "tool.pixi." : "",
                            entry.group.empty() ? "" : format("feature.{}.", entry.group), entry.wanted.name),
                     setting("version", entry.wanted.clauses), setting("index", index->url)});
    }
    append_to_manifest(lines);
    add(
        {{"pixi", "add"}, place, {"--pypi", "--no-install"}},
        [&](const Addition& it) { return feature(it.entry); }, false);
    const std::string folder(file_name(python_.prefix));
    const auto environment = flag_with("-e", folder == "default" ? "" : folder);
    run({{"pixi", "install"}, place, environment});
    // A twin that goes takes the new one's files too.
    auto renewals = change_.renewals;
    for (const auto& name : change_.arrivals) add_once(renewals, name);
    if (!renewals.empty()) run({{"pixi", "reinstall"}, place, environment, renewals});
    return commands_;
  }

 private:
  static std::string setting(std::string_view key, std::string_view value) {
    return format("{} = \"{}\"", key, value);
  }

  void run(const std::vector<Strings>& parts) {
    Strings words;
    for (const auto& part : parts) append(words, part);
    add_once(commands_, command_line(words, shell_));
  }

  // One command for all that need the same flags. Those with more go first: they name an index.
  void run_for_each(std::vector<Strings> start, const std::map<Strings, Strings, std::greater<>>& by_flags) {
    for (const auto& [flags, names] : by_flags) {
      append(start, {flags, names});
      run(start);
      start.resize(start.size() - 2);
    }
  }

  void remove(const std::vector<Strings>& start, const std::function<Strings(const Project::Entry&)>& flags) {
    std::map<Strings, Strings, std::greater<>> names;
    for (const auto& entry : change_.removals) add_once(names[flags(entry)], entry.wanted.name);
    run_for_each(start, names);
  }

  void add(const std::vector<Strings>& start, const std::function<Strings(const Addition&)>& flags,
           bool with_indexed = true) {
    std::map<Strings, Strings, std::greater<>> requirements;
    for (const auto& it : change_.additions) {
      if (with_indexed || !it.index) requirements[flags(it)].push_back(requirement_text(it.entry.wanted));
    }
    run_for_each(start, requirements);
  }

  void append_to_manifest(const Strings& lines) {
    if (!lines.empty())
      commands_.push_back(
          append_lines(project_.manifest.empty() ? "pixi.toml" : project_.manifest, lines, shell_));
  }

  const Python& python_;
  const Project& project_;
  const ChangeProject& change_;
  Shell shell_;
  Strings uninstalls_;
  Strings commands_;
};

}  // namespace

Strings project_commands(const Python& python, const ChangeProject& change, Shell shell) {
  if (change.by_hand) return {};
  ProjectCommands commands(python, change, shell);
  switch (python.installer) {
    case Python::Installer::poetry: return commands.for_poetry();
    case Python::Installer::pixi: return commands.for_pixi();
    default: return commands.for_uv();
  }
}

}  // namespace cuwhy
