#include "catalog/published.hpp"

#include "base/lists.hpp"
#include "catalog/row.hpp"

namespace cuwhy {
namespace {

Published to_published(const Row& row) {
  return {row.text("version"),
          row.text("requires_python"),
          row.text("built"),
          row.range("python"),
          row.maybe_version("glibc"),
          row.flag("windows"),
          row.flag("yanked"),
          row.numbers("requires"),
          row.versions("cuda"),
          row.versions("windows_cuda"),
          row.versions("arm_cuda"),
          row.maybe_version("cuda_glibc"),
          row.flag("arm"),
          row.maybe_version("arm_glibc"),
          row.numbers("arm_sass"),
          row.number("arm_ptx")};
}

CondaBuild to_conda_build(const Row& row) {
  return {row.text("package"),        row.version("version"),     row.text("build"),   row.version("cuda"),
          row.maybe_version("cudnn"), row.maybe_version("glibc"), row.list("pythons"), row.range("host")};
}

CondaGpus to_conda_gpus(const Row& row) {
  return {row.text("package"), row.releases(), row.version("cuda"), row.numbers("sass"), row.number("ptx")};
}

}  // namespace

bool is_published(std::string_view package) {
  static const auto names = catalog_files_in("published");
  return has(names, package);
}

const PublishedPackage& published(std::string_view package) {
  static std::map<std::string, PublishedPackage> all;
  const auto [entry, added] = all.try_emplace(std::string(package));
  if (added) {
    const auto file = catalog_file(format("published/{}.toml", package));
    entry->second = {file.rows("release", to_published), file.list("lines")};
  }
  return entry->second;
}

const std::vector<CondaBuild>& conda_builds() {
  static const auto all = catalog_file("published/conda-forge.toml").rows("build", to_conda_build);
  return all;
}

const std::vector<CondaGpus>& conda_gpus() {
  static const auto all = catalog_file("conda_gpus.toml").rows("gpus", to_conda_gpus);
  return all;
}

}  // namespace cuwhy
