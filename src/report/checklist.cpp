#include "report/checklist.hpp"

#include "base/lists.hpp"
#include "diagnose/checklist.hpp"
#include "report/declaration.hpp"
#include "report/phrases.hpp"
#include "report/wording.hpp"

namespace cuwhy {
namespace {

struct Excuse {
  std::string brief, full;
};

std::string_view brief_gap(Gap::Kind kind) {
  using enum Gap::Kind;
  return kind == unreadable                                         ? "unreadable"
         : kind == dangling                                         ? "a dead link"
         : kind == smi_absent                                       ? "not found"
         : is_one_of(kind, smi_unstartable, smi_silent, smi_failed) ? "it fails"
                                                                    : "see the note";
}

std::string line_excuse(const Unfollowed& line) {
  using enum Unfollowed::Reason;
  const auto what = line.variable == "PATH" ? "which Python starts" : line.variable;
  switch (line.reason) {
    case output: return format("{} depends on a command's output", what);
    case condition: return format("{} depends on a condition that is not known here", what);
    case value: return format("{} depends on a value that only the job will have", what);
    case file:
      return format("it names a file or an environment that cannot be read here, which may change {}", what);
    case syntax: return "cuwhy cannot read this statement, which may change any variable";
    case length: return "the script is too long or too deep to follow from here";
    case command: return format("its command was not found or cannot be followed, so {} is not known", what);
    case no_modules: return "this shell has no module system to ask what the line would set";
    case no_conda:
      return "conda's shell function is not set up before this line, which then fails in a job; source "
             "conda.sh first";
    case elsewhere:
      return "it starts the work in a container or an environment that cuwhy cannot enter from here";
    case other_start: return "it starts another Python, or the same with other variables";
  }
  std::unreachable();
}

Excuse excuse_for(const Unchecked& it) {
  using enum Unchecked::Why;
  switch (it.why) {
    case gap: return {std::string(brief_gap(it.gap.kind)), std::string(trim(gap_sentence(it.gap), "."))};
    case no_driver: return {"none seen", "no driver was seen; give --driver to judge for one"};
    case no_gpu: return {"none seen", "no GPU was seen; give --gpu to judge for one"};
    case unknown_gpu: return {"unknown model", "its compute capability is not known"};
    case assumed: return {"assumed", "it was named by a flag, and not looked at"};
    case version_unreadable:
      return {"no readable version", it.path.empty() ? "its version cannot be read"
                                                     : format("the version of {} cannot be read", it.path)};
    case build_unknown: return {"unknown build", "which CUDA it was built for could not be read"};
    case no_record: return {"no record", "its installer's record is missing or cannot be read"};
    case files_hidden: return {"unreadable", "some of its files cannot be read"};
    case files_not_found:
      return {"files not found", "its compiled modules, or its framework's, were not found"};
    case not_judged:
      return {"optional", "its modules for the GPU would not load, and it seems to do without them"};
    case not_chosen: return {"not in --imports", "it is not among the imports"};
    case not_followed: return {"not followed", line_excuse(it.line)};
    case list_partial: return {"partial list", "only some of the installed packages are known"};
    case hearsay:
      return {"only a text", "only the text was read; `cuwhy check` on that machine reads the files"};
    case not_installed:
      return {"not installed",
              "only what is asked for was read; `cuwhy check` reads the environment once it is there"};
    case blank: return {word(it.blank).brief, word(it.blank).full};
    case not_built: return {"", "give --compile to judge whether extensions can be built here"};
  }
  std::unreachable();
}

// "a, b, c and 4 more"
std::string brief_list(Strings names, std::size_t most) {
  const auto rest = names.size() > most + 1 ? format(" and {} more", names.size() - most) : "";
  if (!rest.empty()) names.resize(most);
  return join(names, ", ") + rest;
}

}  // namespace

void word_checklist(const Setup& setup, Report& report) {
  constexpr std::size_t most_checked = 12;
  constexpr std::size_t most_unchecked = 8;
  const auto list = checklist(setup);
  const auto gpus = visible_gpus(setup).size();
  report.checked = list.checked;
  Strings checked;
  for (const auto& what : list.checked)
    checked.push_back(what == "driver" ? "the driver"
                      : what == "gpu"  ? format("{} GPU{}", gpus, gpus == 1 ? "" : "s")
                                       : what);
  Strings unchecked;
  for (auto it : list.unchecked) {
    if (it.why == Unchecked::Why::blank) it.what = word(it.blank).what;
    if (find_by(report.unchecked, &Omission::what, it.what) != nullptr) continue;
    const auto [brief, full] = excuse_for(it);
    const auto name = it.what == "driver" ? "the driver"
                      : it.what == "gpu"  ? "the GPU"
                                          : brief_path(setup, it.what);
    unchecked.push_back(brief.empty() ? name : format("{} ({})", name, brief));
    report.unchecked.push_back({it.what, full});
    report.has_blind_spot = report.has_blind_spot || it.is_blind_spot();
  }
  report.closing = format("Checked: {}.", checked.empty() ? "nothing" : brief_list(checked, most_checked));
  if (!unchecked.empty())
    report.closing += format(" Not checked: {}.", brief_list(unchecked, most_unchecked));
}

}  // namespace cuwhy
