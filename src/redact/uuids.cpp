#include "redact/uuids.hpp"

#include <re2/re2.h>

#include "base/lists.hpp"
#include "redact/expansion.hpp"

namespace cuwhy {
namespace {

constexpr std::string_view numbered_prefix = "GPU-redacted-";

std::string numbered_uuid(const std::vector<Gpu>& gpus, const Gpu& gpu) {
  return format("{}{:04}", numbered_prefix, &gpu - gpus.data());
}

// `instances` has the stand-in for each instance's UUID.
std::string numbered_entry(std::string_view entry, const std::vector<Gpu>& gpus, const Variables& instances) {
  const auto id = trim(entry);
  if (!id.starts_with("GPU-") && !id.starts_with("MIG-")) return std::string(entry);
  if (instances.contains(id)) return value_of(instances, id);
  if (id.starts_with("MIG-GPU-")) return "MIG-GPU-redacted";
  const auto* gpu = first_where(gpus, [&](const Gpu& it) { return it.uuid.starts_with(id); });
  return gpu != nullptr ? numbered_uuid(gpus, *gpu) : format("{}-redacted-other", before(id, "-"));
}

}  // namespace

void number_uuids(Setup& setup) {
  Variables instances;
  for (auto& gpu : setup.gpus) {
    if (!gpu.instances) continue;
    for (auto& uuid : *gpu.instances)
      uuid = instances.try_emplace(uuid, format("MIG-redacted-{:04}", instances.size())).first->second;
  }
  const auto number_list = [&](std::string_view variable, std::string& list) {
    if (!is_one_of(variable, "CUDA_VISIBLE_DEVICES", "NVIDIA_VISIBLE_DEVICES")) return;
    Strings entries;
    for (const auto entry : split(list, ",")) entries.push_back(numbered_entry(entry, setup.gpus, instances));
    list = join(entries, ",");
  };
  for (auto& [name, value] : setup.host.variables) number_list(name, value);
  for (auto& [name, value] : setup.setting.inherited) number_list(name, value);
  for (auto& origin : setup.setting.origins) number_list(origin.variable, origin.entry);
  for (auto& gpu : setup.gpus) {
    if (!gpu.uuid.empty()) gpu.uuid = numbered_uuid(setup.gpus, gpu);
  }
}

void remove_uuids(std::string& text) {
  static const RE2 uuid(R"(\b(GPU|MIG)-[0-9a-f]{8}[0-9a-f-]*)", RE2::Latin1);
  RE2::GlobalReplace(&text, uuid, R"(\1-redacted)");
}

std::string asking_for_uuids(std::string_view command, Shell shell, const std::vector<Gpu>& gpus) {
  return with_expansions(
      command, shell, [&](std::string_view word, std::size_t at) -> std::optional<Substitution> {
        const auto rest = word.substr(at);
        if (!rest.starts_with("GPU-")) return std::nullopt;
        const auto* gpu = find_by(gpus, &Gpu::uuid, before(rest, ","));
        if (gpu == nullptr) return std::nullopt;
        return Substitution{gpu->uuid.size(),
                            {.program = format("nvidia-smi -i {} --query-gpu=uuid --format=csv,noheader",
                                               gpu - gpus.data())}};
      });
}

bool has_numbered_uuids(const Setup& setup) {
  return any_where(setup.gpus, [](const Gpu& it) { return it.uuid.starts_with(numbered_prefix); });
}

}  // namespace cuwhy
