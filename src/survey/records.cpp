#include "survey/records.hpp"

#include <nlohmann/json.hpp>

#include "base/lists.hpp"
#include "base/nesting.hpp"
#include "base/path.hpp"
#include "catalog/components.hpp"
#include "catalog/frameworks.hpp"
#include "packaging/metadata.hpp"
#include "packaging/record.hpp"
#include "packaging/tags.hpp"

namespace cuwhy {
namespace {

using Json = nlohmann::json;

Json read_json(const FileSystem& files, const std::string& path) {
  const auto text = files.read_text(path).value_or("");
  return json_extent(text).depth <= deepest_json ? Json::parse(text, nullptr, false) : Json();
}

std::string string_at(const Json& json, const char* pointer) {
  const Json::json_pointer path(pointer);
  return json.contains(path) && json[path].is_string() ? json[path].get<std::string>() : "";
}

// PEP 817. Gives the variant's label. One with none of NVIDIA's properties is for the CPU, or another maker's
// GPU.
std::string read_variant(const FileSystem& files, Package& package) {
  const auto json = read_json(files, join_path(package.where.name, "variant.json"));
  if (!json.contains("variants") || !json["variants"].is_object() || json["variants"].size() != 1) return "";
  const auto variant = json["variants"].begin();
  const auto lowest = Version::parse(string_at(*variant, "/nvidia/cuda_version_lower_bound/0"));
  // The lower bound is the oldest driver's CUDA, so only a label can tell the build's minor.
  const auto label = Version::parse(variant.key().starts_with("cu") ? variant.key().substr(2) : "");
  package.variant = !variant->contains("nvidia") ? "cpu"
                    : label                      ? variant.key()
                    : lowest                     ? format("cu{}", lowest->major())
                                                 : "";
  return variant.key();
}

// PEP 610.
void read_direct_url(const FileSystem& files, Package& package) {
  const auto json = read_json(files, join_path(package.where.name, "direct_url.json"));
  package.source = string_at(json, "/url");
  if (const auto vcs = string_at(json, "/vcs_info/vcs"); !vcs.empty())
    package.source = format("{}+{}@{}", vcs, package.source, string_at(json, "/vcs_info/commit_id"));
  if (const auto folder = string_at(json, "/subdirectory"); !folder.empty())
    package.source += "#subdirectory=" + folder;
  const Json::json_pointer editable("/dir_info/editable");
  package.is_editable = json.contains(editable) && json[editable] == true;
}

// On the usual index a version may have no tag, so a companion notes its build in a file.
void read_stamp(const FileSystem& files, Package& package) {
  const auto* info = find_extension(package.name);
  if (info == nullptr || info->stamp.empty()) return;
  const auto text = files.read_text(join_path(package.folder, info->stamp)).value_or("");
  if (const auto number = leading_number(after(text, "+cu"))) package.variant = format("cu{}", *number);
}

void read_wheel_tags(std::string_view wheel, Package& package) {
  const auto tags = parse_tags(field(wheel, "Tag", ':').value_or(""));
  package.is_compiled = any_where(tags, [](const Tag& it) { return it.platform != "any"; });
  package.has_plain_tag = any_where(tags, [](const Tag& it) { return it.platform.starts_with("linux_"); });
}

// How many of its files are absent or of another size. With no list at all, it vouches for nothing.
std::size_t count_strays(const FileSystem& files, const Package& package) {
  const auto text = files.read_text(join_path(package.where.name, "RECORD"), longest_file_list);
  if (!text || package.fault != RecordFault::none) return std::numeric_limits<std::size_t>::max();
  return static_cast<std::size_t>(std::ranges::count_if(parse_record(*text), [&](const RecordedFile& it) {
    const auto status = files.status(join_path(package.folder, it.path));
    return it.size && (!status || status->size != it.size);
  }));
}

// A search for a list serves as well as parsing conda's JSON, most of which is paths, and costs far less.
std::string_view from_list(std::string_view json, std::string_view key) {
  return after(after(json, key), "[");
}

// A bracket ends the list only outside a string: packages hold files such as "[id].js".
std::vector<std::string_view> listed_strings(std::string_view json, std::string_view key) {
  std::vector<std::string_view> strings;
  auto rest = from_list(json, key);
  while ((rest = trim(rest, ", \t\r\n")).starts_with('"')) {
    rest.remove_prefix(1);
    strings.push_back(before(rest, "\""));
    rest = after(rest, "\"");
  }
  return strings;
}

std::string module_of(const Package& package) {
  return join_path(package.folder, replace_all(package.name, "-", "_"));
}

bool is_named_by_module(const FileSystem& files, const Package& package) {
  const auto module = module_of(package);
  return any_where(std::array{"version.py", "_version.py"}, [&](const char* name) {
    return has(words(files.read_text(join_path(module, name)).value_or(""), "'\""), package.version);
  });
}

}  // namespace

std::optional<std::string> dangling_link(const FileSystem& files, const Package& package) {
  for (const auto& path :
       {join_path(package.where.name, "METADATA"), join_path(module_of(package), "__init__.py")}) {
    const auto file = files.open(path);
    if (!file && file.error().kind == Error::Kind::absent && files.read_link(path)) return path;
  }
  return std::nullopt;
}

void read_python_record(const FileSystem& files, const MarkerContext& markers, bool may_be_condas,
                        Package& package) {
  const auto& folder = package.where.name;
  const bool is_egg = folder.ends_with(".egg-info");
  const auto path = !is_egg                 ? join_path(folder, "METADATA")
                    : files.is_file(folder) ? folder
                                            : join_path(folder, "PKG-INFO");
  // The description that follows the fields can be megabytes.
  const auto text = files.read_until(path, longest_file_list, [](std::string_view it) {
    return it.contains("\n\n") || it.contains("\n\r\n");
  });
  const auto metadata = parse_metadata(text.value_or(""));
  if (!Version::parse(metadata.version)) {
    if (!is_egg) package.fault = text ? RecordFault::no_version : RecordFault::metadata_unreadable;
  }
  if ((!text || framework_of_package(package.name) != nullptr) && dangling_link(files, package)) {
    package.fault = RecordFault::dangling;
    package.files = Scope::unknown;
  }
  if (!Version::parse(metadata.version)) return;
  package.version = metadata.version;
  package.python = metadata.requires_python;

  const auto names = files.list(folder).value_or(Strings{});
  const auto label = has(names, "variant.json") ? read_variant(files, package) : "";
  const auto installer = has(names, "INSTALLER") && (may_be_condas || bears_on_gpus(package.name))
                             ? files.read_text(join_path(folder, "INSTALLER"), 64).value_or("")
                             : "";
  if (installer.starts_with("conda") && component_of_package(package.name).component == nullptr)
    package.manager = Manager::conda;
  if (bears_on_gpus(package.name)) package.installer = trim(installer);
  // conda's names the folder where the package was built.
  if (has(names, "direct_url.json") && package.manager == Manager::pip) read_direct_url(files, package);
  if (package.build_tag().empty()) read_stamp(files, package);
  for (const auto& line : metadata.requirements) {
    if (auto dependency = markers.dependency_that_matters(line, label))
      package.requirements.push_back(*std::move(dependency));
  }
  if (has(names, "WHEEL")) read_wheel_tags(files.read_text(join_path(folder, "WHEEL")).value_or(""), package);
}

void read_conda_record(const FileSystem& files, CondaSpecs& known, Package& package) {
  const auto has_list = [](std::string_view it) { return from_list(it, "\"depends\"").contains(']'); };
  const auto text = files.read_until(package.where.name, longest_file_list, has_list).value_or("");
  for (const auto spec : listed_strings(text, "\"depends\"")) {
    auto entry = known.find(spec);
    if (entry == known.end()) entry = known.emplace(spec, conda_dependency(spec)).first;
    if (entry->second) package.requirements.push_back(*entry->second);
  }
}

std::vector<std::string_view> files_in_conda_record(std::string_view text) {
  return listed_strings(text, "\"files\"");
}

Package* truest_record(const FileSystem& files, const std::vector<Package*>& records) {
  return *std::ranges::max_element(records, {}, [&](const Package* it) {
    return std::tuple(is_named_by_module(files, *it), ~count_strays(files, *it),
                      files.status(it->where.name).value_or(FileStatus{}).modified);
  });
}

}  // namespace cuwhy
