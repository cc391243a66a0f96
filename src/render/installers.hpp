// A change of packages as the command line of the user's own installer.
#pragma once

#include "plan/action.hpp"

namespace cuwhy {

struct InstallerCall {
  Manager manager = Manager::pip;
  Python::Installer installer = Python::Installer::pip;
  Strings words;
  bool removes = false;
  Variables variables;  // for this call alone
};

// A flag with its value, or nothing if that is empty.
Strings flag_with(const char* name, const std::string& value);

// For an Install or a Remove.
InstallerCall installer_call(const Setup& setup, const Action& action);

}  // namespace cuwhy
