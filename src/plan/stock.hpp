// The packages that a plan is made of: those that are installed, and the releases that could be.
#pragma once

#include <map>
#include <unordered_map>

#include "catalog/frameworks.hpp"
#include "catalog/published.hpp"
#include "packaging/specifier.hpp"
#include "plan/objection.hpp"
#include "setup/dependencies.hpp"

namespace cuwhy {

// A search asks the same of it many times over, so it remembers.
class Stock {
 public:
  using Installed = std::map<std::string, Package, std::less<>>;

  explicit Stock(const Setup& setup);

  const Setup& setup() const { return setup_; }

  // Those that Python would import. A text gives no requirements, so there they are the catalog's.
  const Installed& installed() const { return installed_; }
  const Package* installed(std::string_view name) const;
  const Package* conda_record(std::string_view name) const;

  // As it would be once installed here.
  const Package& release(const std::string& name, const Published& published);
  // NVIDIA's wheels that it requires. On AArch64, those that it requires on x86-64, where it has CUDA.
  std::vector<Dependency> nvidia_wheels_of(const std::string& name, const Published& published);
  const Published* find_published(std::string_view name, std::string_view version) const;
  // Why the usual index has no wheel of it for this Python and system.
  std::optional<Objection> object_to(const Published& published) const;

  // Those that its wheel for this system has code for. None if that is not known.
  const std::vector<Version>& cudas_of(const Published& published) const;
  // Whether a plan may have a say over it.
  bool concerns(const std::string& name);

  // What cannot be read is allowed.
  bool allows(const std::string& clauses, const std::string& version);

 private:
  const Setup& setup_;
  MarkerContext markers_;
  Installed installed_;
  std::map<const Published*, Package> releases_;
  std::map<const std::string*, std::optional<Dependency>> lines_;
  std::unordered_map<std::string, bool> concerns_;
  struct Clauses {
    std::optional<SpecifierSet> set;
    std::map<std::string, bool> answers;  // by version
  };
  std::map<std::string, Clauses> clauses_;
};

// NVIDIA publishes none for an older CUDA.
constexpr int first_cuda_with_wheels = 11;
// Before it, conda-forge has one package for the whole toolkit.
constexpr int first_cuda_in_conda_parts = 12;

std::optional<Version> python_of(const Setup& setup);
const Dependency* tie_to_host(const Package& package, const FrameworkInfo& host);
// One of a framework's own packages, as against its companions.
bool is_part_of(const FrameworkInfo& info, std::string_view package);
bool is_nvidias(std::string_view package);

}  // namespace cuwhy
