// The fixes that need no search. Each adds what it has for one finding.
#pragma once

#include "catalog/kinds.hpp"
#include "plan/fix.hpp"

namespace cuwhy {

// Where a variable gets its value.
void origin_remedies(const Setup& setup, Verdict& verdict);
// A variable, the order of imports, or a copy that is here already.
void launch_remedies(const Setup& setup, Verdict& verdict);
// Changes of the environment that leave nothing to choose.
void standing_remedies(const Setup& setup, Verdict& verdict);
// Packages with GPU code and programs, where no search of the catalog helps.
void extension_remedies(const Setup& setup, Verdict& verdict);
// Compilers, and what they need.
void builder_remedies(const Setup& setup, Verdict& verdict);
// Something of the system's, by cuwhy's name for it: from conda-forge as well, where that can serve.
void offer_system_package(const Setup& setup, Verdict& verdict, const std::string& name,
                          const std::string& conda);
// The driver, the kernel and the GPUs themselves.
void machine_remedies(const Setup& setup, Verdict& verdict);
// Which GPUs a process gets, and the other variables that it must get right.
void device_remedies(const Setup& setup, Verdict& verdict);
// For whoever runs the machine. A cluster's user can only tell them.
void offer_on_machine(const Setup& setup, Verdict& verdict, Purpose purpose,
                      std::vector<action::SystemStep> steps);
// What NVIDIA's container toolkit makes of an image.
void runtime_remedies(const Setup& setup, Verdict& verdict);
// What else needs root.
void system_remedies(const Setup& setup, Verdict& verdict);

// Microsoft's C++ runtime, and zlib.
void windows_remedies(const Setup& setup, Verdict& verdict);

// What the catalog has for a text's messages. True if that stands in place of the other remedies.
bool offer_cures(const Setup& setup, Verdict& verdict);
// Whether the writer of a text has done that already, or has no need to.
bool is_in_vain(const Setup& setup, const Fix& fix);

// Words alone, after all other fixes.
void add_advice(const Setup& setup, Verdict& verdict);

bool is_in_conda(const Setup& setup);

// Whether it holds for the next login, job or kernel too.
bool lasts(const Setup& setup, const Action& action);

// Whether the file is sound for all one knows, and this user may not read it.
bool is_denied(const Finding& finding);

// The step that points a framework at NVIDIA's wheels, where it would not take them by itself.
Action loading_wheels(const Setup& setup);

// The variables that make a framework take its ptxas or libdevice from a set.
std::vector<action::SetVariable> variables_for_tool(const Setup& setup, std::string_view framework,
                                                    const CopySet& set);

}  // namespace cuwhy
