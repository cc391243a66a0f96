#include "base/platform.hpp"

#include <fcntl.h>
#include <malloc.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <array>
#include <climits>
#include <memory>

#include "base/posix/descriptor.hpp"
#include "base/process.hpp"

namespace cuwhy {
namespace {

void* volatile below_huge_pages = nullptr;

}  // namespace

bool runs_on_windows() {
  return false;
}

// Faulting the heap in by 4 KiB takes a sixth of a check. Most kernels give huge pages only to those who ask,
// and glibc asks only if a variable says so.
void prepare_heap() {
  constexpr int huge_page = 2 << 20;
  constexpr int span = 8 * huge_page;
  // So the block comes from the heap, and stays a part of it when it is freed.
  ::mallopt(M_MMAP_THRESHOLD, 2 * span);
  ::mallopt(M_TRIM_THRESHOLD, 2 * span);
  const auto* const old_end = static_cast<char*>(::sbrk(0));
  auto* const block = static_cast<char*>(std::aligned_alloc(huge_page, span));
  // What lies below the block's boundary can have only small pages, so it is taken and never used.
  if (block != nullptr && ::madvise(block, span, MADV_HUGEPAGE) == 0 && block > old_end &&
      block - old_end < huge_page)
    below_huge_pages = std::malloc(static_cast<std::size_t>(block - old_end));
  std::free(block);
}

Strings own_arguments(int count, char** arguments) {
  return count > 0 ? Strings(arguments + 1, arguments + count) : Strings{};
}

Variables own_variables() {
  Variables variables;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    variables.emplace(before(*entry, "="), after(*entry, "="));
  }
  return variables;
}

std::string own_shell() {
  return value_of(own_variables(), "SHELL");
}

std::string current_folder() {
  std::array<char, PATH_MAX> path{};
  return ::getcwd(path.data(), path.size()) != nullptr ? path.data() : "/";
}

std::string host_name() {
  std::array<char, HOST_NAME_MAX + 1> name{};
  ::gethostname(name.data(), name.size() - 1);
  return name.data();
}

std::string own_program() {
  std::array<char, PATH_MAX> path{};
  return ::readlink("/proc/self/exe", path.data(), path.size() - 1) > 0 ? path.data() : "cuwhy";
}

unsigned user_id() {
  return ::geteuid();
}

Processor own_processor() {
  Processor processor;
#if defined(__x86_64__)
  const bool v2 = __builtin_cpu_supports("sse4.2") && __builtin_cpu_supports("popcnt");
  const bool v3 =
      v2 && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && __builtin_cpu_supports("bmi2");
  const bool v4 = v3 && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
                  __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl");
  processor.level += static_cast<int>(v2) + static_cast<int>(v3) + static_cast<int>(v4);
  processor.haswell = v3 && __builtin_cpu_is("intel");
  processor.avx512_1 = v4 && __builtin_cpu_is("intel");
#endif
  return processor;
}

bool is_terminal(Stream stream) {
  return ::isatty(static_cast<int>(stream)) == 1;
}

bool is_open_as(Stream stream, const std::string& path) {
  struct stat open{};
  struct stat named{};
  return ::fstat(static_cast<int>(stream), &open) == 0 && ::stat(path.c_str(), &named) == 0 &&
         open.st_dev == named.st_dev && open.st_ino == named.st_ino;
}

bool enable_colour(Stream stream) {
  return is_terminal(stream);
}

int terminal_columns(Stream stream) {
  winsize size{};
  return ::ioctl(static_cast<int>(stream), TIOCGWINSZ, &size) == 0 ? size.ws_col : 0;
}

Result<> write_stream(Stream stream, std::string_view bytes) {
  return write_all(static_cast<int>(stream), bytes);
}

Result<PieceReader> open_pieces(const std::string& path) {
  Descriptor opened(path == "-" ? ::dup(STDIN_FILENO) : ::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!opened) return last_error();
  return [file = std::make_shared<Descriptor>(std::move(opened)),
          buffer = std::string(256U << 10U, '\0')]() mutable -> Result<std::string_view> {
    while (true) {
      const auto got = ::read(file->get(), buffer.data(), buffer.size());
      if (got >= 0) return std::string_view(buffer.data(), static_cast<std::size_t>(got));
      if (errno != EINTR || interrupted()) return last_error();
    }
  };
}

}  // namespace cuwhy
