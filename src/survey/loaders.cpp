#include "survey/loaders.hpp"

#include "base/lists.hpp"
#include "base/path.hpp"
#include "catalog/components.hpp"
#include "loader/elf_process.hpp"
#include "loader/pe_process.hpp"
#include "survey/windows/folders.hpp"

namespace cuwhy {
namespace {

// It keeps what it learns of the folders that it searches.
class GlibcLoader final : public Loader {
 public:
  GlibcLoader(Objects& objects, const std::string& interpreter, std::uint16_t machine, const Input& input)
      : objects_(objects),
        glibc_(objects, interpreter, machine, input.processor),
        search_(objects, glibc_, input.working_folder) {}

  void put_first_in_cache(const Strings& paths) override { glibc_.put_first_in_cache(paths); }
  void describe(Host& host) const override {
    host.machine = machine_name(glibc_.machine());
    host.glibc = known(glibc_.version(), Basis::bytes, glibc_.loader());
  }
  std::unique_ptr<Process> process(const Setup& /*setup*/, LoaderOptions options) override {
    return elf_process(objects_, glibc_, search_, std::move(options));
  }
  Strings system_folders() const override {
    Strings folders;
    for (const auto& entry : glibc_.cache()) {
      if (component_of_library(entry.name) != nullptr) add_once(folders, parent(entry.path));
    }
    append(folders, glibc_.default_folders());
    append(folders, {"/.singularity.d/libs", "/run/opengl-driver/lib"});
    return folders;
  }

 private:
  Objects& objects_;
  Glibc glibc_;
  ElfSearch search_;
};

class WindowsLoader final : public Loader {
 public:
  WindowsLoader(Objects& objects, std::uint16_t machine, const Input& input)
      : objects_(objects),
        machine_(machine),
        folders_{windows_folder(input.variables), input.working_folder} {}

  void describe(Host& host) const override {
    host.machine = machine_ == pe::machine_arm64 ? "aarch64" : "x86_64";
  }
  std::unique_ptr<Process> process(const Setup& setup, LoaderOptions options) override {
    folders_.packaged = setup.python && setup.python->is_from_store();
    return pe_process(objects_, folders_, std::move(options));
  }
  Strings system_folders() const override { return {folders_.system(), folders_.windows}; }

 private:
  Objects& objects_;
  std::uint16_t machine_;
  WindowsFolders folders_;
};

}  // namespace

Result<std::unique_ptr<Loader>> loader_for(Objects& objects, const std::string& program, const Input& input) {
  const auto object = program.empty() ? Result<const Object*>(nullptr) : objects.open(program);
  const auto refuse = [&](const std::string& why) { return fail(format("{}: {}", program, why)); };
  if (!object) return refuse(object.error().message);
  const auto* file = *object;
  if (input.platform().is_windows()) {
    if (file == nullptr) return std::make_unique<WindowsLoader>(objects, pe::machine_amd64, input);
    if (file->pe) return std::make_unique<WindowsLoader>(objects, file->pe->machine, input);
    const auto& damage = file->pe.error();
    return refuse(damage.reason() +
                  (damage.kind == Damage::Kind::narrow ? ", and GPU frameworks need 64 bits" : ""));
  }
  if (file != nullptr && !file->elf) return refuse(file->elf.error().damage.reason());
  const auto machine = file != nullptr ? file->elf->machine : elf::em_x86_64;
  auto interpreter = file != nullptr ? file->elf->interpreter : "";
  if (interpreter.empty()) interpreter = Glibc::usual_loader(machine);
  if (interpreter.contains("musl"))
    return fail("this is a musl system; NVIDIA's libraries need glibc, and cuwhy models only glibc's loader");
  return std::make_unique<GlibcLoader>(objects, interpreter, machine, input);
}

}  // namespace cuwhy
