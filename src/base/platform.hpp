// What this process can learn of the machine it runs on, and its standard streams.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>

#include "base/result.hpp"
#include "base/text.hpp"

namespace cuwhy {

using Variables = std::map<std::string, std::string, std::less<>>;

// Empty if it is not set.
inline std::string value_of(const Variables& variables, std::string_view name) {
  const auto found = variables.find(name);
  return found == variables.end() ? std::string() : found->second;
}

// What the loader's choice of subfolders depends on.
struct Processor {
  int level = 1;         // x86-64-v1 to v4
  bool haswell = false;  // glibc gives these two names to Intel's processors only
  bool avx512_1 = false;
};

bool runs_on_windows();
// For the start of a run. It only saves time.
void prepare_heap();
// Without the program's name, in UTF-8.
Strings own_arguments(int count, char** arguments);
// On Windows, where their names have no case, in capitals.
Variables own_variables();
// The shell that the user types in; empty if there is no telling.
std::string own_shell();
std::string current_folder();
std::string host_name();
std::string own_program();
unsigned user_id();
Processor own_processor();

enum class Stream { input, output, errors };

bool is_terminal(Stream stream);
// Whether the stream is that file.
bool is_open_as(Stream stream, const std::string& path);
// Whether a terminal acts on escape codes. One of Windows does only once it has been asked to.
bool enable_colour(Stream stream);
// Zero when the stream is not a terminal.
int terminal_columns(Stream stream);
Result<> write_stream(Stream stream, std::string_view bytes);

// Gives the next piece of a file, which lasts until the next call. An empty one is the end.
using PieceReader = std::function<Result<std::string_view>()>;
// Unlike FileSystem it reads pipes too; "-" is standard input.
Result<PieceReader> open_pieces(const std::string& path);
// Hands over the pieces, until they end or `consume` returns false.
Result<> read_pieces(const std::string& path, const std::function<bool(std::string_view)>& consume);

}  // namespace cuwhy
