#include "catalog/components.hpp"

#include <unordered_map>

#include "base/lists.hpp"
#include "base/path.hpp"
#include "catalog/row.hpp"

namespace cuwhy {
namespace {

bool is_dll_name(std::string_view name) {
  constexpr std::string_view ending = ".dll";
  return name.size() > ending.size() && std::ranges::equal(name.substr(name.size() - ending.size()), ending,
                                                           {}, [](char c) { return lower(c); });
}

bool may_be_nvidias(std::string_view stem) {
  return stem.starts_with("cu") || stem.starts_with('n');
}

LibraryName identify(std::string_view stem, bool any_case) {
  static const auto by_stem = [] {
    std::unordered_map<std::string, LibraryName> all;
    for (const auto& component : components()) {
      for (const auto& known : component.stems) all[lower(known)] = {&component, known};
    }
    return all;
  }();
  const auto found = by_stem.find(lower(stem));
  return found != by_stem.end() && (any_case || found->second.stem == stem)
             ? found->second
             : LibraryName{.stem = std::string(stem)};
}

// cudnn_ops64_9.dll, cudart64_110.dll, nvJitLink_120_0.dll, nvcuda.dll
LibraryName parse_dll_name(const std::string& name) {
  std::string_view stem = before(name, ".dll");
  std::string_view digits = after(stem, "64_");
  if (digits.empty()) digits = after(stem, "_");
  const auto number = leading_number(digits);
  if (number) stem = stem.contains("64_") ? before(stem, "64_") : before(stem, "_");
  auto parsed = identify(stem, true);
  if (number && *number < 1000) {
    // Three digits, or two from before CUDA 10, are major and minor run together.
    const auto n = static_cast<int>(*number);
    parsed.suffix = n >= 60 ? Version{n / 10, n % 10} : Version{n};
  }
  return parsed;
}

Component to_component(const Row& row) {
  return {row.text("id"),
          row.text("title"),
          row.list("stems"),
          row.numbered("sonames"),
          row.list("symbols"),
          row.text("pip"),
          row.number("plain_since"),
          row.text("plain"),
          row.text("folder"),
          row.list("conda"),
          row.flag("follows_cuda"),
          row.text("effect"),
          row.child("glibc").maybe_version("since"),
          row.child("glibc").maybe_version("version"),
          row.list("leads"),
          row.list("dispensable"),
          row.list("bundles"),
          row.text("shim"),
          row.flag("built_against"),
          row.flag("checks_parts"),
          row.flag("judged_by_version"),
          row.flag("headline"),
          row.flag("needs_own_release")};
}

}  // namespace

const std::vector<Component>& components() {
  static const auto all = catalog_file("components.toml").rows("component", to_component);
  return all;
}

const Strings& bystanding_packages() {
  static const auto all = catalog_file("components.toml").list("bystanders");
  return all;
}

const Strings& numeric_packages() {
  static const auto all = catalog_file("components.toml").list("numeric");
  return all;
}

std::string Component::wheel(int cuda_major) const {
  if (!plain_since || cuda_major < *plain_since) return format("{}-cu{}", pip, cuda_major);
  return plain.empty() ? pip : plain;
}

std::optional<int> Component::file_major(int cuda_major) const {
  const auto known = sonames.find(cuda_major);
  if (known == sonames.end()) return std::nullopt;
  return static_cast<int>(leading_number(known->second).value_or(0));
}

// The plain wheels have a folder for each CUDA. Of the others, those whose libraries differ in name get by.
bool Component::wheels_collide(int one_cuda, int other_cuda) const {
  return one_cuda != other_cuda && (!plain_since || std::max(one_cuda, other_cuda) < *plain_since) &&
         file_major(one_cuda) == file_major(other_cuda);
}

std::vector<int> Component::cuda_majors(int file_major) const {
  std::vector<int> majors;
  for (const auto& entry : sonames) {
    if (this->file_major(entry.first) == file_major) majors.push_back(entry.first);
  }
  return majors;
}

std::string Component::file_for(const Version& cuda, const Platform& platform) const {
  const auto known = sonames.find(cuda.major());
  std::string suffix = known != sonames.end() ? known->second : std::to_string(cuda.major());
  const bool has_minor = cuda <= Version{10, 0} || (cuda.major() == 10 && follows_cuda) ||
                         (id == "cupti" && cuda.major() <= 11) || (id == "nvrtc" && cuda < Version{11, 2});
  if (has_minor && cuda.size() > 1) suffix = cuda.first(2).str();
  if (!platform.is_windows()) return format("lib{}.so.{}", stems.front(), suffix);
  if (id == "nvjitlink") return format("nvJitLink_{}0_0.dll", suffix);
  if (id == "nvrtc")
    return format("nvrtc64_{}{}_0.dll", replace_all(suffix, ".", ""), suffix.contains('.') ? "" : "0");
  return format("{}64_{}.dll", stems.front(), replace_all(suffix, ".", ""));
}

const Component* find_component(std::string_view id) {
  return find_by(components(), &Component::id, id);
}

const Component& component_traits(std::string_view id) {
  static const Component none{.stems = {""}};
  const auto* component = find_component(id);
  return component != nullptr ? *component : none;
}

const Component& cudnn_component() {
  return *first_where(components(), &Component::built_against);
}

std::string title_of(std::string_view subject) {
  const auto* component = find_component(subject);
  return component != nullptr ? component->title : std::string(subject);
}

LibraryName parse_library_name(std::string_view path) {
  const auto name = file_name(path);
  if (is_dll_name(name)) return parse_dll_name(lower(name));
  if (!name.starts_with("lib") || !name.contains(".so")) return {.stem = std::string(name)};
  auto stem = before(name.substr(3), ".so");
  // Wheels rename the libraries that they bundle: libcudnn-463fd6d5.so.8.9.7, libcudart.7ec1eba6.so.12.
  if (const auto mark = stem.find_first_of("-."); mark != std::string_view::npos && stem.size() - mark == 9 &&
                                                  trim(stem.substr(mark + 1), "0123456789abcdef").empty()) {
    stem = stem.substr(0, mark);
  }
  const auto rest = after(name, ".so");
  if (!trim(rest, ".0123456789").empty()) return {.stem = std::string(name)};
  auto parsed = may_be_nvidias(stem) ? identify(stem, false) : LibraryName{.stem = std::string(stem)};
  parsed.suffix = Version::parse(after(rest, "."));
  return parsed;
}

// Asked of every name that every library needs, nearly all of which a glance rules out.
const Component* component_of_library(std::string_view path) {
  const auto name = file_name(path);
  const bool is_others = name.starts_with("lib") && !may_be_nvidias(name.substr(3)) && !is_dll_name(name);
  return is_others ? nullptr : parse_library_name(path).component;
}

bool is_driver_file(std::string_view name) {
  return is_one_of(lower(name), linux_platform.driver_file, windows_platform.driver_file);
}

const Component* component_of_symbol(std::string_view symbol) {
  const Component* best = nullptr;
  std::size_t longest = 0;
  for (const auto& component : components()) {
    for (const auto& prefix : component.symbols) {
      if (prefix.size() > longest && symbol.starts_with(prefix[0]) && symbol.starts_with(prefix)) {
        best = &component;
        longest = prefix.size();
      }
    }
  }
  return best;
}

std::string blame(std::string_view name, const LoadFault& fault) {
  if (const auto* provider = component_of_library(fault.provider)) return provider->id;
  if (fault.kind == LoadFault::Kind::symbol_missing) {
    if (const auto* owner = component_of_symbol(fault.detail)) return owner->id;
  }
  return parse_library_name(name).component_id();
}

PackagedComponent component_of_package(std::string_view package) {
  static const auto by_conda_name = [] {
    std::unordered_map<std::string_view, const Component*> all;
    for (const auto& component : components()) {
      for (const auto& name : component.conda) all.emplace(name, &component);
    }
    return all;
  }();
  if (const auto found = by_conda_name.find(package); found != by_conda_name.end()) return {found->second};
  for (const auto& component : components()) {
    if (!package.empty() && package == component.plain) return {&component, component.plain_since};
    if (component.pip.empty() || !package.starts_with(component.pip)) continue;
    const auto suffix = package.substr(component.pip.size());
    if (suffix.empty()) return {&component, component.plain_since};
    if (const auto major = Version::parse(after(suffix, "-cu")); major && suffix.size() == 5) {
      return {&component, major->major()};
    }
  }
  return {};
}

Version unpack_version(std::uint32_t packed) {
  return {static_cast<int>(packed >> 16U), static_cast<int>(packed >> 8U & 255U),
          static_cast<int>(packed & 255U)};
}

Version decode_version(std::string_view component, std::int64_t number) {
  const auto n = static_cast<int>(std::min<std::int64_t>(number, 99'999'999));
  if (is_one_of(component, "cudart", "driver")) return {n / 1000, n % 1000 / 10};
  const bool wide = component == "cudnn" ? n >= 10'000 : component == "nccl" ? n >= 20'000 : n >= 100'000;
  return wide ? Version{n / 10'000, n % 10'000 / 100, n % 100} : Version{n / 1000, n % 1000 / 100, n % 100};
}

}  // namespace cuwhy
