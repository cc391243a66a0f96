// What one installed package's record says of it.
#pragma once

#include "base/file_system.hpp"
#include "setup/dependencies.hpp"

namespace cuwhy {

constexpr std::size_t longest_file_list = 4U << 20U;

// `package.where` is its dist-info or egg-info, or its file in conda-meta.
void read_python_record(const FileSystem& files, const MarkerContext& markers, bool may_be_condas,
                        Package& package);
// Most specs are those of other records too, and `known` keeps each as it was parsed.
using CondaSpecs = std::map<std::string, std::optional<Dependency>, std::less<>>;
void read_conda_record(const FileSystem& files, CondaSpecs& known, Package& package);

// From its prefix.
std::vector<std::string_view> files_in_conda_record(std::string_view text);
// Its METADATA or its __init__.py, if that is a link to nothing. Opening them also brings out a refusal.
std::optional<std::string> dangling_link(const FileSystem& files, const Package& package);

// Of several records of one name in one folder, the one whose files are there.
Package* truest_record(const FileSystem& files, const std::vector<Package*>& records);

}  // namespace cuwhy
