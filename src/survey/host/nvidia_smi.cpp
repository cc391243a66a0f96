// Memory in use, MIG, compute modes and the capability of a GPU newer than the catalog are in no file. How
// the program fails is evidence too.
#include "base/format.hpp"
#include "base/lists.hpp"
#include "catalog/hardware.hpp"
#include "survey/host/host.hpp"
#include "survey/windows/folders.hpp"

namespace cuwhy {
namespace {

class NvidiaSmi {
 public:
  NvidiaSmi(std::string program, const Input& input, Setup& setup)
      : program_(std::move(program)), input_(input), setup_(setup) {}

  void ask() {
    // Drivers before 510 do not know compute_cap, and those before 450 no MIG.
    for (const auto* more :
         {",compute_cap,compute_mode,mig.mode.current", ",index,compute_mode,mig.mode.current", ""}) {
      const auto answer =
          run({format("--query-gpu=name,uuid,driver_version,memory.total,memory.free{}", more),
               "--format=csv,noheader,nounits"});
      if (!answer)
        return setup_.gaps.push_back({Gap::Kind::smi_unstartable, program_, answer.error().message});
      if (answer->ending.timed_out) return setup_.gaps.push_back({Gap::Kind::smi_silent, program_});
      // It may list some GPUs and still fail, over another or over a mere warning.
      const bool has_gpus = read_gpus(answer->output, std::string_view(more).starts_with(",compute_cap"));
      read_complaint(answer->output + '\n' + answer->errors, has_gpus);
      if (has_gpus) return ask_further();
      if (setup_.driver.complaint != Complaint::other) break;
    }
    setup_.gaps.push_back({Gap::Kind::smi_failed, program_, setup_.driver.said});
  }

 private:
  Result<Captured> run(Strings arguments) const {
    arguments.insert(arguments.begin(), program_);
    return capture({program_, std::move(arguments), input_.own_variables()},
                   std::chrono::seconds(smi_patience_seconds));
  }

  std::string output(Strings arguments) const {
    return run(std::move(arguments)).value_or(Captured{}).output;
  }

  bool read_gpus(std::string_view text, bool has_capability) {
    const Location where(Location::Kind::program, "nvidia-smi");
    std::vector<Gpu> gpus;
    for (const auto line : words(text, "\n")) {
      auto cells = split(line, ",");
      if (cells.size() < 5) continue;
      cells.resize(8);
      for (auto& cell : cells) cell = trim(cell);
      const auto mib = [&](std::string_view cell) {
        const auto number = leading_number(cell);
        return known<int>(number ? std::optional(static_cast<int>(*number)) : std::nullopt, Basis::printed,
                          where);
      };
      gpus.push_back({std::string(cells[0]), std::string(cells[1]),
                      known(parse_capability(has_capability ? cells[5] : ""), Basis::printed, where),
                      mib(cells[3]), mib(cells[4]),
                      cells[6] == "Prohibited"            ? Gpu::Sharing::prohibited
                      : cells[6].starts_with("Exclusive") ? Gpu::Sharing::exclusive
                                                          : Gpu::Sharing::open,
                      cells[7] == "Enabled"});
      if (const auto* known = find_by(setup_.gpus, &Gpu::uuid, cells[1]))
        gpus.back().address = known->address;
      learn(setup_.driver.version, known(Version::parse(cells[2]), Basis::printed, where));
    }
    if (gpus.empty()) return false;
    // A Jetson's own says less than its device tree.
    if (!setup_.host.l4t || setup_.gpus.empty()) setup_.gpus = std::move(gpus);
    setup_.driver.answers = true;
    setup_.driver.module_loaded = setup_.driver.hardware = Answer::yes;
    return true;
  }

  void read_complaint(std::string_view text, bool has_gpus) {
    using enum Complaint;
    constexpr std::size_t longest = 200;
    auto& driver = setup_.driver;
    driver.complaint = has_gpus ? none : other;
    driver.said = has_gpus ? "" : trim(before(trim(text), "\n")).substr(0, longest);
    for (const auto& [mark, complaint] :
         {std::pair("Unable to determine the device handle", lost_gpu),
          std::pair("version mismatch", mismatch), std::pair("couldn't communicate", no_module),
          std::pair("No devices were found", no_devices),
          std::pair("NVML: Insufficient Permissions", no_access),
          std::pair("NVML: Unknown Error", nvml_unknown)}) {
      const auto lines = words(text, "\r\n");
      const auto* line = first_where(lines, [&](std::string_view it) { return it.contains(mark); });
      if (line == nullptr) continue;
      driver.complaint = complaint;
      driver.said = line->substr(0, longest);
      return;
    }
  }

  // "GPU 0: NAME (UUID: GPU-...)", and under it "  MIG 1g.10gb  Device  0: (UUID: MIG-...)".
  void read_instances() {
    Gpu* gpu = nullptr;
    const auto text = output({"-L"});
    for (const auto line : words(text, "\n")) {
      const std::string uuid(before(after(line, "UUID: "), ")"));
      if (line.starts_with("GPU ")) gpu = find_by(setup_.gpus, &Gpu::uuid, uuid);
      if (gpu != nullptr && !gpu->instances) gpu->instances.emplace();
      if (gpu != nullptr && uuid.starts_with("MIG-")) gpu->instances->push_back(uuid);
    }
  }

  // MPS holds an exclusive GPU in order to share it.
  void read_holders() {
    const auto text = output({"--query-compute-apps=gpu_uuid,pid,process_name", "--format=csv,noheader"});
    for (const auto line : words(text, "\n")) {
      auto* gpu = find_by(setup_.gpus, &Gpu::uuid, before(line, ","));
      if (gpu != nullptr && gpu->sharing == Gpu::Sharing::exclusive && !line.contains("nvidia-cuda-mps"))
        gpu->sharing = Gpu::Sharing::taken;
    }
  }

  void read_fabric_state() {
    const auto text = output({"-q"});
    const auto state = field(after(text, " Fabric\n"), "State", ':').value_or("");
    if (state == "Completed") setup_.kernel.fabric.is_ready = Answer::yes;
    if (is_one_of(state, "In Progress", "Not Started")) setup_.kernel.fabric.is_ready = Answer::no;
  }

  void ask_further() {
    if (any_where(setup_.gpus, &Gpu::has_mig)) read_instances();
    if (find_by(setup_.gpus, &Gpu::sharing, Gpu::Sharing::exclusive) != nullptr) read_holders();
    // From Hopper on, a GPU of such a board waits for the switches even in a virtual machine that sees none.
    const auto may_be_switched = [](const Gpu& it) {
      return is_one_of(value_of(it.capability).value_or(0) / 10, 9, 10);
    };
    if (setup_.kernel.fabric.has_switches || any_where(setup_.gpus, may_be_switched)) read_fabric_state();
  }

  std::string program_;
  const Input& input_;
  Setup& setup_;
};

}  // namespace

void ask_nvidia_smi(const FileSystem& files, const Input& input, Setup& setup) {
  const auto& variables = input.own_variables();
  const auto usual = input.platform().is_windows()
                         ? format(R"(;{}\System32;{}\NVIDIA Corporation\NVSMI)", windows_folder(variables),
                                  program_files(variables))
                         : ":/usr/bin:/usr/lib/wsl/lib:/run/current-system/sw/bin";
  const auto program =
      files.find_program("nvidia-smi", value_of(variables, "PATH") + usual, input.working_folder);
  if (!program) return setup.gaps.push_back({Gap::Kind::smi_absent});
  NvidiaSmi(*program, input, setup).ask();
}

}  // namespace cuwhy
