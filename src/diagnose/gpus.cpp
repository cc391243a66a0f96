// Each GPU against the code in each build, and its memory.
#include "base/lists.hpp"
#include "base/path.hpp"
#include "catalog/frameworks.hpp"
#include "catalog/hardware.hpp"
#include "diagnose/rules.hpp"
#include "setup/queries.hpp"

namespace cuwhy {
namespace {

std::optional<Finding> check_code(const Setup& setup, const Framework& framework, int capability) {
  const auto found = [&](const Kind& kind, Basis basis, GpuFault fault) {
    fault.capability = capability;
    return Finding{.kind = kind,
                   .severity = kind == kind::only_ptx ? Severity::warning : Severity::error,
                   .confidence = confidence_from(setup, basis),
                   .subject = "gpu",
                   .detail = fault,
                   .framework = framework.id};
  };
  if (const auto& traits = traits_of(framework.id); traits.newest_gpu_before && framework.version &&
                                                    framework.version->value < *traits.newest_gpu_before &&
                                                    capability > traits.newest_gpu)
    return found(kind::too_new_to_compile_for, framework.version->basis, {});
  if (!framework.code) {
    // With no list of its code, what its CUDA can compile for still rules some GPUs out.
    const auto* release = framework.cuda ? cuda_release(framework.cuda->value) : nullptr;
    if (release == nullptr || capability >= release->oldest_gpu) return std::nullopt;
    return found(kind::dropped_by_cuda, framework.cuda->basis, {.oldest = release->oldest_gpu});
  }
  const auto& [code, basis, where] = *framework.code;
  const auto covered = coverage(code, capability);
  if (covered == Coverage::machine_code) return std::nullopt;
  if (covered == Coverage::none) return found(kind::no_code, basis, {});
  const auto ceiling = driver_cuda(setup);
  const auto* known = ceiling ? cuda_release(*ceiling) : nullptr;
  if (known != nullptr && code.ptx_isa && known->ptx < *code.ptx_isa && known != &cuda_releases().back())
    return found(kind::ptx_newer_than_driver, basis, {.limit = known->ptx});
  return found(kind::only_ptx, basis, {});
}

std::optional<Version> cudnn_loaded_by(const Setup& setup, const Framework& framework) {
  for (const auto& run : setup.runs) {
    const auto* load = first_where(run.loads, [&](const Load& it) {
      return it.framework == framework.id && it.mapped && file_name(it.path).starts_with("libcudnn.so");
    });
    if (load != nullptr) return version_at(setup, load->path);
  }
  return std::nullopt;
}

// PyTorch holds its cuDNN against every GPU in sight, used or not (torch/backends/cudnn).
void check_old_cards(const Setup& setup, const Framework& framework, Findings& findings) {
  if (!framework.refuses_old_gpus || !framework.cuda || has_given_gpus(setup)) return;
  const auto gpus = capabilities(setup);
  const auto cudnn = cudnn_loaded_by(setup, framework);
  if (!cudnn || gpus.empty()) return;
  const int floor = oldest_gpu_of_cudnn(*cudnn, framework.cuda->value.major());
  if (const auto [oldest, newest] = std::ranges::minmax(gpus); oldest < floor && newest >= floor)
    findings.push_back({.kind = kind::old_card_in_sight,
                        .subject = "gpu",
                        .detail = GpuFault{.capability = oldest, .oldest = floor},
                        .framework = framework.id});
}

void check_memory(const Setup& setup, Findings& findings) {
  // A CUDA context and cuDNN's handle take a few hundred MiB between them.
  constexpr int needed_mib = 400;
  const auto gpus = visible_gpus(setup);  // a program takes the first by default
  if (gpus.empty() || !gpus[0]->free_mib || gpus[0]->free_mib->value >= needed_mib) return;
  findings.push_back({.kind = kind::memory_taken,
                      .severity = severity_of_busy_gpu(setup),
                      .confidence = Confidence::likely,
                      .subject = "gpu"});
}

}  // namespace

void check_gpu_code(const Setup& setup, const Framework& framework, Findings& findings) {
  const auto present = capabilities(setup);
  Findings found;
  for (const int capability : uses_cuda(framework) ? present : std::vector<int>{}) {
    auto finding = check_code(setup, framework, capability);
    if (finding) found.push_back(*std::move(finding));
  }
  // An old card for the display, beside one that works, is no error.
  const bool one_works = std::ranges::count_if(found, &Finding::is_error) < std::ssize(present);
  if (one_works && !has_given_gpus(setup)) {
    for (auto& finding : found) finding.severity = Severity::warning;
  }
  append(findings, std::move(found));
}

void check_gpus(const Setup& setup, Findings& findings) {
  for (const auto& framework : setup.frameworks) {
    check_old_cards(setup, framework, findings);
    check_gpu_code(setup, framework, findings);
  }
  check_memory(setup, findings);
}

}  // namespace cuwhy
