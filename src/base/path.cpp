#include "base/path.hpp"

#include "base/utf8.hpp"

namespace cuwhy {
namespace {

std::string_view slashes_of(std::string_view path) {
  return is_windows_path(path) ? "\\/" : "/";
}

std::string with_backslashes(std::string_view path) {
  auto native = replace_all(path, "/", "\\");
  if (native.size() > 1 && native[1] == ':') native[0] = upper(native[0]);
  return native;
}

}  // namespace

bool is_windows_path(std::string_view path) {
  return path.starts_with(R"(\\)") ||
         (path.size() > 2 && is_letter(path[0]) && path[1] == ':' && (path[2] == '\\' || path[2] == '/'));
}

std::string_view root_of(std::string_view path) {
  if (!is_windows_path(path)) return path.substr(0, path.starts_with('/') ? 1 : 0);
  if (path[1] == ':') return path.substr(0, 3);
  const auto server = path.find_first_of("\\/", 2);
  const auto share = server == std::string_view::npos ? server : path.find_first_of("\\/", server + 1);
  return share == std::string_view::npos ? path : path.substr(0, share + 1);
}

bool is_absolute(std::string_view path) {
  return !root_of(path).empty();
}

std::string_view file_name(std::string_view path) {
  // find_last_of would call memchr for each character.
  auto start = path.size();
  while (start > 0 && path[start - 1] != '/' && path[start - 1] != '\\') --start;
  return path.substr(start);
}

std::string parent(std::string_view path, int levels) {
  for (; levels > 0; --levels) {
    const auto slash = is_windows_path(path) ? path.find_last_of(slashes_of(path)) : path.rfind('/');
    if (slash == std::string_view::npos) return ".";
    path = path.substr(0, std::max(slash, root_of(path).size()));
  }
  return std::string(path);
}

std::string join_path(std::string_view folder, std::string_view name) {
  // On Linux, "C:\x" is a name like any other.
  if (is_windows_path(name) && !folder.starts_with('/')) return with_backslashes(name);
  if (is_windows_path(folder)) {
    const bool from_root = name.starts_with('/') || name.starts_with('\\');
    auto path = with_backslashes(from_root ? root_of(folder) : folder);
    if (!path.ends_with('\\') && !name.empty()) path += '\\';
    return path + replace_all(name.substr(from_root ? 1 : 0), "/", "\\");
  }
  if (name.starts_with('/') || folder.empty()) return std::string(name);
  std::string path;
  path.reserve(folder.size() + 1 + name.size());
  path += folder;
  if (!path.ends_with('/') && !name.empty()) path += '/';
  path += name;
  return path;
}

std::string tidy_path(std::string_view path) {
  const auto root = root_of(path);
  std::vector<std::string_view> kept;
  for (const auto piece : words(path.substr(root.size()), slashes_of(path))) {
    if (piece == "..") {
      if (!kept.empty() && kept.back() != "..") {
        kept.pop_back();
      } else if (root.empty()) {
        kept.emplace_back(piece);
      }
    } else if (piece != ".") {
      kept.emplace_back(piece);
    }
  }
  auto tidy = is_windows_path(path) ? with_backslashes(root) : std::string(root);
  tidy.reserve(path.size());
  for (const auto& piece : kept)
    tidy.append(&piece == kept.data() ? "" : slashes_of(path).substr(0, 1)).append(piece);
  if (tidy.empty()) tidy = ".";
  return tidy;
}

bool is_within(std::string_view path, std::string_view folder) {
  const auto start = path.substr(0, folder.size());
  if (folder.empty() || (is_windows_path(folder) ? fold_case(start) != fold_case(folder) : start != folder))
    return false;
  const auto slashes = slashes_of(folder);
  return path.size() == folder.size() || slashes.contains(folder.back()) ||
         slashes.contains(path[folder.size()]);
}

std::string_view list_separator(std::string_view path) {
  return is_windows_path(path) ? ";" : ":";
}

}  // namespace cuwhy
