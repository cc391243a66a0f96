// ptxas and libdevice, which XLA and Triton use while the program runs.
#include "base/lists.hpp"
#include "catalog/hardware.hpp"
#include "diagnose/rules.hpp"
#include "setup/queries.hpp"

namespace cuwhy {
namespace {

std::optional<ToolFault> fault_of_ptxas(const Setup& setup, const Library& ptxas) {
  if (!ptxas.version || ptxas.component != "ptxas") return std::nullopt;
  const auto& version = ptxas.version->value;
  if (const auto gpus = capabilities(setup); !gpus.empty()) {
    const int newest = std::ranges::max(gpus);
    if (const auto first = first_cuda_for(newest); first && version.surely_before(*first))
      return ToolFault{.trouble = kind::compiler_older_than_gpu, .gpu = newest, .limit = *first};
    if (const auto* release = cuda_release(version);
        release != nullptr && oldest_to_serve(setup) < release->oldest_gpu)
      return ToolFault{.trouble = kind::dropped_by_compiler, .gpu = *oldest_to_serve(setup)};
  }
  if (const auto ceiling = driver_cuda(setup); ceiling && ceiling->major() < version.major())
    return ToolFault{.trouble = kind::compiler_newer_than_driver, .limit = *ceiling};
  return std::nullopt;
}

const Library* fitting_tool(const Setup& setup, const Framework& framework, const Tool& tool) {
  const Library* best = nullptr;
  for (const auto& library : setup.libraries) {
    if (library.component != tool.component || library.path == tool.path || fault_of_ptxas(setup, library) ||
        is_unproven(setup, &framework, library))
      continue;
    const auto* seen = find_by(tool.candidates, &Candidate::path, library.path);
    if (seen != nullptr && seen->damage) continue;
    if (framework.cuda && library.version && library.version->value.major() < framework.cuda->value.major())
      continue;
    if (best == nullptr || library.place < best->place) best = &library;
  }
  return best;
}

void note_newer_minor(const Setup& setup, const Tool& tool, const Library* used, Findings& findings) {
  const auto ceiling = driver_cuda(setup);
  if (used == nullptr || !used->version || tool.optional || !ceiling ||
      *ceiling >= used->version->value.first(2) || setup.knowledge.is_hearsay)
    return;
  findings.push_back({.kind = kind::compiler_warning,
                      .severity = Severity::note,
                      .subject = tool.component,
                      .detail = ToolFault{kind::compiler_warning, tool, *used}});
}

void check_tool(const Setup& setup, const Framework& framework, const Tool& tool, Findings& findings) {
  const auto* used = library_at(setup, tool.path);
  const auto objection = used != nullptr ? fault_of_ptxas(setup, *used) : std::nullopt;
  if (!tool.path.empty() && !objection) return note_newer_minor(setup, tool, used, findings);
  // A driver that is too old for the framework is too old for its ptxas, and that is one cause.
  if (any_where(findings, [&](const Finding& it) {
        return it.is_error() && it.framework == framework.id &&
               is_one_of(it.cause(), cause::driver_too_old, cause::gpu_unsupported);
      }))
    return;

  const auto* better = fitting_tool(setup, framework, tool);
  auto fault = objection.value_or(ToolFault{kind::tool_absent});
  fault.tool = tool;
  fault.used = copy_of(used);
  fault.better = copy_of(better);
  // Without ptxas, old releases fall back on the driver's compiler, and the newest on nvJitLink.
  Finding finding{
      .kind =
          objection && better != nullptr && better->is_installed() ? kind::compiler_shadowed : fault.trouble,
      .severity = tool.optional ? Severity::warning : Severity::error,
      .confidence = !objection && tool.component == "ptxas" ? Confidence::likely : confidence_from(setup),
      .subject = tool.component,
      .detail = fault,
      .framework = framework.id,
      .wanted = {{tool.component}}};
  if (objection && !used->owner.empty()) finding.packages = {used->owner};
  if (better != nullptr && !better->path.empty()) finding.fitting = {set_of(*better)};
  // ptxas and libdevice come in one package, and are mostly lost together.
  auto* twin = objection ? nullptr : first_where(findings, [&](const Finding& it) {
    return it.kind == finding.kind && it.framework == framework.id && it.severity == finding.severity;
  });
  if (twin == nullptr) return findings.push_back(std::move(finding));
  twin->confidence = finding.confidence;
  append(twin->wanted, finding.wanted);
}

}  // namespace

void check_compilers(const Setup& setup, Findings& findings) {
  for (const auto& framework : setup.frameworks) {
    for (const auto& tool : framework.tools) check_tool(setup, framework, tool, findings);
  }
}

}  // namespace cuwhy
