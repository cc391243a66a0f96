// A GPU that is there, but kept from this process.
#include "base/lists.hpp"
#include "catalog/frameworks.hpp"
#include "diagnose/rules.hpp"
#include "setup/queries.hpp"

namespace cuwhy {
namespace {

Finding hidden_gpu(const Setup& setup, const Kind& kind, Location where,
                   Concealment::Way way = Concealment::Way::plain) {
  return {.kind = kind,
          .confidence = confidence_from(setup),
          .subject = "gpu",
          .detail = Concealment{std::move(where), way}};
}

bool is_entry(std::string_view entry) {
  return leading_number(entry) || entry.starts_with("GPU-") || entry.starts_with("MIG-");
}

// Whether it is known to name no GPU of this machine.
bool is_absent(const Setup& setup, std::string_view entry) {
  if (!setup.knowledge.has_driver() || setup.gpus.empty() || setup.setting.is_batch_job ||
      has_given_gpus(setup))
    return false;
  if (const auto index = leading_number(entry)) return !std::cmp_less(*index, setup.gpus.size());
  const bool is_instance = entry.starts_with("MIG-") && !entry.starts_with("MIG-GPU-");
  const auto is_known = [&](const Gpu& gpu) {
    return is_instance ? setup.driver.answers && (!gpu.has_mig || gpu.instances)
                       : gpu.uuid.starts_with("GPU-");
  };
  return std::ranges::all_of(setup.gpus, is_known) && gpu_named(setup, entry) == nullptr;
}

// CUDA reads the list up to its first invalid entry, and refuses all of one that names a GPU twice.
std::optional<Concealment::Way> how_list_hides_all(const Setup& setup, std::string_view list) {
  const auto first = trim(before(list, ","));
  if (first.empty()) return Concealment::Way::empty_list;
  if (!is_entry(first)) return Concealment::Way::invalid_entry;
  if (is_absent(setup, first))
    return leading_number(first) ? Concealment::Way::beyond_count : Concealment::Way::absent_gpu;
  Strings seen;
  for (const auto piece : split(list, ",")) {
    const auto entry = trim(piece);
    if (!is_entry(entry) || is_absent(setup, entry)) break;
    const auto* gpu = entry.starts_with("GPU-") ? gpu_named(setup, entry) : nullptr;
    const auto name = gpu != nullptr ? gpu->uuid : std::string(entry);
    if (has(seen, name)) return Concealment::Way::repeated_entry;
    seen.push_back(name);
  }
  return std::nullopt;
}

std::optional<Finding> check_variables(const Setup& setup) {
  const auto& variables = setup.host.variables;
  if (const auto list = variables.find("CUDA_VISIBLE_DEVICES"); list != variables.end()) {
    if (const auto way = how_list_hides_all(setup, list->second))
      return hidden_gpu(setup, kind::visible_devices, {Location::Kind::variable, list->first}, *way);
  }
  for (const auto& framework : setup.frameworks) {
    for (const auto& name : traits_of(framework.id).cpu_variables) {
      if (before(value_of(variables, name), ",") != "cpu") continue;
      auto finding = hidden_gpu(setup, kind::cpu_variable, {Location::Kind::variable, name});
      finding.framework = framework.id;
      return finding;
    }
  }
  return std::nullopt;
}

std::optional<Finding> check_access(const Setup& setup) {
  const auto& driver = setup.driver;
  const auto& variables = setup.host.variables;
  if (!setup.knowledge.has_driver() || (driver.version && driver.version->basis == Basis::given))
    return std::nullopt;
  const auto* libcuda = driver_load(setup);
  const bool no_library =
      libcuda != nullptr && libcuda->path.empty() && !any_where(setup.libraries, [](const Library& it) {
        return it.component == "driver" && it.flavour == Library::Flavour::plain;
      });
  const auto given = value_of(variables, "NVIDIA_DRIVER_CAPABILITIES");
  if (no_library && driver.device_files == Answer::yes &&
      !is_one_of(setup.host.container, Host::Container::none, Host::Container::apptainer) &&
      (driver.answers || !given.empty()) && !given.contains("compute") && given != "all")
    return hidden_gpu(setup, kind::container_without_compute,
                      {Location::Kind::variable, "NVIDIA_DRIVER_CAPABILITIES"});
  if (setup.host.container != Host::Container::none && driver.module_loaded == Answer::yes &&
      (driver.device_files == Answer::no || no_library)) {
    return hidden_gpu(setup, kind::container_without_gpus,
                      std::string(no_library ? "libcuda.so.1" : "/dev/nvidiactl"));
  }
  const bool in_job = variables.contains("SLURM_JOB_ID");
  const bool granted = has_granted_gpus(setup) || variables.contains("CUDA_VISIBLE_DEVICES");
  if (in_job && !granted && !driver.answers) {
    auto finding = hidden_gpu(setup, kind::job_without_gpu, {Location::Kind::variable, "SLURM_JOB_ID"});
    // A cluster need not count its GPUs, and then a job may use them unasked.
    if (driver.denied_device.empty()) finding.confidence = Confidence::likely;
    if (driver.module_loaded != Answer::yes) finding.severity = Severity::warning;
    return finding;
  }
  if (!driver.denied_device.empty()) return hidden_gpu(setup, kind::device_denied, driver.denied_device);
  if (driver.device_files == Answer::no && !driver.answers) {
    auto finding = hidden_gpu(setup, kind::device_files_absent, {"/dev/nvidiactl"});
    finding.confidence = Confidence::likely;  // libcuda can create them, if nvidia-modprobe is installed
    return finding;
  }
  return std::nullopt;
}

}  // namespace

void check_visibility(const Setup& setup, Findings& findings) {
  if (auto finding = check_variables(setup).or_else([&] { return check_access(setup); }))
    findings.push_back(*std::move(finding));
}

}  // namespace cuwhy
