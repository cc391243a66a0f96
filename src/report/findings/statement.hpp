// A finding in words. There is one file for each family of rules.
#pragma once

#include "catalog/kinds.hpp"
#include "diagnose/finding.hpp"

namespace cuwhy {

struct Evidence {
  std::string text;
  Location where;
  bool is_shown_above = false;  // by the chain of loads or by the summary, in a terminal
};

struct Statement {
  std::string summary;
  std::vector<Evidence> evidence;
  std::string effect;  // what the user will see
};

Statement state(const Setup& setup, const Finding& finding);

// What each family is given. The statement starts as the kind's row of data/kinds.toml has it.
struct Case {
  const Setup& setup;
  const Finding& finding;
  const Framework& framework;  // an empty one if the finding has none
  Statement& said;
};

// For a copy that fits, and is not the one in use.
Evidence better_copy(const Setup& setup, const Library& copy, Location where);

void state_packages(const Case& it, const PackagePair& pair);
void state_python(const Case& it, const Gap& gap);
void state_import(const Case& it, const ImportedFile& import);
void state_setting(const Case& it);
void add_origins(const Case& it);
void state_build(const Case& it);
void state_defect(const Case& it, const Fact<Version>& version);

void state_copy(const Case& it, const CopyFault& fault);
void state_stranger(const Case& it, const Stranger& stranger);
void state_absence(const Case& it, const Absence& absence);
void state_damage(const Case& it, const Damage& damage);
void state_runtime(const Case& it);
void state_extension(const Case& it);
// Ends the summary with what becomes of the package.
void add_loss(const Case& it);
void state_builder(const Case& it, const BuildFault& fault);
void state_tool(const Case& it, const ToolFault& fault);
// For any finding about a load that has no effect of its own.
std::string effect_of_load(const Case& it);

void state_libcuda(const Case& it, const DriverFault& fault);
void state_host(const Case& it, const HostFault& fault);
void state_undriven(const Case& it, const Undriven& undriven);
void state_module(const Case& it);
void state_driver_age(const Case& it);
void state_concealment(const Case& it, const Concealment& concealment);
void state_gpu(const Case& it, const GpuFault& fault);
void state_memory(const Case& it);
void state_shortfall(const Case& it, const Shortfall& shortfall);

}  // namespace cuwhy
