// pip's language, in requirements files and on its command line.
#pragma once

#include <functional>

#include "manifest/documents.hpp"

namespace cuwhy {

struct Argument {
  std::string text;
  Spot spot;
};

// From a path as it is written to the file here. Empty if it is not known.
using Locator = std::function<std::string(const std::string&)>;

// PEP 508, or a wheel's or a repository's address.
std::optional<Want> want_from(std::string_view text, Spot spot);

// Of an option of pip or uv.
bool takes_value(std::string_view option);

class RequirementsReader {
 public:
  RequirementsReader(Documents& documents, Installation& step, std::vector<Blank>& blanks)
      : documents_(documents), step_(step), blanks_(blanks) {}

  void read_arguments(const std::vector<Argument>& arguments, const Locator& locate,
                      Want::Role role = Want::Role::requirement);
  // A requirement, or options.
  void read_line(std::string_view text, const Spot& spot, Want::Role role = Want::Role::requirement);
  void read_file(const Document& document, Want::Role role = Want::Role::requirement);

 private:
  void read_flag(std::string_view name);
  void read_option(std::string_view name, const Argument& value, const Locator& locate, Want::Role role);
  void read_requirement(const Argument& argument, const Locator& locate, Want::Role role);
  void read_folder(const Argument& argument, const Locator& locate);

  Documents& documents_;
  Installation& step_;
  std::vector<Blank>& blanks_;
  Strings files_read_;
};

// The command in the header of a file that a tool has written, with only the options that are known to be
// harmless, and the file that it was made from. All are empty if there is none.
struct Compilation {
  Strings command;
  std::string source;
  std::vector<std::pair<std::string, std::string>>
      other_inputs;  // each after its option: -r, -c or --override
};
Compilation compilation_of(const FileSystem& files, const Document& document);

// Reads a source of either kind as the wants behind a lock.
Result<> read_source(Documents& documents, const Compilation& compilation, Installation& step,
                     Manifest& manifest);

bool holds_only_requirements(const Document& document);
Result<> read_requirements_file(Documents& documents, const std::string& path, Manifest& manifest);

}  // namespace cuwhy
