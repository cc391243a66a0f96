// How much of each area a Setup covers. Only in a complete area does "not listed" mean "not there".
#pragma once

#include <string>

namespace cuwhy {

enum class Scope { unknown, partial, complete };

struct Knowledge {
  Scope packages = Scope::unknown;
  Scope files = Scope::unknown;  // each Package also says this of its own
  Scope variables = Scope::unknown;
  Scope driver = Scope::unknown;  // its libraries, and what it says of the GPUs
  Scope kernel = Scope::unknown;  // modules, devices and the bus
  // Someone has written it down, so it may be stale or of another environment.
  bool is_hearsay = false;

  bool has_all_packages() const { return packages == Scope::complete; }
  bool has_all_files() const { return files == Scope::complete; }
  bool has_all_variables() const { return variables == Scope::complete; }
  bool has_driver() const { return driver == Scope::complete; }
  bool has_kernel() const { return kernel == Scope::complete; }
};

// Without persistence mode nvidia-smi starts every GPU first, which takes seconds for each.
constexpr int smi_patience_seconds = 20;

// One thing that a survey wanted to know, and could not find out.
struct Gap {
  enum class Kind {
    unreadable,       // the file or folder `subject`; `detail` is the system's reason
    dangling,         // `subject` is a link to `detail`, which is gone
    smi_absent,       // nvidia-smi
    smi_unstartable,  // `subject` is its path, and `detail` the system's reason
    smi_silent,
    smi_failed,  // `detail` is what it printed
    path_assumed,
    path_quoted,  // `subject` is the entry of PATH
    worded,       // an old snapshot says so in `detail`
  };

  Kind kind = Kind::unreadable;
  std::string subject;
  std::string detail;

  bool operator==(const Gap&) const = default;
};

}  // namespace cuwhy
