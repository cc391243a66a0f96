// cuwhy(1), in the macros of man(7).
#include "base/format.hpp"
#include "catalog/causes.hpp"
#include "cli/usage.hpp"

namespace cuwhy {
namespace {

constexpr auto manual_opening = R"(.TH CUWHY 1 "" "cuwhy )" CUWHY_VERSION R"(" "User Commands"
.nh
.ad l
.SH NAME
cuwhy \- tell why JAX, PyTorch or TensorFlow cannot use an NVIDIA GPU
.SH SYNOPSIS
\fBcuwhy\fR [\fICOMMAND\fR] [\fIOPTION\fR...] [\fIARGUMENT\fR...]
.SH DESCRIPTION
\fBcuwhy\fR follows the loader file by file, reads versions from the libraries' bytes, names one cause,
and plans a fix for the whole environment.
With no command, \fBcheck\fR is meant.
)";

constexpr auto manual_closing = R"(.SH EXIT STATUS
0 if no error is found, 1 if one is, and 2 if \fBcuwhy\fR could not do its job.
\fBrun\fR and \fBtrace\fR give the status of the command that they launch.
.SH EXAMPLES
.nf
cuwhy \-\-driver 535.129.03 \-\-gpu A100
python train.py 2>&1 | cuwhy explain \-\-here
cuwhy run \-\- python train.py
cuwhy fix \-\-apply
.fi
.SH SEE ALSO
\fBld.so\fR(8), \fBrtld\-audit\fR(7), \fBnvidia\-smi\fR(1)
)";

std::string roff(std::string_view text) {
  const auto escaped = replace_all(replace_all(text, "\\", "\\e"), "-", "\\-");
  return text.starts_with('.') || text.starts_with('\'') ? "\\&" + escaped : escaped;
}

std::string roff_bold(std::string_view text) {
  return format("\\fB{}\\fR", roff(text));
}

std::string roff_italic(std::string_view text) {
  return format("\\fI{}\\fR", roff(text));
}

std::string roff_entry(std::string_view term, std::string_view text) {
  return format(".TP\n{}\n{}.\n", term, roff(trim(text, ".")));
}

std::string synopsis_of(const CommandUsage& command) {
  Strings pieces = {roff_bold("cuwhy " + command.name), format("[{}...]", roff_italic("OPTION"))};
  for (const auto& operand : command.operands) {
    const auto name = roff_italic(operand.value) + (operand.repeats ? "..." : "");
    pieces.push_back(operand.required ? name : format("[{}]", name));
  }
  if (command.launches)
    pieces.push_back(
        format("{} {} [{}...]", roff_bold("--"), roff_italic("COMMAND"), roff_italic("ARGUMENT")));
  return join(pieces, " ");
}

std::string roff_parameters(const CommandUsage& command) {
  std::string text;
  for (const auto& operand : command.operands) text += roff_entry(roff_italic(operand.value), operand.help);
  for (const auto& option : command.options) {
    Strings names;
    for (const auto& name : option.names) names.push_back(roff_bold(name));
    const auto value = option.value.empty() ? "" : ' ' + roff_italic(option.value);
    text += roff_entry(join(names, ", ") + value, option.help);
  }
  return text;
}

}  // namespace

std::string manual_page(const Usage& usage) {
  std::string page =
      format("{}.SH OPTIONS\n{}.SH COMMANDS\n", manual_opening, roff_parameters(usage.program));
  for (const auto& command : usage.commands) {
    page += format(".SS {}\n{}\n.PP\n{}.\n{}", command.name, synopsis_of(command), roff(command.help),
                   roff_parameters(command));
  }
  page += ".SH CAUSES\nA finding names one of these, and \\fBcuwhy causes\\fR \\fIID\\fR explains it.\n";
  for (const auto& cause : causes()) page += roff_entry(roff_bold(cause.id), cause.title);
  return page + manual_closing;
}

}  // namespace cuwhy
