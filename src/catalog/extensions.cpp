#include "catalog/extensions.hpp"

#include "base/lists.hpp"
#include "catalog/frameworks.hpp"
#include "catalog/row.hpp"

namespace cuwhy {
namespace {

ExtensionInfo to_extension(const Row& row) {
  const Row picks = row.child("picks");
  const ExtensionInfo::Pick pick{picks.text("file"), picks.text("variable"), picks.version("nearest_since")};
  return {.package = row.text("package"),
          .host = row.text("host"),
          .files = row.has("files") ? std::optional(row.list("files")) : std::nullopt,
          .at_import = row.list("at_import"),
          .is_for_some_gpus = row.flag("some_gpus"),
          .loss = row.choice<Loss>("fails", {"silently", "use", "import"}),
          .picks = row.has("picks") ? std::optional(pick) : std::nullopt,
          .opens = row.list("opens"),
          .agrees = row.list("agrees"),
          .tolerant_since = row.maybe_version("tolerant_since"),
          .core = row.text("core"),
          .conda_core = row.text("conda_core"),
          .system_files = row.child("system").list("start"),
          .newest_system_files = row.child("system").list("newest"),
          .system_package = row.child("system").text("package"),
          .gpu_build = row.text("gpu_build"),
          .compiles = row.choice<Compiler>("compiles", {"c", "nvcc", "nvrtc"}),
          .compiles_always = row.flag("compiles_always"),
          .unless = row.list("unless"),
          .relies_on = row.list("relies_on"),
          .same_nvcc_minor_since = row.maybe_version("same_nvcc_minor_since"),
          .same_nvcc_minor_before = row.maybe_version("same_nvcc_minor_before"),
          .needs_nvcc_before = row.maybe_version("needs_nvcc_before"),
          .nvcc_variable = row.text("nvcc_variable"),
          .cache = row.list("cache"),
          .extra = row.text("extra"),
          .hosts = row.list("hosts"),
          .stamp = row.text("stamp"),
          .beside_host = row.flag("beside_host"),
          .same_minor_before = row.maybe_version("same_minor_before"),
          .from_source = row.flag("from_source"),
          .is_unindexed = row.flag("unindexed"),
          .on_conda = row.flag("on_conda"),
          .elsewhere = row.text("elsewhere"),
          .forces_build = row.text("forces_build"),
          .nvcc_unless = row.text("nvcc_unless"),
          .nvcc_if = row.list("nvcc_if")};
}

}  // namespace

const std::vector<ExtensionInfo>& extensions() {
  static const auto all = catalog_file("extensions.toml").rows("extension", to_extension);
  return all;
}

const Strings& twinned_packages() {
  static const auto all = catalog_file("extensions.toml").list("twinned");
  return all;
}

bool ExtensionInfo::accepts(const Version& version, std::string_view tag, const Version& cuda) const {
  const auto own = cuda_of_tag(tag);
  if (!own) return !tag.starts_with("cpu");
  return own->agrees_with(cuda.first(same_minor_before && version < *same_minor_before ? 2 : 1));
}

std::optional<Version> ExtensionInfo::pick(const Version& version, const std::vector<Version>& offered,
                                           const Version& cuda) const {
  if (has(offered, cuda.first(2))) return cuda.first(2);
  std::optional<Version> below;
  std::optional<Version> above;
  for (const auto& it : offered) {
    if (it.major() != cuda.major() || version < picks->nearest_since) continue;
    if (it < cuda) below = std::max(below.value_or(it), it);
    if (it > cuda) above = std::min(above.value_or(it), it);
  }
  return below ? below : above;
}

std::string entry_for(const Strings& entries, const Version& release) {
  std::string found;
  for (const auto& entry : entries) {
    if (Version::parse(entry) <= release) found = after(entry, " ");
  }
  return found;
}

const ExtensionInfo* find_extension(std::string_view package) {
  return find_by(extensions(), &ExtensionInfo::package, package);
}

const ExtensionInfo& extension_traits(std::string_view package) {
  static const ExtensionInfo none;
  const auto* info = find_extension(package);
  return info != nullptr ? *info : none;
}

std::string_view cuda_tag_in(std::string_view package) {
  for (const auto piece : words(after(package, "-"), "-")) {
    const auto number = after(piece, piece.starts_with("cuda") ? "cuda" : "cu");
    if (piece.starts_with("cu") && number.size() > 1 && is_digit(number[0])) return piece;
  }
  return "";
}

}  // namespace cuwhy
