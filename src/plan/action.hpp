// The steps of a fix, as data. `render` spells them for an installer, a shell and a distribution.
#pragma once

#include <array>
#include <variant>

#include "catalog/releases.hpp"
#include "setup/setup.hpp"

namespace cuwhy {

// Who can take a step: the user, whoever starts the container or the job, or root.
enum class Actor { user, host, administrator };

namespace action {

// Another place than the usual index.
struct Index {
  std::string name;
  std::string url;
  bool is_flat = false;   // one page of links
  bool is_alone = false;  // the usual one would win with a later release

  bool operator==(const Index&) const = default;
};

struct Install {
  enum class Way {
    resolve,
    upgrade,
    with_all,     // again, and so is all that it needs
    again,        // even if it is there, and without its dependencies
    afresh,       // again, and not from the installer's cache
    as_copies,    // afresh, and not as links into a cache
    from_source,  // afresh, compiled against what is installed
  };

  Manager manager = Manager::pip;
  Strings requirements;  // such as "nvidia-cudnn-cu12>=9.1,<9.4"
  Way way = Way::resolve;
  std::vector<Index> indexes;
  Strings held;  // named only so that they stay, and what they require is met
  bool is_editable = false;
  std::optional<Version> cuda;  // of the driver that conda is to assume, on a machine that has none
  Variables variables;          // that steer a build from source

  bool operator==(const Install&) const = default;
};

struct Remove {
  Manager manager = Manager::pip;
  Strings packages;

  bool operator==(const Remove&) const = default;
};

// A project's manifest, and then its environment.
struct ChangeProject {
  struct Addition {
    Project::Entry entry;
    std::optional<Index> index;

    bool operator==(const Addition&) const = default;
  };

  std::vector<Project::Entry> removals;
  std::vector<Addition> additions;
  Strings conda;
  std::optional<Version> cuda;
  std::vector<Package> uninstalls;
  Strings renewals;
  Strings arrivals;      // the twins of those that are uninstalled
  bool by_hand = false;  // no command would change this manifest rightly

  bool operator==(const ChangeProject&) const = default;
};

// Of a dependency file or a Dockerfile.
struct EditLine {
  Location where;
  std::string text;  // what it becomes: several lines, or none
  std::string gist;  // only what is new on it

  bool operator==(const EditLine&) const = default;
};

// Writes a lock again from its project.
struct Relock {
  Strings words;

  bool operator==(const Relock&) const = default;
};

// conda's CUDA toolkit, from before NVIDIA published wheels.
struct InstallToolkit {
  Version cuda;
  std::optional<Version> cudnn;

  bool operator==(const InstallToolkit&) const = default;
};

struct NewEnvironment {
  std::optional<Version> python;  // if it is another than the present one
  std::vector<Install> installs;  // all pip's, or one of conda's
  bool needs_pointing = false;    // at NVIDIA's wheels

  bool operator==(const NewEnvironment&) const = default;
};

struct SetVariable {
  std::string name;
  std::optional<std::string> value;  // nothing to unset it
  bool goes_first = false;           // the value is put before what the variable holds

  bool operator==(const SetVariable&) const = default;
};

// Leaves the lines that bring the entry as they are, and takes it out after them.
struct Overrule {
  Stray stray;

  bool operator==(const Overrule&) const = default;
};

// Wherever it is loaded.
struct ChangeModule {
  std::string name;
  std::string replacement;  // empty to unload it

  Strings words() const {
    return replacement.empty() ? Strings{"module", "unload", name}
                               : Strings{"module", "swap", name, replacement};
  }
  bool operator==(const ChangeModule&) const = default;
};

// A directive in the job's script.
struct AskForGpu {
  bool operator==(const AskForGpu&) const = default;
};

// `cuwhy run`, which redirects the loads of one launch.
struct Launch {
  Strings command;  // empty for the user's own

  bool operator==(const Launch&) const = default;
};

// `cuwhy fix --apply`, whose hook redirects them for good.
struct Hook {
  Strings keep;
  bool alone = false;  // even though a change of packages would serve

  bool operator==(const Hook&) const = default;
};

// Puts the folders of NVIDIA's wheels first on the search path, for someone who has no cuwhy.
struct LeadWithWheels {
  bool operator==(const LeadWithWheels&) const = default;
};

// As data/cures spells it.
struct Verbatim {
  std::string text;
  Actor actor = Actor::user;
  bool is_example = false;  // and not to be typed as it stands

  bool operator==(const Verbatim&) const = default;
};

// A line at the top of the user's program.
struct RunFirst {
  std::string code;
  Strings imports;  // the order that it brings about, if it does

  bool operator==(const RunFirst&) const = default;
};

// Renames a file or a folder, so that nothing finds it.
struct MoveAside {
  std::string path;

  bool operator==(const MoveAside&) const = default;
};

// A symlink.
struct Link {
  std::string target, path;
  bool operator==(const Link&) const = default;
};

// The user's own program, by nvcc.
struct Recompile {
  int gpu = 0;
  bool operator==(const Recompile&) const = default;
};

// The option that gives a container or a job its GPUs. Those after `docker` give a container what its GPUs
// need, and are spelled for its runtime.
enum class StartWith {
  slurm,
  apptainer,
  kubernetes,
  podman,
  docker,
  compute,
  afresh,
  no_label,
  shared_memory,
  locked_memory,
  adapters
};

// data/distributions.toml has the commands, and says what the subject of each is.
struct SystemStep {
  enum class Kind {
    install_package,
    install_msvc,
    make_readable,
    install_driver,  // from here on none is for WSL, and up to `load_module` JetPack stands in
    install_open,
    install_closed,
    install_libcuda,
    install_jetpack,
    install_headers,
    install_module,
    build_module,
    load_module,
    block_nouveau,
    unblock_module,
    select_prime,
    make_initrd,
    sign_module,
    enroll_key,
    restart,
    join_group,
    open_devices,
    make_devices,
    load_uvm,
    reload_uvm,
    install_fabric_manager,
    start_fabric_manager,
    leave_mig,
    share_gpu,
    reset_gpu,
    raise_memlock,
    grow_shm,
    by_hand,
  };

  Kind kind = Kind::by_hand;
  std::string subject;
  bool is_outside = false;  // the container

  bool operator==(const SystemStep&) const = default;
};

// Their names in data/.
constexpr std::array step_keys = {"install_package",
                                  "install_msvc",
                                  "make_readable",
                                  "install_driver",
                                  "install_open",
                                  "install_closed",
                                  "install_libcuda",
                                  "install_jetpack",
                                  "install_headers",
                                  "install_module",
                                  "build_module",
                                  "load_module",
                                  "block_nouveau",
                                  "unblock_module",
                                  "select_prime",
                                  "make_initrd",
                                  "sign_module",
                                  "enroll_key",
                                  "restart",
                                  "join_group",
                                  "open_devices",
                                  "make_devices",
                                  "load_uvm",
                                  "reload_uvm",
                                  "install_fabric_manager",
                                  "start_fabric_manager",
                                  "leave_mig",
                                  "share_gpu",
                                  "reset_gpu",
                                  "raise_memlock",
                                  "grow_shm",
                                  "by_hand"};
static_assert(step_keys.size() == static_cast<std::size_t>(SystemStep::Kind::by_hand) + 1);

// Shows a fact that only the user can act on.
enum class Ask { gpu_processes };

}  // namespace action

// A Stray is taken out of its variable, wherever that gets it.
using Action =
    std::variant<action::Install, action::Remove, action::ChangeProject, action::InstallToolkit,
                 action::NewEnvironment, action::SetVariable, Stray, action::Overrule, action::ChangeModule,
                 action::AskForGpu, action::Launch, action::Hook, action::RunFirst, action::MoveAside,
                 action::Link, action::Recompile, action::StartWith, action::SystemStep, action::Ask,
                 action::LeadWithWheels, action::Verbatim, action::EditLine, action::Relock>;
using Actions = std::vector<Action>;

template <typename T>
std::vector<T> all_of_type(const Actions& actions) {
  std::vector<T> found;
  for (const auto& action : actions) {
    if (const auto* it = std::get_if<T>(&action)) found.push_back(*it);
  }
  return found;
}

template <typename T>
bool has_action(const Actions& actions) {
  return !all_of_type<T>(actions).empty();
}

// Whether it points a framework at libraries that it would not take by itself.
bool steers_loading(const Action& action);
// What the actions take out of variables, at the origin or after it.
std::vector<Stray> strays_of(const Actions& actions);

Actor actor_of(const Action& action);
// Whether it changes what a script, a login or an activation gives a variable.
bool is_at_origin(const Action& action);

// Those that the environment's own installer carries out, which `fix --apply` can rehearse and undo.
Actions package_actions(const Actions& actions);
Strings named_packages(const Actions& actions);

// "name==version" for an installed package, with nothing in it that a record could have smuggled in.
std::string exact_requirement(const Package& package);

std::string requirement_text(const Dependency& wanted);

// The build whose index has a package, if its version has a tag: the usual index has none such.
const Build* build_of(const Package& package);
action::Index index_of(const Build& build);

void change_variables(Variables& variables, const std::vector<action::SetVariable>& changes);

}  // namespace cuwhy
