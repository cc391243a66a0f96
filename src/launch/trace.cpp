#include "launch/trace.hpp"

#include "base/disk.hpp"
#include "base/lists.hpp"
#include "base/node.hpp"
#include "base/path.hpp"
#include "catalog/components.hpp"
#include "launch/audit_module.hpp"
#include "paste/paste.hpp"

namespace cuwhy {
namespace {

// The loader does not tell an auditor that a dlopen has failed. But a search that opens nothing has
// found nothing, and an object that is closed before anything else happens did not link.
class LogReader {
 public:
  void read(char kind, std::string_view first, std::string_view second) {
    if (kind == 'P') {
      end_search();
      processes_.push_back({.program = std::string(first), .working_folder = std::string(second)});
      exiting_ = false;
    }
    if (processes_.empty()) return;
    auto& process = processes_.back();
    if (kind == 'V') process.variables.emplace(before(first, "="), after(first, "="));
    if (kind == 'S') begin_search(first, second);
    // The stage is the number of the bit in LA_SER_*. RPATH is reported as RUNPATH.
    if (kind == 'C' && search_)
      search_->via = first == "1"   ? Via::library_path
                     : first == "2" ? Via::runpath
                     : first == "3" ? Via::cache
                                    : Via::default_folder;
    if (kind == 'O' && first.contains('/')) open(first);
    // At exit every object is closed, the program itself first.
    if (kind == 'X' && (first.empty() || exiting_)) exiting_ = true;
    if (kind == 'X' && !exiting_) drop(first);
  }

  std::vector<Observation> finish() {
    end_search();
    return std::move(processes_);
  }

 private:
  void begin_search(std::string_view name, std::string_view requester) {
    end_search();
    search_ = {.name = std::string(name),
               .needed_by = std::string(requester),
               .via = name.contains('/') ? Via::path : Via::none};
  }

  void end_search() {
    auto failed = std::exchange(search_, std::nullopt);
    if (!failed || component_of_library(failed->name) == nullptr) return;
    auto& loads = processes_.back().loads;
    // The same file under another name opens nothing either.
    const auto stem = parse_library_name(failed->name).stem;
    if (any_where(loads, [&](const Load& it) {
          return it.name == failed->name || (it.mapped && parse_library_name(it.path).stem == stem);
        }))
      return;
    failed->via = Via::none;
    failed->optional = true;  // programs try many names; the prediction says which ones matter
    failed->fault = {LoadFault::Kind::not_found};
    loads.push_back(*std::move(failed));
  }

  void open(std::string_view path) {
    auto load = std::exchange(search_, std::nullopt).value_or(Load{.name = std::string(file_name(path))});
    load.path = path;
    load.mapped = true;
    auto& loads = processes_.back().loads;
    std::erase_if(loads, [&](const Load& it) { return it.path == load.path; });
    loads.push_back(std::move(load));
  }

  void drop(std::string_view path) {
    if (auto* load = find_by(processes_.back().loads, &Load::path, path)) {
      load->mapped = false;
      load->fault = {LoadFault::Kind::hidden};
    }
  }

  std::vector<Observation> processes_;
  std::optional<Load> search_;
  bool exiting_ = false;
};

Observation merge_processes(std::vector<Observation> processes) {
  const auto interest = [](const Observation& it) {
    return std::tuple(
        std::ranges::count_if(it.loads,
                              [](const Load& load) { return component_of_library(load.name) != nullptr; }),
        file_name(it.program).starts_with("python"), it.loads.size());
  };
  if (processes.empty()) return {};
  auto main = *std::ranges::max_element(processes, {}, interest);
  for (auto& process : processes) {
    for (auto& load : process.loads) {
      if (!load.path.empty()) load.path = join_path(process.working_folder, load.path);
      if (!any_where(main.loads, [&](const Load& it) {
            return it.path == load.path && (!it.path.empty() || it.name == load.name);
          }))
        main.loads.push_back(std::move(load));
    }
  }
  return main;
}

// The processes in one of the module's logs: a process that execs goes on in the same file.
std::vector<Observation> read_audit_log(std::string_view log) {
  LogReader reader;
  const auto fields = split(log, std::string_view("\0", 1));
  for (std::size_t i = 0; i + 2 < fields.size(); i += 2) {
    if (!fields[i].empty()) reader.read(fields[i][0], fields[i].substr(1), fields[i + 1]);
  }
  return reader.finish();
}

// Under another name first, since a worker that the job has left behind may be adding to them.
void remove_logs(const std::string& folder) {
  const auto spent = folder + ".spent";
  remove_tree(rename_file(folder, spent) ? spent : folder);
}

}  // namespace

Result<Trace> trace(Command command) {
  const auto original = command.variables;
  const auto folder = enable_tracing(command.variables);

  PasteReader reader;
  std::array<std::string, 2> partial;  // the streams' lines must not be spliced into each other
  const auto listen = [&](Stream stream, std::string_view bytes) {
    auto& held = partial[stream == Stream::output ? 0 : 1];
    held += bytes;
    const auto whole = held.size() > 65536 ? held.size() : held.find_last_of("\r\n") + 1;
    reader.feed(std::string_view(held).substr(0, whole));
    held.erase(0, whole);
  };
  const auto ending = watch(command, listen);
  for (const auto& held : partial) reader.feed(held + '\n');

  const auto files = host_file_system();
  std::vector<Observation> processes;
  for (const auto& name : folder ? files->list(*folder).value_or(Strings{}) : Strings{})
    append(processes, read_audit_log(files->read_text(join_path(*folder, name), 64U << 20U).value_or("")));
  if (folder) remove_logs(*folder);
  if (!ending) return fail(ending.error());

  Trace traced{*ending, merge_processes(std::move(processes)), reader.finish().value_or(Setup{})};
  if (!folder) traced.obstacle = folder.error().message;
  for (auto& symptom : traced.said.symptoms) symptom.witnessed = true;
  // The module logs only the variables that steer loading.
  for (const auto& [name, value] : original) {
    if (!name.starts_with("LD_") && !name.starts_with("CUD") && !name.starts_with("PYTHON"))
      traced.main.variables.try_emplace(name, value);
  }
  return traced;
}

}  // namespace cuwhy
