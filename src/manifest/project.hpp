// pyproject.toml, with what uv, Poetry and pixi keep in it, and pixi.toml.
#pragma once

#include "manifest/read.hpp"

namespace cuwhy {

// Adds a project's wants, indexes and ties, as the step's own tool reads them. It fails if they are not
// written out.
Result<> read_dependencies(Documents& documents, const std::string& path, Installation& step);

// With the tool that it is kept with, unless one is given, and that tool's lock.
Result<> read_project(Documents& documents, const std::string& path, const Outlook& outlook,
                      Manifest& manifest, std::optional<Installer> tool = std::nullopt);

// Normalised. Empty if it cannot be read.
std::string project_name(Documents& documents, const std::string& path);

// "linux-64"
std::string conda_platform(const Host& host);

// A machine that a project must serve, from [tool.cuwhy]. What it does not say is empty.
struct NamedMachine {
  std::string name, driver, gpu, python, platform;
  Strings extras;
  Location where;
};

// Those of the nearest pyproject.toml, from that folder up to the repository's.
Result<std::vector<NamedMachine>> read_named_machines(Documents& documents, const std::string& folder);

}  // namespace cuwhy
