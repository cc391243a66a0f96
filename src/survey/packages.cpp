#include "survey/packages.hpp"

#include <set>
#include <span>

#include "base/lists.hpp"
#include "base/path.hpp"
#include "catalog/components.hpp"
#include "catalog/frameworks.hpp"
#include "packaging/record.hpp"
#include "setup/queries.hpp"
#include "survey/records.hpp"

namespace cuwhy {
namespace {

bool is_nvidias(std::string_view name) {
  return component_of_package(name).component != nullptr;
}

bool is_claimable(std::string_view path) {
  const auto name = file_name(path);
  return name.contains(".so") || name.ends_with(".dll") || name.ends_with(".pyd") || name == "ptxas" ||
         name == "ptxas.exe" || name == "libdevice.10.bc";
}

bool is_gone(const Result<FileStatus>& status) {
  return !status && status.error().kind == Error::Kind::absent;
}

class PackageReader {
 public:
  PackageReader(const FileSystem& files, MarkerContext markers)
      : files_(files), markers_(std::move(markers)) {}

  void read_site(const std::string& site) {
    const auto first = found_.list.size();
    const bool may_be_condas =
        files_.is_directory(join_path(parent(site, is_windows_path(site) ? 2 : 3), "conda-meta"));
    for (const auto& entry : entries_of(site)) {
      // pip's own leftovers start with ~.
      if ((!entry.ends_with(".dist-info") && !entry.ends_with(".egg-info")) || entry.starts_with('~'))
        continue;
      const auto stem = std::string_view(entry).substr(0, entry.rfind('.'));
      Package package{.name = normalise_package_name(before(stem, "-")),
                      .version = std::string(before(after(stem, "-"), "-")),
                      .folder = site,
                      .where = join_path(site, entry),
                      .files = Scope::complete};
      read_python_record(files_, markers_, may_be_condas, package);
      found_.list.push_back(std::move(package));
    }
    const auto here = std::span(found_.list).subspan(first);
    settle_standings(here);
    for (auto& package : here) {
      if (package.standing != Package::Standing::leftover && (is_nvidias(package.name) || has_rival(package)))
        read_file_list(package);
    }
  }

  void read_conda(const std::string& prefix) {
    const auto folder = join_path(prefix, "conda-meta");
    CondaSpecs specs;
    for (const auto& entry : entries_of(folder)) {
      // name-version-build.json, where only the name may hold dashes
      const auto pieces = split(entry, "-");
      if (!entry.ends_with(".json") || pieces.size() < 3) continue;
      const auto version = pieces[pieces.size() - 2];
      Package package{.name = entry.substr(0, entry.size() - version.size() - pieces.back().size() - 2),
                      .version = std::string(version),
                      .manager = Manager::conda,
                      .build = std::string(before(pieces.back(), ".json")),
                      .folder = prefix,
                      .where = join_path(folder, entry),
                      .files = Scope::complete};
      read_conda_record(files_, specs, package);
      if (is_nvidias(package.name)) read_conda_file_list(package);
      adopt_unsigned(package);
      found_.list.push_back(std::move(package));
    }
  }

  Packages take() { return std::move(found_); }

 private:
  Strings entries_of(const std::string& folder) {
    auto entries = files_.list(folder);
    if (!entries && !is_one_of(entries.error().kind, Error::Kind::absent, Error::Kind::not_a_directory))
      found_.scope = Scope::partial;
    return std::move(entries).value_or(Strings{});
  }

  void settle_standings(std::span<Package> here) {
    std::map<std::string_view, std::vector<Package*>> by_name;
    for (auto& package : here) by_name[package.name].push_back(&package);
    for (const auto& [name, records] : by_name) {
      auto* truest = records.size() > 1 ? truest_record(files_, records) : records[0];
      for (auto* record : records) record->standing = Package::Standing::leftover;
      truest->standing = names_.emplace(name).second ? Package::Standing::in_use : Package::Standing::hidden;
    }
  }

  bool has_rival(const Package& package) const {
    const auto* info = framework_of_package(package.name);
    // One that has since been uninstalled has taken the shared files with it.
    if (info != nullptr && info->rivals) return true;
    return info != nullptr && any_where(found_.list, [&](const Package& other) {
             return other.name != package.name && other.folder == package.folder &&
                    are_twins(package.name, other.name);
           });
  }

  // Some conda recipes unzip a framework's wheels, which leaves no INSTALLER. pip and uv always write one.
  void adopt_unsigned(const Package& conda) {
    const auto* info = framework_of_package(conda.name);
    for (auto& package : found_.list) {
      if (info != nullptr && framework_of_package(package.name) == info && package.version == conda.version &&
          package.manager == Manager::pip && package.folder.starts_with(conda.folder) &&
          files_.read_text(join_path(package.where.name, "INSTALLER"), 64).value_or("").empty())
        package.manager = Manager::conda;
    }
  }

  void read_file_list(Package& package) {
    const auto text = files_.read_text(join_path(package.where.name, "RECORD"), longest_file_list);
    if (!text && package.where.name.ends_with(".dist-info") && package.fault == RecordFault::none)
      package.fault = RecordFault::list_unreadable;
    for (const auto& file : parse_record(text.value_or(""), is_claimable)) {
      const auto path = tidy_path(join_path(package.folder, file.path));
      const auto status = files_.status(path);
      package.has_lost_files = package.has_lost_files || is_gone(status);
      claim(package, path, status && status->size == file.size);
    }
  }

  void read_conda_file_list(Package& package) {
    const auto text = files_.read_text(package.where.name, longest_file_list).value_or("");
    if (!text.contains("\"name\"")) package.fault = RecordFault::list_unreadable;
    for (const auto word : files_in_conda_record(text)) {
      if (!is_claimable(word)) continue;
      const auto path = tidy_path(join_path(package.folder, word));
      const auto status = files_.status(path);
      package.has_lost_files = package.has_lost_files || is_gone(status);
      claim(package, path, status && text.contains(std::to_string(status->size)));
    }
  }

  void claim(Package& package, const std::string& path, bool intact) {
    const Ownership mine{package.name, package.manager, package.version, package.where, intact};
    const auto [entry, added] = found_.owners.try_emplace(path, mine);
    auto& theirs = entry->second;
    if (added || theirs.package == package.name || theirs.size_matches == intact) return;
    if (!intact) {
      package.overwritten_by = theirs.package;
      return;
    }
    if (auto* loser = find_by(found_.list, &Package::where, theirs.where))
      loser->overwritten_by = package.name;
    theirs = mine;
  }

  const FileSystem& files_;
  MarkerContext markers_;
  std::set<std::string> names_;  // in the folders so far
  Packages found_;
};

}  // namespace

Packages survey_packages(const FileSystem& files, const Python& python, const Host& host) {
  PackageReader reader(files, {host, python});
  for (const auto& site : python.path) {
    const auto name = file_name(site);
    const bool may_be_stdlib = name.starts_with("python") || name == "Lib";
    if (name != "lib-dynload" && !(may_be_stdlib && files.exists(join_path(site, "os.py"))))
      reader.read_site(site);
  }
  if (python.kind == Python::Kind::conda) reader.read_conda(python.prefix);
  return reader.take();
}

}  // namespace cuwhy
