#include "base/platform.hpp"

#include "base/lists.hpp"
#include "base/windows/win32.hpp"

// These need windows.h before them.
#include <shellapi.h>
#include <tlhelp32.h>

namespace cuwhy {
namespace {

// A console speaks UTF-16, whatever its code page. Ctrl-Z ends what is typed.
std::string read_console(HANDLE console) {
  const auto text = text_from([&](wchar_t* buffer, DWORD size) {
    DWORD got = 0;
    ::ReadConsoleW(console, buffer, size / 8, &got, nullptr);
    return got;
  });
  return std::string(before(text, "\x1a"));
}

}  // namespace

bool runs_on_windows() {
  return true;
}

// main's own arguments have lost whatever the code page lacks.
Strings own_arguments(int /*count*/, char** /*arguments*/) {
  int count = 0;
  wchar_t** wide = ::CommandLineToArgvW(::GetCommandLineW(), &count);
  Strings arguments;
  for (int i = 1; i < count; ++i) arguments.push_back(narrow(wide[i]));
  ::LocalFree(static_cast<void*>(wide));
  return arguments;
}

Variables own_variables() {
  Variables variables;
  wchar_t* block = ::GetEnvironmentStringsW();
  for (std::wstring_view entry = block; !entry.empty(); entry = entry.data() + entry.size() + 1) {
    const auto text = narrow(entry);
    const auto equals = std::min(text.size(), text.find('=', 1));  // "=C:" is a drive's current folder
    auto name = text.substr(0, equals);
    std::ranges::transform(name, name.begin(), upper);
    variables.emplace(name, after(text.substr(equals), "="));
  }
  ::FreeEnvironmentStringsW(block);
  return variables;
}

// No variable tells cmd from PowerShell, since each inherits the other's. The nearest ancestor does.
std::string own_shell() {
  std::map<DWORD, std::pair<DWORD, std::string>> processes;
  const auto all = own(::CreateToolhelp32Snapshot(TH32CS_SNAPPROCESS, 0));
  PROCESSENTRY32W entry{.dwSize = sizeof(PROCESSENTRY32W)};
  for (BOOL more = ::Process32FirstW(all.get(), &entry); more != 0;
       more = ::Process32NextW(all.get(), &entry))
    processes[entry.th32ProcessID] = {entry.th32ParentProcessID, lower(narrow(entry.szExeFile))};
  // Ids are used again, so parents may form a ring: each is visited once.
  for (auto it = processes.extract(::GetCurrentProcessId()); it; it = processes.extract(it.mapped().first)) {
    if (is_one_of(it.mapped().second, "cmd.exe", "powershell.exe", "pwsh.exe")) return it.mapped().second;
  }
  return "";
}

std::string current_folder() {
  return tidy_path(
      text_from([](wchar_t* buffer, DWORD size) { return ::GetCurrentDirectoryW(size, buffer); }));
}

std::string host_name() {
  return text_from(
      [](wchar_t* buffer, DWORD size) { return ::GetComputerNameW(buffer, &size) != 0 ? size : 0; });
}

std::string own_program() {
  return text_from([](wchar_t* buffer, DWORD size) { return ::GetModuleFileNameW(nullptr, buffer, size); });
}

unsigned user_id() {
  return static_cast<unsigned>(std::hash<std::string>{}(value_of(own_variables(), "USERNAME")));
}

void prepare_heap() {}

// Windows's loader does not choose by processor.
Processor own_processor() {
  return {};
}

bool is_terminal(Stream stream) {
  DWORD mode = 0;
  return ::GetConsoleMode(standard_handle(stream), &mode) != 0;
}

bool is_open_as(Stream stream, const std::string& path) {
  BY_HANDLE_FILE_INFORMATION open{};
  BY_HANDLE_FILE_INFORMATION named{};
  return ::GetFileInformationByHandle(standard_handle(stream), &open) != 0 &&
         ::GetFileInformationByHandle(open_file(path, 0).get(), &named) != 0 &&
         open.dwVolumeSerialNumber == named.dwVolumeSerialNumber &&
         open.nFileIndexHigh == named.nFileIndexHigh && open.nFileIndexLow == named.nFileIndexLow;
}

bool enable_colour(Stream stream) {
  DWORD mode = 0;
  return ::GetConsoleMode(standard_handle(stream), &mode) != 0 &&
         ::SetConsoleMode(standard_handle(stream), mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING) != 0;
}

int terminal_columns(Stream stream) {
  CONSOLE_SCREEN_BUFFER_INFO screen{};
  if (::GetConsoleScreenBufferInfo(standard_handle(stream), &screen) == 0) return 0;
  return screen.srWindow.Right - screen.srWindow.Left;  // a line that fills the last column wraps
}

Result<> write_stream(Stream stream, std::string_view bytes) {
  if (!is_terminal(stream)) return write_all(standard_handle(stream), bytes);
  const auto wide = widen(replace_all(bytes, "✗", "×"));  // the console's own fonts have no ✗
  DWORD written = 0;
  for (std::wstring_view rest = wide; !rest.empty(); rest.remove_prefix(written)) {
    if (::WriteConsoleW(standard_handle(stream), rest.data(), at_most_a_gigabyte(rest.size()), &written,
                        nullptr) == 0)
      return last_error();
  }
  return {};
}

Result<PieceReader> open_pieces(const std::string& path) {
  if (path == "-" && is_terminal(Stream::input)) {
    return [line = std::string()]() mutable -> Result<std::string_view> {
      line = read_console(standard_handle(Stream::input));
      return line;
    };
  }
  const DWORD attributes = path == "-" ? 0 : ::GetFileAttributesW(native_path(path).c_str());
  if (attributes != INVALID_FILE_ATTRIBUTES && (attributes & FILE_ATTRIBUTE_DIRECTORY) != 0)
    return fail("it is a folder", Error::Kind::is_a_directory);
  auto opened = path == "-" ? nullptr : open_file(path, GENERIC_READ);
  if (path != "-" && !opened) return last_error();
  return [file = std::shared_ptr<void>(std::move(opened)),
          buffer = std::string(256U << 10U, '\0')]() mutable -> Result<std::string_view> {
    DWORD got = 0;
    if (::ReadFile(file ? file.get() : standard_handle(Stream::input), buffer.data(),
                   at_most_a_gigabyte(buffer.size()), &got, nullptr) == 0 &&
        ::GetLastError() != ERROR_BROKEN_PIPE)
      return last_error();
    return std::string_view(buffer.data(), got);
  };
}

}  // namespace cuwhy
