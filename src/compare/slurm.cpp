#include "compare/slurm.hpp"

#include "base/file_system.hpp"
#include "base/lists.hpp"
#include "base/process.hpp"
#include "compare/srun.hpp"
#include "setup/snapshot.hpp"

namespace cuwhy {
namespace {

// Its arguments are the limit, the program, the target and the part. It always succeeds, so that one bad
// node does not make Slurm end the others.
constexpr std::string_view node_script =
    R"(echo "cuwhy-node $SLURMD_NODENAME $4 $SLURM_STEP_NODELIST"; )"
    R"(timeout -k 2 "$1" "$2" snapshot --no-redact --name "$SLURMD_NODENAME" ${3:+"$3"} 2>&1; )"
    R"(s=$?; echo; echo "cuwhy-done $s")";

// The statuses of `timeout`.
constexpr int out_of_time = 124;
constexpr int killed = 137;
constexpr int terminated = 143;

// What has been heard of each node, over all the runs of srun.
class Roll {
 public:
  Roll(const SlurmSurvey& survey, Comparer& comparer, bool has_one_part)
      : survey_(survey), comparer_(comparer), has_one_part_(has_one_part) {}

  bool is_empty() const { return nodes_.empty(); }

  void started(const std::string& node, int part, std::string_view all) {
    if (!std::exchange(is_listed_, true)) {
      for (const auto& name : expand_host_ranges(all).value_or(Strings{})) nodes_[name];
    }
    nodes_[node].part = part;
  }

  void answered(const std::string& node, std::int64_t status, const std::string& text) {
    constexpr std::size_t longest_complaint = 300;
    if (is_one_of(status, out_of_time, killed))
      return lost({node, std::to_string(survey_.limit.count()), Unread::Reason::timed_out});
    if (status != 0) return lost({node, text.substr(0, longest_complaint), Unread::Reason::failed});
    auto setup = read_snapshot(text);
    if (!setup) return lost({node, setup.error().message});
    if (settle(node))
      comparer_.add(node, node, *std::move(setup), JobPart{nodes_[node].part.value_or(0), has_one_part_});
  }

  void lost(Unread unread) {
    if (settle(unread.source)) comparer_.add_unread(std::move(unread));
  }

  Strings awaited_in(const SrunPart& part) const {
    Strings names;
    for (const auto& [name, node] : nodes_) {
      if (!node.is_settled && (has_one_part_ || node.part == part.index)) names.push_back(name);
    }
    return names;
  }

  void close() {
    for (const auto& [name, node] : nodes_) {
      if (!node.is_settled) comparer_.add_unread({name, "", Unread::Reason::no_answer});
    }
  }

 private:
  struct Node {
    std::optional<int> part;  // once its task has started
    bool is_settled = false;
  };

  bool settle(const std::string& node) {
    if (std::exchange(nodes_[node].is_settled, true)) return false;
    constexpr std::size_t most_updates = 10;
    ++settled_;
    if (settled_ % (nodes_.size() / most_updates + 1) == 0 || settled_ == nodes_.size())
      survey_.progress(settled_, nodes_.size());
    return true;
  }

  const SlurmSurvey& survey_;
  Comparer& comparer_;
  bool has_one_part_;
  bool is_listed_ = false;
  std::map<std::string, Node> nodes_;
  std::size_t settled_ = 0;
};

// srun labels each piece of output with its task, and cuts long lines into several.
class SrunOutput {
 public:
  SrunOutput(const SlurmSurvey& survey, Roll& roll) : survey_(survey), roll_(roll) {}

  void hear(Stream stream, std::string_view bytes) {
    auto& buffer = stream == Stream::output ? output_ : errors_;
    buffer += bytes;
    for (auto end = buffer.find('\n'); end != std::string::npos; end = buffer.find('\n')) {
      const auto line = buffer.substr(0, end);
      buffer.erase(0, end + 1);
      const auto task = leading_number(trim(line));
      if (stream == Stream::output && task) take_line(tasks_[*task], after(line, ": "));
      if (stream == Stream::errors) take_error(line);
    }
  }

  // Once every node has had its time, those that have not answered will not.
  bool overdue() const {
    constexpr std::chrono::seconds grace(10);
    return started_ && std::chrono::steady_clock::now() > *started_ + survey_.limit + grace;
  }

  bool has_lost_a_node() const { return has_lost_a_node_; }
  const std::string& last_error() const { return last_error_; }

 private:
  struct Task {
    std::string node;
    std::string text;
    std::chrono::steady_clock::time_point started;
  };

  void take_line(Task& task, std::string_view line) {
    if (const auto fields = line.starts_with("cuwhy-node ") ? words(line) : words(""); fields.size() == 4) {
      task.node = fields[1];
      roll_.started(task.node, static_cast<int>(leading_number(fields[2]).value_or(0)), fields[3]);
      started_ = task.started = std::chrono::steady_clock::now();
    } else if (line.starts_with("cuwhy-done ") && !task.node.empty()) {
      const auto status = leading_number(after(line, " ")).value_or(1);
      const auto text = std::exchange(task.text, {});
      // When Slurm ends a step, the script may outlive the survey for a moment.
      const bool was_ended = is_one_of(status, killed, terminated) &&
                             std::chrono::steady_clock::now() < task.started + survey_.limit;
      if (!was_ended) roll_.answered(task.node, status, text);
    } else if (task.text.size() <= largest_snapshot) {
      task.text += line;
    }
  }

  void take_error(const std::string& line) {
    survey_.pass_on(last_error_ = line);
    // "Task launch for StepId=20.0 failed on node gpu3: Communication connection failure"
    if (const auto rest = after(line, " failed on node "); !rest.empty()) {
      roll_.lost(
          {std::string(before(rest, ": ")), std::string(after(rest, ": ")), Unread::Reason::not_started});
      has_lost_a_node_ = true;
    }
    if (line.contains("io error with slurmstepd") || line.contains("Node failure on"))
      has_lost_a_node_ = true;
  }

  const SlurmSurvey& survey_;
  Roll& roll_;
  std::string output_, errors_, last_error_;
  std::map<std::int64_t, Task> tasks_;
  std::optional<std::chrono::steady_clock::time_point> started_;
  bool has_lost_a_node_ = false;
};

std::vector<SrunPart> parts_left(const std::vector<SrunPart>& parts, const Roll& roll,
                                 const SlurmSurvey& survey) {
  std::vector<SrunPart> left;
  for (const auto& part : parts) {
    const auto nodes = roll.awaited_in(part);
    if (nodes.empty()) continue;
    survey.asking_again(nodes);
    left.push_back(only_on(part, nodes));
  }
  return left;
}

}  // namespace

Result<> survey_with_slurm(const SlurmSurvey& survey, Comparer& comparer) {
  const auto own = own_variables();
  const auto srun = host_file_system()->find_program("srun", value_of(own, "PATH"), current_folder());
  if (!srun) return fail("srun is not on PATH; --slurm is for a cluster's login node, or a job");
  const auto variables = srun_variables(own, survey.srun_options);
  const auto parts = srun_parts(survey.srun_options, own);
  const Strings task = {
      "/bin/sh",     "-c",         std::string(node_script), "sh", std::to_string(survey.limit.count()),
      own_program(), survey.target};

  // For one node that it cannot reach, srun ends the whole step, so the others are asked again. A node that
  // dies at work is named only when the next step cannot start there.
  constexpr int most_runs = 3;
  Roll roll(survey, comparer, parts.size() == 1);
  auto asked = parts;
  for (int run = 1; !asked.empty(); ++run) {
    SrunOutput output(survey, roll);
    const auto ended =
        supervise({*srun, srun_arguments(asked, task), variables},
                  {.listen = [&](Stream stream, std::string_view bytes) { output.hear(stream, bytes); },
                   .give_up = [&] { return output.overdue(); }});
    if (!ended) return fail("cannot start srun: " + ended.error().message);
    if (roll.is_empty())
      return fail("srun started no task" + (output.last_error().empty() ? "" : ": " + output.last_error()));
    if (!output.has_lost_a_node() || ended->timed_out || interrupted() || run == most_runs) break;
    asked = parts_left(parts, roll, survey);
  }
  roll.close();
  return {};
}

}  // namespace cuwhy
