#include "base/compressed.hpp"
#include "base/utf8.hpp"
#include "cli/activity.hpp"
#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "cli/subject.hpp"
#include "paste/paste.hpp"
#include "setup/completion.hpp"
#include "setup/snapshot.hpp"

namespace cuwhy {
namespace {

// A text, or a snapshot that someone has posted in place of one. `start` gets its beginning.
Result<Setup> read_report(const Options& options, const std::string& path, std::string& start) {
  PasteReader reader;
  bool is_snapshot = false;
  const auto take = [&](std::string_view piece) {
    constexpr std::size_t searched = 256U << 10U;
    if (is_snapshot || start.size() < searched) {
      append_without_nuls(start, piece);
      is_snapshot = is_snapshot || looks_like_snapshot(start);
    }
    return is_snapshot ? start.size() <= largest_snapshot : reader.feed(piece);
  };
  std::optional<Activity> activity;
  if (path != "-") activity.emplace("reading the text");
  if (!options.text.empty()) {
    take(options.text);
  } else if (const auto read = read_unpacked(path, take); !read) {
    return fail(read.error());
  }
  start = to_text(start);
  return is_snapshot ? open_snapshot(options, start) : reader.finish();
}

Result<int> explain(const Options& options, Setup setup, const std::string& start) {
  const auto answer = [&](const Diagnosis& diagnosis) {
    return options.markdown || options.html
               ? post(options, report_of(diagnosis), looks_like_snapshot(start) ? "" : start)
               : deliver(options, report_of(diagnosis));
  };
  if (!options.here) {
    if (const auto assumed = assume_hardware(setup, options.driver, options.gpu); !assumed)
      return fail(assumed.error());
    return answer(diagnose_elsewhere(options, setup));
  }
  const auto machine = open_machine(options);
  const auto examined = machine ? examine(*machine->surveyor, machine->input, setup.symptoms, setup.story)
                                : fail(machine.error());
  if (!examined) return fail(examined.error());
  return answer(prescribe(*machine->surveyor, *examined));
}

}  // namespace

Result<int> explain_command(const Options& options) {
  const auto path = !options.text.empty() ? "the text" : options.subject.empty() ? "-" : options.subject;
  if (path == "-" && is_terminal(Stream::input))
    tell(format("paste the text, then press {}", runs_on_windows() ? "Ctrl-Z and Enter" : "Ctrl-D"));
  std::string start;
  auto setup = read_report(options, path, start);
  if (!setup) return fail(format("{}: {}", path == "-" ? "standard input" : path, setup.error().message));
  return explain(options, *std::move(setup), start);
}

std::optional<Result<int>> explain_known_error(const Options& options) {
  std::string start;
  auto setup = read_report(options, options.subject, start);
  if (!setup || setup->symptoms.empty()) return std::nullopt;
  return explain(options, *std::move(setup), start);
}

}  // namespace cuwhy
