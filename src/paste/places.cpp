// What paths and the prefixes of log lines give away: the system, the Python, the kind of
// environment, and which framework is speaking.
#include "base/lists.hpp"
#include "catalog/components.hpp"
#include "catalog/extensions.hpp"
#include "catalog/releases.hpp"
#include "packaging/name.hpp"
#include "paste/readers.hpp"

namespace cuwhy {
namespace {

void note_module(Notes& notes, const Groups& it) {
  const auto* info = framework_of_module(it[1]);
  if (info == nullptr) return;
  // Other frameworks borrow the NVIDIA libraries in torch/lib. Only a complaint about one, which follows
  // its path with a colon, is PyTorch's. And a warning stops nothing.
  const auto file = replace_all(it[2], "\\", "/");
  if (it[3].empty() && (trim(file, "/.") == "lib" || parse_library_name(file).component != nullptr)) return;
  notes.clue(info->id, it[0].contains("Warning:") ? Notes::Clue::log : Notes::Clue::traceback);
}

void note_frame(Notes& notes, const Groups& it) {
  const auto is_its = [&](const ExtensionInfo& info) {
    return any_where(info.files.value_or(Strings{}), [&](const std::string& file) {
      return before(file, "/") == it[1] ||
             (!file.contains('/') && wildcard_match(file, format("{}.so", it[1])));
    });
  };
  const auto* info = first_where(extensions(), is_its);
  const auto name = info != nullptr ? info->package : normalise_package_name(it[1]);
  if (framework_of_module(it[1]) == nullptr || find_extension(name) != nullptr)
    notes.frames.emplace_back(notes.line, name);
}

void note_distribution(Notes& notes, const Groups& it) {
  const auto name = lower(it[1]);
  auto& ids = notes.setup.host.distribution;
  if (ids.empty())
    ids = {is_one_of(name, "rocky", "almalinux", "red hat", "amazon linux")     ? "rhel"
           : is_one_of(name, "arch linux", "manjaro", "endeavouros", "cachyos") ? "arch"
           : is_one_of(name, "linux mint", "pop!_os")                           ? "ubuntu"
                                                                                : name};
  auto& host = notes.setup.host;
  if (host.system == Host::System::unknown) host.system = Host::System::linux_gnu;
}

void note_container(Notes& notes, const Groups& it) {
  const auto word = lower(it[1]);
  auto& container = notes.setup.host.container;
  if (word == "singularity" || word == "apptainer") container = Host::Container::apptainer;
  if (word.starts_with('k')) container = Host::Container::kubernetes;
  if (container == Host::Container::none)
    container = word.starts_with("docker") ? Host::Container::docker : Host::Container::other;
}

}  // namespace

Readings place_readings() {
  using enum Reading::Kind;
  return {
      {context,
       R"((?:site|dist)-packages[/\\]+(jax\w*|torch|tensorflow|onnxruntime|ctranslate2|faster_whisper|cupy\w*)[/\\]([\w./\\-]*)(: )?)",
       note_module},
      {context, R"((?:site|dist)-packages[/\\]+([A-Za-z]\w{1,40})[/\\.])", note_frame},
      {context, R"(\b(python_embedd?ed)\b|ComfyUI_windows_portable|run_nvidia_gpu\.bat)",
       [](Notes& notes, const Groups& it) {
         notes.python().kind = Python::Kind::embedded;
         notes.python().executable = format(R"(.\{}\python.exe)", it[1].empty() ? "python_embeded" : it[1]);
         notes.setup.host.system = Host::System::windows;
       }},
      {context, R"((?i)webui-user\.bat|\\stable-diffusion-webui[\w-]*\\venv\b)",
       [](Notes& notes, const Groups&) {
         notes.python().kind = Python::Kind::embedded;
         notes.python().executable = R"(.\venv\Scripts\python.exe)";
         notes.setup.host.system = Host::System::windows;
       }},
      {context,
       R"((?i)\b(ubuntu|debian|fedora|rhel|centos|rocky|almalinux|red hat|amazon linux|opensuse|sles|arch linux|manjaro|endeavouros|cachyos|nixos|linux mint|pop!_os))",
       note_distribution},
      {context, R"(^(?:[A-Za-z_][\w.]*\.)?[A-Z]\w*(?:Error|Exception): (.{1,200}))",
       [](Notes& notes, const Groups& it) {
         constexpr std::size_t longest = 240;
         if (it[0].size() <= longest)
           notes.setup.story.last_exception = {.text = std::string(it[0]), .where = notes.where()};
       }},
      {context, R"(BackendCompilerFailed|torch\._(?:dynamo|inductor)\.)",
       [](Notes& notes, const Groups&) { notes.clue("torch", Notes::Clue::traceback); }},
      {context, R"(\b(jax)(?:lib\.xla_extension|\._src|lib\._jax)|\b(?:cupy)_backends\.)",
       [](Notes& notes, const Groups& it) {
         notes.clue(it[1].empty() ? "cupy" : "jax", Notes::Clue::traceback);
       }},
      {context, R"([IWEF] (tensorflow/|external/local_|external/org_tensorflow/|external/xla/))",
       [](Notes& notes, const Groups& it) {
         notes.clue(it[1].contains("org_") || it[1].contains("/xla") ? "jax" : "tensorflow",
                    Notes::Clue::log);
       }},
      {context, R"(/lib(?:64)?/python(3\.\d+)/|\\Python3(\d+)\\)",
       [](Notes& notes, const Groups& it) {
         learn(notes.python().version,
               notes.version(it[1].empty() ? format("3.{}", it[2]) : std::string(it[1]), Basis::name));
         if (!it[1].empty()) notes.setup.host.system = Host::System::linux_gnu;
       }},
      {context,
       R"((?i)[/\\](?:ana|mini|\.)conda\d?[/\\]|[/\\](?:miniforge\d?|mambaforge|micromamba|conda)[/\\])",
       [](Notes& notes, const Groups&) { notes.python().kind = Python::Kind::conda; }},
      {context,
       R"(\b[A-Za-z]:\\\w|\w\.dll\b|WinError|LoadLibrary|(?i:\bwin(?:dows)? ?1[01]\b)|\b(?:[Oo]n|an?|native) Windows\b|\w\.exe\b|\bdlls\b|Game Ready|^(?:OS +: )?Windows\b)",
       [](Notes& notes, const Groups&) {
         auto& host = notes.setup.host;
         if (!host.wsl && host.system == Host::System::unknown) host.system = Host::System::windows;
       }},
      {context, R"((?i)\bwsl2?\b)",
       [](Notes& notes, const Groups&) {
         notes.setup.host.wsl = true;
         notes.setup.host.system = Host::System::linux_gnu;
       }},
      {context, R"(\blib[\w+-]+\.so\b)",
       [](Notes& notes, const Groups&) { notes.setup.host.system = Host::System::linux_gnu; }},
      {context, R"((?i)\b(?:jetson|jetpack|aarch64|tegra|dgx spark|gb10|gh200|gb200)\b)",
       [](Notes& notes, const Groups&) { notes.setup.host.machine = "aarch64"; }},
      {context,
       R"((?i)\b(docker|dockerfile|podman|singularity|apptainer|kubernetes|k8s|kubectl|charliecloud|enroot|container)\b)",
       note_container},
      {context, R"(--gpus[ =]|--nv\b|--runtime[ =]nvidia)",
       [](Notes& notes, const Groups&) { notes.setup.host.variables["NVIDIA_VISIBLE_DEVICES"] = "all"; }},
      {context, R"((?i)\b(?:slurm|slurmstepd|sbatch|srun)\b)",
       [](Notes& notes, const Groups&) { notes.setup.host.variables["SLURM_JOB_ID"] = "unknown"; }},
      {context, R"((?i)\b(?:centos|rhel|red hat[a-z ]*?)(?: linux)? ?7\b)",
       [](Notes& notes, const Groups&) {
         learn(notes.setup.host.glibc, notes.version("2.17", Basis::stated));
       }},
  };
}

}  // namespace cuwhy
