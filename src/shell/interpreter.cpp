#include "shell/interpreter.hpp"

#include "base/lists.hpp"
#include "base/path.hpp"
#include "shell/dialects.hpp"
#include "shell/pattern.hpp"

namespace cuwhy::shell {
namespace {

using Reason = Doubt::Reason;

// In commands and bytes of state. A site's whole profile takes a hundredth of it.
constexpr std::size_t most_work = 20'000'000;
constexpr std::size_t work_of_command = 200;
constexpr std::size_t work_of_variable = 20;
constexpr int deepest_run = 200;

// Its status is that of a command with nothing but assignments.
bool has_substitution(const Word& word) {
  return any_where(word.parts, [](const Part& it) { return it.kind == Part::Kind::command; });
}

// As in `([key]=value)`.
bool has_key(const Word& element) {
  return !element.parts.empty() && !element.parts[0].is_quoted && element.parts[0].text.starts_with('[');
}

// Whether it goes on after the round, the loop or the function that `end` stands for.
bool arrives(State& state, Flow end) {
  if (state.loops_to_leave > 0) {
    if (end == Flow::out_of_loop) --state.loops_to_leave;
    return false;
  }
  // A file that is sourced may break out of a loop around it.
  const bool is_for_loop = is_one_of(state.flow, Flow::next_round, Flow::out_of_loop);
  if (state.flow > end || (is_for_loop && end == Flow::returned)) return false;
  state.flow = Flow::onward;
  return true;
}

}  // namespace

bool is_declaration(std::string_view name) {
  return is_one_of(name, "export", "local", "declare", "typeset", "readonly");
}

Status status_of(bool holds) {
  return holds ? Status::success : Status::failure;
}

Status negated(Status status) {
  return status == Status::unknown ? status : status_of(status == Status::failure);
}

Call Call::from(std::size_t first) const {
  const auto skipped = static_cast<std::ptrdiff_t>(std::min(first, words.size()));
  return {{words.begin() + skipped, words.end()}, {sources.begin() + skipped, sources.end()}};
}

std::vector<std::size_t> Call::operands() const {
  std::vector<std::size_t> places;
  for (std::size_t i = 1; i < words.size(); ++i) {
    if (!words[i].starts_with('-')) places.push_back(i);
  }
  return places;
}

bool Call::has_option(char letter, char sign) const {
  return any_where(words, [&](const std::string& it) {
    return it.starts_with(sign) && !it.starts_with("--") && it.contains(letter);
  });
}

Place Interpreter::place_of(std::size_t offset) const {
  if (!script_ || script_->stands_at) return script_ ? *script_->stands_at : Place{};
  return {script_->file, 1 + static_cast<std::size_t>(std::ranges::count(
                                 std::string_view(script_->code).substr(0, offset), '\n'))};
}

std::string Interpreter::doubt(Reason reason) {
  doubts_.push_back({reason, place()});
  if (script_) work_ += script_->text.size() / work_of_command;
  return mark_of(doubts_.size() - 1);
}

Status Interpreter::lose_track(Reason reason) {
  const auto mark = doubt(reason);
  for (const auto* name : {"PATH", "LD_LIBRARY_PATH", "PYTHONPATH"}) {
    const auto old = state_.value(name);
    state_.set_exported(name, old.empty() ? mark : mark + ':' + old);
  }
  note_lost_track(mark);
  return Status::unknown;
}

std::string Interpreter::path_from_here(std::string_view path) const {
  return join_path(state_.folder, path);
}

std::optional<std::string> Interpreter::find_program(std::string_view name) const {
  return files_.find_program(name, state_.value("PATH"), state_.folder);
}

void Interpreter::read_file(const std::string& path) {
  if (stand_in_for_file(path)) return;
  const auto text = has(files_being_read_, path) ? fail("") : files_.read_text(path);
  if (!text) return void(state_.status = lose_track(Reason::file));
  auto script = std::make_shared<Script>(Script{path, without_mark_bytes(replace_all(*text, "\r\n", "\n"))});
  script->code = as_posix(path, script->text);
  script->root = parse(script->code);
  work_ += script->code.size();
  files_being_read_.push_back(path);
  up_to(Flow::returned, [&] { run_script(script, script->root); });
  files_being_read_.pop_back();
}

void Interpreter::read_text(const std::string& text) {
  auto script = std::make_shared<Script>(Script{.code = text, .stands_at = place()});
  // What stands word for word in the command keeps its place in the file.
  const auto offset = script_ && node_ != nullptr && !script_->stands_at
                          ? script_->code.find(text, node_->span.begin)
                          : std::string::npos;
  if (offset != std::string::npos && offset < node_->span.end) {
    *script = {script_->file, script_->text, script_->code.substr(0, offset) + text};
    std::replace_if(
        script->code.begin(), script->code.end() - std::ssize(text), [](char c) { return c != '\n'; }, ' ');
  }
  script->root = parse(script->code);
  for (auto& statement : script->root.children) statement.is_alone = false;
  work_ += script->code.size();
  run_script(script, script->root);
}

void Interpreter::run_script(std::shared_ptr<const Script> script, const Node& node) {
  const auto outer = std::exchange(script_, std::move(script));
  const auto* outer_node = std::exchange(node_, nullptr);
  run(node);
  script_ = outer;
  node_ = outer_node;
}

bool Interpreter::is_spent() const {
  return work_ > most_work;
}

void Interpreter::run(const Node& node) {
  using enum Node::Kind;
  if (state_.flow != Flow::onward) return;
  const auto* outer = std::exchange(node_, &node);
  const auto child = [&](std::size_t place) { return [&, place] { run(node.children[place]); }; };
  const auto keep = [&](Status status) { return [&, status] { state_.status = status; }; };
  const auto first = [&] {
    run(node.children[0]);
    return state_.status;
  };
  work_ += work_of_command;
  if (++depth_ > deepest_run || is_spent()) {
    lose_track(Reason::length);
    state_.flow = Flow::exited;
  } else {
    switch (node.kind) {
      case simple: run_simple(node); break;
      case sequence:
        state_.status = node.children.empty() ? Status::success : state_.status;
        for (const auto& it : node.children) run(it);
        break;
      case both: choose(first(), child(1), keep(Status::failure)); break;
      case either: choose(first(), keep(Status::success), child(1)); break;
      case negation: state_.status = negated(first()); break;
      case pipeline:
        for (const auto& it : node.children) {
          auto output = std::exchange(output_, std::nullopt);
          in_subshell([&] { run(it); });
          output_ = std::move(output);
        }
        if (output_) print(doubt(Reason::output));
        state_.status = Status::unknown;
        break;
      case subshell: state_.status = in_subshell(child(0)); break;
      case branch: choose(first(), child(1), child(2)); break;
      case loop:
        // One round shows what the body changes, and no number of rounds is known.
        in_loop([&] {
          choose(first() == Status::failure ? Status::failure : Status::unknown, child(1),
                 keep(Status::success));
        });
        break;
      case each: run_each(node); break;
      case choice: run_choice(node, expand_whole(node.words[0]), 0); break;
      case function:
        state_.functions[std::string(node.words[0].plain())] = {script_, node.children.data()};
        break;
      case test: state_.status = test_brackets(node); break;
      case computed: state_.status = compute(node.words[0].plain()); break;
      case unreadable: state_.status = lose_track(Reason::syntax); break;
    }
  }
  --depth_;
  node_ = outer;
}

// No arithmetic is done, so whatever it may assign is in doubt.
Status Interpreter::compute(std::string_view expression) {
  const bool assigns =
      expression.contains("++") || expression.contains("--") ||
      replace_all(replace_all(replace_all(replace_all(expression, "==", ""), "!=", ""), "<=", ""), ">=", "")
          .contains('=');
  for (const auto name : assigns ? words(expression, " \t\n()+-*/%<>=!&|;,") : words("")) {
    if (is_name(name)) state_.set(std::string(name), doubt(Reason::output));
  }
  return Status::unknown;
}

void Interpreter::choose(Status condition, const std::function<void()>& yes,
                         const std::function<void()>& no) {
  if (state_.flow != Flow::onward) return;
  if (condition != Status::unknown) return condition == Status::success ? yes() : no();
  const auto mark = doubt(Reason::condition);
  auto other = state_;
  const auto output = output_;
  work_ += state_.variables.size() * work_of_variable;
  ++guesses_;
  yes();
  std::swap(state_, other);
  no();
  --guesses_;
  if (output_ != output) output_ = *output + mark;
  if (state_.flow > other.flow) std::swap(state_, other);
  if (state_.flow == other.flow && state_.loops_to_leave == other.loops_to_leave) {
    state_.merge(other, mark);
  } else if (other.flow != Flow::exited) {
    parked_.push_back({std::move(other), mark});
  }
}

void Interpreter::up_to(Flow end, const std::function<void()>& work) {
  auto outer = std::exchange(parked_, {});
  work();
  arrives(state_, end);
  for (auto& [state, mark] : std::exchange(parked_, std::move(outer))) {
    if (!arrives(state, end)) {
      parked_.push_back({std::move(state), mark});
      continue;
    }
    if (state_.flow == Flow::onward) {
      state_.merge(state, mark);
    } else if (auto gone = std::exchange(state_, std::move(state)); gone.flow != Flow::exited) {
      parked_.push_back({std::move(gone), mark});
    }
  }
}

Status Interpreter::in_subshell(const std::function<void()>& work) {
  auto outer = state_;
  auto outer_parked = std::exchange(parked_, {});
  auto outer_locals = std::exchange(locals_, {});
  const auto outer_loops = std::exchange(loops_, 0);
  work_ += state_.variables.size() * work_of_variable;
  for_a_while(work);
  const auto status = parked_.empty() ? state_.status : Status::unknown;
  state_ = std::move(outer);
  parked_ = std::move(outer_parked);
  locals_ = std::move(outer_locals);
  loops_ = outer_loops;
  return status;
}

void Interpreter::in_loop(const std::function<void()>& work) {
  ++loops_;
  up_to(Flow::out_of_loop, work);
  --loops_;
}

void Interpreter::run_each(const Node& node) {
  const std::string name(node.words[0].plain());
  in_loop([&] {
    for (const auto& value : expand(std::span(node.words).subspan(1)).words) {
      if (state_.flow != Flow::onward) break;
      state_.set(name, value);
      up_to(Flow::next_round, [&] {
        choose(is_doubtful(value) ? Status::unknown : Status::success, [&] { run(node.children[0]); }, [] {});
      });
    }
  });
}

void Interpreter::run_choice(const Node& node, const std::string& subject, std::size_t first) {
  for (auto place = first; place < node.children.size(); ++place) {
    auto fits = Status::failure;
    for (const auto& word : node.children[place].words) {
      const auto pattern = expand_pattern(word);
      if (pattern != "*" && is_doubtful(subject + pattern)) {
        fits = fits == Status::success ? fits : Status::unknown;
      } else if (matches(pattern, subject)) {
        fits = Status::success;
      }
    }
    if (fits == Status::failure) continue;
    if (++depth_ <= deepest_run)
      choose(fits, [&] { run(node.children[place]); }, [&] { run_choice(node, subject, place + 1); });
    --depth_;
    return;
  }
  state_.status = Status::success;
}

void Interpreter::save(Saved& saved, const std::string& name) const {
  const auto found = state_.variables.find(name);
  saved.emplace(saved.begin(), name,
                found != state_.variables.end() ? std::optional(found->second) : std::nullopt);
}

void Interpreter::restore(const Saved& saved) {
  for (const auto& [name, variable] : saved) {
    state_.variables.erase(name);
    if (variable) state_.variables[name] = *variable;
    note_change(name, nullptr);
  }
}

void Interpreter::assign(const Word& word, bool is_exported) {
  if (word.is_array) return assign_array(word);
  assign_text(expand_whole(word), &word);
  if (is_exported) state_.variables[state_.true_name(trim(word.assignment(), "+="))].is_exported = true;
}

void Interpreter::assign_array(const Word& word) {
  const auto start = word.assignment();
  const std::string name(trim(start, "+="));
  auto values =
      any_where(word.elements, has_key) ? Strings{doubt(Reason::value)} : expand(word.elements).words;
  if (state_.is_path_array(name)) return assign_text(std::string(start) + join(values, ":"), nullptr);
  auto& variable = state_.variables[name];
  if (!start.ends_with("+=")) variable.values.clear();
  append(variable.values, variable.converted.empty() ? std::move(values) : Strings{variable.converted});
}

void Interpreter::assign_text(std::string_view assignment, const Word* word) {
  const auto start = before(assignment, "=");
  const auto name = state_.true_name(trim(start, "+"));
  const bool is_path_array = state_.is_path_array(trim(start, "+"));
  auto value = start.ends_with('+') ? state_.value(name) + (is_path_array ? ":" : "") : "";
  state_.set(name, value.append(after(assignment, "=")));
  note_change(name, is_path_array ? nullptr : word);
}

void Interpreter::run_simple(const Node& node) {
  const auto command =
      std::ranges::find_if(node.words, [](const Word& it) { return it.assignment().empty(); });
  const std::span assignments(node.words.begin(), command);
  Call call;
  // A declaration's assignments are not split. All are expanded before any is made, but for arrays.
  for (const auto& word : std::span(command, node.words.end())) {
    const bool is_declared = is_declaration(command->plain()) && !word.assignment().empty();
    auto more = is_declared ? Call{{expand_whole(word)}, {&word}} : expand({&word, 1});
    append(call.words, std::move(more.words));
    append(call.sources, std::move(more.sources));
  }
  if (call.words.empty()) {
    for (const auto& word : assignments) assign(word, false);
    if (!any_where(node.words, has_substitution)) state_.status = Status::success;
  } else if (assignments.empty()) {
    run_command(call, node.redirects_output);
  } else {
    for_a_while([&] {
      Saved saved;
      for (const auto& word : assignments) {
        save(saved, state_.true_name(trim(word.assignment(), "+=")));
        assign(word, true);
      }
      run_command(call, node.redirects_output);
      restore(saved);
    });
  }
}

void Interpreter::run_command(const Call& call, bool redirects_output) {
  const auto output = output_;
  auto status = intercept(call);
  if (const auto function = state_.functions.find(call.words[0]);
      !status && function != state_.functions.end())
    status = call_function(function->second, call);
  state_.status = status ? *status : this->call(call);
  if (redirects_output) output_ = output;
}

Status Interpreter::call(const Call& call) {
  if (call.words.empty()) return Status::success;
  auto status = ++depth_ > deepest_run ? lose_track(Reason::length) : run_builtin(call);
  if (!status) status = start(call);
  --depth_;
  return *status;
}

void Interpreter::in_function(const std::function<void()>& work) {
  locals_.emplace_back();
  const auto outer_loops = std::exchange(loops_, 0);
  up_to(Flow::returned, work);
  loops_ = outer_loops;
  restore(locals_.back());
  locals_.pop_back();
}

Status Interpreter::call_function(Function function, const Call& call) {
  auto arguments = call.words;
  if (state_.dialect != Dialect::zsh) arguments[0] = state_.arguments[0];
  std::swap(state_.arguments, arguments);
  in_function([&] { run_script(std::move(function.script), *function.body); });
  state_.arguments = std::move(arguments);
  return state_.status;
}

}  // namespace cuwhy::shell
