#include "apply/dry_run.hpp"
#include "apply/journal.hpp"
#include "base/lists.hpp"
#include "base/path.hpp"
#include "base/utf8.hpp"
#include "base/windows_drive.hpp"
#include "diagnose/diagnose.hpp"
#include "forecast/judge.hpp"
#include "fuzz/archive.hpp"
#include "fuzz/targets.hpp"
#include "manifest/project.hpp"
#include "packaging/record.hpp"
#include "paste/paste.hpp"
#include "plan/plan.hpp"
#include "prove/examine.hpp"
#include "redact/redact.hpp"
#include "report/comparison.hpp"
#include "report/declaration.hpp"
#include "report/html.hpp"
#include "report/json.hpp"
#include "report/markdown.hpp"
#include "report/text.hpp"
#include "setup/completion.hpp"
#include "setup/snapshot.hpp"
#include "survey/windows/from_linux.hpp"

namespace cuwhy::fuzz {
namespace {

void show(std::string_view report) {
  const auto is_plain = [](char c) { return c >= ' ' && c <= '~'; };
  for (const auto line : split(report, "\n"))
    promise(std::ranges::all_of(line, is_plain) || printable(line) == line, "no report steers a terminal");
}

void show_page(std::string_view page) {
  show(page);
  promise(!page.contains("<script"), "no input becomes markup");
}

void show_reports(const Diagnosis& diagnosis) {
  const auto& setup = diagnosis.setup;
  const auto& verdicts = diagnosis.verdicts;
  promise(std::ranges::is_sorted(verdicts, {}, [](const Verdict& it) { return it.finding.severity; }),
          "errors come first");
  for (const auto& verdict : verdicts)
    promise(find_cause(verdict.finding.cause()) != nullptr, "a finding has a cause from the catalog");
  const Terminal terminal{.width = 80};
  const auto report = word(diagnosis);
  for (const auto& account : report.accounts)
    promise(!account.summary.empty() || account.finding.kind == kind::gap, "a finding has words");
  show(diagnosis_text(report, terminal));
  show(plans_text(report, {}, terminal));
  auto posted = report;
  redact(posted, Identity());
  show(diagnosis_markdown(posted));
  show(diagnosis_json(report));
  show_page(diagnosis_html(posted));
  show(tree_text(setup, terminal));
  for (const auto* library : {"cudnn", "ptxas"})
    show(which_text(setup, searches_for(setup, library), terminal));
}

void compare_with_nothing(Setup setup) {
  Comparer comparer;
  auto name = setup.host.name;
  comparer.add(std::move(name), "this", std::move(setup));
  comparer.add("node1", "that", {});
  ComparisonReport comparison{comparer.finish()};
  for (const auto& group : comparison.comparison.groups) comparison.reports.push_back(word(group.diagnosis));
  show(comparison_text(comparison, {}));
  show(comparison_json(comparison));
  show_page(comparison_html(comparison));
}

}  // namespace

void metadata(std::string_view bytes) {
  auto files = unpack(bytes);
  Input input{.target = "/env",
              .variables = {{"HOME", "/home/user"}, {"LD_LIBRARY_PATH", "/opt/old/lib"}},
              .is_live = false};
  if (holds_windows(*files)) {
    files = windows_drive(std::move(files));
    input = as_windows_input({.target = "C:/env/venv", .is_live = false}, *files, "/drive");
  }
  Surveyor surveyor(*files);
  const auto examined = examine(surveyor, input);
  if (!examined) return promise(!examined.error().message.empty(), "a refusal has a reason");
  show_reports(prescribe(surveyor, *examined));
  promise(read_snapshot(write_snapshot(examined->setup)).has_value(), "a snapshot that is written opens");
}

void paste(std::string_view bytes) {
  // One input in sixteen lies deep in a long log, which is read in another way.
  static const std::string blank = replace_all(std::string(600, '\n'), "\n", std::string(1000, ' ') + '\n');
  const auto padding = bytes.size() % 16 == 0 ? std::string_view(blank) : "";
  PasteReader reader;
  for (const auto piece : {padding, bytes, padding.substr(0, 70'000)}) reader.feed(piece);
  auto setup = reader.finish();
  if (!setup) return promise(!setup.error().message.empty(), "a refusal has a reason");
  complete_hardware(*setup);
  show_reports(plan(*setup, diagnose(*setup)));
}

void snapshot(std::string_view bytes) {
  auto setup = read_snapshot(bytes);
  if (!setup) return promise(!setup.error().message.empty(), "a refusal has a reason");
  complete_hardware(*setup);
  show_reports(plan(*setup, diagnose(*setup)));
  compare_with_nothing(*setup);
  redact(*setup, Identity());
}

void journal(std::string_view bytes) {
  Journal read{.prefix = "/nonexistent", .folder = ".cuwhy/1"};
  for (const auto reader : {read_pip_report, read_conda_report, read_uv_report, read_uv_text}) {
    const auto announced = reader(bytes);
    promise(announced || !announced.error().message.empty(), "a refusal has a reason");
  }
  const auto files = parse_record(bytes);
  for (const auto& file : files) promise(!file.path.empty(), "a file has a path");
  const auto is_odd = [](std::string_view path) { return path.size() % 2 == 1; };
  promise(
      std::ssize(parse_record(bytes, is_odd)) == std::ranges::count_if(files, is_odd, &RecordedFile::path),
      "passing over some files loses no other");
  const auto parsed = parse_journal(bytes, read);
  if (!parsed) return promise(!parsed.error().message.empty(), "a refusal has a reason");
  promise(read.state <= Journal::State::applied, "a journal's state is a known one");
  auto paths = read.stores();
  for (const auto* entries : {&read.files, &read.neighbours}) {
    for (const auto& [path, entry] : *entries) append(paths, {path, entry.kept.empty() ? path : entry.kept});
  }
  for (const auto& path : paths) {
    const auto as_the_kernel_reads_it = join_path("/env", path.substr(0, path.find('\0')));
    promise(tidy_path(as_the_kernel_reads_it).starts_with("/env/"), "undo stays inside the environment");
  }
}

void manifests(std::string_view bytes) {
  const auto files = unpack(bytes);
  Documents documents(*files);
  Destination destination{.machine = {.host = {.system = Host::System::linux_gnu, .machine = "x86_64"}}};
  promise(assume_hardware(destination.machine, "550.54.15", "RTX 4090").has_value(), "the machine is known");
  std::ignore = read_named_machines(documents, "/");
  for (const auto& name : files->list("/").value_or(Strings{})) {
    const auto format = manifest_format(documents, '/' + name);
    if (!format) continue;
    const FileQuestion question{
        .path = '/' + name, .format = *format, .usual_python = [] { return std::nullopt; }};
    const auto diagnosis = judge_file(documents, question, {destination});
    if (!diagnosis) return promise(!diagnosis.error().message.empty(), "a refusal has a reason");
    show_reports(*diagnosis);
    return show(diagnosis_annotations(word(*diagnosis)));
  }
}

}  // namespace cuwhy::fuzz
