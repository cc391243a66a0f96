#include "manifest/commands.hpp"

#include "base/lists.hpp"
#include "base/path.hpp"
#include "shell/interpreter.hpp"

namespace cuwhy {
namespace {

using shell::Status;

constexpr auto script_name = "/instruction";

// Nothing is known of the image's files.
class OnlyScript final : public FileSystem {
 public:
  explicit OnlyScript(std::string text) : text_(std::move(text)) {}

  Result<FileStatus> status(const std::string& path) const override {
    return path == script_name ? Result<FileStatus>({FileStatus::Type::regular, text_.size()}) : absent();
  }
  Result<std::string> read_link(const std::string& /*path*/) const override { return absent(); }
  Result<Strings> list(const std::string& /*path*/) const override { return absent(); }
  Result<std::unique_ptr<File>> open(const std::string& path) const override {
    if (path != script_name) return absent();
    return memory_file(text_);
  }
  bool may_read_and_write(const std::string& /*path*/) const override { return false; }

 private:
  static std::unexpected<Error> absent() { return fail("it is in the image", Error::Kind::absent); }

  std::string text_;
};

struct Position {
  bool is_condition = false;
  bool is_alternative = false;
};

// Nothing if the command is not under the node.
std::optional<Position> position_of(const shell::Node& node, const shell::Node* command) {
  using enum shell::Node::Kind;
  if (&node == command) return Position{};
  for (const auto& child : node.children) {
    auto position = position_of(child, command);
    if (!position) continue;
    const bool is_first = &child == node.children.data();
    position->is_condition = position->is_condition || (is_first && is_one_of(node.kind, branch, loop));
    position->is_alternative = position->is_alternative || node.kind == choice ||
                               (!is_first && is_one_of(node.kind, branch, loop, either));
    return position;
  }
  return std::nullopt;
}

// A build goes on only if its commands succeed, so each is taken to, unless it is there to be tested.
class Collector final : public shell::Interpreter {
 public:
  Collector(const FileSystem& files, shell::State state, const Document& document,
            const DockerInstruction& instruction)
      : Interpreter(files, std::move(state)), document_(document), instruction_(instruction) {}

  std::vector<BuildCommand> commands;

 private:
  std::optional<Status> intercept(const shell::Call& call) override {
    const auto& name = call.words[0];
    if (instruction_.keyword != "run" || is_one_of(name, "source", ".")) return start(call);
    const auto is_file_test = [](const std::string& it) {
      return is_one_of(it, "-e", "-f", "-d", "-r", "-x", "-s");
    };
    if (name == "which" || (name == "command" && has(call.words, "-v")) ||
        (is_one_of(name, "[", "test") && any_where(call.words, is_file_test)))
      return Status::unknown;
    if (!is_one_of(name, "cd", "pushd")) return std::nullopt;
    if (call.words.size() > 1) state_.folder = tidy_path(path_from_here(call.words[1]));
    return Status::success;
  }

  Status start(const shell::Call& call) override {
    const auto position = position_of(script_->root, node_).value_or(Position{});
    if (is_one_of(file_name(call.words[0]), "bash", "sh") && call.words.size() > 2 &&
        call.words[call.words.size() - 2].ends_with('c') &&
        call.words[call.words.size() - 2].starts_with('-'))
      return in_subshell([&] { read_text(call.words.back()); });
    BuildCommand command{.where = here(), .variables = state_.exported(), .folder = state_.folder};
    command.is_sure = guesses_ == 0 || !position.is_alternative;
    for (std::size_t i = 0; i < call.words.size(); ++i) {
      // One that stands for several words cannot be changed for one of them.
      const bool is_alone = i + 1 == call.words.size() || call.sources[i + 1] != nullptr;
      const auto* word = is_alone && !script_->stands_at ? call.sources[i] : nullptr;
      command.words.push_back(
          {call.words[i],
           word == nullptr
               ? Spot{command.where}
               : document_.spot(instruction_.offset + word->span.begin, word->span.end - word->span.begin,
                                instruction_.is_json ? Spot::Syntax::quoted : Spot::Syntax::word)});
    }
    commands.push_back(std::move(command));
    if (output_) print(doubt(shell::Doubt::Reason::output));
    return position.is_condition ? Status::unknown : Status::success;
  }

  Location here() const {
    const auto offset = node_ != nullptr && !script_->stands_at ? node_->span.begin : 0;
    return document_.spot(instruction_.offset + offset, 0, {}).where;
  }

  void note_lost_track(const std::string& /*mark*/) override { commands.push_back({.where = here()}); }
  bool stand_in_for_file(const std::string& /*path*/) override { return false; }
  void note_change(const std::string& /*name*/, const shell::Word* /*word*/) override {}
  void for_a_while(const std::function<void()>& work) override { work(); }
  std::optional<std::string> value_there(std::string_view /*name*/) override { return std::nullopt; }

  const Document& document_;
  const DockerInstruction& instruction_;
};

}  // namespace

bool BuildCommand::is_known(std::size_t place) const {
  return !shell::is_doubtful(words[place].text);
}

std::vector<BuildCommand> commands_of(const Document& document, const DockerInstruction& instruction,
                                      const Variables& variables, const std::string& folder) {
  auto script = instruction.script;
  // It stands where the keyword was, and keeps NAME=VALUE from being taken for an assignment.
  if (instruction.keyword != "run") script[0] = ':';
  shell::State state{.arguments = {"sh"}, .folder = folder, .dialect = shell::Dialect::other};
  for (const auto& [name, value] : variables) state.set_exported(name, value);
  const OnlyScript files(std::move(script));
  Collector collector(files, std::move(state), document, instruction);
  collector.read_file(script_name);
  return std::move(collector.commands);
}

}  // namespace cuwhy
