// NVIDIA's libraries, and what their file names say.
#pragma once

#include <map>
#include <optional>

#include "base/linking.hpp"
#include "base/text.hpp"
#include "base/version.hpp"
#include "catalog/platform.hpp"

namespace cuwhy {

// A row of data/components.toml.
struct Component {
  std::string id;
  std::string title;
  Strings stems;
  std::map<int, std::string> sonames;
  Strings symbols;
  std::string pip;
  std::optional<int> plain_since;
  std::string plain;
  std::string folder;
  Strings conda;
  bool follows_cuda = false;
  std::string effect;
  std::optional<Version> glibc_since, glibc;
  Strings leads, dispensable, bundles;
  std::string shim;
  bool built_against = false, checks_parts = false, judged_by_version = false, headline = false;
  bool needs_own_release = false;

  // ptxas or libdevice, which no loader loads.
  bool is_tool() const { return stems.empty(); }

  std::string wheel(int cuda_major) const;
  // Whether its wheels for two CUDAs install the same files.
  bool wheels_collide(int one_cuda, int other_cuda) const;
  // The CUDA majors whose file has this number in its name.
  std::vector<int> cuda_majors(int file_major) const;
  // The number in its file's name under a CUDA major.
  std::optional<int> file_major(int cuda_major) const;
  // The name that a build for this CUDA asks for.
  std::string file_for(const Version& cuda, const Platform& platform) const;
};

const std::vector<Component>& components();
const Component* find_component(std::string_view id);
// Of any other subject, all the traits are empty.
const Component& component_traits(std::string_view id);
// The one with `built_against`, which a Framework's `cudnn` is about.
const Component& cudnn_component();
// Neither NVIDIA's nor a framework's, yet named by the rules or the catalog.
const Strings& bystanding_packages();
// Those of them that a framework cannot be imported without.
const Strings& numeric_packages();
// "cuDNN" for "cudnn"; any other subject stands for itself.
std::string title_of(std::string_view subject);

struct LibraryName {
  const Component* component = nullptr;  // null for a library that is not NVIDIA's
  std::string stem;                      // "cudnn_ops"
  std::optional<Version> suffix;         // 9.1.0 for libcudnn_ops.so.9.1.0; 11.0 for cudart64_110.dll

  std::string component_id() const { return component != nullptr ? component->id : ""; }
  std::optional<int> major() const { return suffix ? std::optional(suffix->major()) : std::nullopt; }
};

LibraryName parse_library_name(std::string_view path);

// Null for one that is not NVIDIA's.
const Component* component_of_library(std::string_view path);
bool is_driver_file(std::string_view name);
inline std::string driver_title(std::string_view stem) {
  return stem == "nvcuda" ? "nvcuda.dll" : "libcuda";
}

const Component* component_of_symbol(std::string_view symbol);

// The component to replace when this name fails in this way. An undefined symbol is the fault of
// the library that should have had it.
std::string blame(std::string_view name, const LoadFault& fault);

struct PackagedComponent {
  const Component* component = nullptr;
  std::optional<int> cuda_major;
};

// What a pip or conda package of NVIDIA's holds.
PackagedComponent component_of_package(std::string_view package);

// The integer that a library's own getter returns, as a version: 90100 and 8902 for cuDNN, 12010
// for the CUDA runtime.
Version decode_version(std::string_view component, std::int64_t number);
// The other form that cuDNN has: a byte for each number.
Version unpack_version(std::uint32_t packed);
// Whether a constant may be a CUDA release, as 12010 is.
constexpr bool is_cuda_number(std::uint32_t n) {
  return n >= 9000 && n < 20'000 && n % 10 == 0 && n % 1000 <= 190;
}

}  // namespace cuwhy
