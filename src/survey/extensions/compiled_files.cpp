#include "survey/extensions/compiled_files.hpp"

#include "base/format.hpp"
#include "base/lists.hpp"
#include "catalog/components.hpp"
#include "catalog/frameworks.hpp"
#include "packaging/record.hpp"
#include "setup/queries.hpp"
#include "survey/device_code.hpp"
#include "survey/frameworks/model.hpp"
#include "survey/records.hpp"

namespace cuwhy {
namespace {

Strings recorded_files(const FileSystem& files, const Package& package) {
  const auto text = files.read_text(join_path(package.where.name, "RECORD"), longest_file_list).value_or("");
  Strings paths;
  for (const auto& file : parse_record(text, is_compiled_name))
    paths.push_back(tidy_path(join_path(package.folder, file.path)));
  return paths;
}

// Only through what Python could import, since a checkout also holds its build trees and its data.
void walk_package(const FileSystem& files, const std::string& folder, int depth, Strings& paths) {
  for (const auto& name : depth > 0 ? files.list(folder).value_or(Strings{}) : Strings{}) {
    const auto path = join_path(folder, name);
    if (is_compiled_name(name)) add_once(paths, path);
    if (!name.contains('.') && (name == "lib" || files.is_file(join_path(path, "__init__.py"))))
      walk_package(files, path, depth - 1, paths);
  }
}

// An editable install and an egg have no list of what was built.
Strings unrecorded_files(const FileSystem& files, const Python& python, const Package& package) {
  constexpr int deepest = 5;
  Strings stems;
  Strings paths;
  if (package.is_editable) {
    const auto checkout = percent_decode(after(package.source, "file://"));
    for (const auto& [name, place] : python.editables) {
      if (is_within(place, checkout)) stems.push_back(place);
    }
    for (const auto& entry : python.path) {
      if (is_within(entry, checkout) && !is_within(entry, python.prefix))
        walk_package(files, entry, deepest, paths);
    }
  } else {
    const auto names = files.read_text(join_path(package.where.name, "top_level.txt")).value_or("");
    for (const auto name : words(names)) stems.push_back(join_path(package.folder, name));
  }
  for (const auto& stem : stems) {
    walk_package(files, stem, deepest, paths);
    for (const auto& path : files.glob(parent(stem), format("{}.*", file_name(stem)))) {
      if (is_compiled_name(path)) add_once(paths, path);
    }
  }
  return paths;
}

// Some wheels with compiled files are tagged for any platform.
bool may_have_gpu_files(const Package& package) {
  const auto* framework = framework_of_package(package.name);
  if (!is_pips(package) || extension_traits(package.name).files == Strings{} ||
      has(numeric_packages(), package.name) || component_of_package(package.name).component != nullptr ||
      (framework != nullptr && (framework->is_package(package.name) || framework->is_plugin(package.name))))
    return false;
  return package.is_compiled || package.is_editable || package.where.name.ends_with(".egg-info") ||
         find_extension(package.name) != nullptr || any_where(package.requirements, [](const Dependency& it) {
           return it.is_needed() && !has(numeric_packages(), it.name) && bears_on_gpus(it.name);
         });
}

// cpython-311-x86_64-linux-gnu.so, or cp311-win_amd64.pyd
bool is_for_other_python(const Python& python, std::string_view path) {
  const auto name = file_name(path);
  const auto tag = before(after(name, name.ends_with(".pyd") ? ".cp" : ".cpython-"), "-");
  if (!python.version || !leading_number(tag)) return false;
  const auto& own = python.version->value;
  return trim(tag, "m") != format("{}{}{}", own.major(), own.minor(), python.is_free_threaded ? "t" : "");
}

class Examiner {
 public:
  Examiner(const Surroundings& around, const std::map<std::string, Strings, std::less<>>& by_package)
      : around_(around) {
    for (const auto& [package, paths] : by_package) {
      for (const auto& path : paths) {
        if (component_of_library(path) != nullptr) continue;
        by_name_.try_emplace(std::string(file_name(path)), path);
        files_[path].file = {.path = path, .package = package};
      }
    }
  }

  std::vector<GpuFile> gpu_files() {
    Strings paths;
    for (const auto& entry : files_) paths.push_back(entry.first);
    for (const auto& path : paths) {
      const auto& info = extension_traits(files_[path].file.package);
      if (!info.files || is_listed(info, path, around_.platform())) examine(path);
    }
    std::vector<GpuFile> found;
    for (const auto& path : paths) {
      if (const auto& file = files_[path].file; file.uses_cuda() || !file.host.empty()) found.push_back(file);
    }
    return found;
  }

 private:
  struct Entry {
    GpuFile file;
    bool is_examined = false;
  };

  // conda keeps a package's libraries apart from its modules.
  std::string provider_of(const std::string& name, const GpuFile& needer) {
    auto beside = join_path(parent(needer.path), name);
    if (files_.contains(beside)) return beside;
    if (const auto found = by_name_.find(name); found != by_name_.end()) return found->second;
    const auto& python = around_.setup.python;
    auto path = python && python->kind == Python::Kind::conda ? join_path(python->prefix, "lib/" + name) : "";
    if (path.empty() || !around_.files().is_file(path)) return "";
    if (!files_.contains(path)) files_[path].file = {.path = path};
    return path;
  }

  // A stable module imports only the C functions of its host, and none of its C++.
  Extension::Tie tie_of(const GpuFile& file) const {
    const auto& object = **around_.objects.open(file.path);
    const auto is_hosts = [&](const Import& it) {
      // _ZN2at..., _ZNK3c10..., _ZTVN5torch...
      const auto outermost =
          std::string_view(it.name).substr(std::min(it.name.find_first_not_of("_ZNKTVI"), it.name.size()));
      return any_where(traits_of(file.host).namespaces, [&](const std::string& name) {
        return outermost.starts_with(format("{}{}", name.size(), name));
      });
    };
    const auto is_stable = [&](const Import& it) {
      return any_where(traits_of(file.host).stable_symbols,
                       [&](const std::string& start) { return it.name.starts_with(start); });
    };
    const auto& imports = around_.objects.imports(object);
    return any_where(imports, is_stable) && !any_where(imports, is_hosts) ? Extension::Tie::stable
                                                                          : Extension::Tie::release;
  }

  static void inherit(GpuFile& file, const GpuFile& from) {
    if (file.host.empty()) file.host = from.host;
    file.tie = std::max(file.tie, from.tie);
    for (const auto& name : from.nvidias) add_once(file.nvidias, name);
    if (!file.cuda) file.cuda = from.cuda;
    if (!file.code) file.code = from.code;
    if (from.code) merge_code(file.code->value, from.code->value);
  }

  const GpuFile& examine(const std::string& path) {
    auto& [file, is_examined] = files_[path];
    if (std::exchange(is_examined, true)) return file;
    Strings others;
    for (const auto& name : around_.needed(path)) {
      const auto parsed = parse_library_name(name);
      const auto* host =
          first_where(frameworks(), [&](const FrameworkInfo& it) { return has(it.linked, parsed.stem); });
      if (host != nullptr) file.host = host->id;
      if (host == nullptr && parsed.component == nullptr) others.push_back(name);
      if (!is_one_of(parsed.component_id(), "", "driver", "zlib")) file.nvidias.push_back(name);
    }
    if (!file.host.empty()) file.tie = tie_of(file);
    Framework built;
    learn_from_needed(built, file.nvidias, path);
    file.code = around_.device_code(path);
    file.cuda = built.cuda || !file.code ? built.cuda : around_.compiling_cuda(path);
    for (const auto& name : others) {
      const auto provider = provider_of(name, file);
      if (provider.empty() || provider == path) continue;
      files_[provider].file.is_needed = true;
      inherit(file, examine(provider));
    }
    return file;
  }

  const Surroundings& around_;
  std::map<std::string, Entry> files_;
  std::map<std::string, std::string> by_name_;
};

}  // namespace

bool is_listed(const ExtensionInfo& info, const std::string& path, const Platform& platform) {
  return any_where(info.files.value_or(Strings{}), [&](const std::string& pattern) {
    return wildcard_match("*/" + native_name(pattern, platform), replace_all(path, "\\", "/"));
  });
}

bool is_compiled_name(std::string_view path) {
  if (path.ends_with(".pyd") || path.ends_with(".dll")) return true;
  while (!path.empty() && (is_digit(path.back()) || path.back() == '.')) path.remove_suffix(1);
  return path.ends_with(".so");
}

CompiledFiles examine_files(const Surroundings& around,
                            std::map<std::string, Strings, std::less<>> by_package) {
  auto for_gpus = Examiner(around, by_package).gpu_files();
  return {std::move(by_package), std::move(for_gpus)};
}

CompiledFiles find_compiled_files(const Surroundings& around) {
  const auto& python = *around.setup.python;
  const auto& files = around.files();
  std::map<std::string, Strings, std::less<>> by_package;
  for (const auto& package : around.setup.packages) {
    if (!may_have_gpu_files(package)) continue;
    auto& paths = by_package[package.name] = recorded_files(files, package);
    if (package.is_editable || package.where.name.ends_with(".egg-info"))
      append(paths, unrecorded_files(files, python, package));
    std::erase_if(paths, [&](const std::string& it) { return is_for_other_python(python, it); });
  }
  // One whose record is lost is looked for by its row. But the same files may be those of a sibling, as of
  // mmcv-full, for which this name would be the wrong one to install.
  for (const auto& info : extensions()) {
    const auto* host = info.files ? find_installed(around.setup, info.host) : nullptr;
    const auto* package = find_package(around.setup, info.package);
    const auto is_sibling = [&](const Package& it) { return it.name.contains(info.package); };
    const auto known = by_package.find(info.package);
    if (host == nullptr || (known != by_package.end() && !known->second.empty()) ||
        (package == nullptr && any_where(around.setup.packages, is_sibling)))
      continue;
    for (const auto& pattern : *info.files) {
      const auto path = around.first_file(
          package != nullptr && is_pips(*package) ? package->folder : parent(host->folder), {pattern});
      const auto owns_it = [&](const auto& it) { return has(it.second, *path); };
      if (path && !any_where(by_package, owns_it)) by_package[info.package].push_back(*path);
    }
  }
  return examine_files(around, std::move(by_package));
}

}  // namespace cuwhy
