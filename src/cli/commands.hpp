// Each command returns its exit status, or the reason why it could not do its job.
#pragma once

#include "base/result.hpp"
#include "cli/options.hpp"

namespace cuwhy {

Result<int> check_command(const Options& options);
Result<int> which_command(const Options& options);
Result<int> tree_command(const Options& options);
Result<int> explain_command(const Options& options);
// Does nothing for a text in which no error is known.
std::optional<Result<int>> explain_known_error(const Options& options);
Result<int> causes_command(const Options& options);
Result<int> run_command(const Options& options);
Result<int> trace_command(const Options& options);
Result<int> probe_command(const Options& options);
Result<int> fix_command(const Options& options);
Result<int> suggest_command(const Options& options);
Result<int> snapshot_command(const Options& options);
Result<int> compare_command(const Options& options);
Result<int> mcp_command(const Options& options);

}  // namespace cuwhy
