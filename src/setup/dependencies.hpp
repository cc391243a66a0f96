// From requirements as they are written to the model's, and whether a version meets one.
#pragma once

#include "packaging/marker.hpp"
#include "setup/setup.hpp"

namespace cuwhy {

// What markers are judged by. What is not known of the Python or the host is left out.
class MarkerContext {
 public:
  MarkerContext() = default;
  MarkerContext(const Host& host, const std::optional<Python>& python);

  // From a line of Requires-Dist. Nothing if it is malformed.
  std::optional<Dependency> dependency_from(std::string_view text, std::string_view variant_label = "") const;
  // Nor if it is for another platform or an extra, unless it bears on GPUs.
  std::optional<Dependency> dependency_that_matters(std::string_view text,
                                                    std::string_view variant_label = "") const;
  // Unknown if it cannot be read.
  Answer holds(std::string_view marker, const std::string& extra) const;

 private:
  Answer holds(const Marker& marker, const std::string& extra, std::string_view variant_label) const;

  // More than one where only a range is known, as of a Python whose patch release is not. Each question
  // writes its own extra and variant into them.
  mutable std::vector<MarkerValues> possible_ = {{}};
};

std::optional<Dependency> conda_dependency(std::string_view text);

// Unknown if either cannot be read.
Answer meets(std::string_view version, const Dependency& dependency, Manager manager = Manager::pip);

// Of a Requires-Python, where the patch release may not be known.
bool allows_python(const std::string& clauses, const Version& python);

// The release that a dependency insists on, and the oldest that it allows.
std::optional<Version> pinned_release(const Dependency& dependency);
std::optional<Version> lowest_release(const Dependency& dependency);

// Of a requirement for either kind of installer, as people type them too: "jaxlib=*=cuda*".
std::string name_in_requirement(std::string_view text);

}  // namespace cuwhy
