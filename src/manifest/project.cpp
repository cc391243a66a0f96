#include "manifest/project.hpp"

#include "base/lists.hpp"
#include "base/path.hpp"
#include "manifest/environment.hpp"
#include "manifest/locks.hpp"
#include "manifest/requirements.hpp"
#include "manifest/toml_nodes.hpp"
#include "packaging/name.hpp"
#include "setup/dependencies.hpp"

namespace cuwhy {
namespace {

// No package has this name. A want of it stands for the group that its extra names.
constexpr auto included_group = "<group>";

Strings names_in(TomlNode list) {
  auto names = strings_in(list);
  for (auto& name : names) name = normalise_package_name(name);
  return names;
}

// TOML lets nothing be added to a table or an array that is written inline.
bool is_closed(TomlNode node) {
  const auto* table = (node.is_array() ? node[0] : node).as_table();
  return node && (table == nullptr || table->is_inline());
}

// ^ holds to the first number that is not zero, and ~ to the minor.
Version ceiling_of(const Version& floor, bool is_caret) {
  if (floor.size() == 1 || (is_caret && floor.major() > 0)) return {floor.major() + 1};
  if (floor.size() == 2 || !is_caret || floor.minor() > 0) return {floor.major(), floor.minor() + 1};
  return {0, 0, floor.patch() + 1};
}

// Poetry's ^ and ~, and its bare versions, in pip's language. Of alternatives, the last is the newest.
std::string standard_clauses(std::string_view text) {
  Strings clauses;
  std::string operation;
  const auto last = text.substr(text.rfind('|') + 1);
  for (const auto word : words(last, ", ")) {
    const auto number = word.substr(std::min(word.size(), word.find_first_not_of("^~<>=!")));
    operation += word.substr(0, word.size() - number.size());
    if (number.empty()) continue;
    const auto version = Version::parse(number);
    if (version && is_one_of(operation, "^", "~")) {
      clauses.push_back(format(">={},<{}", before(number, "+"), ceiling_of(*version, operation == "^")));
    } else if (version) {
      clauses.push_back(format("{}{}", is_one_of(operation, "", "=") ? "==" : operation, number));
    }
    operation.clear();
  }
  return join(clauses, ",");
}

std::string marker_of_entry(TomlNode entry) {
  Strings parts;
  if (entry["markers"]) parts.push_back(format("({})", text_of(entry["markers"])));
  if (entry["platform"]) parts.push_back(format("sys_platform == '{}'", text_of(entry["platform"])));
  const auto pythons = standard_clauses(text_of(entry["python"]));
  for (const auto clause : words(pythons, ",")) {
    const auto number = trim(clause, "<>=!~");
    parts.push_back(format("python_version {} '{}'", before(clause, number), number));
  }
  return join(parts, " and ");
}

class ProjectReader {
 public:
  ProjectReader(const Document& document, TomlNode root, Installation& step)
      : document_(document), root_(root), step_(step) {}

  // PEP 621 and PEP 735.
  void read_standard() {
    add_list(root_["project"]["dependencies"], {});
    for_each_key(root_["project"]["optional-dependencies"], [&](const std::string& group, TomlNode list) {
      add_list(list, {.group = normalise_package_name(group), .is_optional = true});
    });
    for_each_key(root_["dependency-groups"], [&](const std::string& group, TomlNode list) {
      add_list(list, {.group = normalise_package_name(group)});
    });
    spell_out_inclusions();
  }

  // An entry of the main list that is no requirement.
  const Location& unread() const { return unread_; }

  void read_uv() {
    using enum PackageIndex::Use;
    const auto uv = root_["tool"]["uv"];
    add_list(uv["dev-dependencies"], {.group = "dev"});
    add_list(uv["constraint-dependencies"], {.role = Want::Role::constraint});
    add_list(uv["override-dependencies"], {.role = Want::Role::override});
    for_each_element(uv["index"], [&](TomlNode it) {
      add_index(it["name"], it["url"],
                it["explicit"].value_or(false)  ? by_name
                : it["default"].value_or(false) ? main
                                                : extra);
    });
    for_each_element(uv["index-url"], [&](TomlNode it) { add_index({}, it, main); });
    for_each_element(uv["extra-index-url"], [&](TomlNode it) { add_index({}, it, extra); });
    step_.takes_tables = !is_closed(uv) && !is_closed(uv["index"]) && !is_closed(uv["sources"]);
    for_each_key(uv["sources"], [&](const std::string& key, TomlNode sources) {
      for_each_element(sources, [&](TomlNode it) {
        const auto name = normalise_package_name(key);
        const auto group = normalise_package_name(text_of(it["extra"]) + text_of(it["group"]));
        if (it["index"]) return add_tie({name, "", text_of(it["marker"]), group}, it["index"]);
        for (auto& want : std::vector(step_.wants)) {
          if (want.wanted.name == name && (group.empty() || group == want.group)) redirect(want, it);
        }
      });
    });
  }

  void read_poetry() {
    using enum PackageIndex::Use;
    const auto poetry = root_["tool"]["poetry"];
    for_each_element(poetry["source"], [&](TomlNode it) {
      const auto priority = text_of(it["priority"]);
      // A supplemental one is asked only for what the others lack.
      const bool is_last = is_one_of(priority, "explicit", "supplemental");
      if (it["url"]) add_index(it["name"], it["url"], is_last ? by_name : extra);
    });
    add_table(poetry["dependencies"], {}, "source");
    add_table(poetry["dev-dependencies"], {.group = "dev"}, "source");
    for_each_key(poetry["group"], [&](const std::string& group, TomlNode it) {
      add_table(it["dependencies"], {.group = normalise_package_name(group)}, "source");
      if (!it["optional"].value_or(false)) step_.groups.push_back(normalise_package_name(group));
    });
    for_each_key(poetry["extras"], [&](const std::string& group, TomlNode names) {
      const auto members = names_in(names);
      for (auto want : std::vector(step_.wants)) {
        if (!want.is_optional || !want.group.empty() || !has(members, want.wanted.name)) continue;
        want.group = normalise_package_name(group);
        step_.wants.push_back(std::move(want));
      }
    });
  }

  void read_pixi(const std::string& platform) {
    const auto pixi = root_["tool"]["pixi"] ? root_["tool"]["pixi"] : root_;
    for (const auto workspace : {pixi["workspace"], pixi["project"]}) {
      add_channels(workspace);
      add_pixi_indexes(workspace);
      for_each_element(workspace["platforms"], [&](TomlNode it) {
        if (text_of(it["platform"]) == platform) note_cuda(it["cuda"]);
      });
    }
    const auto read_feature = [&](const std::string& group, TomlNode feature) {
      for (const auto part : {feature, feature["target"][platform], feature["target"][before(platform, "-")],
                              feature["target"][platform.starts_with("linux") ? "unix" : ""]}) {
        add_table(part["dependencies"], {.manager = Manager::conda, .group = group}, "channel");
        add_table(part["pypi-dependencies"],
                  {.group = group, .is_for_one_platform = part.node() != feature.node()}, "index");
      }
      if (!group.empty() && !has(step_.groups, group)) return;
      add_channels(feature);
      add_pixi_indexes(feature);
      note_cuda(feature["system-requirements"]["cuda"]);
    };
    // Its environments are named like extras, and each stands for some features.
    auto environments = std::exchange(step_.groups, {});
    if (environments.empty()) environments = {"default"};
    for (const auto& name : environments) {
      const auto environment = pixi["environments"][name];
      for (const auto& it : strings_in(environment.is_table() ? environment["features"] : environment))
        step_.groups.push_back(it);
    }
    for_each_key(pixi["environments"], [&](const std::string& name, TomlNode /*features*/) {
      if (name != "default") step_.alternatives.push_back(name);
    });
    read_feature("", pixi);
    for_each_key(pixi["feature"], read_feature);
  }

 private:
  void add_list(TomlNode list, const Want& model) {
    for_each_element(list, [&](TomlNode it) {
      auto want = want_from(text_of(it), spot_of(document_, it));
      if (it["include-group"])
        want = Want{.wanted = {.name = included_group, .extras = names_in(it["include-group"])}};
      if (!want && model.group.empty()) unread_ = location_of(document_.path(), it);
      if (!want) return;
      std::tie(want->role, want->group, want->is_optional) =
          std::tie(model.role, model.group, model.is_optional);
      step_.wants.push_back(*std::move(want));
    });
  }

  // A group may include others, and so may an extra: all = ["project[cuda,docs]"].
  void spell_out_inclusions() {
    constexpr std::size_t most_wants = 5000;
    const auto own = normalise_package_name(text_of(root_["project"]["name"]));
    const auto is_inclusion = [&](const Want& it) { return is_one_of(it.wanted.name, own, included_group); };
    auto& wants = step_.wants;
    for (std::size_t i = 0; i < wants.size() && wants.size() < most_wants; ++i) {
      if (!is_inclusion(wants[i])) continue;
      const auto asker = wants[i];
      const bool names_extras = asker.wanted.name == own;
      for (auto want : std::vector(wants)) {
        const bool is_itself = want.group == asker.group && want.is_optional == asker.is_optional;
        if (want.is_optional != names_extras || is_itself || !has(asker.wanted.extras, want.group)) continue;
        std::tie(want.group, want.is_optional) = std::tie(asker.group, asker.is_optional);
        wants.push_back(std::move(want));
      }
    }
    std::erase_if(wants, is_inclusion);
  }

  void add_index(TomlNode name, TomlNode url, PackageIndex::Use use) {
    step_.indexes.push_back(
        {text_of(name), text_of(url), use, spot_of(document_, url), {spot_of(document_, name)}});
  }

  void add_tie(Tie tie, TomlNode name) {
    tie.index = text_of(name);
    tie.spot = spot_of(document_, name);
    auto* index = first_where(step_.indexes,
                              [&](const PackageIndex& it) { return lower(it.name) == lower(tie.index); });
    if (index != nullptr) {
      tie.index = index->name;
      index->mentions.push_back(tie.spot);
    } else if (tie.index.contains("://")) {
      step_.indexes.push_back({tie.index, tie.index, PackageIndex::Use::by_name, tie.spot});
    }
    step_.ties.push_back(std::move(tie));
  }

  // A source that is a wheel's address, a repository or a folder. Under a marker, it is one more want.
  void redirect(Want want, TomlNode source) {
    const auto wheel = want_from(text_of(source["url"]), {});
    const auto marker = text_of(source["marker"]);
    if (marker.empty())
      std::erase_if(step_.wants,
                    [&](const Want& it) { return it.wanted == want.wanted && it.group == want.group; });
    want.is_checkout = !wheel || wheel->is_checkout;
    want.wanted.clauses = wheel ? wheel->wanted.clauses : "";
    if (!marker.empty()) want.wanted.marker = marker;
    want.spot = {location_of(document_.path(), source)};
    step_.wants.push_back(std::move(want));
  }

  void add_table(TomlNode table, const Want& model, std::string_view source_key) {
    for_each_key(table, [&](const std::string& key, TomlNode entries) {
      for_each_element(entries, [&](TomlNode entry) { add_entry(key, entry, model, source_key); });
    });
  }

  void add_entry(const std::string& key, TomlNode entry, Want want, std::string_view source_key) {
    const bool is_conda = want.manager == Manager::conda;
    const auto name = is_conda ? lower(key) : normalise_package_name(key);
    const auto version = entry.is_table() ? entry["version"] : entry;
    if (name == "python" && !is_conda) return;
    want.spot =
        version ? spot_of(document_, version, entry.is_table() ? Spot::Syntax::field : Spot::Syntax::value)
                : Spot{location_of(document_.path(), entry)};
    if (is_conda) {
      const auto build = text_of(entry["build"]);
      const auto spec = conda_dependency(format("{} {} {}", name, version.value_or("*"), build));
      want.wanted = spec.value_or(Dependency{name});
      want.channel = text_of(entry[source_key]);
      want.build = spot_of(document_, entry["build"]);
      return step_.wants.push_back(std::move(want));
    }
    want.wanted = {
        .name = name, .clauses = standard_clauses(text_of(version)), .marker = marker_of_entry(entry)};
    want.wanted.extras = names_in(entry["extras"]);
    want.extras = spot_of(document_, entry["extras"]);
    want.is_optional = entry["optional"].value_or(false);
    if (entry[source_key]) add_tie({name, "", want.wanted.marker}, entry[source_key]);
    if (entry["url"] || entry["git"] || entry["path"]) return redirect(want, entry);
    // Poetry's may only add a source to an entry of the standard list.
    const bool is_listed =
        step_.tool == Installer::poetry && want.group.empty() && root_["project"]["dependencies"];
    if (!is_listed) step_.wants.push_back(std::move(want));
  }

  void note_cuda(TomlNode cuda) {
    if (!cuda) return;
    step_.assumed_cuda = Version::parse(text_of(cuda));
    step_.assumed_cuda_spot = spot_of(document_, cuda);
  }

  void add_channels(TomlNode owner) {
    for_each_element(owner["channels"], [&](TomlNode it) {
      const auto name = it.is_table() ? it["channel"] : it;
      step_.channels.push_back({.wanted = {channel_name(text_of(name))}, .spot = spot_of(document_, name)});
    });
  }

  void add_pixi_indexes(TomlNode owner) {
    using enum PackageIndex::Use;
    const auto options = owner["pypi-options"];
    for_each_element(options["index-url"], [&](TomlNode it) { add_index({}, it, main); });
    for_each_element(options["extra-index-urls"], [&](TomlNode it) { add_index({}, it, extra); });
  }

  const Document& document_;
  TomlNode root_;
  Installation& step_;
  Location unread_;
};

Result<std::pair<const Document*, toml::table>> open_toml(Documents& documents, const std::string& path) {
  const auto document = documents.open(path);
  auto table = document ? parse_toml(path, (*document)->text()) : fail(document.error());
  if (!table) return fail(table.error());
  return std::pair(*document, *std::move(table));
}

Installer tool_of(const FileSystem& files, const std::string& path, TomlNode root) {
  const auto has_beside = [&](const char* name) { return files.exists(join_path(parent(path), name)); };
  const auto tools = root["tool"];
  if (lower(file_name(path)).starts_with("pixi") || (tools["pixi"] && !has_beside("uv.lock")))
    return Installer::pixi;
  if (has_beside("uv.lock")) return Installer::uv;
  return tools["poetry"]["dependencies"] || tools["poetry"]["source"] || has_beside("poetry.lock")
             ? Installer::poetry
             : Installer::uv;
}

// The files that setuptools is told to take them from.
void read_dynamic(Documents& documents, const std::string& path, TomlNode root, Installation& step) {
  for (const auto& name : strings_in(root["tool"]["setuptools"]["dynamic"]["dependencies"]["file"])) {
    const auto file = documents.open(tidy_path(join_path(parent(path), name)));
    // Such a file may hold only requirements, and so cannot lead back here.
    for (std::uint64_t number = 1; file && number <= (*file)->line_count(); ++number) {
      const auto line = trim(before((*file)->line(number), " #"));
      const auto start = (*file)->start_of(number) + (*file)->line(number).find(line);
      if (auto want = line.starts_with('#')
                          ? std::nullopt
                          : want_from(line, (*file)->spot(start, line.size(), Spot::Syntax::line)))
        step.wants.push_back(*std::move(want));
    }
  }
}

// Gives the place that hides some of its dependencies, if one does: they are computed when it is built, or
// cannot be read.
std::optional<Location> read_as_tool(Documents& documents, const Document& document, TomlNode root,
                                     const std::string& platform, Installation& step) {
  Installation own{.tool = step.tool, .groups = step.groups};
  ProjectReader reader(document, root, own);
  reader.read_standard();
  if (step.tool == Installer::uv) reader.read_uv();
  if (step.tool == Installer::pixi) reader.read_pixi(platform);
  if (step.tool == Installer::poetry || (own.wants.empty() && root["tool"]["poetry"])) reader.read_poetry();
  read_dynamic(documents, document.path(), root, own);
  // Poetry's backend passes on neither its sources nor its groups.
  if (step.tool != Installer::pip) {
    append(step.indexes, std::move(own.indexes));
    append(step.ties, std::move(own.ties));
    step.groups = own.groups;
    step.project = document.path();
  }
  const bool is_written_out =
      !own.wants.empty() || (root["project"] && !has(strings_in(root["project"]["dynamic"]), "dependencies"));
  append(step.wants, std::move(own.wants));
  std::tie(step.channels, step.alternatives, step.takes_tables, step.assumed_cuda, step.assumed_cuda_spot) =
      std::tie(own.channels, own.alternatives, own.takes_tables, own.assumed_cuda, own.assumed_cuda_spot);
  if (reader.unread()) return reader.unread();
  if (!is_written_out) return location_of(document.path(), root["project"]["dynamic"]);
  return std::nullopt;
}

// For uv and Poetry. The step has those that are named, and Poetry's usual ones.
void choose_groups(TomlNode root, const Outlook& outlook, Installation& step) {
  const auto usual = root["tool"]["uv"]["default-groups"];
  if (outlook.groups == Outlook::Groups::none) {
    step.groups = outlook.extras;
  } else if (outlook.groups == Outlook::Groups::all || text_of(usual) == "all") {
    for (const auto& want : step.wants) {
      if (!want.is_optional && !want.group.empty()) add_once(step.groups, want.group);
    }
  } else {
    append(step.groups, usual.is_array() ? names_in(usual) : Strings{"dev"});
  }
  std::erase_if(step.groups, [&](const std::string& it) { return has(outlook.skipped_groups, it); });
}

}  // namespace

std::string conda_platform(const Host& host) {
  return host.platform().is_windows() ? "win-64" : host.machine == "aarch64" ? "linux-aarch64" : "linux-64";
}

std::string project_name(Documents& documents, const std::string& path) {
  const auto opened = open_toml(documents, path);
  const TomlNode root(opened ? &opened->second : nullptr);
  return normalise_package_name(root["project"]["name"].value_or(text_of(root["tool"]["poetry"]["name"])));
}

Result<> read_dependencies(Documents& documents, const std::string& path, Installation& step) {
  const auto opened = open_toml(documents, path);
  if (!opened) return fail(opened.error());
  if (read_as_tool(documents, *opened->first, TomlNode(&opened->second), conda_platform({}), step))
    return fail(format("{}: its dependencies are not all written in it as requirements", path));
  return {};
}

Result<> read_project(Documents& documents, const std::string& path, const Outlook& outlook,
                      Manifest& manifest, std::optional<Installer> tool) {
  const auto opened = open_toml(documents, path);
  if (!opened) return fail(opened.error());
  const TomlNode root(&opened->second);
  Installation step{
      .tool = tool.value_or(tool_of(documents.files(), path, root)), .where = path, .groups = outlook.extras};
  if (const auto hiding = read_as_tool(documents, *opened->first, root, conda_platform(outlook.host), step))
    manifest.blanks.push_back({Blank::Kind::line, "", *hiding});
  if (step.tool != Installer::pixi) {
    for (const auto& want : step.wants) {
      if (want.is_optional && !want.group.empty()) add_once(step.alternatives, want.group);
    }
    choose_groups(root, outlook, step);
  }
  manifest.python_clauses = root["project"]["requires-python"]
                                ? text_of(root["project"]["requires-python"])
                                : standard_clauses(text_of(root["tool"]["poetry"]["dependencies"]["python"]));
  note_conda_python(step, manifest);
  const auto format = step.tool == Installer::uv       ? ManifestFormat::uv_lock
                      : step.tool == Installer::poetry ? ManifestFormat::poetry_lock
                                                       : ManifestFormat::pixi_lock;
  if (const auto lock = join_path(parent(path), lock_name(format)); documents.files().is_file(lock)) {
    if (auto read = read_lock(documents, lock, format, outlook, step, manifest); !read) return read;
  }
  manifest.steps.push_back(std::move(step));
  return {};
}

}  // namespace cuwhy
