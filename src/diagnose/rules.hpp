// The families of rules, one file each. Every rule serves a machine, a snapshot and a text alike.
#pragma once

#include "catalog/kinds.hpp"
#include "diagnose/finding.hpp"

namespace cuwhy {

void check_packages(const Setup& setup, Findings& findings);
void check_requirements(const Setup& setup, Findings& findings);
void check_builds(const Setup& setup, Findings& findings);
void check_driver(const Setup& setup, Findings& findings);
void check_declaration(const Setup& setup, Findings& findings);
void check_runtime(const Setup& setup, Findings& findings);
void check_readiness(const Setup& setup, Findings& findings);
void check_nccl(const Setup& setup, Findings& findings);
void check_framework_variables(const Setup& setup, Findings& findings);
void check_visibility(const Setup& setup, Findings& findings);
void check_defects(const Setup& setup, Findings& findings);
void check_gpus(const Setup& setup, Findings& findings);
void check_libraries(const Setup& setup, Findings& findings);
void check_compilers(const Setup& setup, Findings& findings);
void check_builders(const Setup& setup, Findings& findings);
// Runs after the frameworks' own: what their builds are faulted for, their extensions' need not be.
void check_extensions(const Setup& setup, Findings& findings);

// Runs after the rest: a conflict between packages is the deeper cause of what it breaks.
void check_conflicts(const Setup& setup, Findings& findings);

// Runs after those: what Python cannot read, it cannot import.
void check_python(const Setup& setup, Findings& findings);

// Runs after those: it finds the entries of variables that cause each finding.
void check_setting(const Setup& setup, Findings& findings);

// Runs last: weighs what the facts show against what the error messages suggest, and orders both.
void weigh_symptoms(const Setup& setup, Findings& findings);

// These serve a framework and an extension alike.
void check_driver_age(const Setup& setup, const Framework& framework, Findings& findings);
void check_gpu_code(const Setup& setup, const Framework& framework, Findings& findings);
// The loads that other packages' modules make in a run.
void check_extension_loads(const Setup& setup, const Run& run, const Framework& host, Findings& findings);

// Why the kernel has no module that drives the GPU. Nothing if it has one.
std::optional<Finding> check_module(const Setup& setup);

// What files show is certain. What people write may be stale, or about another environment.
Confidence confidence_from(const Setup& setup, Basis weakest = Basis::bytes);

inline Finding about_host(const Kind& kind, HostFault fault, Confidence confidence = Confidence::certain,
                          Severity severity = Severity::error) {
  const bool is_drivers = find_cause(kind.cause)->family == Cause::Family::driver;
  return {kind, severity, confidence, is_drivers ? "driver" : "gpu", std::move(fault)};
}

// A job starts later, and a process that runs may be the holder itself.
inline Severity severity_of_busy_gpu(const Setup& setup) {
  const auto& setting = setup.setting;
  const bool may_be_no_obstacle =
      setting.is_batch_job || setting.is_kernel || setting.kind == Setting::Kind::process;
  return may_be_no_obstacle ? Severity::warning : Severity::error;
}

inline std::optional<Library> copy_of(const Library* library) {
  return library != nullptr ? std::optional(*library) : std::nullopt;
}

}  // namespace cuwhy
