#include "survey/library_versions.hpp"

#include "base/lists.hpp"
#include "binary/aarch64.hpp"
#include "binary/constants.hpp"
#include "catalog/components.hpp"

namespace cuwhy {
namespace {

using Accept = std::function<bool(std::uint32_t)>;

// The three numbers that follow a name among snprintf's arguments: in r8d, r9d and on the stack.
std::optional<Version> printed_on_x86(std::string_view code, int major) {
  for (const auto& [at, value] : CodePattern("41 b8 ####").matches(code)) {
    const auto near = code.substr(at - std::min<std::size_t>(at, 32), 72);
    const auto minor = CodePattern("41 b9 ####").matches(near);
    if (std::cmp_not_equal(value, major) || minor.empty() || minor[0].value > 99) continue;
    for (auto rest = after(near, "\x6a"); !rest.empty(); rest = after(rest, "\x6a")) {
      if (rest[0] >= 0 && rest[0] < 10) return Version{major, static_cast<int>(minor[0].value), rest[0]};
    }
    return Version{major, static_cast<int>(minor[0].value)};
  }
  return std::nullopt;
}

// The same, in w4, w5 and w6.
std::optional<Version> printed_on_aarch64(std::string_view code, int major) {
  for (const auto& it : aarch64::constants(code)) {
    if (it.in_register != 4 || std::cmp_not_equal(it.value, major)) continue;
    const auto near = aarch64::constants(code.substr(it.at - std::min<std::size_t>(it.at, 32), 72));
    const auto* minor = find_by(near, &aarch64::Constant::in_register, 5U);
    const auto* patch = find_by(near, &aarch64::Constant::in_register, 6U);
    if (minor != nullptr && patch != nullptr && minor->value < 100 && patch->value < 100)
      return Version{major, static_cast<int>(minor->value), static_cast<int>(patch->value)};
  }
  return std::nullopt;
}

// The later engines pass their version as a struct: major and minor in r8, and the patch in r9d.
std::optional<Version> passed_on_x86(std::string_view code, int major) {
  constexpr std::size_t reach = 96;
  for (const auto& [at, minor] : CodePattern(format("49 b8 {:02x} 00 00 00 ####", major)).matches(code)) {
    const auto near = code.substr(at - std::min(at, reach), 2 * reach);
    const auto patch = CodePattern("41 b9 ####").matches(near);
    const bool is_cleared = near.contains("\x45\x31\xc9");
    if (minor < 100 && (is_cleared ? patch.empty() : patch.size() == 1 && patch[0].value < 100))
      return Version{major, static_cast<int>(minor), is_cleared ? 0 : static_cast<int>(patch[0].value)};
  }
  return std::nullopt;
}

// cuDNN begins a descriptor with its version and a small number for the type, both in one store.
std::vector<std::uint32_t> stamps_on_aarch64(std::string_view code) {
  std::vector<std::uint32_t> versions;
  for (const auto& it : aarch64::constants(code)) {
    if (const auto type = it.value >> 32U; type > 0 && type < 256)
      versions.push_back(static_cast<std::uint32_t>(it.value));
  }
  return versions;
}

class VersionReader {
 public:
  VersionReader(const PagedFile& file, const Elf& image, Library& library)
      : file_(file), image_(image), symbols_(file, image), library_(library) {}

  void read(bool thorough) {
    const auto& id = library_.component;
    if (id == "cudnn") read_cudnn(thorough);
    if (id == "driver") read_driver();
    if (id == "cudart")
      set(constant("cudaRuntimeGetVersion", {"c7 07 ####", "c7 03 ####", "c7 00 ####", "c7 45 00 ####"},
                   is_cuda_number, 2));
    if (id == "cublas") set(constant("cublasLtGetVersion", {"b8 ####"}, has_own_major()));
    if (id == "cufft") set(constant("cufftGetVersion", {"c7 07 ####"}, has_own_major()));
    if (id == "cusolver") set(constant("cusolverGetVersion", {"c7 07 ####"}, has_own_major()));
    if (id == "nccl") set(constant("ncclGetVersion", {"c7 07 ####"}, has_own_major()));
    if (id == "nvrtc") read_major_and_minor("nvrtcVersion");
    if (id == "nvjitlink") read_nvjitlink();
    if (id == "ptxas") set(release_string());
  }

 private:
  void set(std::optional<Version> version) {
    // A package's longer number is kept when the bytes bear it out: cudart only knows 12.9 of 12.9.79.
    const auto& claimed = library_.version;
    if (version && claimed && claimed->value.agrees_with(*version) && version->size() < 3)
      version = claimed->value.first(3);
    learn(library_.version, known(version, Basis::bytes, library_.path));
  }
  void set(std::optional<std::uint32_t> number) {
    if (number) set(std::optional(decode_version(library_.component, *number)));
  }

  Accept has_own_major() const {
    return [this](std::uint32_t n) {
      return n >= 1000 && n < 1'000'000 && decode_version(library_.component, n).major() == library_.major;
    };
  }

  std::vector<std::uint32_t> constants(std::string_view code, const Strings& patterns) const {
    if (is_arm()) return aarch64_constants(code);
    std::vector<std::uint32_t> values;
    for (const auto& pattern : patterns) {
      for (const auto& match : CodePattern(pattern).matches(code)) values.push_back(match.value);
    }
    return values;
  }

  std::string code_of(std::string_view function) const {
    const auto symbol = symbols_.find(function);
    return symbol ? symbols_.bytes_at(symbol->address, std::min<std::uint64_t>(symbol->size, 16384)) : "";
  }

  // The first acceptable constant in a function, or at the start of those that it calls.
  std::optional<std::uint32_t> constant(std::string_view function, const Strings& patterns,
                                        const Accept& accept, int depth = 1) const {
    constexpr std::uint64_t short_function = 96;
    const auto symbol = symbols_.find(function);
    if (!symbol) return std::nullopt;
    const auto code = code_of(function);
    auto values = constants(code, patterns);
    for (const auto callee :
         depth > 1 ? call_targets(code, symbol->address, image_.machine) : std::vector<std::uint64_t>{}) {
      if (!any_where(values, accept))
        append(values, constants(symbols_.bytes_at(callee, short_function), patterns));
    }
    const auto* value = first_where(values, accept);
    return value != nullptr ? std::optional(*value) : std::nullopt;
  }

  std::optional<std::uint32_t> stored_through(std::string_view code, unsigned argument) const {
    if (is_arm()) return aarch64::stored_through(code, argument);
    const auto values = constants(code, {argument == 0 ? "c7 07 ####" : "c7 06 ####"});
    return image_.machine == elf::em_x86_64 && !values.empty() ? std::optional(values[0]) : std::nullopt;
  }

  void read_major_and_minor(std::string_view function) {
    const auto code = code_of(function);
    const auto major = stored_through(code, 0);
    const auto minor = stored_through(code, 1);
    if (major && minor && *major < 100 && *minor < 100)
      set(std::optional(Version{static_cast<int>(*major), static_cast<int>(*minor)}));
  }

  std::optional<Version> string_version(std::string_view marker, std::uint64_t limit,
                                        std::string_view inner = "") const {
    const auto text =
        text_after(file_, find_section(file_, ".rodata").value_or(Extent{0, file_.size()}), limit, marker);
    if (!text) return std::nullopt;
    return Version::parse(after(*text, inner)).or_else([&] { return Version::parse(*text); });
  }

  std::optional<Version> release_string() const {
    return string_version("Cuda compilation tools, release ", 2U << 20U, ", V");
  }

  // Each release adds an entry point with its own number, which is what cuSPARSE asks for.
  void read_nvjitlink() {
    const int major = library_.major.value_or(0);
    for (int minor = 19; minor >= 0; --minor) {
      if (!symbols_.find(format("__nvJitLinkCreate_{}_{}", major, minor))) continue;
      set(std::optional(Version{major, minor}));
      break;
    }
    read_major_and_minor("nvJitLinkVersion");
  }

  void read_driver() {
    constexpr std::uint32_t stub_error = 34;
    const auto init = code_of("cuInit");
    if (!init.empty() && init.size() <= 16 && has(constants(init, {"b8 ####"}), stub_error)) {
      library_.flavour = Library::Flavour::stub;
      library_.version.reset();
      return;
    }
    // The file's name has the version too, and the string lies half a megabyte in.
    if (!library_.version) set(string_version("Version ", 4U << 20U));
    for (const auto& note : read_notes(file_, image_, "NVIDIA")) {
      if (!note.contains("\"driver\"")) continue;
      for (const auto branch : words(before(after(after(note, "\"driver\""), "["), "]"), ", ")) {
        library_.compat_branches.push_back(static_cast<int>(leading_number(branch).value_or(0)));
      }
      library_.cuda =
          known(Version::parse(after(after(note, "\"CUDA version\""), "\"")), Basis::bytes, library_.path);
    }
  }

  void read_cudnn(bool thorough) {
    if (library_.stem == "cudnn") return read_cudnn_shim();
    const auto cuda = constant("cudnnGetCudartVersion", {"b8 ####"}, is_cuda_number);
    if (cuda) library_.cuda = {decode_version("cudart", *cuda), Basis::bytes, library_.path};
    for (const auto* suffix : {"_version", "_infer_version"}) {
      const auto symbol = symbols_.find(library_.stem + suffix);
      const auto packed =
          symbol ? copy_out<std::uint32_t>(symbols_.bytes_at(symbol->address, 4)) : std::nullopt;
      if (packed && unpack_version(*packed).major() == library_.major)
        return set(std::optional(unpack_version(*packed)));
    }
    for (const auto* check : {"cudnnGetVersion", "cudnnCnnVersionCheck", "cudnnCnnTrainVersionCheck",
                              "cudnnAdvTrainVersionCheck"}) {
      const auto number =
          constant(check, {"b8 ####", "c7 85 .. .. .. .. ####", "c7 45 .. ####"}, has_own_major());
      if (number) return set(number);
    }
    if (thorough && library_.major >= 9) read_cudnn_engine();
  }

  // cuDNN 7 is one file. The shim of 8 holds no version; that of 9 prints its own into the names that it
  // tries.
  void read_cudnn_shim() {
    if (library_.major < 8) return set(constant("cudnnGetVersion", {"b8 ####"}, has_own_major()));
    if (library_.major == 8) return;
    scan_code(256U << 10U, [&](std::string_view code) {
      const auto version =
          is_arm() ? printed_on_aarch64(code, *library_.major) : printed_on_x86(code, *library_.major);
      set(version);
      return version.has_value();
    });
  }

  // The engines export no version, but compare their caller's with their own, or store it.
  void read_cudnn_engine() {
    constexpr std::uint64_t limit = 4U << 20U;
    const auto near = code_near_engines_export();
    if (const auto version = is_arm() ? std::nullopt : passed_on_x86(near, *library_.major))
      return set(version);
    if (const auto claimed = value_of(library_.version); claimed && claimed->size() >= 3) {
      const auto number = static_cast<std::uint32_t>(claimed->major() * 10'000LL + claimed->minor() * 100LL +
                                                     claimed->patch());
      const auto holds_it = [&](std::string_view code) {
        return is_arm() ? has(aarch64_constants(code), number) : holds_constant(code, number);
      };
      if (holds_it(near) || scan_code(limit, holds_it)) return set(std::optional(number));
    }
    const auto own_major = has_own_major();
    const auto reads_it = [&](std::string_view code) {
      const auto values = is_arm() ? stamps_on_aarch64(code)
                                   : constants(code, {"81 ff #### 74", "81 ff #### b8 ea 03",
                                                      "48 b8 #### .. 00 00 00", "49 b9 #### .. 00 00 00"});
      const auto* number =
          first_where(values, [&](std::uint32_t n) { return n > 10'000 && own_major(n) && n % 100 < 10; });
      if (number != nullptr) set(std::optional(*number));
      return number != nullptr;
    };
    if (!reads_it(near)) scan_code(limit, reads_it);
  }

  // Each exports one empty function, whose source file also has the check of its caller's version.
  std::string code_near_engines_export() const {
    constexpr std::uint64_t reach = 8U << 10U;
    for (const auto* name : {"Heuristic", "BackendEnginesPreCompiled", "BackendEnginesRuntimeCompiled",
                             "BackendEnginesTensorIR"}) {
      const auto symbol = symbols_.find(format("dummy{}Symbol", name));
      const auto at = symbol ? image_.offset_of(symbol->address) : std::nullopt;
      if (at) return file_.read((*at - std::min(*at, reach)) / 4 * 4, 2 * reach);
    }
    return "";
  }

  // BOLT, an optimiser, leaves in a section of its own the functions that it does not move.
  bool scan_code(std::uint64_t limit, const std::function<bool(std::string_view)>& found) const {
    const auto scan_section = [&](std::string_view name) {
      const auto section = find_section(file_, name);
      return section && scan(file_, *section, limit, found);
    };
    return (is_arm() || image_.machine == elf::em_x86_64) &&
           (scan_section(".text") || scan_section(".bolt.org.text"));
  }

  bool is_arm() const { return image_.machine == elf::em_aarch64; }

  const PagedFile& file_;
  const Elf& image_;
  ElfSymbols symbols_;
  Library& library_;
};

}  // namespace

void read_library_bytes(const PagedFile& file, const Elf& image, Library& library, bool thorough) {
  VersionReader(file, image, library).read(thorough);
}

}  // namespace cuwhy
