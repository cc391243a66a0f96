// A shell that knows modules, conda and launchers, and notes who sets each variable and what is started.
#pragma once

#include "setting/excerpts.hpp"
#include "setting/start.hpp"

namespace cuwhy {

// Those whose origins are kept, and whose doubts are told.
const Strings& traced_variables();

bool hides_gpu(const std::string& variable, std::string_view value);
// Those that a login would start with.
Variables login_variables(const Variables& variables);
// A value of a kernel's spec, with the variables in it replaced.
std::string substituted(std::string_view text, const Variables& variables);

// The model has the shell's reasons, in the same order, and then its own.
constexpr Unfollowed::Reason reason_of(shell::Doubt::Reason reason) {
  return static_cast<Unfollowed::Reason>(reason);
}
static_assert(reason_of(shell::Doubt::Reason::elsewhere) == Unfollowed::Reason::elsewhere);

class SettingReader final : public shell::Interpreter {
 public:
  // `kind` is given to the lines that it will read.
  SettingReader(const Outset& outset, const Variables& variables, Origin::Kind kind);

  shell::Status perform(const Strings& words);
  void enter_folder(const std::string& folder) { state_.folder = folder; }
  // In a batch job, the scheduler's variables and the script's arguments will have values that are not known
  // here.
  void become_job() { setting_.is_batch_job = true; }
  // Also of entries that a later line removes: another shell may not have come that far.
  void keep_all_origins() { ++guesses_; }
  void set_unknown(const std::string& name, const shell::Place& place) {
    state_.set_exported(name, doubt_at(place));
  }
  void read_with_unknown_arguments(const std::string& path);
  void read_start_up_files(std::string_view shell, bool is_interactive);
  // conda's or a venv.
  void activate(const std::string& prefix);
  // A file of NAME=VALUE lines.
  void read_listed_variables(const std::string& path, Origin::Kind kind);
  void set_from_json(const JsonVariable& variable, const std::string& value, Origin::Kind kind);

  // With the state as it is now.
  Start here() const;
  std::vector<Start> starts();
  const Setting& setting() const { return setting_; }
  std::optional<std::string> find_environment(const std::string& name) const;

 private:
  using Call = shell::Call;
  using Status = shell::Status;
  using Reason = shell::Doubt::Reason;

  // What mamba's hook is taken to print, in place of its function's code.
  static constexpr std::string_view defines_function = "define-function";

  // reader.cpp
  std::optional<Status> intercept(const Call& call) override;
  bool stand_in_for_file(const std::string& path) override;
  void note_change(const std::string& name, const shell::Word* word) override;
  std::optional<std::string> value_there(std::string_view name) override;
  void for_a_while(const std::function<void()>& work) override;
  void note_lost_track(const std::string& mark) override;
  void forget_absent(const std::string& name);
  void note_pieces(const std::string& name, const shell::Word& word, Origin::Kind kind);
  Excerpt excerpt_here(const shell::Word* word, bool is_only_word) const;
  void add_doubts(const std::string& variable, std::string_view value, const Strings& ahead,
                  Setting& setting) const;

  // modules.cpp
  Status run_modules(const Call& call);
  Status run_module(const Call& call);
  void note_modules(const Call& call, const Strings& earlier);

  // origins.cpp
  void become_interactive();

  // conda.cpp
  Status run_conda(const Call& call);
  std::string conda_root(const std::string& program) const;
  std::string conda_settings(const std::string& root) const;
  std::string conda_hook(const Call& call) const;
  Status activate_named(const std::string& name, bool stacks);
  std::string conda_name(const std::string& prefix) const;
  void activate_conda(const std::string& prefix, bool stacks);
  void leave_conda();
  void read_conda_scripts(const std::string& prefix, std::string_view folder);
  std::vector<std::pair<JsonVariable, Origin::Kind>> conda_variables(const std::string& prefix) const;

  // launches.cpp
  Status start(const Call& call) override;
  void in_other_process(const std::function<void()>& work);
  void follow(const Call& call, bool is_launched);
  void follow_env(const Call& call);
  void follow_launcher(const Call& call);
  void follow_shell(const Call& call);
  std::string doubt_at(const shell::Place& place);
  void read_script(const std::string& path);
  void assign_word(const std::string& text, const shell::Word* word);
  void follow_project_tool(const Call& call);
  // `command` is its name or its path.
  void become_shell(std::string_view command);
  void begin_new_shell(Strings arguments);
  // `command` is the shell's name and its options.
  void prepare_shell(const Strings& command);
  void note_start(const Call& call, std::string program, Strings arguments, int rank, bool is_python = true);
  void note_unknown_start(const Call& call, Reason reason);

  const Outset& outset_;
  Origin::Kind kind_;
  Setting setting_;
  bool is_mended_ = false;
  bool has_conda_function_ = false;
  bool exports_conda_function_ = false;
  int module_calls_ = 0;
  Strings files_read_;
  Strings by_modules_;                         // the entries that they have brought
  std::vector<std::pair<int, Start>> starts_;  // with their ranks
};

}  // namespace cuwhy
