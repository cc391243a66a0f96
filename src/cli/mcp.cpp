// The Model Context Protocol over standard input and output: JSON-RPC, a message to a line. No tool sets an
// option that changes anything.
#include <nlohmann/json.hpp>

#include "base/format.hpp"
#include "base/lists.hpp"
#include "base/nesting.hpp"
#include "base/platform.hpp"
#include "cli/commands.hpp"
#include "cli/targets.hpp"

namespace cuwhy {
namespace {

using Json = nlohmann::json;

constexpr std::array protocol_versions = {"2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"};

enum class Refusal { not_json = -32700, bad_request = -32600, no_method = -32601, bad_parameters = -32602 };

struct ToolArgument {
  std::string_view name;
  std::variant<std::string Options::*, Strings Options::*, bool Options::*> field;
  std::string_view help;
};

constexpr std::array all_arguments = {
    ToolArgument{"target", &Options::target,
                 "An environment's folder or name, an interpreter, a job script, a dependency file, a "
                 "Dockerfile, an image or a snapshot. By default, the python on PATH"},
    ToolArgument{"text", &Options::text, "The whole output of the program that failed"},
    ToolArgument{"file", &Options::subject, "A log's path, in place of the text"},
    ToolArgument{"here", &Options::here, "The text comes from this machine: check the target too"},
    ToolArgument{"frameworks", &Options::names, "Such as jax, torch, tensorflow, cupy or vllm"},
    ToolArgument{"driver", &Options::driver, "Judge for a machine with this driver, such as 535.129.03"},
    ToolArgument{"gpu", &Options::gpu, "Judge for this GPU, such as A100 or sm_80"},
    ToolArgument{"python", &Options::python, "Resolve for this Python, such as 3.11"},
    ToolArgument{"imports", &Options::imports, "The frameworks that the program uses, in order"},
    ToolArgument{"env", &Options::settings, "Variables to judge with, each as NAME=VALUE"},
    ToolArgument{"keep", &Options::keep, "Packages that must not change"},
    ToolArgument{"json", &Options::json, "Answer with the report's JSON, not its text"},
};

struct ServedTool {
  std::string_view name, command;
  Result<int> (*run)(const Options&);
  std::string_view arguments, description;
};

constexpr std::array tools = {
    ServedTool{
        "check", "check", check_command, "target driver gpu python imports env json",
        "Tell why a Python environment, a dependency file or an image cannot use the NVIDIA GPU, and give "
        "the fix. It imports nothing."},
    ServedTool{"explain", "explain", explain_command, "text file here target driver gpu json",
               "Name the cause of a CUDA, cuDNN or driver error in a log or a traceback, and give the fix."},
    ServedTool{
        "suggest", "suggest", suggest_command, "frameworks driver gpu python json",
        "Name the newest releases of GPU frameworks that work together on a machine, with the commands that "
        "install them."},
    ServedTool{"plans", "fix", fix_command, "target driver gpu python imports env keep json",
               "List the plans that would repair a whole environment, the best first. It carries none out."},
};

Json listing_of(const ServedTool& tool) {
  constexpr std::array types = {"string", "array", "boolean"};
  Json properties;
  for (const auto name : words(tool.arguments)) {
    const auto& argument = *find_by(all_arguments, &ToolArgument::name, name);
    auto& schema =
        properties[name] = {{"type", types[argument.field.index()]}, {"description", argument.help}};
    if (schema["type"] == "array") schema["items"] = {{"type", "string"}};
  }
  Json schema = {{"type", "object"}, {"properties", properties}, {"additionalProperties", false}};
  if (properties.contains("frameworks")) schema["required"] = {"frameworks"};
  return {{"name", tool.name},
          {"description", tool.description},
          {"inputSchema", schema},
          {"annotations", {{"readOnlyHint", true}, {"openWorldHint", false}}}};
}

Result<Options> options_for(const ServedTool& tool, const Json& given) {
  Options options{.command = std::string(tool.command)};
  for (const auto& [name, value] : given.items()) {
    if (!has(words(tool.arguments), name))
      return fail(format("{} takes no '{}', but: {}", tool.name, name, tool.arguments));
    if (value.is_null()) continue;
    try {
      std::visit([&](auto field) { value.get_to(options.*field); },
                 find_by(all_arguments, &ToolArgument::name, name)->field);
    } catch (const Json::type_error&) {
      return fail(format("'{}' cannot be {}", name, value.dump()));
    }
  }
  for (const auto& path : {options.target, options.subject}) {
    if (path == "-" || path.starts_with("/dev/") || is_open_as(Stream::input, path))
      return fail(format("{} is a stream, and only files are read here", path));
  }
  if (tool.name == "explain" && options.text.empty() == options.subject.empty())
    return fail("give either text or file");
  if (tool.name == "explain" && !options.target.empty()) options.here = true;
  if (tool.name == "suggest" && options.names.empty()) return fail("name a framework");
  return with_target_found(options);
}

// A finding is an answer. Only cuwhy's own failure is an error.
Json call(const ServedTool& tool, const Json& given) {
  std::string answer;
  auto options = options_for(tool, given);
  if (options) options->answer = &answer;
  const auto status = options ? tool.run(*options) : fail(options.error());
  const Json content = {{"type", "text"}, {"text", status ? answer : status.error().message}};
  return {{"content", Json::array({content})}, {"isError", !status}};
}

Json refusal(Refusal code, std::string_view message) {
  return {{"error", {{"code", code}, {"message", message}}}};
}

Json respond(const std::string& method, const Json& parameters) {
  if (method == "ping") return {{"result", Json::object()}};
  if (method == "initialize") {
    const auto asked = parameters.value("protocolVersion", "");
    return {{"result",
             {{"protocolVersion", has(protocol_versions, asked) ? asked : protocol_versions.back()},
              {"capabilities", {{"tools", Json::object()}}},
              {"serverInfo", {{"name", "cuwhy"}, {"version", CUWHY_VERSION}}}}}};
  }
  if (method == "tools/list") {
    Json listed;
    for (const auto& tool : tools) listed.push_back(listing_of(tool));
    return {{"result", {{"tools", listed}}}};
  }
  if (method != "tools/call") return refusal(Refusal::no_method, "no such method");
  const auto* tool = find_by(tools, &ServedTool::name, parameters.value("name", ""));
  if (tool == nullptr) return refusal(Refusal::bad_parameters, "no such tool");
  return {{"result", call(*tool, parameters.value("arguments", Json::object()))}};
}

// Nothing for a notification.
std::optional<Json> reply_to(std::string_view line) {
  // Copying a value recurses.
  const auto request = Json::parse(json_extent(line).depth <= deepest_json ? line : "", nullptr, false);
  if (request.is_object() && !request.contains("id")) return std::nullopt;
  auto reply = refusal(Refusal::not_json, "the line is not JSON");
  try {
    if (!request.is_discarded())
      reply = respond(request.at("method"), request.value("params", Json::object()));
  } catch (const Json::exception& error) {
    reply = refusal(Refusal::bad_request, error.what());
  }
  reply["jsonrpc"] = "2.0";
  reply["id"] = request.is_object() ? request["id"] : nullptr;
  return reply;
}

}  // namespace

Result<int> mcp_command(const Options& /*options*/) {
  std::string pending;
  Result<> written;
  const auto read = read_pieces("-", [&](std::string_view piece) {
    for (; written && piece.contains('\n'); piece = after(piece, "\n")) {
      const auto line = std::exchange(pending, "").append(before(piece, "\n"));
      if (const auto reply = trim(line).empty() ? std::nullopt : reply_to(line))
        written =
            write_stream(Stream::output, reply->dump(-1, ' ', false, Json::error_handler_t::replace) + '\n');
    }
    pending += piece;
    return written.has_value();
  });
  if (!read || !written) return fail(read ? written.error() : read.error());
  return no_error;
}

}  // namespace cuwhy
