#include "paste/messages.hpp"

#include "base/lists.hpp"
#include "base/path.hpp"
#include "catalog/causes.hpp"
#include "catalog/components.hpp"
#include "catalog/frameworks.hpp"
#include "catalog/hardware.hpp"
#include "setup/queries.hpp"

namespace cuwhy {
namespace {

class MessageFacts {
 public:
  MessageFacts(Notes& notes, Framework& failing, Run& run, const Symptom& symptom, const Signature& signature)
      : notes_(notes), failing_(failing), run_(run), symptom_(symptom), signature_(signature) {}

  void note() {
    notes_.line = symptom_.where.line;
    note_machine();
    note_build();
    if (signature_.role == Signature::Role::noise) return;
    note_versions();
    note_failure();
  }

 private:
  std::string value(std::string_view capture) const { return value_of(symptom_.values, capture); }

  // Dotted, "(8, 9, 2)", or a library's own integer.
  Known<Version> version(std::string_view capture, std::string_view component) const {
    const auto text = replace_all(trim(value(capture), "() "), ", ", ".");
    const auto number = leading_number(text);
    if (number >= 1000 && !text.contains('.'))
      return known(std::optional(decode_version(component, *number)), Basis::printed, symptom_.where);
    return number > 0 ? notes_.version(text, Basis::printed) : std::nullopt;
  }

  Known<int> mebibytes(std::string_view capture) const {
    const auto text = value(capture);
    if (!leading_number(text)) return std::nullopt;
    const double unit = text.contains('G')   ? 1024
                        : text.contains('M') ? 1
                        : text.contains('K') ? 1.0 / 1024
                                             : 1.0 / (1U << 20U);
    // Measured as it failed, so it outranks nvidia-smi.
    return Fact<int>{static_cast<int>(std::min(std::strtod(text.c_str(), nullptr) * unit, 1e8)), Basis::bytes,
                     symptom_.where};
  }

  void note_machine() {
    auto& setup = notes_.setup;
    for (const auto* capture : {"driver", "kernel"})
      learn(setup.driver.version, notes_.version(value(capture), Basis::bytes));
    learn(setup.driver.user_version, notes_.version(value("user"), Basis::printed));
    learn(setup.driver.cuda, version("ceiling", "driver"));
    notes_.capability(value("capability"), Basis::printed);
    if (const auto free = mebibytes("free"); free && signature_.role != Signature::Role::unrelated) {
      if (setup.gpus.empty()) setup.gpus.emplace_back();
      setup.gpus[0].free_mib = free;
      setup.gpus[0].total_mib = mebibytes("total");
    }
  }

  void note_build() {
    for (const auto& [capture, fact] : {std::pair("cuda", &failing_.cuda), {"cudnn", &failing_.cudnn}}) {
      const auto stated = version(capture, capture == std::string_view("cuda") ? "cudart" : capture);
      if (stated && !(*fact && (*fact)->value.agrees_with(stated->value) &&
                      (*fact)->value.size() > stated->value.size()))
        *fact = stated;
    }
    DeviceCode code;
    const auto archs = value("archs");
    for (const auto arch : words(archs, " ,")) {
      const auto capability = parse_capability(arch);
      if (capability && arch.starts_with("compute")) code.ptx = capability;
      if (capability && !arch.starts_with("compute")) code.sass.push_back(*capability);
    }
    std::ranges::sort(code.sass);
    if (!code.sass.empty()) failing_.code = {code, Basis::printed, symptom_.where};
  }

  // With no path to go by, a loaded file stands in the Setup under its bare name.
  void add_loaded(const std::string& path, const Known<Version>& loaded, const std::string& owner = "") {
    const auto name = parse_library_name(path);
    if (name.component == nullptr || library_at(notes_.setup, path) != nullptr) return;
    notes_.setup.libraries.push_back({.path = path,
                                      .component = name.component->id,
                                      .stem = name.stem,
                                      .major = name.major(),
                                      .version = loaded,
                                      .owner = owner});
  }

  void note_versions() {
    const auto* component = find_component(signature_.subject);
    if (component == nullptr) return;
    const auto loaded = version("loaded", component->id);
    const auto built = version("built", component->id);
    if (component->is_tool()) return notes_.mentioned_copy(component->id, loaded, Library::Mention::in_use);
    if (built && component->built_against) failing_.cudnn = built;
    if (built) {
      std::erase_if(failing_.needs, [&](const Need& it) { return it.component == component->id; });
      failing_.needs.push_back({component->id, {built->value.first(2), built->basis, built->where}});
    }
    if (!loaded || component->id == "driver") return;
    const auto name = format("lib{}.so.{}", component->stems.front(), loaded->value.major());
    std::erase_if(notes_.setup.libraries, [&](const Library& it) { return it.path == name; });
    add_loaded(name, loaded);
    run_.loads.push_back(
        {.name = name, .path = name, .mapped = true, .framework = failing_.id, .where = symptom_.where});
  }

  void note_failure() {
    using enum LoadFault::Kind;
    Load load{.framework = failing_.id, .where = symptom_.where};
    if (load.name = value("missing"); !load.name.empty()) {
      load.fault = {not_found};
    } else if (load.name = value("unloadable"); !load.name.empty()) {
      load.fault = {hidden};
      // cuDNN 9 asks first for a name with its own full version.
      // A framework may bundle the shim that asks; the engines are asked for by a real part.
      const auto part = parse_library_name(load.name);
      const bool bundled = traits_of(failing_.id).bundles_shim && !part.stem.contains("engines");
      if (part.suffix && part.suffix->size() == 3)
        add_loaded(load.path = load.name, known(part.suffix, Basis::printed, symptom_.where),
                   bundled ? failing_.id : "");
    } else if (load.path = load.name = value("damaged"); !load.name.empty()) {
      load.fault = {damaged};
    } else if (load.path = load.name = value("file");
               !load.name.empty() && !(value("symbol") + value("symver")).empty()) {
      load.fault = {value("symver").empty() ? symbol_missing : version_missing,
                    value("symver").empty() ? value("symbol") : value("symver"), value("provider")};
      add_loaded(load.path, std::nullopt);
    }
    // What is not NVIDIA's is left to the signature's own suspects, unless the host is at fault.
    if (!load.fault || (blame(load.name, load.fault).empty() && load.fault.kind != version_missing)) return;
    if (load.fault.kind == hidden && parse_library_name(load.name).component == nullptr) return;
    run_.loads.push_back(std::move(load));
  }

  Notes& notes_;
  Framework& failing_;
  Run& run_;
  const Symptom& symptom_;
  const Signature& signature_;
};

// The usual build prints a tag that its record lacks. Only a tag in the list shows another index.
void note_printed_package(Notes& notes, const std::string& name, std::string_view version) {
  const auto* info = find_framework(lower(name));
  const auto listed = info != nullptr ? notes.packages.find(info->id) : notes.packages.end();
  if (listed != notes.packages.end() && listed->second.basis == Basis::metadata &&
      version.starts_with(listed->second.package.version + "+cu")) {
    notes.framework(info->id).variant = after(version, "+");
  } else {
    notes.package(name, version, Basis::printed);
  }
}

}  // namespace

void note_message_packages(Notes& notes) {
  for (auto symptom : notes.setup.symptoms) {
    notes.line = symptom.where.line;
    symptom.values.emplace("package", find_signature(symptom.signature)->framework);
    for (const auto& [name, number] : {std::pair("package", "version"), {"other", "other_version"}}) {
      if (const auto version = value_of(symptom.values, number); !version.empty())
        note_printed_package(notes, value_of(symptom.values, name), version);
    }
  }
}

void note_message_facts(Notes& notes, Framework& failing, Run& run) {
  for (const auto& symptom : notes.setup.symptoms)
    MessageFacts(notes, failing, run, symptom, *find_signature(symptom.signature)).note();
}

}  // namespace cuwhy
