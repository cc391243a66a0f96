#include "diagnose/signs.hpp"

#include "base/lists.hpp"
#include "catalog/components.hpp"
#include "catalog/hardware.hpp"
#include "catalog/releases.hpp"
#include "diagnose/compatibility.hpp"
#include "setup/queries.hpp"

namespace cuwhy {
namespace {

using Sign = std::string_view;

bool is_firm(const auto& fact) {
  return fact && fact->basis > Basis::guessed;
}

// Whether the framework brings its libraries along, so that another copy can only be an intruder.
bool brings_libraries(const Setup& setup, const Framework& framework) {
  if (any_where(setup.packages, [](const Package& it) { return it.name.starts_with("nvidia-cu"); }))
    return true;
  return traits_of(framework.id).brings_libraries || any_where(setup.libraries, [&](const Library& it) {
           return it.owner == framework.id && !it.owner.empty();
         });
}

bool has_foreign_path(const Setup& setup) {
  const auto path = lower(value_of(setup.host.variables, "LD_LIBRARY_PATH"));
  return (path.contains("cuda") || path.contains("cudnn") || path.contains("hpc_sdk")) &&
         !path.contains("site-packages");
}

Sign for_missing_driver(const Driver& driver) {
  if (driver.answers) return "driver-answers";
  if (!driver.version) return "";
  return driver.version->basis > Basis::stated ? "driver-printed" : "driver-stated";
}

bool may_be_kept_from_gpus(const Host& host) {
  return (host.container != Host::Container::none && !host.variables.contains("NVIDIA_VISIBLE_DEVICES")) ||
         host.variables.contains("SLURM_JOB_ID");
}

// Within its major, a driver can still lack a function that the build calls.
Sign for_driver_age(const Setup& setup, const Framework& framework) {
  const auto& driver = setup.driver;
  const auto* toolkit = find_by(setup.libraries, &Library::component, "cudart");
  const auto cuda = is_firm(framework.cuda)                                    ? framework.cuda
                    : toolkit != nullptr && traits_of(framework.id).id.empty() ? toolkit->version
                                                                               : std::nullopt;
  const auto runs = cuda ? driver_runs(setup, cuda->value) : Answer::unknown;
  if (runs != Answer::yes) return runs == Answer::no ? "driver-below-floor" : "";
  // An early driver of the right branch starts that CUDA, but is not supported with its libraries.
  if (const auto floor = driver_floor(setup, cuda->value);
      floor && driver.version && driver.version->value.surely_before(*floor))
    return "driver-below-floor";
  return driver_cuda(setup) >= cuda->value.first(2) && is_firm(framework.cuda) ? "driver-knows-cuda"
                                                                               : "driver-runs-cuda";
}

Sign for_driver(const Setup& setup, const Framework& framework, std::string_view cause) {
  const auto path = value_of(setup.host.variables, "LD_LIBRARY_PATH");
  if (cause == cause::driver_missing) return for_missing_driver(setup.driver);
  if (cause == cause::gpu_hidden) return may_be_kept_from_gpus(setup.host) ? "contained" : "";
  if (cause == cause::driver_stub) return path.contains("stubs") ? "stubs-on-path" : "";
  if (cause == cause::driver_mismatch) return path.contains("compat") ? "compat-on-path" : "";
  return for_driver_age(setup, framework);
}

Sign for_gpu(const Setup& setup, const Framework& framework, std::string_view cause) {
  constexpr int nearly_full_share = 8;  // less than an eighth is free
  constexpr int maxwell = 50;
  constexpr int blackwell = 100;
  const auto gpus = capabilities(setup);
  if (cause == cause::gpu_memory_exhausted) {
    const auto* gpu = first_where(setup.gpus, [](const Gpu& it) { return it.free_mib && it.total_mib; });
    if (gpu == nullptr) return "";
    if (gpu->free_mib->value * nearly_full_share < gpu->total_mib->value) return "memory-nearly-full";
    // nvidia-smi was run at another moment; the framework measured as it failed.
    return gpu->free_mib->basis == Basis::bytes ? "memory-was-free" : "";
  }
  if (gpus.empty()) return "";
  const auto first = first_cuda_for(gpus[0]);
  const bool newer_than_build = first && framework.cuda && framework.cuda->value.surely_before(*first);
  if (cause == cause::ptx_too_new) return newer_than_build ? "gpu-at-the-edge" : "";
  if (is_firm(framework.code) && coverage(framework.code->value, gpus[0]) == Coverage::machine_code)
    return "build-has-code";
  return newer_than_build || gpus[0] < maxwell || gpus[0] >= blackwell ? "gpu-at-the-edge" : "";
}

Sign for_library(const Setup& setup, const Framework& framework, const Suspect& suspect) {
  std::vector<Version> versions;
  std::vector<int> majors;
  for (const auto& library : setup.libraries) {
    if (library.component != suspect.subject) continue;
    if (library.major && library.path.empty()) add_once(majors, *library.major);
    if (library.version && library.version->value.size() > 1)
      add_once(versions, library.version->value.first(2));
  }
  const auto& cause = suspect.cause;
  const bool own = brings_libraries(setup, framework);
  // A list of packages that has NVIDIA's others, and not this one.
  constexpr int whole_list = 3;
  const auto listed = std::ranges::count_if(
      setup.packages, [](const Package& it) { return component_of_package(it.name).component != nullptr; });
  const bool installed = !majors.empty() || any_where(setup.packages, [&](const Package& it) {
    const auto* component = component_of_package(it.name).component;
    return component != nullptr && component->id == suspect.subject && !it.name.ends_with("-dev");
  });
  if (cause == cause::library_missing)
    return installed                                                            ? "library-listed"
           : listed >= whole_list && find_component(suspect.subject) != nullptr ? "library-not-listed"
                                                                                : "";
  const bool is_other_major = suspect.subject == "cudnn" && is_firm(framework.cudnn) && !majors.empty() &&
                              !has(majors, framework.cudnn->value.major());
  if (cause == cause::library_unreachable) return installed && !is_other_major ? "library-is-there" : "";
  if (cause == cause::library_shadowed)
    return (own && has_foreign_path(setup)) || versions.size() > 1 ? "second-copy" : "";
  if (cause == cause::cudnn_major_mismatch)
    return framework.cudnn && has(majors, framework.cudnn->value.major()) ? "right-major" : "";
  if (cause == cause::cuda_major_mismatch && is_firm(framework.cuda)) {
    const auto same = [&](const Library& it) {
      return it.component == "cudart" && it.major == framework.cuda->value.major();
    };
    return any_where(setup.libraries, same) ? "right-major" : "";
  }
  return "";
}

}  // namespace

std::string_view sign_for(const Setup& setup, const Framework& framework, const Suspect& suspect,
                          bool witnessed) {
  const auto& cause = suspect.cause;
  const auto family = find_cause(cause)->family;
  if (setup.knowledge.has_all_files()) {
    // A survey reads every file, but of the driver and the GPU it sees only the outside, and one moment.
    const bool of_hardware = is_one_of(family, Cause::Family::driver, Cause::Family::gpu);
    if (setup.driver.module_loaded != Answer::yes ||
        !(witnessed ? of_hardware : cause == cause::gpu_memory_exhausted))
      return "survey-clears";
    if (witnessed) return "";
  }
  if (family == Cause::Family::driver || cause == cause::gpu_hidden)
    return for_driver(setup, framework, cause);
  if (family == Cause::Family::gpu) return for_gpu(setup, framework, cause);
  if (cause == cause::cpu_only_build) {
    if (is_firm(framework.has_cuda)) return framework.has_cuda->value ? "cuda-build" : "cpu-build";
    return setup.platform().is_windows() ? "usual-on-windows" : "";
  }
  const Version oldest_usual_glibc{2, 27};
  if (cause == cause::host_too_old && setup.host.glibc)
    return setup.host.glibc->value < oldest_usual_glibc ? "old-glibc" : "";
  return for_library(setup, framework, suspect);
}

}  // namespace cuwhy
