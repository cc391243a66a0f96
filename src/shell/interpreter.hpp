// Works out what a script would do to its shell, and runs nothing. Where a condition is not known, both ways
// are followed, and what differs afterwards is in doubt. Programs are left to the class that derives from
// this one.
#pragma once

#include <functional>
#include <span>

#include "base/file_system.hpp"
#include "shell/state.hpp"

namespace cuwhy::shell {

struct Place {
  std::string file;
  std::size_t line = 0;

  bool operator==(const Place&) const = default;
};

struct Script {
  std::string file;
  std::string text;
  std::string code;  // what is parsed: the text, a translation or a part of it, in the same lines and columns
  Node root;
  std::optional<Place> stands_at;  // if it is no file's text, but was made up at that place
};

struct Doubt {
  enum class Reason {
    output,
    condition,
    value,
    file,
    syntax,
    length,
    command,
    no_modules,
    no_conda,
    elsewhere
  };

  Reason reason = Reason::value;
  Place place;

  bool operator==(const Doubt&) const = default;
};

// A command with its words expanded.
struct Call {
  Strings words;
  std::vector<const Word*> sources;  // the word that each is the start of, or null

  Call from(std::size_t first) const;
  // Those that are no options, by their places.
  std::vector<std::size_t> operands() const;
  bool has_option(char letter, char sign = '-') const;
};

class Interpreter {
 public:
  Interpreter(const FileSystem& files, State state) : files_(files), state_(std::move(state)) {}
  virtual ~Interpreter() = default;

  // As `source` does. csh's and fish's files are told by their names and first lines.
  void read_file(const std::string& path);
  // As `eval` does.
  void read_text(const std::string& text);
  // Of a builtin or a program, and never of a function.
  Status call(const Call& call);

 protected:
  // Before any function or builtin of that name. Nothing to leave it to those.
  virtual std::optional<Status> intercept(const Call& call) = 0;
  virtual Status start(const Call& call) = 0;
  // True if the file need not be read.
  virtual bool stand_in_for_file(const std::string& path) = 0;
  // After the variable has changed. `word` is null if no assignment in the script's text did it.
  virtual void note_change(const std::string& name, const Word* word) = 0;
  virtual void note_lost_track(const std::string& mark) = 0;
  // What is noted of changes during the work no longer holds after it.
  virtual void for_a_while(const std::function<void()>& work) = 0;
  // Of a variable that is not set here: its value where the script will run.
  virtual std::optional<std::string> value_there(std::string_view name) = 0;

  std::string doubt(Doubt::Reason reason);
  // Anything may have happened here, so every search path may have a new first folder.
  Status lose_track(Doubt::Reason reason);
  Place place_of(std::size_t offset) const;
  Place place() const { return place_of(node_ != nullptr ? node_->span.begin : 0); }

  // As one piece, like the right side of an assignment.
  std::string expand_whole(const Word& word);
  // Of a word that is not in the script.
  std::string expand_elsewhere(const Word& word);
  // Nothing in it reaches this shell, but for its status.
  Status in_subshell(const std::function<void()>& work);
  // What `local` and `declare` set in it is put back.
  void in_function(const std::function<void()>& work);
  Status print(std::string_view text, std::string_view end = "\n");
  std::string path_from_here(std::string_view path) const;
  std::optional<std::string> find_program(std::string_view name) const;

  const FileSystem& files_;
  State state_;
  std::vector<Doubt> doubts_;
  std::shared_ptr<const Script> script_;
  const Node* node_ = nullptr;
  int guesses_ = 0;                    // how many unknown conditions the present command lies under
  std::optional<std::string> output_;  // within $( )
  std::string options_ = "hB";         // $-

 private:
  struct Fields;
  struct Parked {
    State state;
    std::string mark;
  };
  using Saved = std::vector<std::pair<std::string, std::optional<Variable>>>;

  // interpreter.cpp
  bool is_spent() const;
  void run(const Node& node);
  void run_script(std::shared_ptr<const Script> script, const Node& node);
  void run_simple(const Node& node);
  void run_command(const Call& call, bool redirects_output);
  Status compute(std::string_view expression);
  void in_loop(const std::function<void()>& work);
  void run_each(const Node& node);
  void run_choice(const Node& node, const std::string& subject, std::size_t first);
  void choose(Status condition, const std::function<void()>& yes, const std::function<void()>& no);
  // Runs the work, which a `return` or a `break` may end, and goes on from all the ways that it can end.
  void up_to(Flow end, const std::function<void()>& work);
  Status call_function(Function function, const Call& call);
  void assign(const Word& word, bool is_exported);
  void assign_array(const Word& word);
  // NAME=VALUE or NAME+=VALUE, which has been expanded.
  void assign_text(std::string_view assignment, const Word* word);
  void restore(const Saved& saved);
  void save(Saved& saved, const std::string& name) const;

  // expansion.cpp
  Call expand(std::span<const Word> words);
  Strings fields_of(const Word& word);
  std::string expand_pattern(const Word& word);
  Strings expand_file_names(const std::string& field);
  void expand_text(const Word& word, const Part& part, Fields& fields);
  void expand_parts(const Word& word, Fields& fields);
  void rewrite(const Part& part, Strings& values);
  std::string unknown_alternative(const Part& part, const std::string& value);
  void expand_parameter(const Part& part, Fields& fields);
  std::optional<Strings> look_up(const Part& part);
  std::optional<Strings> elements_of(const Part& part, Strings values);
  std::string output_of(const Node& node);

  // builtins.cpp
  std::optional<Status> run_builtin(const Call& call);
  std::optional<Status> run_printer(const Call& call);
  Status echo(const Call& call);
  Status evaluate(const std::string& text);
  Status shift(const Call& call);
  Status unset(const Call& call);
  Status read_input(const Call& call);
  Status declare(const Call& call);
  void make_local(const std::string& name, bool has_value);
  Status source(const Call& call);
  Status set_options(const Call& call);
  Status shell_option(const Call& call);
  Status change_folder(const Call& call);
  Status leave(Flow flow, const Call& call);
  Status leave_loops(Flow flow, const Call& call);

  // commands.cpp
  std::optional<Status> look_for_command(const Call& call, const std::string& name);

  // conditions.cpp
  Status test(std::span<const std::string> words);
  Status test_file(std::string_view operation, const std::string& operand);
  Status test_brackets(const Node& node);

  std::vector<Parked> parked_;  // states that have returned or broken out, under an unknown condition
  std::vector<Saved> locals_;
  Strings files_being_read_;
  int depth_ = 0;
  int loops_ = 0;  // around the present command, within its function or subshell
  std::size_t work_ = 0;
};

bool is_declaration(std::string_view name);
Status status_of(bool holds);
Status negated(Status status);

}  // namespace cuwhy::shell
