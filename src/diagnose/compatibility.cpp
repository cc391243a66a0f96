#include "diagnose/compatibility.hpp"

#include "base/lists.hpp"
#include "base/path.hpp"
#include "catalog/components.hpp"
#include "catalog/hardware.hpp"
#include "setup/queries.hpp"

namespace cuwhy {
namespace {

DriverMisfit compat_misfit(const Setup& setup, const Library& libcuda, const Version& module) {
  using enum DriverMisfit::Kind;
  if (libcuda.version && libcuda.version->value < module) return {older_than_module};
  if (!libcuda.compat_branches.empty() && !has(libcuda.compat_branches, module.major()))
    return {other_branch};
  for (const auto& gpu : setup.gpus) {
    // A few workstation cards qualify too, so only the consumer lines are ruled out.
    if (auto model = consumer_model(gpu)) return {consumer_gpu, *std::move(model)};
  }
  return {};
}

// A GeForce's is a generation and a tier from 50 to 90, as in RTX 4090. RTX 4500 and RTX 5880 are for
// workstations.
bool has_geforce_number(std::string_view model) {
  constexpr int generation_step = 1000;
  constexpr int lowest_tier = 50;
  constexpr int highest_tier = 90;
  const auto number = leading_number(after(model, "RTX ")).value_or(0);
  const auto tier = number % generation_step;
  return number > generation_step && tier >= lowest_tier && tier <= highest_tier;
}

}  // namespace

std::optional<std::string> consumer_model(const Gpu& gpu) {
  const auto model = find_gpu_model(gpu.name);
  if (!model || model->datacenter) return std::nullopt;
  const auto& name = model->name;
  const bool is_consumers =
      lower(gpu.name).contains("geforce") || name.starts_with("GT") || has_geforce_number(name);
  return is_consumers ? std::optional(name) : std::nullopt;
}

const Load* driver_load(const Setup& setup) {
  for (const auto& run : setup.runs) {
    for (const auto& load : run.loads) {
      if (const auto* it = component_of_library(load.name); it != nullptr && it->id == "driver") return &load;
    }
  }
  return nullptr;
}

const Library* driver_library(const Setup& setup) {
  const auto* load = driver_load(setup);
  return load != nullptr ? library_at(setup, load->path) : nullptr;
}

DriverMisfit driver_misfit(const Setup& setup, const Library& libcuda) {
  if (setup.host.wsl && setup.knowledge.has_driver()) {
    const bool from_windows = is_within(libcuda.path, "/usr/lib/wsl") || !libcuda.version;
    return {from_windows ? DriverMisfit::Kind::none : DriverMisfit::Kind::not_wsls};
  }
  const auto& module = setup.driver.version;
  if (!module || (libcuda.version && libcuda.version->value.agrees_with(module->value))) return {};
  if (libcuda.flavour == Library::Flavour::compat) return compat_misfit(setup, libcuda, module->value);
  // Judging for another machine, this one's own driver library is beside the point.
  const bool is_systems = libcuda.path.starts_with("/usr/lib") || libcuda.path.starts_with("/lib") ||
                          setup.platform().is_windows();
  if (!libcuda.version || (module->basis == Basis::given && is_systems)) return {};
  return {DriverMisfit::Kind::other_release};
}

std::optional<Version> driver_cuda(const Setup& setup) {
  const auto* libcuda = driver_library(setup);
  if (libcuda != nullptr && libcuda->flavour == Library::Flavour::compat && !driver_misfit(setup, *libcuda)) {
    if (libcuda->cuda) return libcuda->cuda->value;
    if (libcuda->version) return cuda_of_driver(libcuda->version->value);
  }
  return value_of(setup.driver.cuda);
}

Version cuda_in_use(const Setup& setup) {
  const auto* framework =
      first_where(setup.frameworks, [](const Framework& it) { return it.cuda.has_value(); });
  return framework != nullptr ? framework->cuda->value
                              : driver_cuda(setup).value_or(cuda_releases().back().version);
}

std::optional<Version> driver_floor(const Setup& setup, const Version& cuda) {
  const auto* release = cuda_release(cuda);
  if (release == nullptr) return std::nullopt;
  return setup.platform().is_windows() || setup.host.wsl ? release->windows_floor : release->linux_floor;
}

Answer driver_runs(const Setup& setup, const Version& cuda) {
  const auto ceiling = driver_cuda(setup);
  const auto floor = driver_floor(setup, cuda);
  const auto& version = setup.driver.version;
  if (version && floor && ceiling == value_of(setup.driver.cuda) &&
      (!ceiling || ceiling->major() == cuda.major())) {
    return version->value.surely_before(*floor) && (!ceiling || *ceiling < cuda.first(2)) ? Answer::no
                                                                                          : Answer::yes;
  }
  if (!ceiling) return Answer::unknown;
  // From CUDA 11, any driver of a major runs all of that major.
  const int significant = cuda.major() >= 11 ? 1 : 2;
  if (ceiling->first(significant) >= cuda.first(significant)) return Answer::yes;
  // A driver newer than the catalog may know a CUDA that is newer than the catalog.
  return floor || ceiling != cuda_releases().back().version ? Answer::no : Answer::unknown;
}

Misfit misfit(const Setup& setup, const Framework& framework, const Library& library) {
  using enum Misfit::Kind;
  const auto* component = find_component(library.component);
  if (component->built_against && framework.cudnn && library.major &&
      *library.major != framework.cudnn->value.major())
    return {wrong_major, framework.cudnn->basis};
  if (framework.cuda) {
    const int cuda = framework.cuda->value.major();
    const auto majors = library.major ? component->cuda_majors(*library.major) : std::vector<int>{};
    if (!majors.empty() && !has(majors, cuda) && component->file_major(cuda))
      return {wrong_cuda, framework.cuda->basis,
              library.cuda ? std::vector{library.cuda->value.major()} : majors};
    if (component->built_against && library.cuda && library.cuda->value.major() != cuda)
      return {wrong_cuda, framework.cuda->basis};
  }
  if (!library.version) return {};
  const auto& version = library.version->value;
  if (const auto* need = need_for(framework, library.component);
      need != nullptr && version.surely_before(need->minimum.value))
    return {too_old, need->minimum.basis};
  if (const auto gpu = oldest_to_serve(setup); component->built_against && gpu) {
    const int floor = oldest_gpu_of_cudnn(
        version,
        value_of(library.cuda).or_else([&] { return value_of(framework.cuda); }).value_or(Version{}).major());
    if (*gpu < floor) return {.kind = gpu_too_old, .oldest_gpu = floor};
  }
  return {};
}

bool is_unproven(const Setup& setup, const Framework* framework, const Library& library) {
  if (library.version || library.damage || library.flavour == Library::Flavour::stub) return false;
  // Neither WSL's libcuda nor Jetson's tells a release, and there is no module's to hold it against.
  if (library.component == "driver")
    return !setup.host.wsl && setup.driver.version && setup.driver.version->basis != Basis::given;
  return component_traits(library.component).judged_by_version ||
         (framework != nullptr && need_for(*framework, library.component) != nullptr);
}

}  // namespace cuwhy
