// The module is loaded, and CUDA still cannot start. The first fault that is found stands for the rest.
#include "base/lists.hpp"
#include "catalog/drivers.hpp"
#include "diagnose/rules.hpp"
#include "setup/queries.hpp"

namespace cuwhy {
namespace {

using enum Confidence;
using Check = std::optional<Finding>;

Location nvidia_smi() {
  return {Location::Kind::program, "nvidia-smi"};
}

HostFault complaint_of(const Setup& setup, std::string subject = {}) {
  return {.subject = std::move(subject), .where = nvidia_smi(), .said = setup.driver.said};
}

HostFault logged(const KernelMessage& message) {
  return {.subject = message.address, .where = message.where, .said = message.text};
}

const KernelMessage* xid_among(const Setup& setup, const std::vector<int>& numbers) {
  return first_where(setup.kernel.messages, [&](const KernelMessage& it) {
    return it.kind == KernelMessage::Kind::xid && has(numbers, it.number);
  });
}

Check check_bus(const Setup& setup) {
  const auto& driver = setup.driver;
  if (driver.complaint == Complaint::lost_gpu) {
    // "... for GPU1: 0000:34:00.0: Unknown Error", and before that "... for GPU0000:34:00.0: ..."
    const auto parts = words(after(driver.said, "for GPU"));
    const auto* address = first_where(parts, [](std::string_view it) { return it.contains('.'); });
    return about_host(kind::gpu_off_bus,
                      complaint_of(setup, std::string(address != nullptr ? trim(*address, ":") : "unnamed")));
  }
  // If nvidia-smi misses none, it is not one of this job's.
  const auto severity = driver.answers ? Severity::warning : Severity::error;
  if (const auto* device = first_where(
          setup.kernel.bus, [](const BusDevice& it) { return it.is_silent && it.driver == "nvidia"; }))
    return about_host(kind::gpu_off_bus,
                      {device->address, format("/sys/bus/pci/devices/{}/config", device->address)}, likely,
                      severity);
  const auto* message = xid_among(setup, driver_tables().xids_for_restart);
  return message != nullptr ? Check(about_host(kind::gpu_off_bus, logged(*message), likely, severity))
                            : std::nullopt;
}

Check check_log(const Setup& setup) {
  if (const auto* message =
          find_by(setup.kernel.messages, &KernelMessage::kind, KernelMessage::Kind::uvm_fatal))
    return about_host(kind::uvm_fatal, logged(*message));
  const auto* message = xid_among(setup, driver_tables().xids_for_reset);
  if (message == nullptr) return std::nullopt;
  const auto may_be_it = [&](const Gpu* it) {
    return it->address.empty() || it->address.starts_with(message->address);
  };
  const bool is_ours = !setup.driver.answers || any_where(visible_gpus(setup), may_be_it);
  return about_host(kind::fatal_xid, logged(*message), likely, is_ours ? Severity::error : Severity::warning);
}

Check check_complaint(const Setup& setup) {
  using enum Complaint;
  const auto complaint = setup.driver.complaint;
  if (complaint == none) return std::nullopt;
  if (complaint == nvml_unknown && setup.host.container != Host::Container::none)
    return about_host(kind::container_lost_devices, complaint_of(setup), likely);
  if (complaint == no_access && setup.host.container != Host::Container::none)
    return about_host(kind::container_denied, complaint_of(setup), likely);
  if (complaint == no_devices) {
    // A cluster keeps GPUs that work from whoever has not asked for them.
    const bool is_withheld = setup.host.is_shared && !has_granted_gpus(setup) &&
                             any_where(setup.gpus, [](const Gpu& it) { return it.uuid.starts_with("GPU-"); });
    return about_host(kind::no_devices_found, complaint_of(setup), likely,
                      is_withheld ? Severity::warning : Severity::error);
  }
  // CUDA does not use the library through which nvidia-smi works.
  const auto* libcuda = driver_library(setup);
  const bool may_be_its_own = complaint == other || setup.host.l4t ||
                              (complaint == mismatch && libcuda != nullptr && libcuda->version);
  return about_host(kind::smi_fails, complaint_of(setup), likely,
                    may_be_its_own ? Severity::warning : Severity::error);
}

Check check_uvm(const Setup& setup) {
  if (setup.kernel.has_uvm != Answer::no || setup.driver.device_files != Answer::yes) return std::nullopt;
  return about_host(kind::uvm_absent, {.where = {"/dev/nvidia-uvm"}}, likely);
}

Check check_fabric(const Setup& setup) {
  const auto& fabric = setup.kernel.fabric;
  const auto driver = value_of(setup.driver.version);
  if (fabric.is_ready != Answer::no && fabric.is_running != Answer::no) return std::nullopt;
  if (fabric.version && driver && !fabric.version->value.agrees_with(*driver))
    return about_host(kind::fabric_manager_mismatch,
                      {fabric.version->value.str(), fabric.version->where, driver});
  const bool is_told = fabric.is_ready == Answer::no;
  return about_host(kind::fabric_manager_absent,
                    {"", is_told ? nvidia_smi() : Location("/sys/bus/pci/devices"), driver},
                    is_told ? certain : likely);
}

// A program takes the first GPU that it sees. The subject is how nvidia-smi's -i names that.
Check check_modes(const Setup& setup) {
  const auto gpus = visible_gpus(setup);
  if (gpus.empty()) return std::nullopt;
  const HostFault fault{gpus[0]->uuid, nvidia_smi()};
  if (std::ranges::all_of(gpus, [](const Gpu* it) { return it->has_mig && it->instances == Strings{}; }))
    return about_host(kind::mig_without_instance, fault);
  if (gpus[0]->sharing == Gpu::Sharing::prohibited) return about_host(kind::compute_prohibited, fault);
  if (gpus[0]->sharing != Gpu::Sharing::taken) return std::nullopt;
  return about_host(kind::gpu_taken, fault, likely, severity_of_busy_gpu(setup));
}

}  // namespace

void check_readiness(const Setup& setup, Findings& findings) {
  if (setup.driver.module_loaded != Answer::yes || is_described(setup)) return;
  // These account for whatever nvidia-smi says.
  const bool is_explained = any_where(findings, [](const Finding& it) {
    const auto* concealment = std::get_if<Concealment>(&it.detail);
    return std::holds_alternative<Undriven>(it.detail) || it.cause() == cause::driver_mismatch ||
           is_one_of(it.kind, kind::passed_through, kind::job_without_gpu) ||
           (concealment != nullptr && !is_one_of(it.kind, kind::visible_devices, kind::cpu_variable));
  });
  for (const auto check : {check_bus, check_log, check_complaint, check_uvm, check_fabric, check_modes}) {
    auto finding = is_explained && check != check_bus ? std::nullopt : check(setup);
    if (!finding) continue;
    findings.push_back(*std::move(finding));
    if (findings.back().is_error()) return;
  }
  const auto& kernel = setup.kernel;
  if (kernel.has_slept)
    findings.push_back(about_host(kind::after_suspend, {.where = {"/proc/driver/nvidia/params"}}, possible,
                                  Severity::warning));
  if (const auto& next = kernel.module.kernel_without; !next.empty())
    findings.push_back(about_host(kind::next_kernel_without_module,
                                  {next, format("/lib/modules/{}/modules.dep", next)}, certain,
                                  Severity::warning));
}

}  // namespace cuwhy
