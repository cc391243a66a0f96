#include <map>

#include "base/platform.hpp"
#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "cli/overwriting.hpp"
#include "cli/targets.hpp"

int main(int argc, char** argv) {
  using namespace cuwhy;
  prepare_heap();
  try {
    const std::map<std::string, Result<int> (*)(const Options&)> commands = {
        {"check", check_command},     {"which", which_command},       {"tree", tree_command},
        {"causes", causes_command},   {"explain", explain_command},   {"run", run_command},
        {"trace", trace_command},     {"probe", probe_command},       {"fix", fix_command},
        {"suggest", suggest_command}, {"snapshot", snapshot_command}, {"compare", compare_command},
        {"mcp", mcp_command},
    };
    const auto parsed = parse_options(own_arguments(argc, argv));
    if (const auto* status = std::get_if<int>(&parsed)) return *status;
    const auto options = with_target_found(std::get<Options>(parsed));
    const auto safe = check_output_is_no_input(options);
    const auto status = safe ? commands.at(options.command)(options) : fail(safe.error());
    if (!status) tell(status.error().message);
    return status.value_or(could_not_work);
  } catch (const std::exception& error) {
    tell(std::string("internal error: ") + error.what());
    return could_not_work;
  }
}
