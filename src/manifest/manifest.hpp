// What a dependency file or a Dockerfile asks installers to do, and where it says so.
#pragma once

#include "catalog/images.hpp"
#include "setup/setup.hpp"

namespace cuwhy {

using Installer = Python::Installer;

// A piece of a line, as it is written.
struct Spot {
  enum class Syntax {
    line,       // of a requirements file
    quoted,     // an element of an array, in TOML or JSON
    yaml_item,  // likewise in YAML
    word,       // of a command
    value,      // a version after "name =", in Poetry's and pixi's tables
    field,      // the same, within braces
  };

  Location where;
  std::size_t column = 0;
  std::string text;  // empty if it cannot be changed
  Syntax syntax = Syntax::line;
  std::uint64_t more_lines = 0;  // that continue it
};

struct Want {
  enum class Role { requirement, constraint, override };

  Dependency wanted;  // its marker is not judged yet
  Spot spot;
  Role role = Role::requirement;
  Manager manager = Manager::pip;
  std::string group;         // empty for the main list
  bool is_optional = false;  // the group is an extra of the project
  bool is_checkout = false;  // it comes from a repository or a folder
  bool is_for_one_platform = false;
  std::string channel;
  Spot extras, build;  // in Poetry's and pixi's tables
};

struct PackageIndex {
  enum class Use {
    extra,       // beside the usual one
    main,        // in its place
    by_name,     // only for the packages that are tied to it
    links,       // a page of files
    frameworks,  // for the packages that it has builds of, as uv's --torch-backend
  };

  std::string name, url;
  Use use = Use::extra;
  Spot spot;                   // of the URL
  std::vector<Spot> mentions;  // of its name

  // "cu128" or "cpu", if it holds one build of a framework.
  std::string tag() const;
  // Whether it is taken to have what the usual index has.
  bool is_mirror() const;
};

// Where a project takes one package from.
struct Tie {
  std::string package;
  std::string index;  // by name
  std::string marker;
  std::string group;  // or extra, if it holds only there
  Spot spot;
};

// One package of a lock file. Its requirements have no versions.
struct Locked {
  struct Edge {
    std::size_t target = 0;
    Dependency dependency;
  };

  Package package;
  std::string index;  // its URL
  std::string marker;
  bool is_root = false;
  bool is_project = false;
  std::vector<Edge> edges;
};

struct LockedSet {
  std::vector<Locked> packages;
  std::string extra_prefix;  // that its markers put before the name of one of the project's extras
};

// What a FROM line starts with.
struct Base {
  enum class Kind { unknown, plain, toolkit, framework };
  enum class Flavour { base, runtime, devel };

  Kind kind = Kind::unknown;
  Spot spot;
  std::string repository;
  std::optional<Version> release;  // of a framework
  std::optional<Version> cuda, cudnn;
  std::string cudnn_word;
  Flavour flavour = Flavour::base;
  std::string system;
  std::string machine;  // as uname says it, if --platform fixes it
  std::optional<Version> python, glibc;
  bool is_python_firm = false;
  bool is_added_to = false;  // CUDA may have come in by other means too
};

// One run of an installer.
struct Installation {
  Installer tool = Installer::pip;
  Location where;
  std::vector<Want> wants;
  std::vector<PackageIndex> indexes;
  std::vector<Tie> ties;
  std::vector<Want> channels;  // by `wanted.name`, in order

  std::optional<LockedSet> lock;
  bool is_frozen = false;  // the lock is installed, whatever the wants say
  Strings relock;          // the command that brings the lock up to date
  std::string project;     // the TOML file that has the wants
  Strings groups;          // those that are installed, with the extras
  Strings alternatives;    // the extras, or pixi's environments, that could be chosen
  bool takes_all_extras = false;
  bool takes_tables = true;             // indexes and ties can be added at the project's end
  std::optional<Version> assumed_cuda;  // of the driver, as the solver is told
  Spot assumed_cuda_spot;

  bool upgrades = false, reinstalls = false, skips_dependencies = false, removes = false;
  bool compares_indexes = false;  // as pip always does; the others stop at the first that has a package
  bool is_whole = false;          // the wants are all that it installs, as in a compiled file
  bool has_hashes = false;

  // In a Dockerfile.
  std::optional<Base> base;
  Variables variables;
  bool is_of_base = false;  // it was run when the base was made
  bool is_aside = false;    // its stage is not in the image
};

struct Manifest {
  std::string file;
  std::vector<Installation> steps;
  std::optional<Version> python;  // that the file insists on
  std::string python_clauses;
  std::optional<Base> base;
  Variables variables;  // of an image
  std::vector<Blank> blanks;
};

}  // namespace cuwhy
