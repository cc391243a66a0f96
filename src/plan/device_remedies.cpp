// Which GPUs a process gets, and what it is started with.
#include "base/lists.hpp"
#include "plan/remedies.hpp"
#include "setup/queries.hpp"

namespace cuwhy {
namespace {

using action::SetVariable;
using action::StartWith;
using StepKind = action::SystemStep::Kind;

void start_with(Verdict& verdict, StartWith option) {
  verdict.offer(Safety::launch, {Aim::start_with_gpus}, {option});
}

// By UUID, which means the same GPU in any order.
void choose_gpus(const Setup& setup, Verdict& verdict, const std::function<bool(const Gpu&)>& is_good) {
  Strings uuids;
  for (const auto* gpu : visible_gpus(setup)) {
    if (is_good(*gpu) && gpu->uuid.starts_with("GPU-")) uuids.push_back(gpu->uuid);
  }
  if (!uuids.empty())
    verdict.offer(Safety::launch, {Aim::choose_gpus},
                  {SetVariable{"CUDA_VISIBLE_DEVICES", join(uuids, ",")}});
}

// In a job, a list that is merely unset may reach other jobs' GPUs.
void mend_list(const Setup& setup, Verdict& verdict, Concealment::Way way) {
  const auto& variables = setup.host.variables;
  const std::string name = "CUDA_VISIBLE_DEVICES";
  if (way == Concealment::Way::repeated_entry) {
    Strings entries;
    const auto list = value_of(variables, name);
    for (const auto entry : words(list, ", ")) {
      const auto* gpu = entry.starts_with("GPU-") ? gpu_named(setup, entry) : nullptr;
      add_once(entries, gpu != nullptr ? gpu->uuid : std::string(entry));
    }
    verdict.fixes.insert(
        setup.setting.origins_of({name, list}).empty() ? verdict.fixes.begin() : verdict.fixes.end(),
        {{{Aim::drop_repeats, {name}}}, {SetVariable{name, join(entries, ",")}}, Safety::launch});
    return;
  }
  const auto granted =
      value_of(variables, variables.contains("SLURM_STEP_GPUS") ? "SLURM_STEP_GPUS" : "SLURM_JOB_GPUS");
  if (granted.empty() || !verdict.fixes.empty()) return;
  if (words(granted, ",").size() < setup.gpus.size())
    return verdict.offer(Safety::launch, {Aim::set_variable, {name}, {granted}},
                         {SetVariable{name, granted}});
  verdict.offer(Safety::launch, {Aim::unset, {name}}, {SetVariable{name}});
}

// The other flags stay.
void drop_flags(const Setup& setup, Verdict& verdict, const std::string& name) {
  const auto& unknown = find_installed(setup, verdict.finding.framework)->unknown_flags;
  const auto flags = value_of(setup.host.variables, name);
  Strings kept;
  for (const auto word : flag_words(flags)) {
    if (!has(unknown, before(after(word, "--"), "="))) kept.emplace_back(word);
  }
  if (kept.empty()) return;
  verdict.fixes.clear();
  verdict.offer(Safety::launch, {Aim::drop_flags, unknown, {name}}, {SetVariable{name, join(kept, " ")}});
}

void expose_gpu(const Setup& setup, Verdict& verdict) {
  using enum Host::Container;
  const auto container = setup.host.container;
  const auto& driver = setup.driver;
  if (!verdict.fixes.empty()) return;
  if (setup.host.variables.contains("SLURM_JOB_ID") && !has_granted_gpus(setup))
    start_with(verdict, StartWith::slurm);
  if (container == apptainer) start_with(verdict, StartWith::apptainer);
  if (container == kubernetes) start_with(verdict, StartWith::kubernetes);
  if (container == other && !setup.knowledge.is_hearsay) start_with(verdict, StartWith::podman);
  if (verdict.fixes.empty() && is_one_of(container, docker, other)) start_with(verdict, StartWith::docker);
  if (!verdict.fixes.empty()) return;
  if (!driver.device_group.empty()) {
    offer_on_machine(setup, verdict, {Aim::join_group, {driver.device_group}},
                     {{StepKind::join_group, driver.device_group}});
  } else if (!driver.denied_device.empty()) {
    offer_on_machine(setup, verdict, {Aim::open_devices}, {{StepKind::open_devices}});
  } else if (driver.device_files == Answer::no) {
    std::vector<action::SystemStep> steps;
    for (std::size_t minor = 0; minor < std::max<std::size_t>(setup.gpus.size(), 1); ++minor)
      steps.push_back({StepKind::make_devices, std::to_string(minor)});
    steps.push_back({StepKind::load_uvm});
    offer_on_machine(setup, verdict, {Aim::make_devices}, std::move(steps));
  }
}

}  // namespace

void device_remedies(const Setup& setup, Verdict& verdict) {
  const auto& finding = verdict.finding;
  const auto& kind = finding.kind;
  const auto* fault = std::get_if<HostFault>(&finding.detail);
  const auto* gpu = std::get_if<GpuFault>(&finding.detail);
  if (kind == kind::container_without_compute) return start_with(verdict, StartWith::compute);
  if (kind == kind::container_lost_devices) return start_with(verdict, StartWith::afresh);
  if (kind == kind::container_denied) return start_with(verdict, StartWith::no_label);
  if (kind == kind::unknown_flag) return drop_flags(setup, verdict, fault->where.name);
  if (kind == kind::visible_devices) mend_list(setup, verdict, std::get<Concealment>(finding.detail).way);
  if (finding.cause() == cause::gpu_hidden && kind != kind::fewer_than_peers)
    return expose_gpu(setup, verdict);
  if (is_one_of(kind, kind::gpu_taken, kind::compute_prohibited))
    choose_gpus(setup, verdict, [](const Gpu& it) { return it.sharing < Gpu::Sharing::taken; });
  if (gpu != nullptr && (kind == kind::old_card_in_sight || (!finding.is_error() && kind != kind::only_ptx)))
    choose_gpus(setup, verdict, [&](const Gpu& it) {
      return value_of(it.capability) != gpu->capability && value_of(it.capability) >= gpu->oldest;
    });
  // Apptainer shares these with the host.
  if (is_one_of(setup.host.container, Host::Container::none, Host::Container::apptainer)) return;
  if (kind == kind::shm_small) start_with(verdict, StartWith::shared_memory);
  if (kind == kind::memlock_low) start_with(verdict, StartWith::locked_memory);
  if (kind == kind::verbs_absent && !setup.network.has_verbs_devices)
    start_with(verdict, StartWith::adapters);
}

}  // namespace cuwhy
