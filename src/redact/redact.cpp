#include "redact/redact.hpp"

#include "base/lists.hpp"
#include "redact/tokens.hpp"
#include "redact/uuids.hpp"
#include "render/instructions.hpp"
#include "setup/fields.hpp"

namespace cuwhy {
namespace {

// Applies a change to every string of a Setup.
struct EveryString {
  std::function<void(std::string&)> change;

  template <typename T>
  EveryString& operator()(const char* key, T& value) {
    if constexpr (std::is_same_v<T, std::string>) {
      change(value);
    } else if constexpr (std::is_same_v<T, Variables>) {
      for (auto& entry : value) change(entry.second);
    } else if constexpr (requires { value.has_value(); }) {
      if (value) (*this)(key, *value);
    } else if constexpr (requires { value.begin(); }) {
      for (auto& element : value) (*this)(key, element);
    } else if constexpr (std::is_class_v<T> && !std::is_same_v<T, Version>) {
      fields(value, *this);
    }
    return *this;
  }
};

// A path, a URL or an assignment.
bool is_place(std::string_view text) {
  return text.find_first_of("/\\=") != std::string::npos;
}

class Redactor {
 public:
  explicit Redactor(std::optional<Identity> identity) : identity_(std::move(identity)) {}

  void learn(const Setup& setup, bool with_host) {
    if (!identity_) return;
    identity_->learn_from_setup(setup, with_host);
    for (const auto& symptom : setup.symptoms) identity_->learn_from_text(symptom.text);
    if (!setup.knowledge.is_hearsay) return;
    auto copy = setup;
    EveryString every{[&](std::string& it) { identity_->learn_from_text(it); }};
    fields(copy, every);
  }

  void keep(std::string_view node) {
    if (identity_) identity_->forget(node);
  }

  void prose(std::string& text) const {
    remove_secrets(text);
    if (identity_) text = identity_->in_text(text);
  }

  // The rules look things up by their other strings, which are names of libraries, packages and the like.
  void model(Setup& setup) const {
    if (identity_) {
      number_uuids(setup);
      setup.host.name.clear();
    }
    bool has_stand_ins = false;
    EveryString every{[&](std::string& it) {
      if (!is_place(it)) return;
      remove_secrets(it);
      auto anonymous = identity_ ? identity_->in_text(it) : it;
      has_stand_ins = has_stand_ins || anonymous != it;
      it = std::move(anonymous);
    }};
    fields(setup, every);
    setup.host.redacted = setup.host.redacted || has_stand_ins;
    if (setup.declaration) place(setup.declaration->file);
    for (auto& gap : setup.gaps) prose(gap.detail);
    prose(setup.driver.said);
    for (auto& message : setup.kernel.messages) prose(message.text);
    for (auto& setting : setup.network.settings) prose(setting.value);
    for (auto& variable : setup.host.variables) prose(variable.second);
    setting(setup.setting);
    for (auto& symptom : setup.symptoms) prose(symptom.text);
  }

  void report(Report& report) const {
    for (auto& account : report.accounts) {
      for (auto* text : {&account.summary, &account.effect, &account.hint, &account.impasse}) prose(*text);
      for (auto& evidence : account.evidence) {
        prose(evidence.text);
        place(evidence.where.name);
      }
      EveryString every{[&](std::string& it) { place(it); }};
      every("load", account.finding.load);
      account.origins.clear();
      command(account.confirm, report.setup);
      for (auto& fix : account.fixes) {
        prose(fix.summary);
        for (auto& text : fix.remaining) prose(text);
        for (auto& step : fix.steps) {
          if (step.type == Instruction::Type::edit) step.text = step.gist;
          const bool is_for_shell =
              !is_one_of(step.type, Instruction::Type::manual, Instruction::Type::python);
          is_for_shell ? command(step.text, report.setup) : prose(step.text);
          place(step.where.name);
        }
      }
    }
    prose(report.closing);
    // Only JSON has these, and that is not for posting.
    report.consequences.clear();
    report.plans.clear();
    report.unchecked.clear();
    model(report.setup);
  }

  void place(std::string& text) const {
    if (is_place(text)) prose(text);
  }

 private:
  void remove_secrets(std::string& text) const {
    remove_tokens(text);
    if (identity_) remove_uuids(text);
  }

  // Whatever else stands on a line is the user's own business.
  void setting(Setting& it) const {
    const auto excerpt = [&](Excerpt& source) {
      if (trim(source.line, " \t,") != source.whole) source = {source.where};
      for (auto* text : {&source.line, &source.whole, &source.stand_in, &source.piece}) prose(*text);
    };
    for (auto& variable : it.inherited) prose(variable.second);
    for (auto& origin : it.origins) {
      prose(origin.entry);
      prose(origin.module);
      excerpt(origin.source);
    }
    for (auto& module : it.modules) {
      prose(module.name);
      for (auto& loading : module.loadings) excerpt(loading.source);
    }
    it.start = {it.start.where};
    it.directive = {it.directive.where};
  }

  void command(std::string& text, const Setup& setup) const {
    remove_tokens(text);
    if (!identity_) return;
    const auto shell = shell_of(setup);
    text = asking_for_uuids(identity_->in_command(text, shell), shell, setup.gpus);
    remove_uuids(text);
  }

  std::optional<Identity> identity_;
};

}  // namespace

void redact(Setup& setup, std::optional<Identity> identity) {
  Redactor redactor(std::move(identity));
  redactor.learn(setup, true);
  redactor.model(setup);
}

void redact(Report& report, std::optional<Identity> identity) {
  Redactor redactor(std::move(identity));
  redactor.learn(report.setup, true);
  redactor.report(report);
}

void redact(ComparisonReport& compared, std::optional<Identity> identity) {
  auto& comparison = compared.comparison;
  Redactor redactor(std::move(identity));
  for (const auto& group : comparison.groups) {
    redactor.learn(group.diagnosis.setup, false);
    for (const auto& node : group.nodes) redactor.keep(node);
  }
  for (auto& report : compared.reports) redactor.report(report);
  for (auto& group : comparison.groups) {
    for (auto& node : group.nodes) redactor.place(node);  // one that goes by its file
    for (auto& trait : group.traits) redactor.prose(trait.second);
  }
  for (auto& difference : comparison.differences) {
    for (auto& value : difference.values) redactor.prose(value);
  }
  for (auto& unread : comparison.unread) {
    redactor.place(unread.source);
    redactor.prose(unread.detail);
  }
}

void fill_in_stand_ins(Report& report) {
  const auto& setup = report.setup;
  if (!setup.host.redacted && !has_numbered_uuids(setup)) return;
  const auto shell = shell_of(setup);
  const auto numbered = has_numbered_uuids(setup) ? setup.gpus : std::vector<Gpu>{};
  Identity identity;
  if (setup.host.redacted) identity.learn_stand_ins(setup.host);
  const auto fill_in = [&](std::vector<WordedFix>& fixes) {
    for (auto& fix : fixes) {
      for (auto& step : fix.steps) {
        if (is_one_of(step.type, Instruction::Type::command, Instruction::Type::edit))
          step.text = asking_for_uuids(identity.in_command(step.text, shell), shell, numbered);
      }
    }
  };
  for (auto& account : report.accounts) fill_in(account.fixes);
  fill_in(report.plans);
}

}  // namespace cuwhy
