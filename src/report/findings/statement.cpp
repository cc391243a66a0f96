#include "report/findings/statement.hpp"

#include "base/lists.hpp"
#include "catalog/components.hpp"
#include "report/declaration.hpp"
#include "report/phrases.hpp"
#include "setup/queries.hpp"

namespace cuwhy {
namespace {

struct Dispatch {
  const Case& it;

  void operator()(const PackagePair& pair) const { state_packages(it, pair); }
  void operator()(const CopyFault& fault) const { state_copy(it, fault); }
  void operator()(const Stranger& stranger) const { state_stranger(it, stranger); }
  void operator()(const Absence& absence) const { state_absence(it, absence); }
  void operator()(const ImportedFile& import) const { state_import(it, import); }
  void operator()(const Damage& damage) const { state_damage(it, damage); }
  void operator()(const DriverFault& fault) const { state_libcuda(it, fault); }
  void operator()(const Concealment& concealment) const { state_concealment(it, concealment); }
  void operator()(const HostFault& fault) const { state_host(it, fault); }
  void operator()(const Undriven& undriven) const { state_undriven(it, undriven); }
  void operator()(const GpuFault& fault) const { state_gpu(it, fault); }
  void operator()(const Shortfall& shortfall) const { state_shortfall(it, shortfall); }
  void operator()(const ToolFault& fault) const { state_tool(it, fault); }

  void operator()(const BuildFault& fault) const { state_builder(it, fault); }
  void operator()(const Fact<Version>& version) const {
    if (it.finding.kind == kind::known_defect) state_defect(it, version);
  }

  void operator()(const Gap& gap) const {
    if (it.finding.kind != kind::gap) return state_python(it, gap);
    it.said.summary = gap_sentence(gap);
  }

  void operator()(const Step& step) const {
    it.said.summary = format("The {} step{} fails, and cuwhy cannot tell why", step.name,
                             step.framework.empty() ? "" : " of " + framework_title(step.framework));
    it.said.evidence = {{step_detail(step)}};
  }

  void operator()(const Suspicion& suspicion) const {
    const auto& means = find_signature(suspicion.signature)->means;
    if (is_one_of(it.finding.cause(), cause::harmless_message, cause::not_installation)) {
      it.said.summary = trim(means, ".");
      return;
    }
    const auto own = kind_info(it.finding.kind).title;
    const auto& culprit = it.setup.story.culprit;
    const bool is_culprits = it.finding.cause() == cause::package_skew && !culprit.empty() &&
                             !it.framework.id.empty() && traits_of(it.framework.id).front.empty();
    it.said.summary =
        suspicion.raised_by != nullptr ? suspicion.raised_by->text
        : !own.empty()                 ? own
        : is_culprits
            ? format("{} does not go with the {} that is installed", culprit, describe(it.framework))
            : find_cause(it.finding.cause())->title +
                  (it.finding.wanted.empty() ? "" : format(" ({})", title_of(it.finding.subject)));
    it.said.effect = means;
  }

  void operator()(std::monostate /*none*/) const {
    const auto& kind = it.finding.kind;
    if (kind == kind::no_gpu_code) state_build(it);
    if (is_one_of(kind, kind::wrong_home, kind::conda_not_set_up, kind::files_replaced,
                  kind::script_without_gpu))
      state_setting(it);
    if (is_one_of(kind, kind::no_python, kind::no_framework) && it.setup.host.is_image_file())
      it.said.summary += " In an image, --inside PATH does that.";
    if (kind == kind::msvc_runtime) state_runtime(it);
    if (kind == kind::older_than_cuda) state_driver_age(it);
    if (kind == kind::memory_taken) state_memory(it);
    if (kind.cause == cause::driver_missing || kind == kind::halves_differ) state_module(it);
  }
};

void add_the_rest(const Setup& setup, const Finding& finding, Statement& said) {
  auto& evidence = said.evidence;
  for (const auto& [subject, load, where] : finding.likewise)
    evidence.push_back(
        {format("the same goes for {}", load.path.empty() ? load.name : title_of(subject)), where});
  for (const auto& quote : finding.quotes) evidence.push_back({quote.text, quote.where});
  if (const auto& load = finding.load;
      load && load->where && find_by(evidence, &Evidence::where, load->where) == nullptr)
    evidence.push_back({format("{} fails to load", load->name), load->where});
  if (finding.needs_order)
    said.summary = format("If {} starts before {}, {}", framework_title(finding.imports[0]),
                          framework_title(finding.imports[1]), said.summary);
  // A conflict shows itself through what it breaks.
  const bool takes_over = finding.cause() == cause::package_conflict;
  for (const auto& consequence : finding.consequences) {
    auto its = state(setup, consequence);
    const Evidence brief{its.summary, consequence.load ? consequence.load->path : ""};
    if (takes_over) {
      its.evidence.insert(its.evidence.begin(), brief);
      evidence.insert(evidence.begin(), its.evidence.begin(), its.evidence.end());
      said.effect = its.effect;
    } else {
      evidence.push_back(brief);
    }
  }
}

}  // namespace

Evidence better_copy(const Setup& setup, const Library& copy, Location where) {
  return {describe(setup, copy) + " would work in its place", std::move(where)};
}

Statement state(const Setup& setup, const Finding& finding) {
  const Framework unlisted{.id = finding.framework};
  const auto* installed = find_installed(setup, finding.framework);
  // Where no load fails, it is the extension's build that is held against the machine.
  const auto* extension = finding.load ? nullptr : extension_of(setup, finding.extension);
  const auto framework = extension != nullptr   ? as_framework(setup, *extension)
                         : installed != nullptr ? *installed
                                                : unlisted;
  const auto info = kind_info(finding.kind);
  const bool has_own_blanks = std::holds_alternative<Suspicion>(finding.detail) ||
                              std::holds_alternative<HostFault>(finding.detail) ||
                              std::holds_alternative<Undriven>(finding.detail);
  Statement said{
      .summary = has_own_blanks ? info.summary : fill(info.summary, {{"framework", describe(framework)}}),
      .effect = info.effect};
  const Case it{setup, finding, framework, said};
  std::visit(Dispatch{it}, finding.detail);
  if (finding.load && !finding.extension.empty()) state_extension(it);
  if (finding.load && said.effect.empty() && finding.kind != kind::fitting_stranger)
    said.effect = effect_of_load(it);
  // A framework with no name is "the program". Packages' names keep their case.
  for (auto* text : {&said.summary, &said.effect}) {
    if (framework.id.empty() && text->starts_with(describe(framework))) text->front() = upper(text->front());
  }
  add_loss(it);
  add_the_rest(setup, finding, said);
  add_origins(it);
  add_picks(it);
  return said;
}

}  // namespace cuwhy
