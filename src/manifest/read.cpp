#include "manifest/read.hpp"

#include "base/lists.hpp"
#include "base/path.hpp"
#include "catalog/frameworks.hpp"
#include "manifest/dockerfile.hpp"
#include "manifest/environment.hpp"
#include "manifest/locks.hpp"
#include "manifest/project.hpp"
#include "manifest/requirements.hpp"

namespace cuwhy {
namespace {

using enum ManifestFormat;

std::optional<ManifestFormat> format_by_name(std::string_view name) {
  constexpr std::array<std::pair<std::string_view, ManifestFormat>, 17> patterns = {{
      {"*pyproject*.toml", project},
      {"pixi*.toml", project},
      {"*uv.lock", uv_lock},
      {"*poetry.lock", poetry_lock},
      {"pylock*.toml", standard_lock},
      {"*pixi.lock", pixi_lock},
      {"*requirements*.txt", requirements},
      {"*requirements*.in", requirements},
      {"requirements*.lock", requirements},
      {"constraints*.txt", requirements},
      {"environment*.yml", environment},
      {"environment*.yaml", environment},
      {"dockerfile*", dockerfile},
      {"*.dockerfile", dockerfile},
      {"containerfile*", dockerfile},
      {"*.containerfile", dockerfile},
      {"*-dockerfile", dockerfile},
  }};
  const auto* found = first_where(patterns, [&](const auto& it) { return wildcard_match(it.first, name); });
  return found != nullptr ? std::optional(found->second) : std::nullopt;
}

// uv, pyenv and Poetry all take it from the nearest folder that has one.
std::optional<Version> python_of_folder(const FileSystem& files, const std::string& folder) {
  const auto path = nearest_file(files, folder, ".python-version");
  if (path.empty()) return std::nullopt;
  const auto version = Version::parse(trim(files.read_text(path).value_or("")));
  return version && version->size() > 1 ? std::optional(version->first(2)) : std::nullopt;
}

}  // namespace

std::string PackageIndex::tag() const {
  const auto last = lower(file_name(trim(before(url, "?"), "/")));
  const bool is_cuda = last.starts_with("cu") && last.size() > 2 && is_digit(last[2]) && cuda_of_tag(last);
  return is_cuda || is_one_of(last, "cpu", "xpu") || last.starts_with("rocm") ? last : "";
}

bool PackageIndex::is_mirror() const {
  return tag().empty() && (use == Use::main || trim(url, "/").ends_with("simple"));
}

std::optional<ManifestFormat> manifest_format(Documents& documents, const std::string& path) {
  constexpr std::uint64_t largest_to_try = 1U << 20U;
  const auto status = documents.files().status(path);
  if (!status || status->type != FileStatus::Type::regular) return std::nullopt;
  const auto name = lower(file_name(path));
  if (const auto named = format_by_name(name)) return named;
  const bool is_yaml = name.ends_with(".yml") || name.ends_with(".yaml");
  if ((!is_yaml && !name.ends_with(".txt") && !name.ends_with(".in")) || status->size > largest_to_try)
    return std::nullopt;
  const auto document = documents.open(path);
  if (!document) return std::nullopt;
  if (is_yaml)
    return ('\n' + (*document)->text()).contains("\ndependencies:") ? std::optional(environment)
                                                                    : std::nullopt;
  return holds_only_requirements(**document) ? std::optional(requirements) : std::nullopt;
}

Result<Manifest> read_manifest(Documents& documents, const std::string& path, ManifestFormat format,
                               const Outlook& outlook) {
  Manifest manifest{.file = path};
  const auto read = [&]() -> Result<> {
    switch (format) {
      case requirements: return read_requirements_file(documents, path, manifest);
      case project: return read_project(documents, path, outlook, manifest);
      case environment: return read_environment(documents, path, manifest);
      case dockerfile: return read_dockerfile(documents, path, outlook, manifest);
      default: return read_lock_file(documents, path, format, outlook, manifest);
    }
  }();
  if (!read) return fail(read.error());
  if (!manifest.python && format != dockerfile)
    manifest.python = python_of_folder(documents.files(), parent(path));
  return manifest;
}

}  // namespace cuwhy
