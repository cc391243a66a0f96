// Versions and GPUs in a person's own words. These are the weakest facts: any program's output
// replaces them.
#include "catalog/extensions.hpp"
#include "catalog/hardware.hpp"
#include "catalog/releases.hpp"
#include "packaging/name.hpp"
#include "paste/readers.hpp"
#include "paste/surroundings.hpp"

namespace cuwhy {
namespace {

// "0.4.33 works" and "requires CUDA 12" tell of something other than the failing setup.
bool is_elsewhere(const Groups& it, std::string_view mention) {
  static const RE2 worked(
      R"((?i)^\S*,? (?:\w+ ){0,2}?(?:is|was|are|were)? ?(?:ok|okay|fine|works?|worked|working)\b)");
  static const RE2 wanted(
      R"((?i)\b(?:requires?|required|needs?|expects?|supports?|built (?:for|with|against)|compiled (?:for|with|against)|(?:works?|worked|fine|ok) (?:fine )?(?:with|on)|from) (?:(?:the|a|an|only|at least) )?[\w-]* ?$)");
  return matches(text_from(it[0], mention, 80), worked) || matches(text_before(it[0], mention, 60), wanted);
}

void note_package(Notes& notes, const Groups& it) {
  auto name = lower(it[1]);
  if (name == "tf") name = "tensorflow";
  if (name == "onnx runtime" || name == "ort") name = "onnxruntime-gpu";
  notes.last_named = name;
  if (is_elsewhere(it, it[2]) || it[2].size() < 3) return;
  // People use its plain name for whichever distribution they have.
  if (traits_of(name).rivals) {
    learn(notes.framework(name).version, notes.version(it[2], Basis::stated));
    return notes.clue(name, Notes::Clue::mention);
  }
  notes.package(name, it[2], Basis::stated);
}

// "conda-forge's jaxlib" and "PyTorch from conda" name the installer.
void note_conda_origin(Notes& notes, const Groups& it) {
  const auto written = it[2].empty() ? it[3] : it[2];
  if (is_elsewhere(it, it[1])) return;
  notes.python().kind = Python::Kind::conda;
  const auto name = lower(written) == "pytorch" ? "torch" : lower(written);
  notes.package(name, "", Basis::stated);
  const auto listed = notes.packages.find(name);
  if (listed != notes.packages.end() && listed->second.basis == Basis::stated)
    listed->second.package.manager = Manager::conda;
}

void note_move(Notes& notes, const Groups& it) {
  const auto* info = framework_of_package(notes.last_named);
  const auto version = Version::parse(it[1]);
  const bool is_release =
      info != nullptr && version && !matching_builds(info->id, *version, "", linux_platform.id).empty();
  if (is_release) notes.package(notes.last_named, it[1], Basis::name);
}

void note_cuda(Notes& notes, const Groups& it) {
  if (is_elsewhere(it, it[1]) || it[0].contains(" => ")) return;
  const auto version = notes.version(it[1], Basis::stated);
  // Read off nvidia-smi, it is only the driver's ceiling.
  if (lower(it[0]).contains("nvidia-smi") && !lower(it[0]).contains("nvcc"))
    return learn(notes.setup.driver.cuda, version);
  notes.copy("cudart", version);
}

void note_cudnn(Notes& notes, const Groups& it) {
  if (!is_elsewhere(it, it[1])) notes.copy("cudnn", notes.version(it[1], Basis::stated));
}

// People leave the series out, as in "a 4090". But a log is full of such numbers.
void note_gpu(Notes& notes, const Groups& it) {
  static const RE2 number(R"(\b[1-5]0[5-9]0s?\b)");
  static const RE2 card(
      R"((?i)(?:(?:\b(?:[rg]tx|geforce|nvidia)[ -]?|\b(?:an?|my|our|the|two|four|eight|dual|on|with|card|\d ?x|gpus?(?: is|:)|pair of) )[1-5]0[5-9]0s?(?:$|[,;)]|\.(?: |$)| ?\(| (?:ti|super|gpus?|cards?|laptop|mobile|and|with|but|is|in|on|under|which|that|has|running|\d+ ?gb)\b))|\b[rg]tx[ -]?[1-5]0[5-9]0)");
  // Not in code or paths, where such words are names of other things.
  if (it[0].size() >= 600 || it[0].starts_with("File ") || it[0].contains("0x")) return;
  std::string text(it[0]);
  if (!matches(text, card)) RE2::GlobalReplace(&text, number, "");
  static const RE2 plural(R"(\b([1-5]0[5-9]0)s\b)");
  RE2::GlobalReplace(&text, plural, "\\1");
  notes.gpu(text, true);
}

void note_extension(Notes& notes, const Groups& it) {
  auto name = normalise_package_name(replace_all(it[1], " ", "-"));
  if (name.starts_with("flash-att")) name = "flash-attn";
  if (notes.named_extension.empty()) notes.named_extension = name;
  if (!it[2].empty() && !is_elsewhere(it, it[2])) notes.package(name, it[2], Basis::stated);
  if (const auto& host = extension_traits(name).host; !host.empty()) notes.clue(host, Notes::Clue::mention);
}

std::string extension_pattern() {
  Strings names = {"flash[-_ ]attention"};
  for (const auto& it : extensions()) {
    if (!it.host.empty() || !it.core.empty()) names.push_back(replace_all(it.package, "-", "[-_ ]"));
  }
  return format(
      R"((?i)\b({})\b(?:\[\w+\])?(?:[ :=(`'"-]+(?:version)?[ :]*v?(\d+\.\d+(?:\.\w+)*(?:\+[\w.]+)?))?)",
      join(names, "|"));
}

}  // namespace

Readings prose_readings() {
  using enum Reading::Kind;
  static const auto extension = extension_pattern();
  return {
      {prose, extension, note_extension},
      {prose,
       R"((?i)\b(?:py)?torch\b.{0,25}?\b(cu1[1-3]\d)\b|\b(cu1[1-3]\d) (?:build|wheel|version)s? of (?:py)?torch|--torch-backend[= ](cu1[1-3]\d))",
       [](Notes& notes, const Groups& it) {
         const auto tag = std::max({it[1], it[2], it[3]});
         auto& variant = notes.framework("torch").variant;
         if (variant.empty() && !is_elsewhere(it, tag)) variant = tag;
       }},
      {prose, R"(\b(cupy[-_]cuda\d+x)\b)",
       [](Notes& notes, const Groups& it) { notes.package(it[1], "", Basis::stated); }},
      {prose,
       R"((?i)\b(jaxlib|jax-cuda\d+-\w+|jax|pytorch|torchvision|torchaudio|torch|tensorflow[-_][gc]pu|tensorflow|tf|onnxruntime[-_]gpu|onnx ?runtime|ort|ctranslate2|cupy[-_]cuda\w+|cupy|nvidia-[a-z-]+-cu1\d|cudatoolkit|numpy)(?:\.__version__|\.gpu)?[ :=(`'"-]*(?:nuget package )?(?:version|ver\.?)?(?: or commit id| \([a-z ]+\))?(?: is)?[ :=`'"]*(?:tf ?)?v?(\d+\.\d+(?:\.\w+)*(?:\+[\w.]+)?))",
       note_package},
      {prose,
       R"((?i)(\bconda(?:-forge(?:'s)?|'s) (?:(?:build|package|version) of )?(jaxlib|jax|pytorch|torch|tensorflow|cupy)\b|\b(jaxlib|jax|pytorch|torch|tensorflow|cupy)(?: v?[\d.]+)? (?:is |was )?(?:installed )?from conda\b))",
       note_conda_origin},
      {prose, R"((?i)\b(jax|tensorflow)\[[\w-]+\]["']?(?:==[\d.]+)?)",
       [](Notes& notes, const Groups& it) {
         const auto rest = it[0].substr(static_cast<std::size_t>(it[1].data() - it[0].data()));
         notes.requirement(trim(words(rest, " `,;")[0], "."));
       }},
      {prose,
       R"((?i)\b(?:went|moved|upgraded|updated|upgrading|updating|downgraded|switched) (?:it )?to v?(\d+\.\d+(?:\.\d+)?))",
       note_move},
      {prose,
       R"((?i)\bcuda(?:[ _(-]*(?:tool ?kit|/ ?cudnn|version|runtime|ver\.?)){0,3}(?: is)?[ :=_(-]*v?((?:9|1[0-4])(?:\.\d{1,2})?)(?:$|[^\w+]|\.x))",
       note_cuda},
      {prose, R"((?i)\bcuda ?/ ?cudnn[ a-z:]*\d[\w.]* ?[/,] ?v?([789](?:\.\d{1,2}){0,2})\b)", note_cudnn},
      {prose, R"((?i)\bcompute capability(?: of| is)?[ :(]*(\d{1,2}\.\d)\b)",
       [](Notes& notes, const Groups& it) {
         if (!is_elsewhere(it, it[1])) notes.capability(it[1], Basis::stated);
       }},
      {prose, R"((?i)\bonnxruntime(?:-gpu)?\W{1,3}(?:and|\+|&)\W{1,3}onnxruntime(?:-gpu)?\b)",
       [](Notes& notes, const Groups&) {
         for (const auto* name : {"onnxruntime", "onnxruntime-gpu"}) notes.package(name, "", Basis::stated);
       }},
      {prose, R"((?i)\bcudnn(?:[ _(-]*version)?(?: is)?[ :=(-]*v?(?:[789][_-])?([789](?:\.\d{1,2}){0,2})\b)",
       note_cudnn},
      {prose, R"((?i)\bdriver(?:[ _-]?version)?(?: is| was)?[ :=(-]*v?([3-7]\d\d(?:\.\d+){0,2})\b)",
       [](Notes& notes, const Groups& it) {
         if (!is_elsewhere(it, it[1])) learn(notes.setup.driver.version, notes.version(it[1], Basis::stated));
       }},
      {prose, R"((?i)\bpython[ :=_-]*(?:version)?[ :=]*(3\.\d{1,2})\b)",
       [](Notes& notes, const Groups& it) {
         learn(notes.python().version, notes.version(it[1], Basis::stated));
       }},
      {prose, R"((?i)\bglibc(?: version)?(?: is)?[ :=]+(2\.\d\d)\b)",
       [](Notes& notes, const Groups& it) {
         learn(notes.setup.host.glibc, notes.version(it[1], Basis::stated));
       }},
      {prose,
       R"((?i)\b(?:rtx|gtx|gt|tesla|quadro|titan|geforce|nvidia|jetson|gpu|card|dgx|[abghlptv]b?\d{1,4}\b|[1-5]0[5-9]0(?:ti|s)?\b).{0,40})",
       note_gpu},
      {prose, R"((?i)\b(jax|pytorch|tensorflow|onnxruntime|ctranslate2|faster.whisper|whisperx|cupy)\b)",
       [](Notes& notes, const Groups& it) {
         // These programs install PyTorch too, but it is CTranslate2 that has to find the libraries.
         if (lower(it[1]).contains("whisper")) return notes.clue("ctranslate2", Notes::Clue::log);
         notes.clue(find_framework(lower(it[1]))->id, Notes::Clue::mention);
       }},
      {prose,
       R"((?i)\b(?:now|then) (?:I|we|it) (?:get|see|have|says?|fails|gives)\b|\bnow:$|\b(?:new|different|another) error\b)",
       [](Notes& notes, const Groups&) { notes.last_change = notes.line; }},
  };
}

}  // namespace cuwhy
