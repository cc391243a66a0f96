#include "forecast/prospect.hpp"

#include "base/lists.hpp"
#include "diagnose/diagnose.hpp"
#include "manifest/project.hpp"
#include "setup/queries.hpp"

namespace cuwhy {
namespace {

// Those that the most wheels are built for come first.
constexpr std::array usual_minors = {12, 11, 13, 10, 9, 14, 8, 7};

std::vector<Version> possible_pythons(const FileQuestion& question, const Destination& destination,
                                      const Manifest& manifest) {
  if (destination.python || manifest.python)
    return {destination.python ? *destination.python : *manifest.python};
  std::vector<Version> pythons;
  const bool is_condas = any_where(manifest.steps, [](const Installation& it) {
    return is_one_of(it.tool, Installer::conda, Installer::pixi);
  });
  if (const auto usual = manifest.base ? manifest.base->python
                         : is_condas   ? std::nullopt
                                       : question.usual_python())
    pythons.push_back(*usual);
  for (const int minor : usual_minors) add_once(pythons, Version{3, minor});
  const auto all = pythons;
  std::erase_if(pythons, [&](const Version& it) { return !allows_python(manifest.python_clauses, it); });
  return pythons.empty() ? all : pythons;
}

Setup machine_for(const Destination& destination, const Manifest& manifest, const Version& python) {
  auto setup = destination.machine;
  if (manifest.base) {
    setup.host = {.system = Host::System::linux_gnu,
                  .machine = manifest.base->machine.empty() ? setup.host.machine : manifest.base->machine,
                  .glibc = known(manifest.base->glibc, Basis::catalog)};
    // Any other may be a secret.
    for (const auto& [name, value] : manifest.variables) {
      if (name.starts_with("NVIDIA_") && !name.contains("KEY")) setup.host.variables[name] = value;
    }
  }
  const bool is_firm = destination.python || manifest.python;
  setup.python = Python{.version = {{python, is_firm ? Basis::stated : Basis::guessed}},
                        .project = Project{.manifest = manifest.file}};
  const MarkerContext markers(setup.host, setup.python);
  for (const auto& step : manifest.steps) {
    if (step.is_aside || step.removes) continue;
    setup.python->installer = step.tool;
    if (!step.project.empty()) setup.python->project->manifest = step.project;
    for (const auto* want : wants_in_force(step, markers)) {
      if (bears_on_gpus(want->wanted.name) && !step.is_of_base)
        setup.python->project->entries.push_back(
            {{.name = want->wanted.name, .clauses = want->wanted.clauses, .extras = want->wanted.extras}});
    }
  }
  return setup;
}

Result<Prospect> judge_as_chosen(Documents& documents, const FileQuestion& question,
                                 const Destination& destination, bool relocks) {
  auto manifest = read_manifest(documents, question.path, question.format,
                                {destination.machine.host, question.arguments, destination.extras});
  if (!manifest) return fail(manifest.error());
  Prospect prospect{destination, *std::move(manifest)};
  prospect.destination.python.reset();
  for (const auto& python : possible_pythons(question, destination, prospect.manifest)) {
    auto tried = forecast(machine_for(destination, prospect.manifest, python), prospect.manifest, relocks);
    const bool is_refused = tried.setup.declaration->is_refused;
    if (!is_refused || !prospect.destination.python)
      std::tie(prospect.forecast, prospect.destination.python) = std::pair(std::move(tried), python);
    if (!is_refused) break;
  }
  auto& setup = prospect.forecast.setup;
  setup.declaration->extras = destination.extras;
  if (!destination.name.empty()) setup.declaration->machines = {destination.name};
  prospect.findings = diagnose(setup);
  return prospect;
}

bool uses_gpu(const Prospect& it) {
  return any_where(it.forecast.setup.frameworks, uses_cuda);
}

// The extras, or environments, that could change the verdict.
Strings alternatives_of(const Manifest& manifest) {
  constexpr std::size_t most_tried = 16;
  Strings names;
  for (const auto& step : manifest.steps) {
    for (const auto& name : step.alternatives) {
      const auto matters = [&](const Want& it) {
        return it.group == name &&
               (framework_of_package(it.wanted.name) != nullptr ||
                find_extension(it.wanted.name) != nullptr ||
                (!step.lock && Shelf::lists(it.wanted.name) && !bears_on_gpus(it.wanted.name)));
      };
      if (names.size() < most_tried &&
          (step.tool == Installer::pixi || step.wants.empty() || any_where(step.wants, matters)))
        add_once(names, name);
    }
  }
  return names;
}

}  // namespace

Result<Prospect> prospect_of(Documents& documents, const FileQuestion& question, Destination destination) {
  auto best = judge_as_chosen(documents, question, destination, false);
  if (!best) return best;
  for (const auto& extra : destination.extras) {
    const auto has_it = [&](const Installation& step) {
      return has(step.alternatives, extra) || find_by(step.wants, &Want::group, extra) != nullptr;
    };
    if (question.format == ManifestFormat::project && !any_where(best->manifest.steps, has_it))
      return fail(format("{}: it has no extra, group or environment named {}", question.path, extra));
  }
  if (!destination.extras.empty()) return best;
  const auto alternatives = alternatives_of(best->manifest);
  // A project that keeps its GPU builds in extras means one of them to be chosen.
  const bool must_choose = !uses_gpu(*best);
  for (const auto& name : alternatives) {
    if (uses_gpu(*best) && !has_error(best->findings)) break;
    destination.extras = {name};
    auto other = judge_as_chosen(documents, question, destination, false);
    if (!other || !uses_gpu(*other)) continue;
    const bool works = !has_error(other->findings);
    if (must_choose && (works || !uses_gpu(*best))) best = std::move(other);
    if (!must_choose && works && best->working_extra.empty()) best->working_extra = name;
  }
  for (const auto& name : alternatives) {
    if (!has(best->destination.extras, name))
      best->forecast.setup.declaration->blanks.push_back({Blank::Kind::other_extra, name, question.path});
  }
  return best;
}

Result<Prospect> prospect_again(Documents& documents, const FileQuestion& question,
                                const Destination& destination) {
  return judge_as_chosen(documents, question, destination, true);
}

}  // namespace cuwhy
