#include "catalog/hardware.hpp"

#include <unordered_map>

#include "base/lists.hpp"
#include "catalog/row.hpp"

namespace cuwhy {
namespace {

// Lower-case runs of letters and digits, so that "RTX-3060" and "rtx 3060" read alike.
Strings name_tokens(std::string_view text) {
  Strings tokens(1);
  for (const char c : text) {
    if (is_alphanumeric(c)) {
      tokens.back() += lower(c);
    } else if (!tokens.back().empty()) {
      tokens.emplace_back();
    }
  }
  return tokens;
}

// Keyed by the name without its spaces, as people often type it.
const std::unordered_map<std::string, GpuModel>& models_by_name() {
  static const auto models = [] {
    std::unordered_map<std::string, GpuModel> all;
    for (const auto& family : gpu_families()) {
      for (const auto* names : {&family.datacenter, &family.names}) {
        for (const auto& name : *names) {
          all.emplace(join(name_tokens(name), ""),
                      GpuModel{name, family.capability, names == &family.datacenter});
        }
      }
    }
    return all;
  }();
  return models;
}

CudaRelease to_cuda_release(const Row& row) {
  return {row.version("version"),
          row.maybe_version("linux"),
          row.maybe_version("windows"),
          row.version("linux_floor"),
          row.version("windows_floor"),
          row.version("ptx"),
          row.number("oldest_gpu").value_or(0),
          row.number("newest_gpu").value_or(0)};
}

CudnnFloor to_cudnn_floor(const Row& row) {
  return {row.version("since"), row.number("cuda_major"), row.number("oldest_gpu").value_or(0)};
}

GpuFamily to_gpu_family(const Row& row) {
  return {row.number("capability").value_or(0), row.text("architecture"), row.maybe_version("first_cuda"),
          row.list("datacenter"), row.list("names")};
}

}  // namespace

const std::vector<CudaRelease>& cuda_releases() {
  static const auto all = catalog_file("cuda.toml").rows("cuda", to_cuda_release);
  return all;
}

const std::vector<CudnnFloor>& cudnn_floors() {
  static const auto all = catalog_file("cuda.toml").rows("cudnn", to_cudnn_floor);
  return all;
}

const std::vector<GpuFamily>& gpu_families() {
  static const auto all = catalog_file("gpus.toml").rows("gpu", to_gpu_family);
  return all;
}

const CudaRelease* cuda_release(const Version& cuda) {
  const CudaRelease* found = nullptr;
  for (const auto& release : cuda_releases()) {
    if (release.version.major() == cuda.major() && release.version <= cuda.first(2)) found = &release;
  }
  return found;
}

std::optional<Version> cuda_of_driver(const Version& driver) {
  std::optional<Version> newest;
  for (const auto& release : cuda_releases()) {
    if (release.linux_driver && release.linux_driver->major() <= driver.major()) newest = release.version;
  }
  return newest;
}

int oldest_gpu_of_cudnn(const Version& cudnn, int cuda_major) {
  int oldest = 0;
  for (const auto& floor : cudnn_floors()) {
    if (floor.since <= cudnn && floor.cuda_major.value_or(cuda_major) == cuda_major)
      oldest = floor.oldest_gpu;
  }
  return oldest;
}

std::optional<Version> first_cuda_for(int capability) {
  const auto* family = find_by(gpu_families(), &GpuFamily::capability, capability);
  return family != nullptr ? family->first_cuda : std::nullopt;
}

std::optional<GpuModel> find_gpu_model(std::string_view text, bool prose) {
  constexpr std::size_t most_words = 6;
  const auto tokens = name_tokens(text);
  std::optional<GpuModel> best;
  std::size_t longest = 0;
  for (std::size_t start = 0; start < tokens.size(); ++start) {
    const bool branded = start > 0 && is_one_of(tokens[start - 1], "nvidia", "tesla", "gpu");
    std::string key;
    for (std::size_t end = start; end < std::min(tokens.size(), start + most_words); ++end) {
      key += tokens[end];
      const auto bare = key.ends_with("ti") ? key.substr(0, key.size() - 2) : key;
      // People leave the series out: "a 4090".
      const bool number_only =
          end == start && bare.size() == 4 && is_digit(bare[0]) && bare[1] == '0' && bare[2] >= '5';
      const bool lacks_series = number_only || (!prose && is_letter(bare[0]));  // "A6000"
      for (const auto& name :
           {key, bare, lacks_series ? "rtx" + bare : "", number_only ? "gtx" + bare : ""}) {
        const auto model = models_by_name().find(name);
        if (model == models_by_name().end() || name.size() <= longest) continue;
        if (prose && !branded && (end > start ? name.size() < 6 : name.size() < 3 && name != "t4")) continue;
        best = model->second;
        longest = name.size();
      }
    }
  }
  return best;
}

std::optional<int> parse_capability(std::string_view text) {
  for (const std::string_view prefix : {"sm_", "sm", "compute_"}) {
    if (lower(text).starts_with(prefix)) text.remove_prefix(prefix.size());
  }
  const auto number = Version::parse(text);
  if (!number || number->size() > 2 || !trim(text, "0123456789.af").empty()) return std::nullopt;
  if (number->major() >= 200 || number->minor() > 9) return std::nullopt;
  const int capability = number->size() == 2 ? number->major() * 10 + number->minor() : number->major();
  return capability >= 20 && capability < 200 ? std::optional(capability) : std::nullopt;
}

}  // namespace cuwhy
