#include "launch/probe.hpp"

#include "base/embedded.hpp"
#include "base/lists.hpp"
#include "base/process.hpp"
#include "catalog/components.hpp"
#include "catalog/kinds.hpp"
#include "catalog/releases.hpp"
#include "paste/paste.hpp"
#include "setup/queries.hpp"

namespace cuwhy {

std::span<const EmbeddedFile> launch_files();

namespace {

using Outcome = Step::Outcome;
using Reason = Step::Reason;

// Why a step cannot be tried.
struct Obstacle {
  Reason reason = Reason::none;
  std::string step;

  explicit operator bool() const { return reason != Reason::none; }
};

class Prober {
 public:
  Prober(const Examined& examined, const ProbeOptions& options) : examined_(examined), options_(options) {}

  Probed run() {
    const auto& setup = examined_.setup;
    for (const auto& framework : options_.only_loading ? setup.frameworks : std::vector<Framework>{}) {
      Strings arguments = {"descriptor"};
      for (const auto& library : libraries_of(framework)) {
        if (!library.links_absent_driver) append(arguments, library.files);
      }
      attempt(framework.id, "loading its libraries", arguments, {});
    }
    if (options_.only_loading) return std::move(probed_);
    const bool assumed = setup.driver.version && setup.driver.version->basis == Basis::given;
    Obstacle no_gpu{setup.driver.module_loaded == Answer::yes && !assumed ? Reason::none : Reason::no_gpu};
    for (const auto* name : {"driver", "context"}) {
      if (!attempt("", name, {name}, no_gpu) && !no_gpu) no_gpu = {Reason::earlier_step, name};
    }
    for (const auto& framework : setup.frameworks) {
      // Of any other package, cuwhy knows no work to try.
      if (extension_of(setup, framework.id) != nullptr || find_extension(framework.id) != nullptr) continue;
      auto obstacle = attempt(framework.id, "import", {"import"}, {})
                          ? Obstacle{}
                          : Obstacle{Reason::earlier_step, "import"};
      if (!uses_cuda(framework)) obstacle = {Reason::no_cuda};
      try_libraries(framework, obstacle);
      for (const auto* name : {"kernel", "matmul", "convolution", "fft", "solver"})
        attempt(framework.id, name, {name}, obstacle ? obstacle : no_gpu);
    }
    return std::move(probed_);
  }

 private:
  struct Asked {
    std::string component;
    Strings files;  // what it needs of NVIDIA's, and last itself
    bool links_absent_driver = false;
  };

  // Each component that the framework asks for. What the loader's search would find is opened by its
  // path, since only the framework's own code could repeat that search.
  std::vector<Asked> libraries_of(const Framework& framework) const {
    std::vector<Asked> libraries;
    const auto* run =
        first_where(examined_.setup.runs, [&](const Run& it) { return has(it.imports, framework.id); });
    for (const auto& load : run != nullptr ? run->loads : std::vector<Load>{}) {
      const auto name = parse_library_name(load.name);
      if (name.component == nullptr || load.framework != framework.id || load.optional ||
          !load.extension.empty())
        continue;
      if (name.stem != name.component->stems.front() || name.component->id == "driver" ||
          find_by(libraries, &Asked::component, name.component->id) != nullptr)
        continue;
      auto& asked = libraries.emplace_back(Asked{name.component->id});
      for (const auto& other : run->loads) {
        if (other.by_dlopen || component_of_library(other.name) == nullptr) continue;
        // Opened alone, a library would not inherit the RPATH through which it finds these.
        if (other.needed_by == load.path && other.mapped) asked.files.push_back(other.path);
        if (is_driver_file(other.name) && other.fault &&
            component_of_library(other.needed_by) == name.component)
          asked.links_absent_driver = true;
      }
      asked.files.push_back(load.path.empty() ? load.name : load.path);
    }
    return libraries;
  }

  void try_libraries(const Framework& framework, const Obstacle& obstacle) {
    for (const auto& [id, files, links_absent_driver] : libraries_of(framework)) {
      Strings arguments = {"load"};
      append(arguments, files);
      auto hindrance = !obstacle && links_absent_driver ? Obstacle{Reason::driver_absent} : obstacle;
      if (!attempt(framework.id, "load " + id, arguments, hindrance) && !hindrance)
        hindrance = {Reason::earlier_step, "load " + id};
      if (id == cudnn_component().id)
        attempt(framework.id, id + " descriptor", {"descriptor", files.back()}, hindrance);
    }
  }

  bool attempt(const std::string& framework, const std::string& name, const Strings& arguments,
               const Obstacle& obstacle) {
    constexpr int no_such_step = 77;
    Step step{framework, name, Outcome::skipped, obstacle.reason, obstacle.step};
    if (!obstacle) {
      if (options_.starting) options_.starting(step);
      const auto& python = examined_.setup.python->executable;
      // -c would put the working folder on sys.path, which the survey does not count on.
      const auto script =
          "import sys; sys.path[:1] = [p for p in sys.path[:1] if p]; exec(compile(sys.argv.pop(1), "
          "'cuwhy-probe', 'exec'))";
      Command command{python,
                      {python, "-B", "-c", script, std::string(launch_files()[0].bytes), framework},
                      examined_.input.variables};
      append(command.arguments, arguments);
      command.variables.try_emplace("XLA_PYTHON_CLIENT_PREALLOCATE", "false");
      const auto result = capture(command, options_.limit);
      if (result && result->ending.status == no_such_step) step.reason = Reason::not_offered;
      if (result && result->ending.succeeded()) step.outcome = Outcome::passed;
      if (step.outcome != Outcome::passed && step.reason == Reason::none) record_failure(step, result);
    }
    probed_.steps.push_back(step);
    return step.outcome == Outcome::passed;
  }

  void record_failure(Step& step, const Result<Captured>& result) {
    step.outcome = Outcome::failed;
    step.reason = Reason::status;
    if (!result) {
      step.said = result.error().message;
      return;
    }
    const auto printed = result->output + '\n' + result->errors;
    const auto lines = words(printed, "\r\n");
    step.said = lines.empty() ? "" : lines.back().substr(0, 300);
    const auto& ending = result->ending;
    // Windows has no signals: a crash is a status with its top bits set.
    std::tie(step.reason, step.number) =
        ending.timed_out     ? std::pair<Reason, std::int64_t>(Reason::timeout, options_.limit.count())
        : ending.signal != 0 ? std::pair<Reason, std::int64_t>(Reason::signal, ending.signal)
                             : std::pair<Reason, std::int64_t>(
                                   ending.status < 0 ? Reason::crash : Reason::status, ending.status);
    PasteReader reader;
    reader.feed(printed);
    for (auto& symptom : reader.finish().value_or(Setup{}).symptoms) {
      symptom.witnessed = true;
      symptom.where = {Location::Kind::step, step.name};
      if (find_by(probed_.symptoms, &Symptom::text, symptom.text) == nullptr)
        probed_.symptoms.push_back(std::move(symptom));
    }
  }

  const Examined& examined_;
  const ProbeOptions& options_;
  Probed probed_;
};

}  // namespace

Result<Probed> probe(const Examined& examined, const ProbeOptions& options) {
  if (!examined.setup.python)
    return fail(format("probe works through a Python. For any other program, use `cuwhy {} PROGRAM`",
                       runs_on_windows() ? "check" : "trace --"));
  return Prober(examined, options).run();
}

void report_unexplained(const Probed& probed, Diagnosis& diagnosis) {
  const auto* failed = find_by(probed.steps, &Step::outcome, Outcome::failed);
  if (failed == nullptr || diagnosis.has_error()) return;
  std::erase_if(diagnosis.verdicts,
                [](const Verdict& it) { return it.finding.cause() == cause::undetermined; });
  diagnosis.verdicts.insert(diagnosis.verdicts.begin(), {{.kind = kind::step_fails,
                                                          .confidence = Confidence::possible,
                                                          .subject = "framework",
                                                          .detail = *failed,
                                                          .framework = failed->framework}});
}

}  // namespace cuwhy
