// pip, uv and conda: their lists and transcripts, the commands given to them, and wheels' names.
#include "base/lists.hpp"
#include "paste/readers.hpp"

namespace cuwhy {
namespace {

void note_install_command(Notes& notes, const Groups& it) {
  const bool conda = !it[1].contains("pip") && !it[1].starts_with("uv") && !it[1].starts_with("poetry");
  auto arguments = words(before(before(before(it[3], "&&"), " #"), ", "), " `");
  // "A pip install of jax" is a sentence, and so is what follows a command in one.
  const auto is_word = [](std::string_view word) {
    return is_one_of(word, "of", "for", "with", "and", "or", "the", "a", "it", "is", "was", "to", "from",
                     "in", "on", "but", "as", "then", "fails", "failed", "works", "did", "does");
  };
  arguments.erase(std::ranges::find_if(arguments, is_word), arguments.end());
  if (it[1].starts_with("uv")) notes.python().installer = Python::Installer::uv;
  if (it[1].contains("mamba")) notes.python().conda_tool = it[1];
  const auto changed = notes.packages.size();
  bool touched = false;
  std::string_view previous;
  for (const auto argument : arguments) {
    // Environments, channels and groups are often named after frameworks.
    const bool is_value =
        is_one_of(std::exchange(previous, argument), "-n", "--name", "-p", "--prefix", "--clone", "-c",
                  "--channel", "--group", "--optional", "--source", "--feature");
    if (is_value || argument.starts_with('-') || argument.contains('/')) continue;
    if (is_one_of(it[2], "uninstall", "remove")) {
      notes.remove_package(argument);
    } else {
      notes.requirement(argument.contains("::") ? after(argument, "::") : argument);
    }
  }
  for (auto& [name, listed] : notes.packages) {
    if (listed.package.where != notes.where()) continue;
    touched = true;
    if (conda) listed.package.manager = Manager::conda;
    // An index of whole builds names the one that it holds.
    const auto tag = before(before(trim(after(it[3], "pytorch.org/whl/"), "/`\"'"), " "), "/");
    if (name == "torch" && (tag.starts_with("cu") || tag == "cpu") && tag.size() <= 5)
      notes.framework("torch").variant = tag;
  }
  if (touched || changed != notes.packages.size()) notes.last_change = notes.line;
}

void note_installed(Notes& notes, const Groups& it) {
  for (const auto word : words(it[1])) {
    if (const auto dash = word.rfind('-'); dash != std::string_view::npos)
      notes.package(word.substr(0, dash), word.substr(dash + 1), Basis::metadata);
  }
  notes.last_change = notes.line;
}

void note_wheel(Notes& notes, const Groups& it) {
  notes.package(it[1], replace_all(it[2], "%2B", "+"), Basis::name);
  if (it[3].starts_with("cp3") && it[3].size() > 3)
    learn(notes.python().version, notes.version(format("3.{}", it[3].substr(3)), Basis::name));
  if (it[4].starts_with("win")) notes.setup.host.system = Host::System::windows;
  if (it[4].contains("aarch64")) notes.setup.host.machine = "aarch64";
}

}  // namespace

Readings package_readings() {
  using enum Reading::Kind;
  return {
      // pip list, conda list, and collect_env's copies of both
      {output,
       R"(^(?:\[conda\] )?((?:jax|torch|pytorch|tensorflow|tf[-_]nightly|onnxruntime|ctranslate2|cupy|nvidia|cuda|cudnn|libcu|libnv|nccl|triton|numpy|scipy|tensorrt|cpuonly|vllm|xformers|flash|bitsandbytes|deepspeed|sgl|transformer.engine|mamba.ssm|causal|mmcv|xgboost|numba)[\w.-]*)(?: {2,}| (?:\| )?)(\d+\.[\w.+]*)(?: +(\S*_\S*|\d|h[0-9a-f]{7}\S*)(?: +\S+)?| +/\S+)?$)",
       [](Notes& notes, const Groups& it) {
         notes.setup.story.lists_packages = notes.setup.story.lists_packages || it[1] == "numpy";
         if (!it[3].empty()) notes.python().kind = Python::Kind::conda;
         notes.package(it[1], it[2], Basis::metadata,
                       it[3].empty() || it[3] == "pypi_0" ? Manager::pip : Manager::conda,
                       it[3] == "pypi_0" ? "" : it[3]);
       }},
      // pip freeze, uv's transcript, and an exported conda environment
      {output, R"(^(?:\[pip3?\] |[-+] )?([A-Za-z][\w.-]*)(==?)(\d[\w.+]*)(?:=(\S+))?$)",
       [](Notes& notes, const Groups& it) {
         notes.setup.story.lists_packages = notes.setup.story.lists_packages || it[1] == "numpy";
         notes.package(it[1], it[3], Basis::metadata,
                       it[2] == "=" && it[4] != "pypi_0" ? Manager::conda : Manager::pip, it[4]);
       }},
      {context,
       R"(^Using Python \S+ environment at|\buv (?:sync|run|venv|pip list|pip freeze)\b|^uv is set$|--torch-backend)",
       [](Notes& notes, const Groups&) { notes.python().installer = Python::Installer::uv; }},
      {context, R"(\b((?:micro)?mamba) (?:list|activate|env)\b)",
       [](Notes& notes, const Groups& it) { notes.python().conda_tool = it[1]; }},
      {output, R"(Successfully installed (.*))", note_installed},
      {output, R"(Requirement already satisfied: ([\w.-]+).* \((\d[\w.+]*)\)$)",
       [](Notes& notes, const Groups& it) { notes.package(it[1], it[2], Basis::metadata); }},
      {context, R"(\b([A-Za-z]\w*)-(\d[\w.+%]*)-(cp\d+|py\d)-\w+-([\w.]+)\.whl)", note_wheel},
      {context,
       R"(\b(uv pip|pip3?|uv|conda|mamba|micromamba|poetry|pixi)(?:\.exe)? (install|add|create|uninstall|remove) (.*))",
       note_install_command},
      // dpkg -l and rpm -q
      {output,
       R"(^ii +libcudnn\d(?:-cuda-\d+)? +(\d[\d.]*)|\blibcudnn\d(?:-cuda-\d+)?[_=-](\d+\.\d+\.[\d.]+))",
       [](Notes& notes, const Groups& it) {
         notes.copy("cudnn", notes.version(it[1].empty() ? it[2] : it[1], Basis::metadata));
       }},
      {output, R"(^ii +(?:cuda-cudart-\d+-\d+|libcudart[\d.]+\S*|nvidia-cuda-toolkit) +(\d+\.\d+))",
       [](Notes& notes, const Groups& it) { notes.copy("cudart", notes.version(it[1], Basis::metadata)); }},
  };
}

}  // namespace cuwhy
