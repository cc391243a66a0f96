// From a file of any kind to a Manifest.
#pragma once

#include "manifest/documents.hpp"

namespace cuwhy {

enum class ManifestFormat {
  requirements,
  project,  // pyproject.toml or pixi.toml
  uv_lock,
  poetry_lock,
  standard_lock,
  pixi_lock,
  environment,
  dockerfile,
};

// What a file is read for.
struct Outlook {
  enum class Groups { usual, none, all };

  Host host;
  Variables arguments;            // of a Docker build
  Strings extras;                 // of which one may name an environment of pixi's
  Groups groups = Groups::usual;  // that are installed beside those
  Strings skipped_groups;
};

// By its name, and where that is not enough, by its text.
std::optional<ManifestFormat> manifest_format(Documents& documents, const std::string& path);

Result<Manifest> read_manifest(Documents& documents, const std::string& path, ManifestFormat format,
                               const Outlook& outlook);

}  // namespace cuwhy
