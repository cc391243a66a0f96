// Many machines to a few groups, and the differences between those.
#pragma once

#include <unordered_map>

#include "compare/traits.hpp"
#include "plan/fix.hpp"

namespace cuwhy {

// The component of a Slurm job that a node belongs to. Only a heterogeneous job has several.
struct JobPart {
  int index = 0;
  bool is_alone = true;

  bool operator==(const JobPart&) const = default;
};

struct Group {
  Strings nodes;
  Traits traits;
  Diagnosis diagnosis;  // its first node's
  std::optional<JobPart> part;
};

struct Difference {
  std::string what;
  Strings values;         // one for each group
  bool explains = false;  // it bears on an error that not every group has
  bool is_package = false;
};

struct Unread {
  enum class Reason { unreadable, failed, timed_out, not_started, no_answer };

  std::string source;
  std::string detail;  // what the reader, the node or srun said; or the limit, in seconds
  Reason reason = Reason::unreadable;
};

struct Comparison {
  std::vector<Group> groups;            // those with errors first, then the smallest first
  std::vector<Difference> differences;  // those that explain first
  std::vector<Unread> unread;
};

// Keeps one Setup for each group, so that memory does not grow with the number of nodes.
class Comparer {
 public:
  // With a driver or a GPU, every node is judged as if it had that one.
  explicit Comparer(std::string driver = {}, std::string gpu = {})
      : driver_(std::move(driver)), gpu_(std::move(gpu)) {}

  // Nodes that share a name go by their sources.
  void add(std::string node, std::string source, Setup setup, std::optional<JobPart> part = {});
  void add_unread(Unread unread);
  Comparison finish();

 private:
  std::string driver_, gpu_;
  Comparison comparison_;
  std::unordered_map<std::string, int> name_counts_;
  std::vector<Strings> sources_;  // of each group's nodes
  std::unordered_map<std::string, std::size_t> group_by_key_;
};

// "gpu[001-127,130],login1", as Slurm writes them; and "gpu[1-4]-ib".
std::string host_ranges(const Strings& names);
// The reverse. Fails on a list that is malformed, or longer than any cluster.
Result<Strings> expand_host_ranges(std::string_view ranges);

}  // namespace cuwhy
