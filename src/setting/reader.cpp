#include "setting/reader.hpp"

#include "base/format.hpp"
#include "base/lists.hpp"
#include "base/path.hpp"
#include "base/shell.hpp"
#include "catalog/frameworks.hpp"
#include "setting/modules.hpp"

namespace cuwhy {
namespace {

shell::State state_of(const Outset& outset, const Variables& variables) {
  shell::State state{.arguments = {"bash"}, .folder = outset.working_folder};
  for (const auto& [name, value] : variables) state.set_exported(name, shell::without_mark_bytes(value));
  state.variables.erase("PS1");
  state.set("OSTYPE", "linux-gnu");
  return state;
}

// They are long, and do nothing but define `module` and its search path.
bool sets_up_modules(std::string_view path) {
  const std::string folder(file_name(parent(path)));
  const auto named = lower(folder == "init" ? path : file_name(path));
  return is_one_of(folder, "init", "profile.d", "login.d") &&
         (named.contains("lmod") || named.contains("modules"));
}

}  // namespace

const Strings& traced_variables() {
  static const auto names = [] {
    Strings all = {"LD_LIBRARY_PATH",      "LD_PRELOAD",     "PATH",
                   "PYTHONPATH",           "PYTHONHOME",     "PYTHONNOUSERSITE",
                   "CUDA_VISIBLE_DEVICES", "CUDA_HOME",      "NCCL_SOCKET_IFNAME",
                   "NCCL_IB_HCA",          "NCCL_NET_PLUGIN"};
    for (const auto& framework : frameworks()) {
      for (const auto& name : framework.variables) add_once(all, name);
      for (const auto& name : framework.cpu_variables) add_once(all, name);
    }
    return all;
  }();
  return names;
}

bool hides_gpu(const std::string& variable, std::string_view value) {
  if (variable == "CUDA_VISIBLE_DEVICES") return is_one_of(value, "", "-1");
  return value.starts_with("cpu") &&
         any_where(frameworks(), [&](const FrameworkInfo& it) { return has(it.cpu_variables, variable); });
}

SettingReader::SettingReader(const Outset& outset, const Variables& variables, Origin::Kind kind)
    : Interpreter(outset.files, state_of(outset, variables)),
      outset_(outset),
      kind_(kind),
      has_conda_function_(variables.contains("BASH_FUNC_conda%%")),
      exports_conda_function_(has_conda_function_) {
  become_shell("bash");
  for (const auto& name : traced_variables()) {
    const auto found = variables.find(name);
    if (found == variables.end()) continue;
    setting_.inherited.insert(*found);
    for (auto& entry : entries_of(name, found->second))
      setting_.origins.push_back({Origin::Kind::inherited, name, std::move(entry)});
  }
  for (auto& name : loaded_modules(variables))
    setting_.modules.push_back({.name = std::move(name), .is_inherited = true});
}

shell::Status SettingReader::perform(const Strings& words) {
  const Call call{words, std::vector<const shell::Word*>(words.size())};
  const auto status = words.empty() ? Status::success : intercept(call);
  return status ? *status : this->call(call);
}

void SettingReader::activate(const std::string& prefix) {
  const auto outer = std::exchange(kind_, Origin::Kind::activation);
  if (files_.is_directory(join_path(prefix, "conda-meta"))) {
    if (state_.value("CONDA_PREFIX") == prefix) leave_conda();
    activate_conda(prefix, false);
  } else if (const auto script = join_path(prefix, "bin/activate"); files_.is_file(script)) {
    read_file(script);
  }
  kind_ = outer;
}

bool SettingReader::stand_in_for_file(const std::string& path) {
  files_read_.push_back(path);
  state_.status = Status::success;
  if (sets_up_modules(path)) return true;
  const auto name = file_name(path);
  // It is long too, and only defines completions.
  if (name == "bash_completion") return true;
  const bool is_profile =
      file_name(parent(path)) == "profile.d" && is_one_of(before(name, "."), "conda", "mamba", "micromamba");
  const auto root = parent(path, is_profile ? 3 : 2);
  if ((!is_profile && name != "activate") || !files_.is_file(path) ||
      !files_.is_directory(join_path(root, "conda-meta")))
    return false;
  has_conda_function_ = true;
  state_.set_exported("CONDA_EXE", join_path(root, "bin/conda"));
  if (!state_.variables.contains("CONDA_SHLVL")) {
    state_.set_exported("CONDA_SHLVL", "0");
    state_.set_exported("PATH", format("{}/condabin:{}", root, state_.value("PATH")));
  }
  const auto& arguments = state_.arguments;
  if (!is_profile)
    state_.status = activate_named(
        arguments.size() > 1 && !shell::is_doubtful(arguments[1]) ? arguments[1] : "base", false);
  return true;
}

std::optional<shell::Status> SettingReader::intercept(const Call& call) {
  const auto& name = call.words[0];
  if (is_one_of(name, "module", "ml")) return run_modules(call);
  if (name == "export" && has(call.words, "-f") && has(call.words, "conda"))
    exports_conda_function_ = has_conda_function_;
  if (is_one_of(file_name(name), "conda", "mamba", "micromamba") && call.words.size() > 1)
    return run_conda(call);
  const bool is_foreign_function =
      outset_.variables.contains(format("BASH_FUNC_{}%%", name)) && name != "which";
  return is_foreign_function && !state_.functions.contains(name) ? std::optional(lose_track(Reason::command))
                                                                 : std::nullopt;
}

std::optional<std::string> SettingReader::value_there(std::string_view name) {
  if (is_one_of(name, "SLURM_SUBMIT_DIR", "PBS_O_WORKDIR", "LS_SUBCWD", "SGE_O_WORKDIR") &&
      setting_.is_batch_job)
    return outset_.working_folder;
  constexpr std::array launchers = {"SLURM_", "PBS_", "LSB_", "SGE_", "OMPI_", "PMI_", "PMIX_"};
  const bool is_given_there =
      any_where(launchers, [&](const char* it) { return name.starts_with(it); }) ||
      is_one_of(name, "HOSTNAME", "RANK", "LOCAL_RANK") ||
      (setting_.is_batch_job && is_one_of(name, "JOB_ID", "TMPDIR", "CUDA_VISIBLE_DEVICES"));
  return is_given_there ? std::optional(doubt(Reason::value)) : std::nullopt;
}

void SettingReader::note_lost_track(const std::string& mark) {
  for (const auto& name : traced_variables()) {
    if (!shell::is_search_path(name) && state_.variables.contains(name) &&
        hides_gpu(name, state_.value(name)))
      state_.set(name, mark);
  }
}

Excerpt SettingReader::excerpt_here(const shell::Word* word, bool is_only_word) const {
  const auto at = place();
  if (!script_ || script_->stands_at || node_ == nullptr) return {{Location::Kind::file, at.file, at.line}};
  auto excerpt = excerpt_of(*script_, *node_, word, is_only_word);
  // A link in an image may lead to a file of the host's, where the edit is made.
  const bool may_lead_out = !outset_.is_live && !files_.read_link(at.file).value_or("").empty();
  if (may_lead_out || !files_.may_read_and_write(at.file)) excerpt = {excerpt.where};
  return excerpt;
}

void SettingReader::for_a_while(const std::function<void()>& work) {
  auto origins = setting_.origins;
  auto modules = setting_.modules;
  work();
  setting_.origins = std::move(origins);
  setting_.modules = std::move(modules);
}

void SettingReader::forget_absent(const std::string& name) {
  const auto present = state_.variables.contains(name) ? entries_of(name, state_.value(name)) : Strings{};
  if (guesses_ == 0)
    std::erase_if(setting_.origins,
                  [&](const Origin& it) { return it.variable == name && !has(present, it.entry); });
}

void SettingReader::note_change(const std::string& name, const shell::Word* word) {
  if (!has(traced_variables(), name)) return;
  forget_absent(name);
  if (kind_ == Origin::Kind::module || !state_.variables.contains(name) || node_ == nullptr) return;
  const auto kind = file_name(place().file) == "activate" ? Origin::Kind::activation : kind_;
  if (word != nullptr && !script_->stands_at) note_pieces(name, *word, kind);
  // Whatever else is new came about here too, in a way that cannot be edited. A module's own entries are
  // found later.
  for (const auto& entry : entries_of(name, state_.value(name))) {
    const auto is_known = [&](const Origin& it) { return it.variable == name && it.entry == entry; };
    if (!any_where(setting_.origins, is_known) && !has(by_modules_, entry))
      setting_.origins.push_back({kind, name, entry, {excerpt_here(word, true).where}});
  }
}

void SettingReader::note_pieces(const std::string& name, const shell::Word& word, Origin::Kind kind) {
  const auto present = entries_of(name, state_.value(name));
  const auto assignments =
      std::ranges::count_if(node_->words, [](const shell::Word& it) { return !it.assignment().empty(); });
  auto source = excerpt_here(&word, assignments == 1 && &node_->words.back() == &word);
  const auto pieces = pieces_of(*script_, word, name);
  source.pieces = static_cast<int>(pieces.size());
  for (const auto& span : pieces) {
    auto code = script_->code.substr(span.begin, span.end - span.begin);
    std::erase(code, '"');
    std::erase(code, '\'');
    if (code.starts_with('~')) code.replace(0, 1, "$HOME");
    const auto parsed = shell::parse(format("\"{}\"", code));
    const bool is_word = parsed.children.size() == 1 && parsed.children[0].words.size() == 1;
    const auto brought = !shell::is_search_path(name) ? present
                         : is_word ? entries_of(name, expand_elsewhere(parsed.children[0].words[0]))
                                   : Strings{};
    // An entry that comes with others, as in a saved copy of the variable, cannot be taken out alone.
    if (brought.size() != 1 || !has(present, brought[0])) continue;
    source.piece = source.line.empty() ? "" : spelling_of(*script_, span);
    add_once(setting_.origins, Origin{kind, name, brought[0], source});
  }
}

void SettingReader::read_listed_variables(const std::string& path, Origin::Kind kind) {
  const auto text = shell::without_mark_bytes(files_.read_text(path).value_or(""));
  std::uint64_t number = 0;
  for (const auto line : split(text, "\n")) {
    const std::string whole(trim(line, "\r"));
    const JsonVariable variable{std::string(before(whole, "=")),
                                std::string(trim(after(whole, "="), "\"")),
                                {{Location::Kind::file, path, ++number}, whole, whole, "# " + whole}};
    if (shell::is_name(variable.name) && whole.contains('=')) set_from_json(variable, variable.value, kind);
  }
}

void SettingReader::set_from_json(const JsonVariable& variable, const std::string& value, Origin::Kind kind) {
  const auto& name = variable.name;
  state_.set_exported(name, value);
  if (!has(traced_variables(), name)) return;
  auto spelled = entries_of(name, variable.value);
  const bool keeps_old = std::erase_if(spelled, [&](const std::string& it) {
                           return it.starts_with('$') && trim(it, "${}") == name;
                         }) > 0;
  if (!keeps_old) std::erase_if(setting_.origins, [&](const Origin& it) { return it.variable == name; });
  auto source = variable.source;
  source.pieces = static_cast<int>(spelled.size());
  if (!files_.may_read_and_write(source.where.name)) source.line.clear();
  for (const auto& piece : spelled) {
    source.piece = piece;
    setting_.origins.push_back(
        {kind, name, kind == Origin::Kind::kernel ? substituted(piece, outset_.variables) : piece, source});
  }
}

void SettingReader::add_doubts(const std::string& variable, std::string_view value, const Strings& ahead,
                               Setting& setting) const {
  for (const auto number : shell::doubts_in(value)) {
    if (number >= doubts_.size()) continue;
    const auto& [reason, at] = doubts_[number];
    add_once(setting.unfollowed,
             Unfollowed{reason_of(reason), {Location::Kind::file, at.file, at.line}, variable, ahead});
  }
}

Start SettingReader::here() const {
  Start start{.working_folder = files_.is_directory(state_.folder) ? state_.folder : outset_.working_folder,
              .setting = setting_};
  start.setting.is_mended = is_mended_;
  for (auto& [name, value] : state_.exported()) {
    if (!shell::is_doubtful(value)) {
      start.variables.emplace(name, std::move(value));
      continue;
    }
    Strings kept;
    for (const auto entry :
         shell::is_search_path(name) ? split(value, ":") : std::vector<std::string_view>{value}) {
      if (!shell::is_doubtful(entry)) kept.emplace_back(entry);
      if (has(traced_variables(), name)) add_doubts(name, entry, kept, start.setting);
    }
    if (!kept.empty()) start.variables.emplace(name, join(kept, ":"));
  }
  std::erase_if(start.setting.origins, [&](const Origin& it) {
    return !start.variables.contains(it.variable) ||
           !has(entries_of(it.variable, start.variables.at(it.variable)), it.entry);
  });
  return start;
}

}  // namespace cuwhy
