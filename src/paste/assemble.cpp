#include "paste/assemble.hpp"

#include "base/lists.hpp"
#include "base/path.hpp"
#include "catalog/causes.hpp"
#include "catalog/components.hpp"
#include "catalog/extensions.hpp"
#include "catalog/releases.hpp"
#include "paste/messages.hpp"
#include "setup/completion.hpp"
#include "setup/queries.hpp"

namespace cuwhy {
namespace {

// Errors from before the writer's last change are history, if any came after it.
void drop_history(Notes& notes) {
  std::erase_if(notes.setup.symptoms,
                [&](const Symptom& it) { return it.where.line < notes.change_before_symptom; });
  std::ranges::stable_sort(notes.setup.symptoms, {}, [](const Symptom& it) { return it.where.line; });
}

// A message that alone proves a fault of the driver or the GPU leaves no room for a guess from the setting.
void note_proof(Setup& setup) {
  const bool is_proved = any_where(setup.symptoms, [](const Symptom& it) {
    const auto& signature = *find_signature(it.signature);
    return signature.decisive && is_one_of(signature.subject, "driver", "gpu");
  });
  if (is_proved) add_once(setup.story.circumstances, "machine-at-fault");
}

std::string find_failing_framework(const Notes& notes) {
  // A cuDNN that cannot find the first of its parts is a shim that has been bundled without them.
  const bool lacks_parts = any_where(notes.setup.symptoms, [](const Symptom& it) {
    const auto part = parse_library_name(value_of(it.values, "unloadable"));
    return part.suffix && part.suffix->size() == 3 && !part.stem.contains("engines");
  });
  for (const auto& entry : notes.clues) {
    if (lacks_parts && traits_of(entry.first).bundles_shim) return entry.first;
  }
  std::string failing;
  Notes::Sighting strongest;
  for (const auto& [id, it] : notes.clues) {
    // The last to print failed; of those that are only named, the first is the subject.
    const bool is_later = it.line > strongest.line;
    if (it.clue > strongest.clue ||
        (it.clue == strongest.clue && is_later == (it.clue >= Notes::Clue::log))) {
      failing = id;
      strongest = it;
    }
  }
  return failing;
}

// The package that a message names; or the last that the traceback passes through before it; or the one that
// the writer is asking about.
std::string find_culprit(const Notes& notes) {
  const auto& symptoms = notes.setup.symptoms;
  for (const auto& symptom : symptoms) {
    if (const auto name = value_of(symptom.values, "culprit"); !name.empty())
      return normalise_package_name(name);
  }
  const auto* failure = first_where(symptoms, [](const Symptom& it) {
    return find_signature(it.signature)->role == Signature::Role::cause;
  });
  constexpr int frame_lines = 4;
  bool is_near = false;
  std::string any;
  std::string known;
  for (const auto& [line, name] : notes.frames) {
    if (failure != nullptr && line > failure->where.line) break;
    if (failure != nullptr && line == failure->where.line && name != "nvidia") return name;
    (find_extension(name) != nullptr ? known : any) = name;
    is_near = failure != nullptr && failure->where.line - line <= frame_lines;
  }
  return !known.empty() ? known : is_near || notes.named_extension.empty() ? any : notes.named_extension;
}

const Notes::Listed* listing(const Notes& notes, const std::function<bool(const std::string&)>& wanted) {
  const auto* found = first_where(notes.packages, [&](const auto& it) { return wanted(it.first); });
  return found != nullptr ? &found->second : nullptr;
}

// Where the GPU code is a plugin, it shows in that package's name, or in the extra that was asked for.
void identify_plugin(Notes& notes, const FrameworkInfo& info, Framework& framework) {
  const auto* front = listing(notes, [&](const std::string& name) { return name == info.front; });
  const auto* plugin = listing(notes, [&](const std::string& name) { return info.is_plugin(name); });
  if (framework.variant.empty() && plugin != nullptr)
    framework.variant = before(after(plugin->package.name, "-"), "-");
  if (front == nullptr) return;
  const auto* extra = find_extra(info.id, front->package.number().value_or(Version{99}), front->extra);
  if (extra != nullptr && extra->libraries) add_once(notes.setup.story.circumstances, "has-wheels");
  if (!framework.variant.empty()) return;
  if (extra != nullptr) {
    framework.variant = extra->variant;
  } else if (front->extra.starts_with("cuda1") && !front->package.number()) {
    framework.cuda = known(Version::parse(front->extra.substr(4, 2)), Basis::name, front->package.where);
  } else if (is_one_of(front->extra, "-", "cpu") && !notes.packages.contains(info.packages.front())) {
    framework.has_cuda = {false, Basis::guessed, front->package.where};
  }
}

// The build is in the local tag, the package's name, or conda's build string.
void identify_build(const Notes& notes, Framework& framework, const Package& package) {
  if (package.version.contains('+') && !package.version.contains("+git"))
    framework.variant = after(package.version, "+");
  if (package.name.starts_with(framework.id + "-cuda")) framework.variant = after(package.name, "-");
  const auto* info = find_framework(framework.id);
  const bool cpu = framework.variant.starts_with("cpu") || package.build.contains("cpu") ||
                   has(info->cpu_packages, package.name);
  if (cpu) framework.has_cuda = {false, Basis::metadata, package.where};
  if (!framework.variant.starts_with("cu")) framework.variant.clear();

  auto digits =
      framework.variant.empty()
          ? after(package.build, "cuda")
          : std::string_view(framework.variant).substr(framework.variant.starts_with("cuda") ? 4 : 2);
  // conda pins the CUDA in a package of its own.
  for (const auto& name : digits.empty() ? info->names : Strings{}) {
    if (const auto pin = notes.packages.find(name + "-cuda"); pin != notes.packages.end())
      digits = pin->second.package.version;
  }
  constexpr int first_packed_cuda = 90;  // for 9.0
  auto cuda = Version::parse(digits);
  if (cuda && cuda->major() >= first_packed_cuda) cuda = cuda_of_tag("cu" + cuda->str());
  if (cuda && !framework.cuda) framework.cuda = {*cuda, Basis::metadata, package.where};
}

// A list would show another index's tag, and beside the usual build's own wheels there is no doubt left.
void identify_usual_build(const Notes& notes, Framework& framework) {
  if (!traits_of(framework.id).tags_agree || !framework.variant.empty() || framework.has_cuda ||
      framework.cuda || framework.manager != Manager::pip || !framework.version ||
      framework.version->basis < Basis::metadata)
    return;
  const auto builds = matching_builds(framework.id, framework.version->value, "", linux_platform.id);
  if (!builds.empty() && notes.packages.contains(cudnn_component().wheel(builds[0]->cuda.major())))
    framework.variant = builds[0]->variant;
}

Framework identify(Notes& notes, const std::string& id) {
  Framework framework = notes.frameworks.contains(id) ? notes.frameworks.at(id) : Framework{.id = id};
  const auto* info = find_framework(id);
  for (const auto& pattern : info != nullptr ? info->packages : Strings{}) {
    const auto* listed =
        listing(notes, [&](const std::string& name) { return wildcard_match(pattern, name); });
    if (listed == nullptr) continue;
    if (framework.package.empty()) {
      framework.package = listed->package.name;
      framework.manager = listed->package.manager;
      identify_build(notes, framework, listed->package);
    }
    if (!framework.version)
      framework.version = known(listed->package.number(), listed->basis, listed->package.where);
  }
  identify_usual_build(notes, framework);
  if (!framework.cuda && framework.variant.starts_with("cu1"))
    framework.cuda = known(cuda_of_tag(framework.variant), Basis::stated);
  if (info != nullptr && info->plugin) identify_plugin(notes, *info, framework);
  if (!framework.has_cuda &&
      (framework.cuda || framework.variant.starts_with("cu") || framework.package.ends_with("-gpu")))
    framework.has_cuda = {true, Basis::metadata};
  return framework;
}

// For each library of a toolkit, the copy that its version implies.
void add_toolkit(Notes& notes, const Known<Version>& cuda, const std::string& owner) {
  for (const auto& component : components()) {
    const auto major = cuda ? component.file_major(cuda->value.major()) : std::nullopt;
    if (!major || (component.id != "cudart" && notes.copies.contains({component.id, owner}))) continue;
    notes.copy(
        component.id,
        Fact<Version>{component.follows_cuda ? cuda->value : Version{*major}, cuda->basis, cuda->where},
        owner);
    notes.copies[{component.id, owner}].cuda = cuda;
  }
}

// A "CUDA 12.2" in prose that is also the driver's ceiling was most likely read off nvidia-smi.
void add_stated_toolkit(Notes& notes) {
  const auto& setup = notes.setup;
  if (const auto stated = notes.copies.find({"cudart", ""}); stated != notes.copies.end()) {
    const auto version = stated->second.version;
    const bool is_ceiling = version->basis == Basis::stated && setup.driver.cuda &&
                            version->value == setup.driver.cuda->value &&
                            setup.driver.cuda->basis == Basis::printed;
    if (is_ceiling) notes.copies.erase(stated);
    if (!is_ceiling) add_toolkit(notes, version, "");
  }
}

void add_copies_of_packages(Notes& notes) {
  for (const auto& package : notes.setup.packages) {
    const auto version = known(package.number(), Basis::metadata, package.where);
    const auto [component, cuda_major] = component_of_package(package.name);
    if (package.name == "cudatoolkit") add_toolkit(notes, version, package.name);
    if (component == nullptr || package.name == "cudatoolkit" || component->id == "driver" || !version ||
        package.name.ends_with("-dev"))
      continue;
    notes.copy(component->id, version, package.name);
    auto& copy = notes.copies[{component->id, package.name}];
    copy.manager = package.manager;
    if (cuda_major) copy.cuda = {Version{*cuda_major}, Basis::metadata, package.where};
  }
}

// cuSPARSE calls the nvJitLink that it was released with, by a name that older ones lack. Another CUDA's is
// a leftover.
void add_nvjitlink_need(const Notes& notes, Framework& failing) {
  for (const auto& [key, copy] : notes.copies) {
    if (key.first == "nvjitlink" && key.second.starts_with("nvidia-") &&
        (!failing.cuda || failing.cuda->value.major() == copy.version->value.major()))
      failing.needs.push_back(
          {key.first, {copy.version->value.first(2), Basis::metadata, copy.version->where}});
  }
}

void add_bundled_copies(Notes& notes, const Framework& failing) {
  const auto& setup = notes.setup;
  // A framework that brings a whole set may have another beside it that counts on that.
  const auto& cudnn = cudnn_component().id;
  for (const auto& info : frameworks()) {
    if (!info.brings_libraries || !notes.packages.contains(info.id) || failing.id == info.id ||
        any_where(setup.packages, [](const Package& it) { return it.name.starts_with("nvidia-cu"); }))
      continue;
    auto bringer = identify(notes, info.id);
    complete_framework(bringer, setup);
    add_toolkit(notes, bringer.cuda, info.id);
    if (!notes.copies.contains({cudnn, info.id})) notes.copy(cudnn, bringer.cudnn, info.id);
  }
  // If it has itself loaded a cuDNN that it refuses, that cannot be the one that it brought.
  const bool refused = failing.cudnn && failing.cudnn->basis == Basis::printed;
  const bool lists_cudnn = any_where(notes.copies, [&](const auto& it) {
    return it.first.first == cudnn && !is_one_of(it.first.second, "", failing.id);
  });
  if (traits_of(failing.id).brings_libraries && refused && !lists_cudnn && setup.host.machine != "aarch64")
    notes.copy(cudnn, failing.cudnn, failing.id);
}

void add_copies(Notes& notes, Framework& failing) {
  add_stated_toolkit(notes);
  add_copies_of_packages(notes);
  add_nvjitlink_need(notes, failing);
  add_bundled_copies(notes, failing);
  for (const auto& entry : notes.copies) notes.setup.libraries.push_back(entry.second);
}

// ldd's and LD_DEBUG's paths. A toolkit's folder is named for its version.
void add_sightings(Notes& notes, const Framework& failing, Run& run) {
  for (auto& load : notes.loads) {
    const auto name = parse_library_name(load.name);
    load.framework = failing.id;
    if (!load.path.empty() && library_at(notes.setup, load.path) == nullptr) {
      const auto toolkit = Version::parse(load.path.contains("/cuda-") ? after(load.path, "/cuda-")
                                                                       : after(load.path, "/cuda/"));
      notes.setup.libraries.push_back(
          {.path = load.path,
           .component = name.component_id(),
           .stem = name.stem,
           .major = name.major(),
           .version = known(name.component->follows_cuda ? toolkit : std::nullopt, Basis::name, load.where),
           .flavour = load.path.contains("/stubs/") ? Library::Flavour::stub : Library::Flavour::plain});
    }
    // ldd does not see what a framework preloads, so its "not found" counts only with an error to match.
    if (!load.fault || notes.setup.symptoms.empty() ||
        any_where(notes.setup.symptoms, [](const Symptom& it) { return !it.values.contains("missing"); }))
      run.loads.push_back(load);
  }
}

}  // namespace

Setup assemble(Notes notes) {
  auto& setup = notes.setup;
  resolve_claims(notes);
  drop_history(notes);
  note_proof(setup);
  setup.story.is_told = true;
  setup.story.culprit = find_culprit(notes);
  if (const auto& host = extension_traits(setup.story.culprit).host; !host.empty())
    notes.clue(host, Notes::Clue::log);
  note_message_packages(notes);
  auto failing = identify(notes, find_failing_framework(notes));
  Run run{.imports = {failing.id}, .observed = true};
  note_message_facts(notes, failing, run);
  for (const auto& entry : notes.packages) setup.packages.push_back(entry.second.package);
  complete_hardware(setup);

  // The catalog has the wheels for x86-64. Jetson's are built apart, for other GPUs and libraries.
  const bool from_catalog = setup.host.machine != "aarch64";
  if (from_catalog) complete_framework(failing, setup);
  add_copies(notes, failing);
  add_sightings(notes, failing, run);
  if (!failing.id.empty() || failing.cuda || !failing.needs.empty())
    setup.frameworks.push_back(std::move(failing));
  setup.runs.push_back(std::move(run));
  return std::move(setup);
}

}  // namespace cuwhy
