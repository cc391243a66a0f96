#include "cli/options.hpp"

#include "base/format.hpp"
#include "base/platform.hpp"
#include "base/utf8.hpp"
#include "cli/grammar.hpp"
#include "cli/spelling.hpp"
#include "cli/targets.hpp"

namespace cuwhy {
namespace {

constexpr auto first_steps = R"(Find out why the GPU does not work here, and how to fix it:
  cuwhy                          the python on PATH; or name an environment
  cuwhy fix --apply              make the repair; --undo takes it back
Make sense of an error, from this machine or another:
  cuwhy slurm-1234.out
  cuwhy "DNN library initialization failed"
Get it right before you install:
  cuwhy suggest jax torch        releases that work together on this machine
  cuwhy requirements.txt --driver 535 --gpu A100

)";

// How many arguments an option of this command takes up; zero if it is not one of its options.
std::size_t option_length(const CLI::App& command, const std::string& argument) {
  const auto* option =
      argument.starts_with('-') ? command.get_option_no_throw(std::string(before(argument, "="))) : nullptr;
  if (option == nullptr) return 0;
  return option->get_items_expected_max() > 0 && !argument.contains('=') ? 2 : 1;
}

// Puts the command first, wherever among the options it stands, or `check` if there is none.
void put_command_first(CLI::App& app, Strings& arguments) {
  const auto& check = *app.get_subcommand("check");
  std::size_t at = 0;
  while (at < arguments.size() && option_length(check, arguments[at]) > 0)
    at += option_length(check, arguments[at]);
  const auto is_command = [&](const CLI::App* it) {
    return at < arguments.size() && it->get_name() == arguments[at];
  };
  if (app.get_subcommands(is_command).empty()) {
    if (arguments.empty() || option_length(app, arguments[0]) == 0)
      arguments.insert(arguments.begin(), "check");
    return;
  }
  std::rotate(arguments.begin(), arguments.begin() + static_cast<std::ptrdiff_t>(at),
              arguments.begin() + static_cast<std::ptrdiff_t>(at) + 1);
}

// Takes out what belongs to another program: the command to launch, or srun's options.
Strings take_foreign_arguments(CLI::App& app, Strings& arguments) {
  const bool launches = launches_command(arguments[0]);
  if (!launches && !(arguments[0] == "compare" && has(arguments, "--slurm"))) return {};
  const auto& command = *app.get_subcommand(arguments[0]);
  Strings own = {arguments[0]};
  Strings foreign;
  for (std::size_t at = 1; at < arguments.size();) {
    const auto rest = arguments.begin() + static_cast<std::ptrdiff_t>(at);
    if (*rest == "--" || (launches && !rest->starts_with('-'))) {
      foreign.insert(foreign.end(), rest + (*rest == "--" ? 1 : 0), arguments.end());
      break;
    }
    const auto length = option_length(command, *rest);
    auto& list = length > 0 || launches ? own : foreign;
    for (auto left = std::max<std::size_t>(length, 1); left > 0 && at < arguments.size(); --left)
      list.push_back(arguments[at++]);
  }
  arguments = own;
  return foreign;
}

// `python -m cuwhy` and no one else passes this, as the first argument, to name its own interpreter.
std::string take_default_target(Strings& arguments) {
  if (arguments.empty() || !arguments[0].starts_with("--default-target=")) return {};
  std::string target(after(arguments[0], "="));
  arguments.erase(arguments.begin());
  return target;
}

// `-o report.html` needs no `--html`.
void take_form_from_output(const CLI::App& command, Options& options) {
  if (options.json || options.html || options.markdown || options.annotate ||
      (options.command == "check" && !options.names.empty() && names_something(options.target)))
    return;
  const auto is_asked = [&](std::string_view ending, const char* flag) {
    return lower(options.output).ends_with(ending) && command.get_option_no_throw(flag) != nullptr;
  };
  options.json = is_asked(".json", "--json");
  options.html = is_asked(".html", "--html") || is_asked(".htm", "--html");
  options.markdown = is_asked(".md", "--markdown") && options.command != "causes";
}

// For a first word that is no command and no target either.
std::optional<std::string> command_meant(CLI::App& app, const std::string& word) {
  Strings commands;
  for (const auto* it : app.get_subcommands({})) commands.push_back(it->get_name());
  if (word.starts_with('-') || word.contains('.') || word.contains('/') || has(commands, word))
    return std::nullopt;
  std::optional<std::string> meant;
  if (is_one_of(word, "doctor", "diagnose", "status", "info")) {
    meant = "check";
  } else if (is_one_of(word, "apply", "undo")) {
    meant = "fix --" + word;
  } else {
    meant = word == "version" ? "--version" : nearest_word(word, commands);
  }
  return meant && !names_something(word) ? meant : std::nullopt;
}

// What to type in place of the first option that the command does not have.
std::string option_advice(const Strings& arguments) {
  if (arguments[0].starts_with('-')) return "";
  const CommandLine line;
  const auto& app = line.app;
  const auto* command = app.get_subcommand(arguments[0]);
  const auto* unknown = first_where(arguments, [&](const std::string& it) {
    return it.size() > 2 && it[0] == '-' && option_length(*command, it) == 0;
  });
  if (unknown == nullptr) return "";
  const std::string typed(before(*unknown, "="));
  Strings known = {"--version"}, owners;
  for (const auto* option : command->get_options()) {
    for (const auto& name : option->get_lnames()) known.push_back("--" + name);
  }
  for (const auto* other : app.get_subcommands({})) {
    if (option_length(*other, typed) > 0) owners.push_back(format("`cuwhy {}`", other->get_name()));
  }
  if (!owners.empty()) return format("{} goes with {}.\n", typed, join_prose(owners, "or"));
  const auto nearest = nearest_word(typed, known);
  return nearest ? format("Did you mean {}?\n", *nearest) : "";
}

int refuse(std::string_view reason, std::string_view advice) {
  std::ignore = write_stream(Stream::errors, format("cuwhy: {}\n{}", printable(reason), advice));
  return could_not_work;
}

// An image, a process and a command to launch each bring a Python of their own.
bool takes_default_target(const Options& options) {
  return options.target.empty() && options.root.empty() && options.pid == 0 &&
         !launches_command(options.command);
}

}  // namespace

std::variant<Options, int> parse_options(Strings arguments) {
  CommandLine line(arguments);
  auto& options = line.options;
  auto& app = line.app;
  const auto default_target = take_default_target(arguments);
  if (!arguments.empty() && arguments[0] == "help") {
    arguments.erase(arguments.begin());
    arguments.emplace_back("--help");
  }
  if (const auto meant = arguments.empty() ? std::nullopt : command_meant(app, arguments[0]))
    return refuse(format("'{}' is no command, file or environment", arguments[0]),
                  format("Did you mean `cuwhy {}`?\n", *meant));
  put_command_first(app, arguments);
  options.rest = take_foreign_arguments(app, arguments);
  options.command = arguments[0];
  try {
    app.parse(Strings(arguments.rbegin(), arguments.rend()));
    take_form_from_output(*app.get_subcommand(options.command), options);
    if (takes_default_target(options)) options.target = default_target;
    return options;
  } catch (const CLI::Success& done) {
    std::ostringstream text;
    if (is_one_of(options.command, "-h", "--help")) text << first_steps;
    app.exit(done, text, text);
    return write_stream(Stream::output, text.str()) ? no_error : could_not_work;
  } catch (const CLI::ParseError& error) {
    const auto help = options.command.starts_with('-') ? "" : options.command + ' ';
    return refuse(error.what(), format("{}Try `cuwhy {}--help`.\n", option_advice(arguments), help));
  }
}

}  // namespace cuwhy
