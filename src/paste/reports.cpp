// What programs print of themselves: jax.print_environment_info, torch's collect_env,
// cupy.show_config, TensorFlow's issue form, nvcc -V and cuDNN's header.
#include "catalog/components.hpp"
#include "paste/readers.hpp"

namespace cuwhy {
namespace {

// From "12.1", or from the integer 12010.
Known<Version> dotted_or_packed(const Notes& notes, const std::string& component, std::string_view text) {
  const auto number = leading_number(text);
  return number >= 1000
             ? known(std::optional(decode_version(component, *number)), Basis::printed, notes.where())
             : notes.version(text, Basis::printed);
}

void note_header_number(Notes& notes, const Groups& it) {
  const auto known = notes.copies.find({"cudnn", ""});
  const auto so_far =
      it[1] == "MAJOR" || known == notes.copies.end() ? "" : known->second.version->value.str() + '.';
  notes.copy("cudnn", notes.version(so_far + std::string(it[2]), Basis::printed));
}

}  // namespace

Readings report_readings() {
  using enum Reading::Kind;
  return {
      {layout,
       R"((?i)^(?:#+ (.{3,50}version.{0,20}|.{0,30}GPU.{0,20}|OS .{0,30}|platform)|Name: ([\w-]{3,40})|.{0,90}?((?:is_available|list_physical_devices|get_available_providers|is_built_with_cuda|jax\.devices)\([^()]{0,9}\))\)?|.{0,20}?(\w+\.__version__|torch\.version\.cuda|torch\.backends\.cudnn\.version\(\))\)?)$)",
       [](Notes& notes, const Groups& it) {
         notes.question = format("{}{}{}{}", it[1], it[2], it[3], it[4]);
       }},
      {output, R"(^([\w-]+): Version: (\d[\w.+]*)$)",
       [](Notes& notes, const Groups& it) { notes.package(it[1], it[2], Basis::metadata); }},
      {output, R"(torch\.version\.cuda\W{1,6}(None|\d+\.\d+))",
       [](Notes& notes, const Groups& it) {
         notes.framework("torch").cuda = notes.version(it[1], Basis::printed);
         notes.framework("torch").has_cuda = {it[1] != "None", Basis::printed, notes.where()};
       }},
      {output, R"(^(?:print\()?(\w+)\.__version__\)?:\W{1,3}(\d[\w.+]*)\W?$)",
       [](Notes& notes, const Groups& it) { notes.package(it[1], it[2], Basis::printed); }},
      {output, R"((?i)^(?:vllm|xformers|bitsandbytes|torchvision|torchaudio|triton) version *: *\d)",
       [](Notes& notes, const Groups& it) {
         notes.package(before(it[0], " "), trim(after(it[0], ":")), Basis::printed);
       }},
      {output, R"(^(jax|jaxlib|numpy): +(\d[\w.+]*))",
       [](Notes& notes, const Groups& it) { notes.package(it[1], it[2], Basis::printed); }},
      {output, R"(^(?:python: +|Python [Vv]ersion *: )(\d\.\d+))",
       [](Notes& notes, const Groups& it) {
         learn(notes.python().version, notes.version(it[1], Basis::printed));
       }},
      {output, R"((?i)^PyTorch version *: (\d[\w.+]*))",
       [](Notes& notes, const Groups& it) { notes.package("torch", it[1], Basis::printed); }},
      {output, R"(CUDA used to build PyTorch *: (None|Could not collect|N/A|\d+\.\d+))",
       [](Notes& notes, const Groups& it) {
         auto& torch = notes.framework("torch");
         torch.cuda = notes.version(it[1], Basis::printed);
         if (it[1] != "N/A") torch.has_cuda = {torch.cuda.has_value(), Basis::printed, notes.where()};
       }},
      // collect_env asks nvcc for this one.
      {output,
       R"((?:^CUDA runtime version *: |Cuda compilation tools, release \d+\.\d+, V)(\d+\.\d+(?:\.\d+)?))",
       [](Notes& notes, const Groups& it) {
         notes.copy("cudart", notes.version(it[1], Basis::printed));
         notes.copy("ptxas", notes.version(it[1], Basis::printed));
       }},
      {output,
       R"(^(?:Build cuda_|Built on |Copyright \(c\) .* NVIDIA|nvcc: NVIDIA|ROCM used to build|Is CUDA available|CUDA_MODULE_LOADING))",
       [](Notes&, const Groups&) {}},
      {output, R"((?i)(?:Libc version *: glibc-|with-glibc|^ldd \(.*\) )(2\.\d+))",
       [](Notes& notes, const Groups& it) {
         learn(notes.setup.host.glibc, notes.version(it[1], Basis::printed));
       }},
      {output, R"(^CuPy Version +: (\d[\w.]*))",
       [](Notes& notes, const Groups& it) {
         notes.framework("cupy").version = notes.version(it[1], Basis::printed);
         notes.clue("cupy", Notes::Clue::log);
       }},
      {output, R"(^CUDA (Build|Driver|Runtime) Version +: (\d{4,5})(?: \(linked to CuPy\) / (\d{4,5})?)?)",
       [](Notes& notes, const Groups& it) {
         const auto version = dotted_or_packed(notes, "cudart", it[2]);
         // A wheel is built with the newest minor, and runs on all of its major.
         if (it[1] == "Build" && version)
           notes.framework("cupy").cuda = {version->value.first(version->value.major() >= 11 ? 1 : 2),
                                           Basis::printed, notes.where()};
         if (it[1] == "Driver") learn(notes.setup.driver.cuda, version);
         if (it[1] == "Runtime")
           notes.copy("cudart",
                      it[0].contains("linked") ? dotted_or_packed(notes, "cudart", it[3]) : version);
       }},
      {output, R"(#define CUDNN_(MAJOR|MINOR|PATCHLEVEL) (\d{1,2})\b)", note_header_number},
      // Whoever asks torch gets torch's own cuDNN, not the system's.
      {context, R"((?i)torch.{0,40}cudnn.{0,20}?\b([789]\d{3}|9\d{4})\b)",
       [](Notes& notes, const Groups& it) {
         notes.copy("cudnn", dotted_or_packed(notes, "cudnn", it[1]), "torch");
       }},
      {output, R"(^(?:/\S+/)?libcudnn\w*\.so\.(\d\.\d+\.\d+)$| -> libcudnn\w*\.so\.(\d\.\d+\.\d+))",
       [](Notes& notes, const Groups& it) {
         notes.copy("cudnn", notes.version(it[1].empty() ? it[2] : it[1], Basis::name));
       }},
  };
}

}  // namespace cuwhy
