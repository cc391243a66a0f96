#include "cli/grammar.hpp"

#include "base/format.hpp"
#include "catalog/frameworks.hpp"
#include "cli/usage.hpp"

namespace cuwhy {
namespace {

constexpr auto description =
    "Tells why JAX, PyTorch or TensorFlow cannot use your NVIDIA GPU, and plans a fix for the whole "
    "environment.";

constexpr auto target_help =
    "An environment's folder or name, an interpreter, a job script, a kernel.json, a program or library, a "
    "dependency file, a Dockerfile, a container image, or a snapshot (default: the python on PATH)";

CommandUsage usage_of(const CLI::App& command) {
  CommandUsage usage{.name = command.get_name(),
                     .help = command.get_description(),
                     .launches = launches_command(command.get_name())};
  for (const auto* option : command.get_options()) {
    Parameter parameter{.help = option->get_description(),
                        .required = option->get_required(),
                        .repeats = option->get_items_expected_max() > 1};
    for (const auto& name : option->get_snames()) parameter.names.push_back("-" + name);
    for (const auto& name : option->get_lnames()) parameter.names.push_back("--" + name);
    if (option->get_items_expected_max() > 0)
      parameter.value = parameter.names.empty() ? option->get_name() : option->get_type_name();
    (parameter.names.empty() ? usage.operands : usage.options).push_back(std::move(parameter));
  }
  return usage;
}

std::string generated(std::string_view kind) {
  const CommandLine line;
  const auto& app = line.app;
  Usage usage{.program = usage_of(app)};
  for (const auto* command : app.get_subcommands({})) usage.commands.push_back(usage_of(*command));
  if (kind == "man") return manual_page(usage);
  return kind == "bash" ? bash_completion(usage) : zsh_completion(usage);
}

class Grammar {
 public:
  Grammar(CLI::App& app, Options& options) : app_(app), options_(options) {}

  void define(const std::function<bool(std::string_view)>& is_wanted) {
    app_.set_version_flag("-V,--version", "cuwhy " CUWHY_VERSION);
    // It ends the parse as --version does, which adds the last newline.
    const auto generate = [](const std::string& kind) {
      throw CLI::CallForVersion(std::string(trim(generated(kind))), no_error);
    };
    app_.add_option_function<std::string>("--generate", generate,
                                          "Write the manual page, or completions for a shell")
        ->check(CLI::IsMember({"man", "bash", "zsh"}).description(""))
        ->type_name("man|bash|zsh");
    app_.require_subcommand(1);
    app_.footer(
        "With no command, `check` is meant. Exit status: 0 no error found, 1 an error found, 2 cuwhy could "
        "not do its job.");
    for (const auto& command : commands()) {
      auto& sub = *app_.add_subcommand(command.name, command.help);
      if (!is_wanted(command.name)) continue;
      if (command.reports) reports(sub);
      if (command.add_options != nullptr) (this->*command.add_options)(sub);
    }
  }

 private:
  struct Subcommand {
    const char* name;
    const char* help;
    void (Grammar::*add_options)(CLI::App&);
    bool reports = true;
  };

  static std::vector<Subcommand> commands() {
    return {
        {"check", "Diagnose this machine, and give a fix", &Grammar::check_options},
        {"which", "List every copy of a library in search order, and why each wins or loses",
         &Grammar::which_options},
        {"tree", "Show all that would load, dlopen included", &Grammar::surveys},
        {"explain", "Diagnose pasted text: a log, a traceback, a whole bug report",
         &Grammar::explain_options},
        {"causes", "Explain a cause, or list them all", &Grammar::causes_options},
        {"run", "Launch a command with one coherent set of libraries, changing nothing",
         &Grammar::run_options, false},
        {"trace", "Launch a command, record what really loads, and diagnose that", &Grammar::launches},
        {"probe", "Do real work on the GPU, library by library", &Grammar::probe_options},
        {"fix", "List the plans for the whole environment; apply the best, or undo it",
         &Grammar::fix_options},
        {"suggest", "Name the newest releases that work together on this machine", &Grammar::suggest_options},
        {"snapshot", "Write this machine's state as one file that is safe to post",
         &Grammar::snapshot_options},
        {"compare", "Find what differs and matters, between two machines or across a cluster",
         &Grammar::compare_options},
        {"mcp", "Serve check, explain, suggest and the plans to a coding agent; it changes nothing", nullptr,
         false}};
  }

  void reports(CLI::App& sub) {
    sub.add_flag("--json", options_.json, "Report as JSON");
    sub.add_option("-o,--output", options_.output,
                   "Write the report to a file, in the form that its name ends in")
        ->type_name("FILE");
  }

  void hardware(CLI::App& sub) {
    sub.add_option("--driver", options_.driver, "Judge for a machine with this driver, such as 535.129.03")
        ->type_name("VERSION");
    sub.add_option("--gpu", options_.gpu,
                   "Judge for this GPU, such as sm_80 or A100, or for each of a list, such as V100,H100")
        ->type_name("GPU");
  }

  CLI::Option* settings(CLI::App& sub) {
    return sub.add_option("--env", options_.settings, "Judge with this variable set; it can be repeated")
        ->allow_extra_args(false)
        ->type_name("NAME=VALUE");
  }

  void posts(CLI::App& sub) {
    sub.add_flag("--html", options_.html, "Report as one self-contained page")->excludes("--json");
    sub.add_flag("--markdown", options_.markdown, "Report as a reply for an issue thread")
        ->excludes("--json", "--html");
  }

  void no_redact(CLI::App& sub) {
    sub.add_flag(
        "--no-redact", options_.no_redact,
        "In what is for posting, keep the user's name, the home folder, the host's name and the GPUs' UUIDs");
  }

  void all(CLI::App& sub) {
    sub.add_flag("--all", options_.all, "Show every fix, and not only the best two");
  }

  void imports(CLI::App& sub) {
    sub.add_option("--imports", options_.imports,
                   "The frameworks that the program uses, in order (default: each alone and each pair)")
        ->delimiter(',')
        ->allow_extra_args(false)
        ->type_name("A,B");
  }

  void surveys(CLI::App& sub) {
    sub.add_option("TARGET", options_.target, target_help)->type_name("");
    sub.add_option("--root", options_.root, "Look inside an unpacked image; TARGET is a path in it")
        ->type_name("DIR");
    sub.add_option("--inside", options_.inside, "With an image as TARGET, the environment or program in it")
        ->excludes("--root")
        ->type_name("PATH");
    sub.add_option("--platform", options_.platform,
                   "For a dependency file, or of an image for several: such as linux/arm64 or windows")
        ->type_name("PLATFORM");
    hardware(sub);
    imports(sub);
    settings(sub);
    sub.add_flag("--compile", options_.compile, "Also judge whether an extension can be built here");
  }

  void python_of_file(CLI::App& sub) {
    sub.add_option("--python", options_.python, "Resolve a dependency file for this Python, such as 3.11")
        ->type_name("VERSION");
  }

  void launches(CLI::App& sub) {
    sub.add_option("--target", options_.target,
                   "The environment or program that the command will run, where cuwhy cannot tell")
        ->type_name("TARGET");
    hardware(sub);
    imports(sub);
    settings(sub);
    sub.footer(format("The command follows the options: cuwhy {} [OPTIONS] -- COMMAND [ARGUMENT...]",
                      sub.get_name()));
  }

  void check_options(CLI::App& check) {
    surveys(check);
    python_of_file(check);
    check.add_option("FILE", options_.names, "More dependency files or Dockerfiles, each judged by itself")
        ->type_name("");
    check.add_option("--pid", options_.pid, "Diagnose a running process, from its own variables and maps")
        ->check(CLI::PositiveNumber.description(""))
        ->excludes("--root", "--env")
        ->type_name("N");
    posts(check);
    check
        .add_flag("--annotate", options_.annotate,
                  "For files, report as annotations in a workflow of GitHub's")
        ->excludes("--json", "--html", "--markdown");
    no_redact(check);
    all(check);
  }

  void which_options(CLI::App& which) {
    which.add_option("LIBRARY", options_.subject, "Such as cudnn, libcublas.so.12 or ptxas")
        ->required()
        ->type_name("");
    surveys(which);
  }

  void explain_options(CLI::App& explain) {
    explain
        .add_option("FILE", options_.subject, "A text, a notebook or a snapshot (default: standard input)")
        ->type_name("");
    posts(explain);
    explain.add_flag("--here", options_.here, "The text comes from this machine: check it too");
    explain.add_option("--target", options_.target, "With --here, the environment to check")
        ->needs("--here")
        ->type_name("TARGET");
    explain.add_option("--root", options_.root, "With --here, an unpacked image to look inside")
        ->needs("--here")
        ->type_name("DIR");
    no_redact(explain);
    all(explain);
    hardware(explain);
    settings(explain)->needs("--here");
  }

  void causes_options(CLI::App& causes) {
    causes.add_option("ID", options_.subject, "Such as library-shadowed")->type_name("");
    causes.add_flag("--markdown", options_.markdown, "Write the manual's page of causes")
        ->excludes("--json", "ID");
  }

  void run_options(CLI::App& run) {
    run.add_option("--use", options_.use, "Take a library from this folder, such as cudnn=/opt/cudnn/lib")
        ->allow_extra_args(false)
        ->type_name("LIBRARY=DIR");
    launches(run);
  }

  void probe_options(CLI::App& probe) {
    probe
        .add_option("TARGET", options_.target,
                    "An environment's folder or an interpreter (default: the python on PATH)")
        ->type_name("");
    probe.add_option("--timeout", options_.timeout, "The limit for each step (default: 120)")
        ->check(CLI::PositiveNumber.description(""))
        ->type_name("SECONDS");
    hardware(probe);
    imports(probe);
    settings(probe);
  }

  void fix_options(CLI::App& fix) {
    surveys(fix);
    python_of_file(fix);
    fix.add_flag("--apply", options_.apply, "Carry out the best plan that can be made to last")
        ->excludes("--root");
    fix.add_flag("--undo", options_.undo, "Restore the state before the last --apply")
        ->excludes("--apply", "--root");
    fix.add_flag("--no-install", options_.no_install,
                 "With --apply, take only a plan that changes no package")
        ->needs("--apply");
    fix.add_flag("-y,--yes", options_.yes, "Do not ask");
    fix.add_option("--keep", options_.keep, "A package, framework or library that must not change")
        ->delimiter(',')
        ->allow_extra_args(false)
        ->type_name("NAME");
  }

  void suggest_options(CLI::App& suggest) {
    suggest
        .add_option("FRAMEWORK", options_.names,
                    framework_ids() + "; or a GPU package, such as torchvision, vllm, flash-attn or xgboost")
        ->required()
        ->type_name("");
    hardware(suggest);
    settings(suggest);
    suggest
        .add_option("--python", options_.python, "For this Python, such as 3.11 (default: the one on PATH)")
        ->type_name("VERSION");
    suggest.add_option("--cuda", options_.cuda, "A CUDA toolkit that must stay, such as 11.2")
        ->type_name("VERSION");
    suggest.add_option("--cudnn", options_.cudnn, "A cuDNN that must stay, such as 8.0.5")
        ->type_name("VERSION");
    suggest.add_option("--root", options_.root, "For an unpacked image")->type_name("DIR");
  }

  void snapshot_options(CLI::App& snapshot) {
    surveys(snapshot);
    snapshot.add_option("--name", options_.name, "A label for it, as `compare` shows it")->type_name("NAME");
    no_redact(snapshot);
    snapshot.add_flag("--schema", options_.schema, "Write the format's JSON Schema instead");
  }

  void compare_options(CLI::App& compare) {
    compare
        .add_option("SNAPSHOT", options_.names,
                    "Files, folders of them, or - for standard input (the default)")
        ->type_name("");
    compare.add_flag("--html", options_.html, "Report as one self-contained page")->excludes("--json");
    compare
        .add_flag("--slurm", options_.slurm,
                  "Survey the nodes through srun; options that cuwhy does not know are srun's")
        ->excludes("SNAPSHOT");
    compare.add_option("--target", options_.target, "With --slurm, the environment to check on each node")
        ->needs("--slurm")
        ->type_name("TARGET");
    compare.add_option("--timeout", options_.timeout, "With --slurm, the limit for each node (default: 60)")
        ->check(CLI::PositiveNumber.description(""))
        ->type_name("SECONDS");
    no_redact(compare);
    hardware(compare);
  }

  CLI::App& app_;
  Options& options_;
};

}  // namespace

CommandLine::CommandLine() : app(description, "cuwhy") {
  Grammar(app, options).define([](std::string_view) { return true; });
}

CommandLine::CommandLine(const Strings& arguments) : app(description, "cuwhy") {
  Grammar(app, options).define([&](std::string_view name) {
    return name == "check" || has(arguments, name);
  });
}

}  // namespace cuwhy
