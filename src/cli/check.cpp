#include "cli/commands.hpp"
#include "cli/manifests.hpp"
#include "cli/output.hpp"
#include "cli/subject.hpp"
#include "cli/targets.hpp"
#include "report/declaration.hpp"
#include "report/text.hpp"

namespace cuwhy {
namespace {

Result<int> check_process(const Options& options) {
  if (runs_on_windows())
    return fail("--pid reads /proc, which Windows does not have. Name the process's Python as the target");
  const auto machine = open_machine(options);
  const auto seen = machine ? observe_process(*machine->files, options.pid) : fail(machine.error());
  const auto observed =
      seen ? diagnose_observed(*machine->files, *machine->surveyor, machine->input, *seen, {})
           : fail(seen.error());
  if (!observed) return fail(observed.error());
  return deliver(options, *observed, Stream::output);
}

// One that cannot be read does not keep the others from being judged.
Result<int> check_files(Options options) {
  if (options.json || options.html || options.markdown)
    return fail("--json, --html and --markdown report on one target at a time");
  auto files = options.names;
  files.insert(files.begin(), options.target);
  std::string text;
  int status = no_error;
  for (const auto& file : files) {
    options.target = file;
    const auto diagnosis =
        names_manifest(options)
            ? diagnose_manifest(options)
            : fail(format("{}: it is no dependency file or Dockerfile, and only those are taken {}", file,
                          options.annotate ? "with --annotate" : "several at a time"));
    if (!diagnosis) tell(diagnosis.error().message);
    status = std::max(status, !diagnosis ? could_not_work : diagnosis->has_error() ? error_found : no_error);
    if (!diagnosis) continue;
    const auto report = report_of(*diagnosis);
    text += options.annotate
                ? diagnosis_annotations(report)
                : (text.empty() ? "" : "\n") + diagnosis_text(report, terminal_for(options), options.all);
  }
  return deliver(options, text, status);
}

std::optional<Result<int>> explain_instead(const Options& options) {
  return as_explanation(options).and_then(explain_known_error);
}

}  // namespace

Result<int> check_command(const Options& options) {
  if (options.annotate || !options.names.empty()) {
    const auto explained = explain_instead(options);
    return explained ? *explained : check_files(options);
  }
  if (options.pid > 0) return check_process(options);
  const auto diagnosis = diagnose_target(options, options.html ? Input::Depth::copies : Input::Depth::loads);
  if (diagnosis) return deliver(options, report_of(*diagnosis));
  if (const auto explained = explain_instead(options)) return *explained;
  if (options.target.contains(' ') && !options.target.contains('/') && !names_something(options.target))
    return fail(
        "that is no file, and no error message that cuwhy knows. Give `cuwhy explain` the whole output");
  return fail(diagnosis.error());
}

}  // namespace cuwhy
