#include "report/phrases.hpp"

#include "catalog/components.hpp"
#include "setup/queries.hpp"

namespace cuwhy {
namespace {

struct ObjectionWords {
  const Setup& setup;

  std::string bound(const Bound& it) const {
    const auto wanted = it.package + it.clauses;
    switch (it.source) {
      case Bound::Source::requirement: return format("{} requires {}", describe(it.who), wanted);
      case Bound::Source::framework: return format("{} needs {}", describe(it.who), wanted);
      case Bound::Source::defect: return format("{} works only with {}", describe(it.who), wanted);
      case Bound::Source::gpu: return format("{} needs {}", sm_name(it.gpu), wanted);
      case Bound::Source::glibc:
        return format("glibc {} needs {}", value_of(setup.host.glibc).value_or(Version{}), wanted);
      case Bound::Source::conda_pin:
        return format("conda-meta/pinned holds {} at {}", it.package, it.clauses);
      case Bound::Source::in_place: return format("{} would be installed", wanted);
    }
    std::unreachable();
  }

  std::string operator()(const objection::Clash& it) const {
    return format("{}, and {}", bound(it.one),
                  it.other ? bound(*it.other) : "no such release can be had here");
  }
  std::string operator()(const objection::Twins& it) const {
    return format("{} needs {} for CUDA {}, and {} for CUDA {}, whose wheels overwrite each other",
                  describe(it.one), title_of(it.component), it.ones, describe(it.other), it.others);
  }
  std::string operator()(const objection::NoCompanion& it) const {
    return it.is_unlisted ? format("cuwhy knows no build of {} for {}", it.package,
                                   it.host.name.empty() ? "this machine" : describe(it.host))
                          : format("no release of {} goes with {}", it.package, describe(it.host));
  }
  std::string operator()(const objection::DroppedGpu& it) const {
    return format("drivers after {} no longer run {}", it.last_branch, sm_name(it.gpu));
  }
  std::string operator()(const objection::OldDriver& it) const {
    return it.gpu == 0 ? format("its CUDA {} needs driver {} or later", it.cuda, it.needed)
                       : format("the driver is too old for {} itself, which needs {} or later",
                                sm_name(it.gpu), it.needed);
  }
  std::string operator()(const objection::NoCode& it) const {
    return (it.is_unknown ? "it is not known to have code for " : "it has no code for ") + sm_name(it.gpu);
  }
  std::string operator()(const objection::OtherCuda& it) const {
    return format("it needs CUDA {}", it.needed);
  }
  std::string operator()(const objection::OtherCudnn& it) const {
    return format("it needs cuDNN {}", it.needed);
  }
  std::string operator()(const objection::NoWheels& it) const {
    return format("NVIDIA publishes no wheels for its CUDA {}", it.cuda);
  }
  std::string operator()(const objection::OtherPython& it) const {
    return format("it is for Python {}, and this is {}",
                  it.clauses.empty() ? format("{} to {}", it.needed.first, it.needed.last) : it.clauses,
                  it.present);
  }
  std::string operator()(const objection::OldGlibc& it) const {
    return format("it needs glibc {}", it.needed);
  }
  std::string operator()(const objection::KnownDefect& it) const {
    return format("it has a known defect here ({})", it.source);
  }
  std::string operator()(objection::NoBuild /*none*/) const {
    return "it publishes no GPU build for this system";
  }
  std::string operator()(const objection::Outside& it) const {
    return format("{} would have to go, and it lies outside this environment, in {}", it.package,
                  short_path(setup, it.folder));
  }
  std::string operator()(const objection::Kept& it) const {
    return format("{} would have to change, and it {}", it.package,
                  it.is_from_checkout ? "is built from a checkout" : "is to be kept");
  }
};

}  // namespace

std::string describe(const Framework& framework) {
  return describe(party_of(framework));
}

std::string describe(const Party& party) {
  auto text = party.name.empty() ? "the program" : framework_title(party.name);
  if (party.release && !party.name.empty()) text += ' ' + party.release->str();
  if (!party.cuda) return text;
  return format("{}{} (CUDA {}{})", text, party.tag.empty() ? "" : '+' + party.tag, *party.cuda,
                party.cudnn ? format(", cuDNN {}", *party.cudnn) : "");
}

std::string describe(const Setup& setup, const Library& library) {
  std::string text = library.component == "driver" ? driver_title(library.stem) : title_of(library.component);
  if (library.version) text += ' ' + library.version->value.first(3).str();
  const auto from = provenance(setup, library);
  return from.empty() ? text : format("{} from {}", text, from);
}

std::string describe(const Location& where) {
  switch (where.kind) {
    case Location::Kind::text: return format("line {}", where.line);
    case Location::Kind::catalog: return "cuwhy's catalog, for " + where.name;
    case Location::Kind::step: return format("the {} step", where.name);
    default: return where.line == 0 ? where.name : format("{}:{}", where.name, where.line);
  }
}

std::string misfit_phrase(const Setup& setup, const Framework& framework, const Library& library,
                          const Misfit& misfit) {
  const auto name = describe(framework);
  const auto& majors = misfit.cuda_majors;
  switch (misfit.kind) {
    case Misfit::Kind::too_old:
      return format("is older than the {} that {} needs",
                    need_for(framework, library.component)->minimum.value, name);
    case Misfit::Kind::wrong_major:
      return format("is not the {} {} that {} was built for", title_of(library.component),
                    framework.cudnn->value.major(), name);
    case Misfit::Kind::wrong_cuda:
      if (majors.empty())
        return format("was built for CUDA {}, and {} for CUDA {}", library.cuda->value.major(), name,
                      framework.cuda->value);
      return format("belongs to CUDA {}{}, and {} was built for CUDA {}", majors.front(),
                    majors.size() > 1 ? format(" or {}", majors.back()) : "", name, framework.cuda->value);
    case Misfit::Kind::gpu_too_old:
      return format("supports only GPUs from {} on, and this one is {}", sm_name(misfit.oldest_gpu),
                    sm_name(*oldest_to_serve(setup)));
    default: return "";
  }
}

std::string trial_phrase(const Trial& trial) {
  switch (trial.fault.kind) {
    case LoadFault::Kind::not_found: return trial.file + " is not there";
    case LoadFault::Kind::damaged: return format("{}: {}", trial.file, trial.fault.damage.reason());
    default: return format("{} needs {}", trial.file, trial.fault.detail);
  }
}

std::string gap_sentence(const Gap& gap) {
  switch (gap.kind) {
    case Gap::Kind::unreadable: return format("{} cannot be read: {}", gap.subject, gap.detail);
    case Gap::Kind::dangling: return format("{} is a link to {}, which is gone", gap.subject, gap.detail);
    case Gap::Kind::smi_absent: return "nvidia-smi was not found, so the GPUs' free memory is not known";
    case Gap::Kind::smi_unstartable: return format("{} cannot be started: {}", gap.subject, gap.detail);
    case Gap::Kind::smi_silent:
      return format("nvidia-smi gave no answer within {} seconds, so the GPUs' free memory is not known.",
                    smi_patience_seconds);
    case Gap::Kind::smi_failed:
      return "nvidia-smi listed no GPU" + (gap.detail.empty() ? "" : ": " + gap.detail);
    case Gap::Kind::path_assumed:
      return "That Windows's PATH is not known, so the one that CUDA's installer leaves is assumed. Give the "
             "real one in WINEPATH.";
    case Gap::Kind::path_quoted:
      return format("PATH has {} in quotes, and Windows finds no DLL in an entry that has them.",
                    gap.subject);
    default: return gap.detail;
  }
}

std::string objection_phrase(const Setup& setup, const Objection& objection) {
  return std::visit(ObjectionWords{setup}, objection);
}

std::string impasse_phrase(const Setup& setup, const Impasse& impasse) {
  auto reason = objection_phrase(setup, impasse.objection);
  if (impasse.framework.empty() || std::holds_alternative<objection::Kept>(impasse.objection)) return reason;
  return format("no build of {} suits this machine and Python; as for the newest, {}",
                framework_title(impasse.framework), reason);
}

std::string step_detail(const Step& step) {
  const auto after_words = step.said.empty() ? "" : " after: " + step.said;
  switch (step.reason) {
    case Step::Reason::no_gpu: return "there is no GPU here";
    case Step::Reason::earlier_step: return format("the {} step failed", step.said);
    case Step::Reason::no_cuda: return "it was built without CUDA";
    case Step::Reason::driver_absent: return "the library links the driver, which is not here";
    case Step::Reason::not_offered: return "it lacks what this step needs";
    case Step::Reason::signal: return format("killed by signal {}{}", step.number, after_words);
    case Step::Reason::crash:
      return format("crashed with status {:#x}{}", static_cast<std::uint32_t>(step.number), after_words);
    case Step::Reason::timeout: return format("no answer within {} s", step.number);
    default: return step.said;
  }
}

std::string fill(std::string_view pattern, const std::map<std::string_view, std::string>& values) {
  std::string text(before(pattern, "{"));
  for (auto rest = after(pattern, "{"); !rest.empty(); rest = after(rest, "{"))
    text.append(values.at(before(rest, "}"))).append(before(after(rest, "}"), "{"));
  return text;
}

}  // namespace cuwhy
