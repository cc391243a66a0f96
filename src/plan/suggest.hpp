// What to install, before anything is.
#pragma once

#include "plan/fix.hpp"
#include "plan/goal.hpp"

namespace cuwhy {

struct Wish {
  std::vector<const FrameworkInfo*> frameworks;  // the first gets its newest release
  Strings companions;
  FixedLibraries fixed;
  std::map<std::string, Version> releases;  // for those frameworks that should stay near one
};

struct Rejection {
  Party party;
  Objection objection;
};

struct Suggestion {
  Fixes plans;                        // best first; none if nothing fits
  std::vector<Rejection> rejections;  // why nothing newer does, or nothing at all
  VersionRange pythons;               // those that the best plan's builds have wheels for
};

// The same installation, in an environment that is made for it.
Fix into_new_environment(Fix fix, const std::optional<Version>& python);

// What is installed now is beside the point, and so is a driver that does not drive the GPU.
Suggestion choose_builds(Setup setup, const Wish& wish);

// The same, but nothing fits beside such a driver.
Suggestion suggest(const Setup& setup, const Wish& wish);

}  // namespace cuwhy
