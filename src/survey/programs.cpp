// What a program needs is in its headers, apart from the driver, cuDNN's parts, and plugins. It opens those
// by their paths, and sees to it that they find what lies beside them.
#include "survey/programs.hpp"

#include "base/format.hpp"
#include "base/lists.hpp"
#include "catalog/components.hpp"
#include "catalog/frameworks.hpp"
#include "survey/cudnn_parts.hpp"
#include "survey/extensions/loading.hpp"
#include "survey/frameworks/model.hpp"
#include "survey/packages.hpp"
#include "survey/records.hpp"

namespace cuwhy {
namespace {

// ggml, on which llama.cpp, ollama and whisper.cpp stand, has one library for each kind of processor.
constexpr std::string_view backend_stem = "ggml";

// The folder under lib/ that has the program's name, and ggml's backends where it looks for them.
Strings plugin_files(const Surroundings& around, const std::string& program) {
  const auto real = around.files().real_path(program).value_or(program);
  const auto name = before(file_name(real), ".");
  const auto folder = parent(real);
  Strings paths;
  for (const auto& root : {parent(folder), folder}) {
    for (const auto* pattern : {"lib/{}/*", "lib/{}/*/*"})
      append(paths, around.files().glob(root, replace_all(pattern, "{}", name)));
  }
  const auto is_backend = [](const std::string& it) {
    return parse_library_name(it).stem.starts_with(backend_stem);
  };
  if (any_where(around.needed(real), is_backend)) {
    for (const auto& place : {folder, join_path(parent(folder), "lib")})
      append(paths, around.files().glob(place, format("*{}*", backend_stem)));
  }
  std::erase_if(paths, [](const std::string& it) { return !is_compiled_name(it); });
  return paths;
}

Strings programs_of(const FileSystem& files, const Package& package) {
  const auto text = files.read_text(package.where.name, longest_file_list).value_or("");
  Strings paths;
  for (const auto word : files_in_conda_record(text)) {
    if (is_one_of(parent(word), "bin", "Library/bin") && !is_compiled_name(word))
      paths.push_back(tidy_path(join_path(package.folder, word)));
  }
  return paths;
}

// conda-forge marks the builds of a package that has one for the GPU.
bool has_gpu_variant(const Package& package) {
  return package.build.starts_with("cpu") || package.build.contains("cuda");
}

void load_plugins(Session& session, const std::string& path, Framework& program) {
  const auto& around = session.around();
  const auto paths = plugin_files(around, path);
  auto plugins = examine_files(around, {{program.id, paths}}).for_gpus;
  std::erase_if(plugins, &GpuFile::is_needed);
  const auto is_backend = [](const std::string& it) { return file_name(it).contains(backend_stem); };
  if (plugins.empty() && !program.has_cuda && any_where(paths, is_backend))
    program.has_cuda = {false, Basis::bytes, parent(paths.front())};
  for (const auto& family : families_of(around.setup, plugins, {})) {
    const auto [file, opened] = open_family(session, family, {paths});
    session.record(opened, Demand::required, Loss::silent);
    program.has_cuda = {true, Basis::bytes, file->path};
    if (!program.cuda) program.cuda = file->cuda;
    if (!program.code) program.code = file->code;
  }
}

}  // namespace

Framework describe_program(const Surroundings& around, const std::string& path) {
  Framework program{.id = std::string(file_name(path)), .folder = parent(path)};
  if (!around.setup.packages.empty()) program.manager = Manager::conda;
  const auto* owner = first_where(around.setup.packages, [&](const Package& it) {
    return has_gpu_variant(it) && has(programs_of(around.files(), it), path);
  });
  if (owner != nullptr) {
    program.package = owner->name;
    program.version = known(owner->number(), Basis::metadata, owner->where);
    if (owner->build.starts_with("cpu")) program.has_cuda = {false, Basis::metadata, owner->where};
  }
  // One of NVIDIA's own libraries says nothing of which GPUs a program was built for.
  if (component_of_library(path) != nullptr) return program;
  program.code = around.device_code(path);
  program.cuda = around.compiling_cuda(path);
  if (program.code) program.has_cuda = {true, Basis::bytes, path};
  return program;
}

void load_program(Session& session, Framework& program) {
  const auto& around = session.around();
  const auto path = join_path(program.folder, program.id);
  const auto& object = **around.objects.open(path);
  const bool is_program =
      object.pe ? !object.pe->is_library : object.elf->fixed_executable || !object.elf->interpreter.empty();
  session.start(is_program ? path : "");
  const auto module = is_program ? Module(0) : session.import(path);
  session.finish();  // for delayed imports
  for (const auto& load : session.loads()) {
    if (component_of_library(load.needed_by) != nullptr) continue;
    if (component_of_library(load.name) != nullptr) {
      learn_from_needed(program, {load.name}, load.needed_by);
      if (!program.code) program.code = around.device_code(load.needed_by);
    } else if (const auto code =
                   program.code || load.path.empty() ? std::nullopt : around.device_code(load.path)) {
      program.code = code;
      program.has_cuda = {true, Basis::bytes, load.path};
      if (!program.cuda) program.cuda = around.compiling_cuda(load.path);
    }
  }
  if (is_program && !program.code) load_plugins(session, path, program);
  if (program.has_cuda && program.has_cuda->value)
    session.load_driver(session.module_for("cudart").value_or(module.value_or(0)));
  use_cudnn(session);
}

Strings gpu_programs_in(const FileSystem& files, const std::string& prefix) {
  Strings programs;
  for (const auto& package : survey_packages(files, {.prefix = prefix, .kind = Python::Kind::conda}).list) {
    if (!has_gpu_variant(package) || bears_on_gpus(package.name)) continue;
    auto paths = programs_of(files, package);
    std::erase_if(paths, [&](const std::string& it) {
      const auto start = files.read_text(it, 4).value_or("");
      return !start.starts_with("\177ELF") && !start.starts_with("MZ");
    });
    // The shortest name is the likeliest to be its main one.
    if (!paths.empty()) programs.push_back(std::ranges::min(paths, {}, &std::string::size));
  }
  return programs;
}

}  // namespace cuwhy
