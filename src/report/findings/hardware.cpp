#include "base/lists.hpp"
#include "base/path.hpp"
#include "report/findings/statement.hpp"
#include "report/phrases.hpp"
#include "setup/queries.hpp"

namespace cuwhy {
namespace {

std::string driver_misfit_phrase(const Setup& setup, const DriverFault& fault) {
  using enum DriverMisfit::Kind;
  const auto module = value_of(setup.driver.version).value_or(Version{});
  Strings branches;
  for (const int branch : fault.libcuda->compat_branches) branches.push_back(std::to_string(branch));
  switch (fault.misfit.kind) {
    case not_wsls: return "is a Linux driver's, and under WSL2 only the one that Windows supplies works";
    case older_than_module: return format("is older than the kernel module, {}", module);
    case other_branch:
      return format("works only over drivers {}, and the kernel module is {}", join_prose(branches, "or"),
                    module);
    case consumer_gpu: return format("works only on data-centre GPUs, which the {} is not", fault.misfit.gpu);
    default: return format("does not belong to the kernel module, which is {}", module);
  }
}

std::string describe_gpu(const Setup& setup, int capability) {
  const auto* gpu = first_where(
      setup.gpus, [&](const Gpu& it) { return value_of(it.capability) == capability && !it.name.empty(); });
  return format("{} ({})", gpu != nullptr ? "the " + gpu->name : "this GPU", sm_name(capability));
}

std::string list_code(const DeviceCode& code) {
  Strings names;
  for (const int capability : code.sass) names.push_back(sm_name(capability));
  for (const int capability : code.specific) names.push_back(sm_name(capability) + 'a');
  return format("it has machine code for {}, and {}", names.empty() ? "no GPU" : join_prose(names),
                code.ptx ? "PTX from " + sm_name(*code.ptx) + " on" : "no PTX");
}

// Empty for a GPU that lies between those that the build serves.
std::string_view how_it_misses(const DeviceCode& code, int capability) {
  auto served = code.sass;
  append(served, code.specific);
  append(served, code.family_ptx);
  if (code.ptx) served.push_back(*code.ptx);
  if (served.empty()) return "";
  const auto [oldest, newest] = std::ranges::minmax(served);
  if (capability < oldest) return ", which is too old for this build";
  return capability > newest ? ", which is too new for this build" : "";
}

std::string how_list_hides(const Setup& setup, Concealment::Way way, std::string_view list) {
  switch (way) {
    case Concealment::Way::empty_list:
      return format("{}, which hides every GPU", trim(list).empty() ? "is empty" : "starts with a comma");
    case Concealment::Way::beyond_count:
      return format("starts with {}, and the GPUs here are numbered 0 to {}",
                    leading_number(trim(list)).value_or(0), setup.gpus.size() - 1);
    case Concealment::Way::absent_gpu: return "names a GPU that is not in this machine";
    case Concealment::Way::repeated_entry: return "names a GPU twice, which hides every GPU";
    default: return format("is '{}', which hides every GPU", list);
  }
}

}  // namespace

void state_libcuda(const Case& it, const DriverFault& fault) {
  const auto& [setup, finding, framework, said] = it;
  const auto& load = *finding.load;
  if (finding.kind == kind::stub_loads) {
    said.summary = format("The toolkit's stub libcuda in {} loads in place of the driver",
                          short_path(setup, parent(load.path)));
    said.evidence = {
        {"a stub is only for compiling against, and answers every program with error 34", load.path}};
  } else if (fault.misfit) {
    said.summary = format("{}{} {}", finding.kind == kind::compat_unfit ? "The forward-compatibility " : "",
                          describe(setup, *fault.libcuda), driver_misfit_phrase(setup, fault));
    said.evidence = {{"this is the libcuda that loads", load.path}};
    if (const auto& module = setup.kernel.module;
        is_one_of(finding.kind, kind::restart_pending, kind::driver_packages_mixed))
      said.evidence.push_back(
          {format("the module on the disk is {}, so a restart {}", *module.version,
                  finding.kind == kind::restart_pending ? "would mend this" : "alone would change nothing"),
           module.path});
  } else if (finding.kind == kind::libcuda_not_searched) {
    said.summary = format("The driver's libcuda is in {}, which is not searched for libraries",
                          parent(fault.better->path));
  } else if (finding.kind != kind::libcuda_absent) {
    said.summary = format("{} cannot be loaded: {}", load.path,
                          load.fault.damage ? load.fault.damage.reason() : "it needs " + load.fault.detail);
  }
  if (fault.better) said.evidence.push_back(better_copy(setup, *fault.better, fault.better->path));
}

void state_host(const Case& it, const HostFault& fault) {
  it.said.summary = fill(it.said.summary, {{"framework", describe(it.framework)},
                                           {"subject", fault.subject},
                                           {"version", fault.version.value_or(Version{}).str()}});
  const auto text = fault.said.empty() ? kind_info(it.finding.kind).evidence : fault.said;
  it.said.evidence = {{text.empty() ? "it prints nothing" : text, fault.where}};
}

void state_undriven(const Case& it, const Undriven& undriven) {
  auto gpu = describe_gpu(it.setup, undriven.capability);
  gpu[0] = 'T';
  it.said.summary = fill(it.said.summary, {{"subject", gpu},
                                           {"version", std::to_string(undriven.branch)},
                                           {"driver", undriven.driver.value.str()}});
  it.said.evidence = {{kind_info(it.finding.kind).evidence, undriven.driver.where}};
}

void state_module(const Case& it) {
  const auto& driver = it.setup.driver;
  if (it.finding.kind == kind::halves_differ) {
    it.said.summary = format("The driver's kernel module is {}, and its libraries are {}",
                             driver.version->value, driver.user_version->value);
    it.said.evidence = {
        {format("the kernel module gives {}", driver.version->value), driver.version->where},
        {format("the driver's libraries give {}, and must give the same", driver.user_version->value),
         driver.user_version->where}};
  } else if (it.finding.kind == kind::no_gpu_here) {
    it.said.summary =
        it.setup.platform().is_windows()
            ? "There is no NVIDIA driver here (no nvcuda.dll), so the driver and the GPU are not judged"
            : "There is no NVIDIA GPU or driver here, so those are not judged";
  } else {
    it.said.evidence = {{"the kernel has no NVIDIA module",
                         {driver.nouveau ? "/sys/module/nouveau" : "/proc/driver/nvidia"}}};
    if (driver.hardware == Answer::yes)
      it.said.evidence.push_back({"an NVIDIA GPU is on the bus", {"/sys/bus/pci/devices"}});
  }
}

void state_driver_age(const Case& it) {
  const auto& [setup, finding, framework, said] = it;
  const auto& driver = setup.driver;
  const auto& cuda = framework.cuda->value;
  const auto floor = driver_floor(setup, cuda);
  // With no driver to ask, as on a login node, the ceiling is a forward-compatibility libcuda's.
  const auto have = driver.version ? format("Driver {}", driver.version->value)
                                   : format("{} for CUDA {}",
                                            driver.cuda ? "A driver" : "The forward-compatibility libcuda",
                                            driver_cuda(setup).value_or(Version{}));
  said.summary = format("{} is too old for {}, whose CUDA {} needs {}", have, describe(framework), cuda,
                        floor ? format("{} or later", *floor) : "a later one");
  said.evidence = {{format("{} was built for CUDA {}", describe(framework), cuda), framework.cuda->where}};
  if (driver.cuda)
    said.evidence.push_back(
        {format("the driver knows CUDA up to {}", driver.cuda->value), driver.cuda->where});
}

void state_concealment(const Case& it, const Concealment& concealment) {
  const auto& name = concealment.where.name;
  const auto value = value_of(it.setup.host.variables, name);
  auto& summary = it.said.summary;
  if (it.finding.kind == kind::visible_devices)
    summary = format("{} {}", name, how_list_hides(it.setup, concealment.way, value));
  if (it.finding.kind == kind::cpu_variable)
    summary = format("{}={} tells {} to use the CPU", name, value, framework_title(it.framework.id));
  if (it.finding.kind == kind::device_denied) summary = "This user may not open " + name;
  const auto shown = kind_info(it.finding.kind).evidence;
  it.said.evidence = {{shown.empty() ? summary : shown, concealment.where, shown.empty()}};
}

void state_gpu(const Case& it, const GpuFault& fault) {
  const auto& [setup, finding, framework, said] = it;
  const auto name = describe(framework);
  const auto gpu = describe_gpu(setup, fault.capability);
  if (finding.kind == kind::old_card_in_sight) {
    said.summary =
        format("{} refuses its cuDNN while {} is visible, even if that GPU is not used", name, gpu);
    said.evidence = {{format("it wants {} or later of every GPU", sm_name(fault.oldest)),
                      join_path(framework.folder, "backends/cudnn/__init__.py")}};
    return;
  }
  if (finding.kind == kind::too_new_to_compile_for) {
    said.summary = format("{} cannot compile for {}, which is newer than it", name, gpu);
    said.evidence = {{"it takes any later GPU for a Hopper", framework.version->where}};
    return;
  }
  if (finding.kind == kind::dropped_by_cuda) {
    said.summary =
        format("{} was built for CUDA {}, which no longer supports {}", name, framework.cuda->value, gpu);
    said.evidence = {
        {format("CUDA {} supports GPUs from {} on", framework.cuda->value.major(), sm_name(fault.oldest)),
         framework.cuda->where}};
    return;
  }
  const auto& code = framework.code->value;
  said.evidence = {{list_code(code), framework.code->where}};
  if (finding.kind == kind::no_code) {
    said.summary = format("{} has no code for {}{}", name, gpu, how_it_misses(code, fault.capability));
  } else if (finding.kind == kind::only_ptx) {
    said.summary = format("{} has no machine code for {}, so the driver must compile its PTX", name, gpu);
  } else {
    said.summary = format("{} has only PTX {} for {}, and the driver can compile PTX only up to {}", name,
                          *code.ptx_isa, gpu, fault.limit);
  }
}

void state_memory(const Case& it) {
  const auto& gpu = *visible_gpus(it.setup)[0];
  it.said.summary = format("The GPU has only {}{} MiB free, too little for CUDA's libraries to start",
                           gpu.free_mib->value, gpu.total_mib ? format(" of {}", gpu.total_mib->value) : "");
  it.said.evidence = {{format("{} MiB are free", gpu.free_mib->value), gpu.free_mib->where}};
}

}  // namespace cuwhy
