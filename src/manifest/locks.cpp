#include "manifest/locks.hpp"

#include "base/lists.hpp"
#include "base/path.hpp"
#include "manifest/environment.hpp"
#include "manifest/project.hpp"
#include "manifest/requirements.hpp"
#include "manifest/toml_nodes.hpp"
#include "packaging/name.hpp"

namespace cuwhy {
namespace {

// The lists of files are nine tenths of a lock, and of the time to parse it. The lines keep their numbers.
std::string without_files(const Document& document) {
  std::string text;
  for (std::uint64_t number = 1; number <= document.line_count(); ++number) {
    const auto line = document.line(number);
    const auto entry = trim(line);
    const bool is_file =
        (entry.starts_with("{ url = ") || entry.starts_with("{file = ")) && entry.ends_with("},");
    const bool is_source = entry.starts_with("sdist = { url = ") && entry.ends_with('}');
    text.append(is_file || is_source ? "" : line).push_back('\n');
  }
  return text;
}

Locked locked_from(const std::string& path, TomlNode node) {
  return {.package = {.name = normalise_package_name(text_of(node["name"])),
                      .version = text_of(node["version"]),
                      .where = location_of(path, node["name"])}};
}

LockedSet uv_packages(const std::string& path, TomlNode root, const Strings& groups) {
  LockedSet lock;
  std::multimap<std::string, std::size_t> places;
  const auto list = root["package"];
  for_each_element(list, [&](TomlNode node) {
    auto& it = lock.packages.emplace_back(locked_from(path, node));
    const auto source = node["source"];
    it.index = text_of(source["registry"]);
    it.is_project = source["editable"] || source["virtual"];
    it.is_root = text_of(source["editable"]) == "." || text_of(source["virtual"]) == ".";
    if (source["git"] || source["directory"]) it.package.source = "checkout";
    if (it.is_root) lock.extra_prefix = format("extra-{}-{}-", it.package.name.size(), it.package.name);
    places.emplace(it.package.name, lock.packages.size() - 1);
  });
  const bool has_root = any_where(lock.packages, &Locked::is_root);
  for (std::size_t place = 0; place < lock.packages.size(); ++place) {
    auto& it = lock.packages[place];
    it.is_root = it.is_root || (!has_root && it.is_project);
    const auto add_edges = [&](const std::string& extra, TomlNode edges) {
      for_each_element(edges, [&](TomlNode edge) {
        const Dependency dependency{.name = normalise_package_name(text_of(edge["name"])),
                                    .extra = extra,
                                    .marker = text_of(edge["marker"]),
                                    .extras = strings_in(edge["extra"])};
        // Where a name is locked twice, an edge says which is meant.
        for (auto [other, end] = places.equal_range(dependency.name); other != end; ++other) {
          const auto& target = lock.packages[other->second];
          if (is_one_of(text_of(edge["version"]), "", target.package.version) &&
              is_one_of(text_of(edge["source"]["registry"]), "", target.index))
            it.edges.push_back({other->second, dependency});
        }
      });
    };
    add_edges("", list[place]["dependencies"]);
    for_each_key(list[place]["optional-dependencies"], add_edges);
    for_each_key(list[place]["dev-dependencies"], [&](const std::string& group, TomlNode edges) {
      if (it.is_root && has(groups, group)) add_edges("", edges);
    });
  }
  return lock;
}

// Before its format 2.1 a package has no marker of its own. It is there if any requirement on it holds.
void infer_markers(LockedSet& lock) {
  std::map<std::string, Strings> markers;
  for (const auto& it : lock.packages) {
    for (const auto& need : it.package.requirements)
      markers[need.name].push_back(format("({})", need.marker));
  }
  for (auto& it : lock.packages) {
    const auto& own = markers[it.package.name];
    if (!any_where(own, [](const std::string& marker) { return marker == "()" || marker.contains("extra"); }))
      it.marker = join(own, " or ");
  }
}

LockedSet poetry_packages(const std::string& path, TomlNode root, const Strings& groups) {
  LockedSet lock;
  bool has_markers = false;
  for_each_element(root["package"], [&](TomlNode node) {
    auto& it = lock.packages.emplace_back(locked_from(path, node));
    const auto type = text_of(node["source"]["type"]);
    if (type == "legacy") it.index = text_of(node["source"]["url"]);
    if (is_one_of(type, "git", "directory")) it.package.source = "checkout";
    has_markers = has_markers || node["groups"];
    const auto its_groups = strings_in(node["groups"]);
    const auto* group =
        first_where(its_groups, [&](const std::string& name) { return name == "main" || has(groups, name); });
    it.marker =
        text_of(node["markers"].is_table() && group != nullptr ? node["markers"][*group] : node["markers"]);
    it.is_root = node["groups"]
                     ? group != nullptr && (!node["optional"].value_or(false) || it.marker.contains("extra"))
                     : !node["optional"].value_or(false);
    for_each_key(node["dependencies"], [&](const std::string& name, TomlNode entries) {
      for_each_element(entries, [&](TomlNode entry) {
        it.package.requirements.push_back(
            {.name = normalise_package_name(name), .marker = text_of(entry["markers"])});
      });
    });
  });
  if (!has_markers) infer_markers(lock);
  return lock;
}

LockedSet standard_packages(const std::string& path, TomlNode root) {
  LockedSet lock;
  for_each_element(root["packages"], [&](TomlNode node) {
    auto& it = lock.packages.emplace_back(locked_from(path, node));
    it.index = text_of(node["index"]);
    it.marker = text_of(node["marker"]);
    it.is_root = true;
    if (node["vcs"] || node["directory"]) it.package.source = "checkout";
  });
  return lock;
}

}  // namespace

std::string_view lock_name(ManifestFormat format) {
  return format == ManifestFormat::uv_lock       ? "uv.lock"
         : format == ManifestFormat::poetry_lock ? "poetry.lock"
                                                 : "pixi.lock";
}

Result<> read_lock(Documents& documents, const std::string& path, ManifestFormat kind, const Outlook& outlook,
                   Installation& step, Manifest& manifest) {
  const auto document = documents.open(path);
  if (!document) return fail(document.error());
  if (kind == ManifestFormat::pixi_lock) {
    step.relock = {"pixi", "lock", "--manifest-path", step.project.empty() ? parent(path) : step.project};
    return read_pixi_lock(**document, outlook, step, manifest);
  }
  const auto table = parse_toml(path, without_files(**document));
  if (!table) return fail(table.error());
  const TomlNode root(&*table);
  if (!root["version"] && !root["metadata"] && !root["lock-version"])
    return fail(format("{}: it has no version, so it is cut short or no lock file", path));
  if (root["requires-python"]) manifest.python_clauses = text_of(root["requires-python"]);
  if (kind == ManifestFormat::uv_lock) {
    step.lock = uv_packages(path, root, step.groups);
    step.relock = {"uv", "lock", "--project", parent(path)};
  } else if (kind == ManifestFormat::poetry_lock) {
    step.lock = poetry_packages(path, root, step.groups);
    step.relock = {"poetry", "-C", parent(path), "lock"};
  } else {
    step.lock = standard_packages(path, root);
  }
  return {};
}

Result<> read_lock_file(Documents& documents, const std::string& path, ManifestFormat kind,
                        const Outlook& outlook, Manifest& manifest) {
  using enum ManifestFormat;
  const auto tool = kind == poetry_lock ? Installer::poetry
                    : kind == pixi_lock ? Installer::pixi
                                        : Installer::uv;
  const auto beside = [&](const char* name) { return join_path(parent(path), name); };
  const auto source = kind == pixi_lock && documents.files().is_file(beside("pixi.toml"))
                          ? beside("pixi.toml")
                          : beside("pyproject.toml");
  // The lock is judged even if its project cannot be read, and then only the fix is less exact.
  if (kind != standard_lock && file_name(path) == lock_name(kind) &&
      read_project(documents, source, outlook, manifest, tool)) {
    manifest.steps.back().is_frozen = true;
    manifest.blanks.clear();
    return {};
  }
  Installation step{.tool = tool, .where = path, .is_frozen = true, .groups = outlook.extras};
  step.groups.emplace_back("dev");
  if (auto read = read_lock(documents, path, kind, outlook, step, manifest); !read) return read;
  for (const auto& it : step.lock->packages) {
    for (const auto& edge : it.is_root ? it.edges : std::vector<Locked::Edge>{}) {
      if (!edge.dependency.extra.empty()) add_once(step.alternatives, edge.dependency.extra);
    }
  }
  if (const auto compilation = compilation_of(documents.files(), **documents.open(path));
      !compilation.source.empty())
    std::ignore = read_source(documents, compilation, step, manifest);
  manifest.steps = {std::move(step)};
  return {};
}

}  // namespace cuwhy
