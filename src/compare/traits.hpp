// What is compared of a machine.
#pragma once

#include "diagnose/finding.hpp"

namespace cuwhy {

// Such as "driver" or "cuDNN", each with its value.
using Traits = std::map<std::string, std::string>;

// Not what differs from node to node by nature: names, UUIDs, free memory, job numbers.
Traits traits_of_machine(const Setup& setup);

// The names of those that an error turns on, the most direct first.
Strings traits_behind(const Setup& setup, const Finding& finding);

// The name of the one that holds a package's version.
std::string package_trait(const std::string& name);

}  // namespace cuwhy
