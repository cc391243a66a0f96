#include "base/lists.hpp"
#include "catalog/components.hpp"
#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "cli/subject.hpp"

namespace cuwhy {

Result<int> which_command(const Options& options) {
  const auto diagnosis = diagnose_target(options, Input::Depth::copies);
  if (!diagnosis) return fail(diagnosis.error());
  auto searches = searches_for(diagnosis->setup, options.subject);
  if (searches.empty()) {
    if (find_component(lower(options.subject)) == nullptr &&
        component_of_library(options.subject) == nullptr && options.subject != "libcuda") {
      return fail(
          format("nothing here loads '{}', and it is not one of NVIDIA's libraries, such as cudnn, cudart, "
                 "cublas or libcuda",
                 options.subject));
    }
    searches.push_back({.name = options.subject});
  }
  const int status = diagnosis->has_error() ? error_found : no_error;
  return deliver(options,
                 options.json ? diagnosis_json(report_of(*diagnosis), {.searches = &searches})
                              : which_text(diagnosis->setup, searches, terminal_for(options)),
                 status);
}

}  // namespace cuwhy
