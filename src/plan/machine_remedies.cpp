// The driver, the kernel and the GPUs. These fixes are only ever printed: cuwhy never uses sudo.
#include "base/lists.hpp"
#include "base/path.hpp"
#include "catalog/drivers.hpp"
#include "plan/remedies.hpp"
#include "setup/queries.hpp"

namespace cuwhy {
namespace {

using StepKind = action::SystemStep::Kind;
using Steps = std::vector<action::SystemStep>;

Steps then_restart(Steps steps) {
  steps.push_back({StepKind::restart});
  return steps;
}

// Empty if no driver from that branch on drives the GPU.
Steps driver_from(const Setup& setup, int branch) {
  const auto gpus = gpus_to_drive(setup);
  if (gpus.empty()) return {{StepKind::install_driver, std::to_string(branch)}};
  const auto [oldest, newest] = std::ranges::minmax(gpus);
  branch = std::max(branch, first_branch_for(newest).value_or(0));
  if (newest >= driver_tables().only_open_since)
    return {{StepKind::install_open, std::to_string(std::max(branch, driver_tables().lasting_branch))}};
  // A good GPU is not held back for an old one beside it.
  const auto last = last_branch_for(has_given_gpus(setup) ? oldest : newest);
  if (!last) return {{StepKind::install_driver, std::to_string(branch)}};
  return *last >= branch ? Steps{{StepKind::install_closed, std::to_string(*last)}} : Steps{};
}

void upgrade_driver(const Setup& setup, Verdict& verdict, const std::optional<Version>& least) {
  if (auto steps = driver_from(setup, least ? least->major() : 0); !steps.empty())
    offer_on_machine(setup, verdict, {.aim = Aim::upgrade_driver, .version = least}, std::move(steps));
}

void mend_undriven(const Setup& setup, Verdict& verdict, const Undriven& undriven) {
  const auto& kind = verdict.finding.kind;
  if (kind != kind::older_than_gpu)
    return offer_on_machine(
        setup, verdict,
        {.aim = Aim::mend_machine,
         .version = Version{last_branch_for(undriven.capability).value_or(0)},
         .kind = kind},
        then_restart({{kind == kind::needs_open_module ? StepKind::install_open : StepKind::install_closed,
                       std::to_string(undriven.branch)}}));
  Version least{undriven.branch};
  for (const auto& framework : setup.frameworks) {
    if (framework.cuda) least = std::max(least, driver_floor(setup, framework.cuda->value).value_or(least));
  }
  upgrade_driver(setup, verdict, least);
}

Steps module_for(const ModuleFile& module, const std::string& kernel) {
  if (!module.is_in_dkms) return {{StepKind::install_module, kernel}};
  return {{StepKind::install_headers, kernel}, {StepKind::build_module, kernel}};
}

Steps lift_blacklist(const Location& where) {
  if (where.line == 0) return {{StepKind::by_hand}};
  if (file_name(where.name) == "blacklist-nvidia.conf")
    return then_restart({{StepKind::select_prime, where.name}});
  return then_restart({{StepKind::unblock_module, where.name}, {StepKind::make_initrd}});
}

Steps steps_for(const Setup& setup, const Kind& kind, const HostFault& fault) {
  const auto& kernel = setup.kernel;
  const auto release = fault.version.value_or(Version{}).str();
  if (kind == kind::module_blacklisted) return lift_blacklist(fault.where);
  if (kind == kind::next_kernel_without_module) return module_for(kernel.module, fault.subject);
  if (is_one_of(kind, kind::module_not_built, kind::headers_absent)) {
    auto steps = module_for(kernel.module, fault.subject);
    steps.push_back({setup.driver.nouveau ? StepKind::restart : StepKind::load_module});
    return steps;
  }
  if (kind == kind::module_build_failed) return then_restart(driver_from(setup, 0));
  if (kind == kind::secure_boot) {
    // DKMS signs as it builds.
    const bool is_unsigned = kernel.module.is_in_dkms && kernel.module.is_signed == Answer::no;
    return then_restart(is_unsigned ? Steps{{StepKind::sign_module, kernel.release}, {StepKind::enroll_key}}
                                    : Steps{{StepKind::enroll_key}});
  }
  if (kind == kind::fabric_manager_absent && kernel.fabric.is_ready == Answer::no &&
      !kernel.fabric.has_switches)
    return {{StepKind::by_hand}};
  if (kind == kind::fabric_manager_mismatch ||
      (kind == kind::fabric_manager_absent && kernel.fabric.is_installed == Answer::no))
    return {{StepKind::install_fabric_manager, release}, {StepKind::start_fabric_manager}};
  for (const auto& [mended, step] : {std::pair(kind::fabric_manager_absent, StepKind::start_fabric_manager),
                                     {kind::uvm_absent, StepKind::load_uvm},
                                     {kind::after_suspend, StepKind::reload_uvm},
                                     {kind::mig_without_instance, StepKind::leave_mig},
                                     {kind::compute_prohibited, StepKind::share_gpu},
                                     {kind::gpu_taken, StepKind::share_gpu},
                                     {kind::fatal_xid, StepKind::reset_gpu},
                                     {kind::uvm_fatal, StepKind::restart},
                                     {kind::gpu_off_bus, StepKind::restart},
                                     {kind::no_devices_found, StepKind::restart},
                                     {kind::shm_small, StepKind::grow_shm},
                                     {kind::memlock_low, StepKind::raise_memlock}}) {
    if (kind == mended)
      return {{step, step == StepKind::reset_gpu ? fault.subject + ".0"
                     : step == StepKind::restart ? ""
                                                 : fault.subject}};
  }
  return {{StepKind::by_hand}};
}

void mend_host(const Setup& setup, Verdict& verdict, const HostFault& fault) {
  const auto& kind = verdict.finding.kind;
  const Purpose purpose{
      .aim = Aim::mend_machine, .names = {fault.subject}, .version = fault.version, .kind = kind};
  if (fault.where.kind == Location::Kind::variable && kind != kind::net_plugin_fails) return;
  if (is_one_of(kind, kind::interface_unmatched, kind::adapter_unmatched, kind::net_plugin_fails))
    return verdict.offer(Safety::launch, purpose);
  if (kind == kind::verbs_absent && !is_absolute(fault.subject))
    return offer_system_package(setup, verdict, "verbs", "rdma-core");
  if (!any_where(verdict.fixes, [](const Fix& it) { return has_action<action::StartWith>(it.actions); }))
    offer_on_machine(setup, verdict, purpose, steps_for(setup, kind, fault));
}

void supply_driver(const Setup& setup, Verdict& verdict) {
  const auto& kind = verdict.finding.kind;
  const auto& release = setup.driver.version;
  if (kind == kind::libcuda_absent && release)
    return offer_on_machine(setup, verdict, {.aim = Aim::install_libcuda, .version = release->value},
                            {{StepKind::install_libcuda, release->value.str()}});
  if (driver_library(setup) == nullptr && setup.kernel.module.exists != Answer::yes &&
      kind != kind::module_not_loaded) {
    auto steps = driver_from(setup, 0);
    if (setup.driver.nouveau) append(steps, {{StepKind::block_nouveau}, {StepKind::make_initrd}});
    return offer_on_machine(setup, verdict, {Aim::install_driver}, std::move(steps));
  }
  if (setup.driver.nouveau)
    return offer_on_machine(setup, verdict, {Aim::block_nouveau},
                            {{StepKind::block_nouveau}, {StepKind::make_initrd}});
  offer_on_machine(setup, verdict, {Aim::load_module}, {{StepKind::load_module}});
}

void match_halves(const Setup& setup, Verdict& verdict) {
  const auto* libcuda = driver_library(setup);
  if (verdict.finding.kind == kind::driver_packages_mixed)
    return offer_on_machine(setup, verdict, {Aim::match_driver},
                            then_restart(driver_from(setup, libcuda->version->value.major())));
  if (setup.host.container == Host::Container::none &&
      (libcuda == nullptr || libcuda->flavour == Library::Flavour::plain))
    offer_on_machine(setup, verdict, {Aim::restart}, {{StepKind::restart}});
}

}  // namespace

void offer_on_machine(const Setup& setup, Verdict& verdict, Purpose purpose, Steps steps) {
  const auto is_drivers = [](const action::SystemStep& it) {
    return it.kind >= StepKind::install_driver && it.kind <= StepKind::load_module;
  };
  if (setup.host.is_shared) {
    const auto least = purpose.aim == Aim::upgrade_driver ? purpose.version : std::nullopt;
    return verdict.offer(Safety::system, {.aim = Aim::tell_administrators, .version = least},
                         {action::SystemStep{}});
  }
  if (setup.host.l4t && any_where(steps, is_drivers)) {
    const bool is_upgrade = purpose.aim == Aim::upgrade_driver;
    purpose = {is_upgrade ? Aim::upgrade_jetpack : Aim::install_jetpack};
    steps = {{is_upgrade ? StepKind::by_hand : StepKind::install_jetpack}};
  }
  for (auto& step : steps) step.is_outside = setup.host.container != Host::Container::none;
  verdict.offer(Safety::system, std::move(purpose), {steps.begin(), steps.end()});
}

void machine_remedies(const Setup& setup, Verdict& verdict) {
  const auto& finding = verdict.finding;
  const auto cause = finding.cause();
  if (const auto* undriven = std::get_if<Undriven>(&finding.detail))
    return mend_undriven(setup, verdict, *undriven);
  if (finding.kind == kind::image_requirement)
    return upgrade_driver(setup, verdict, std::get<HostFault>(finding.detail).version);
  if (const auto* fault = std::get_if<HostFault>(&finding.detail)) return mend_host(setup, verdict, *fault);
  if (!finding.is_error()) return;
  const auto* framework = find_installed(setup, finding.framework);
  const auto* extension = extension_of(setup, finding.extension);
  const auto cuda = extension != nullptr   ? extension->cuda
                    : framework != nullptr ? framework->cuda
                                           : std::nullopt;
  if (cause == cause::driver_too_old)
    upgrade_driver(setup, verdict, cuda ? driver_floor(setup, cuda->value) : std::nullopt);
  if (cause == cause::ptx_too_new && finding.subject != "ptxas") upgrade_driver(setup, verdict, std::nullopt);
  if (const auto* defect = find_by(defects(), &Defect::id, finding.defect);
      defect != nullptr && defect->driver_below)
    upgrade_driver(setup, verdict, defect->driver_below);
  if (setup.host.wsl) return;
  if (cause == cause::driver_missing && !setup.platform().is_windows()) supply_driver(setup, verdict);
  if (cause == cause::driver_mismatch) match_halves(setup, verdict);
}

}  // namespace cuwhy
