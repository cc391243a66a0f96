// Why a build, a release or a whole target is ruled out.
#pragma once

#include <variant>

#include "plan/purpose.hpp"

namespace cuwhy {

// What someone needs of one package's release.
struct Bound {
  enum class Source {
    requirement,  // of the package `who`
    framework,    // which checks as it starts
    defect,       // that `who` has beside other releases
    gpu,
    glibc,
    conda_pin,
    in_place,  // the package is to stay as it is
  };

  Source source = Source::requirement;
  Party who;
  std::string package;
  std::string clauses;
  int gpu = 0;
};

namespace objection {

// No release meets both. With no second, none that can be had meets the first.
struct Clash {
  Bound one;
  std::optional<Bound> other;
};

// The two need wheels of one library for two CUDAs, which overwrite each other.
struct Twins {
  Party one, other;
  std::string component;
  int ones = 0, others = 0;
};

struct NoCompanion {
  std::string package;
  Party host;
  bool is_unlisted = false;
};

// The driver no longer serves the GPU.
struct DroppedGpu {
  int gpu = 0;
  int last_branch = 0;
};

// For a CUDA, or else for the GPU itself.
struct OldDriver {
  Version needed;
  Version cuda;
  int gpu = 0;
};

struct NoCode {
  int gpu = 0;
  bool is_unknown = false;  // the catalog does not list its GPUs
};

struct OtherCuda {
  Version needed;
};
struct OtherCudnn {
  Version needed;
};
struct NoWheels {
  Version cuda;
};
struct OtherPython {
  VersionRange needed;
  Version present;
  std::string clauses;  // in place of a range
};
struct OldGlibc {
  Version needed;
};
struct KnownDefect {
  std::string source;
};
struct NoBuild {};

struct Kept {
  std::string package;
  bool is_from_checkout = false;  // or else --keep names it
};

// It would have to go, and the environment's installer cannot remove what lies outside.
struct Outside {
  std::string package;
  std::string folder;
};

}  // namespace objection

using Objection =
    std::variant<objection::Clash, objection::Twins, objection::NoCompanion, objection::OldDriver,
                 objection::DroppedGpu, objection::NoCode, objection::OtherCuda, objection::OtherCudnn,
                 objection::NoWheels, objection::OtherPython, objection::OldGlibc, objection::KnownDefect,
                 objection::NoBuild, objection::Kept, objection::Outside>;

// Why no change of packages helps.
struct Impasse {
  Objection objection;
  std::string framework;  // if no build of this suits, and the objection is to its newest
};

}  // namespace cuwhy
