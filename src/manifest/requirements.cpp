#include "manifest/requirements.hpp"

#include "base/lists.hpp"
#include "base/path.hpp"
#include "catalog/frameworks.hpp"
#include "manifest/project.hpp"
#include "packaging/name.hpp"
#include "packaging/requirement.hpp"
#include "packaging/tags.hpp"
#include "setup/dependencies.hpp"

namespace cuwhy {
namespace {

using Use = PackageIndex::Use;

// Those of pip and uv that take a value, and are not followed.
constexpr std::string_view idle_options =
    "--abi -b --build-constraint -C --cache-dir --cert --client-cert --color --config-file --config-settings "
    "--default-timeout --exclude-newer --exists-action --global-option --hash --implementation "
    "--index-strategy --install-option --keyring-provider --link-mode --log --no-binary "
    "--no-build-isolation-package --only-binary -P -p --platform --prefix --prerelease --progress-bar "
    "--proxy "
    "--python --python-platform --python-version --reinstall-package --report --resolution --resume-retries "
    "--retries --root --root-user-action --src -t --target --timeout --trusted-host --upgrade-package "
    "--upgrade-strategy --use-deprecated --use-feature -w --wheel-dir";
constexpr std::string_view followed_options =
    "-r --requirement --requirements -c --constraint --constraints --override --overrides -e --editable -i "
    "--index-url --default-index --extra-index-url --index -f --find-links --torch-backend --extra --group";

std::string_view without_comment(std::string_view line) {
  for (auto at = line.find('#'); at != std::string_view::npos; at = line.find('#', at + 1)) {
    if (at == 0 || is_one_of(line[at - 1], ' ', '\t')) return line.substr(0, at);
  }
  return line;
}

// Calls `visit` with each line joined to those that continue it, and the spot of its start.
void for_each_statement(const Document& document, const auto& visit) {
  for (std::uint64_t number = 1; number <= document.line_count(); ++number) {
    const auto line = document.line(number);
    const auto first = trim(without_comment(line));
    if (first.empty()) continue;
    Spot spot{document.at(number), static_cast<std::size_t>(first.data() - line.data()), std::string(first)};
    std::string text(first);
    while (text.ends_with('\\') && number < document.line_count()) {
      text.pop_back();
      text += trim(without_comment(document.line(++number)));
      ++spot.more_lines;
    }
    visit(std::string_view(text), spot);
  }
}

bool is_folder(std::string_view text) {
  return !text.contains("://") && !text.contains(".whl") && !text.contains('@') &&
         (text.starts_with('.') || before(text, ";").contains('/'));
}

Locator beside(const std::string& file) {
  return [folder = parent(file)](const std::string& path) {
    return path.contains("://") ? "" : tidy_path(join_path(folder, path));
  };
}

// Of the options in a header, those that are known to be harmless.
Strings harmless_options(const std::vector<std::string_view>& given) {
  constexpr std::string_view flags =
      "--generate-hashes --universal --no-hashes --no-emit-project --no-dev --all-extras --emit-index-url "
      "--strip-extras --no-strip-extras --allow-unsafe --no-annotate";
  constexpr std::string_view settings =
      "--python-version --python-platform --extra --group --format --index-strategy";
  const auto is_plain = [](std::string_view word) {
    return std::ranges::all_of(word, [](char c) { return is_alphanumeric(c) || is_name_separator(c); });
  };
  Strings options;
  for (std::size_t i = 0; i < given.size(); ++i) {
    if (has(words(flags), given[i])) options.emplace_back(given[i]);
    if (has(words(settings), given[i]) && i + 1 < given.size() && is_plain(given[i + 1]))
      append(options, {std::string(given[i]), std::string(given[i + 1])});
  }
  return options;
}

// A header does not say in which folder its command ran: that of the output, or for a path, the one above.
// Empty if the file is not found.
std::string find_input(const FileSystem& files, const std::string& output, std::string_view name) {
  Strings paths = {join_path(parent(output), name)};
  if (name != file_name(name))
    append(paths, {join_path(parent(output, 2), name), join_path(parent(output), file_name(name))});
  for (const auto& it : paths) {
    if (auto path = tidy_path(it); path != tidy_path(output) && files.is_file(path)) return path;
  }
  return "";
}

Compilation compilation_by(std::string_view tool, const std::vector<std::string_view>& given,
                           const FileSystem& files, const std::string& output) {
  Compilation found;
  for (const auto word : words(tool)) found.command.emplace_back(word);
  append(found.command, harmless_options(given));
  for (std::size_t i = 0; i < given.size(); ++i) {
    const auto option = i > 0 ? given[i - 1] : "";
    const auto path = given[i].starts_with('-') ? "" : find_input(files, output, given[i]);
    if (path.empty() || is_one_of(option, "-o", "--output-file")) continue;
    if (is_one_of(option, "-c", "--constraint", "--constraints")) {
      found.other_inputs.emplace_back("-c", path);
    } else if (is_one_of(option, "--override", "--overrides")) {
      found.other_inputs.emplace_back("--override", path);
    } else if (!takes_value(option)) {
      if (!found.source.empty()) found.other_inputs.emplace_back("-r", path);
      if (found.source.empty()) found.source = path;
    }
  }
  const bool is_export = tool == "uv export";
  if (found.source.empty())
    found.source = find_input(files, output,
                              is_export ? "pyproject.toml" : replace_all(file_name(output), ".txt", ".in"));
  append(found.command, is_export ? Strings{"--project", parent(output)}
                                  : Strings{found.source.empty() ? output : found.source});
  for (const auto& [option, path] : found.other_inputs)
    append(found.command, option == "-r" ? Strings{path} : Strings{option, path});
  append(found.command, {"-o", output});
  return found;
}

}  // namespace

std::optional<Want> want_from(std::string_view text, Spot spot) {
  auto requirement = parse_requirement(text);
  const bool is_address = !requirement || requirement->name.ends_with("-whl");
  const std::string url = is_address ? std::string(trim(before(text, "; "))) : requirement->url;
  const auto file = percent_decode(file_name(before(before(url, "#"), "?")));
  const auto wheel = parse_wheel_name(file);
  if (is_address) {
    if (!wheel && (!url.contains("://") || url.contains(' '))) return std::nullopt;
    const auto egg = before(before(after(url, "egg="), "&"), "[");
    requirement = {
        .name = wheel ? wheel->name
                      : normalise_package_name(egg.empty() ? before(before(file, "@"), ".git") : egg),
        .marker = std::string(trim(after(text, "; ")))};
  }
  return Want{.wanted = {.name = requirement->name,
                         .clauses = wheel ? "==" + wheel->version.str() : requirement->clauses,
                         .marker = requirement->marker,
                         .extras = requirement->extras},
              .spot = std::move(spot),
              .is_checkout = !url.empty() && !wheel};
}

bool takes_value(std::string_view option) {
  static const auto followed = words(followed_options);
  static const auto idle = words(idle_options);
  return has(followed, option) || has(idle, option);
}

void RequirementsReader::read_arguments(const std::vector<Argument>& arguments, const Locator& locate,
                                        Want::Role role) {
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const auto& [text, spot] = arguments[i];
    if (!text.starts_with('-')) {
      read_requirement(arguments[i], locate, role);
      continue;
    }
    std::string name(text.starts_with("--") ? before(text, "=") : text.substr(0, 2));
    auto end = name.size();
    // Short ones may stand together, as in -qUr.
    for (; !text.starts_with("--") && end < text.size() && !takes_value(name); ++end) {
      read_flag(name);
      name[1] = text[end];
    }
    if (!takes_value(name)) {
      read_flag(name);
    } else if (end < text.size()) {
      read_option(name, {std::string(trim(text.substr(end), "=")), spot}, locate, role);
    } else if (++i < arguments.size()) {
      read_option(name, arguments[i], locate, role);
    }
  }
}

void RequirementsReader::read_flag(std::string_view name) {
  if (is_one_of(name, "-U", "--upgrade")) step_.upgrades = true;
  if (is_one_of(name, "-I", "--ignore-installed", "--force-reinstall", "--reinstall"))
    step_.reinstalls = true;
  if (is_one_of(name, "--no-deps", "--no-dependencies")) step_.skips_dependencies = true;
  if (name == "--all-extras") step_.takes_all_extras = true;
}

void RequirementsReader::read_option(std::string_view name, const Argument& value, const Locator& locate,
                                     Want::Role role) {
  const auto add_index = [&](Use use) {
    step_.indexes.push_back({.url = value.text, .use = use, .spot = value.spot});
  };
  if (is_one_of(name, "-i", "--index-url", "--default-index")) {
    std::erase_if(step_.indexes, [](const PackageIndex& it) { return it.use == Use::main; });
    return add_index(Use::main);
  }
  if (is_one_of(name, "--extra-index-url", "--index")) return add_index(Use::extra);
  if (is_one_of(name, "-f", "--find-links")) return add_index(Use::links);
  if (name == "--torch-backend") return add_index(Use::frameworks);
  if (is_one_of(name, "-e", "--editable")) return read_requirement(value, locate, role);
  if (is_one_of(name, "--extra", "--group"))
    return step_.groups.push_back(normalise_package_name(value.text));
  if (!has(words(followed_options), name)) return;
  const auto path = locate(value.text);
  if (file_name(path) == "pyproject.toml") return read_folder({parent(value.text), value.spot}, locate);
  const auto document = documents_.open(path);
  if (!document)
    return blanks_.push_back(
        {Blank::Kind::absent_file, std::string(file_name(value.text)), value.spot.where});
  read_file(**document, name.contains("-c")         ? Want::Role::constraint
                        : name.starts_with("--ove") ? Want::Role::override
                                                    : role);
}

void RequirementsReader::read_requirement(const Argument& argument, const Locator& locate, Want::Role role) {
  if (is_folder(argument.text)) return read_folder(argument, locate);
  auto want = want_from(argument.text, argument.spot);
  if (!want) return blanks_.push_back({Blank::Kind::line, "", argument.spot.where});
  want->role = role;
  step_.wants.push_back(*std::move(want));
}

void RequirementsReader::read_folder(const Argument& argument, const Locator& locate) {
  const auto path = locate(join_path(before(argument.text, "["), "pyproject.toml"));
  for (const auto extra : words(before(after(argument.text, "["), "]"), ", "))
    step_.groups.push_back(normalise_package_name(extra));
  if (has(files_read_, path)) return;
  files_read_.push_back(path);
  if (!read_dependencies(documents_, path, step_))
    blanks_.push_back({Blank::Kind::line, "", argument.spot.where});
}

void RequirementsReader::read_line(std::string_view text, const Spot& spot, Want::Role role) {
  const auto locate = beside(spot.where.name);
  if (!text.starts_with('-')) {
    step_.has_hashes = step_.has_hashes || text.contains("--hash");
    const auto requirement = trim(before(before(text, " --"), "\t--"));
    // Options after a requirement are its own, and an index among them is ignored.
    return read_requirement({std::string(requirement), spot}, locate, role);
  }
  std::vector<Argument> arguments;
  for (const auto word : words(text)) {
    const auto at = spot.text.find(word);
    arguments.push_back({std::string(trim(word, "\"'")),
                         {spot.where, spot.column + at, at != std::string::npos ? std::string(word) : ""}});
  }
  read_arguments(arguments, locate, role);
}

void RequirementsReader::read_file(const Document& document, Want::Role role) {
  constexpr std::size_t most_files = 200;
  const auto key = format("{} {}", std::to_underlying(role), document.path());
  if (has(files_read_, key) || files_read_.size() > most_files) return;
  files_read_.push_back(key);
  for_each_statement(document, [&](std::string_view text, const Spot& spot) { read_line(text, spot, role); });
}

Compilation compilation_of(const FileSystem& files, const Document& document) {
  constexpr std::uint64_t header_lines = 8;
  for (std::uint64_t number = 1; number <= header_lines; ++number) {
    const auto line = trim(document.line(number), "# ");
    for (const std::string_view tool : {"uv pip compile", "uv export", "pip-compile"}) {
      if (line.starts_with(tool) && document.line(number).starts_with('#'))
        return compilation_by(tool, words(after(line, tool), " ="), files, document.path());
    }
  }
  return {};
}

Result<> read_source(Documents& documents, const Compilation& compilation, Installation& step,
                     Manifest& manifest) {
  step.relock = compilation.command;
  step.tool = compilation.command[0] == "uv" ? Installer::uv : Installer::pip;
  for (std::size_t i = 1; i < step.relock.size(); ++i) {
    if (is_one_of(step.relock[i - 1], "--extra", "--group")) step.groups.push_back(step.relock[i]);
    if (step.relock[i - 1] == "--python-version") manifest.python = Version::parse(step.relock[i]);
  }
  step.takes_all_extras = has(step.relock, "--all-extras");
  if (compilation.source.empty()) return {};
  std::vector<Blank> ignored;
  RequirementsReader reader(documents, step, ignored);
  if (compilation.source.ends_with(".toml")) {
    if (auto read = read_dependencies(documents, compilation.source, step); !read) return read;
  } else {
    const auto source = documents.open(compilation.source);
    if (!source) return fail(source.error());
    reader.read_file(**source);
  }
  for (const auto& [option, path] : compilation.other_inputs)
    reader.read_arguments({Argument{option}, Argument{path}}, std::identity{});
  return {};
}

bool holds_only_requirements(const Document& document) {
  bool has_other = false;
  bool names_gpu_package = false;
  for_each_statement(document, [&](std::string_view text, const Spot& spot) {
    const auto want = want_from(trim(before(text, " --")), spot);
    has_other = has_other || (!want && !text.starts_with('-'));
    names_gpu_package = names_gpu_package || text.starts_with("-r ") ||
                        (want && (!want->wanted.clauses.empty() || bears_on_gpus(want->wanted.name)));
  });
  return names_gpu_package && !has_other;
}

Result<> read_requirements_file(Documents& documents, const std::string& path, Manifest& manifest) {
  const auto document = documents.open(path);
  if (!document) return fail(document.error());
  auto& step = manifest.steps.emplace_back(Installation{.where = path});
  RequirementsReader(documents, step, manifest.blanks).read_file(**document);
  if (const auto* unread = find_by(manifest.blanks, &Blank::kind, Blank::Kind::line);
      unread != nullptr && step.wants.empty() &&
      !is_folder(trim((*document)->line(unread->where.line), "-e ")))
    return fail(format("{}:{}: this is not a requirement, and nor is any other line", unread->where.name,
                       unread->where.line));
  const auto compilation = compilation_of(documents.files(), **document);
  if (compilation.command.empty()) return {};
  step.is_whole = true;
  if (!compilation.source.empty()) {
    // What the tool wrote is a lock, and the fix belongs in what it read.
    step.lock.emplace();
    step.is_frozen = true;
    step.is_whole = step.has_hashes = false;
    for (const auto& want : std::exchange(step.wants, {})) {
      const auto& wanted = want.wanted;
      step.lock->packages.push_back(
          {.package = {.name = wanted.name,
                       .version = wanted.clauses.starts_with("==") ? wanted.clauses.substr(2) : "",
                       .where = want.spot.where},
           .marker = wanted.marker,
           .is_root = true});
    }
    step.indexes.clear();
  }
  return read_source(documents, compilation, step, manifest);
}

}  // namespace cuwhy
