#include "plan/jetson.hpp"

#include <array>

#include "base/lists.hpp"
#include "diagnose/compatibility.hpp"
#include "setup/wheels.hpp"

namespace cuwhy {
namespace {

constexpr int first_cuda_shared_with_servers = 13;
constexpr std::array jetson_gpus = {32, 53, 62, 72, 87, 110};  // from the TK1 to the Thor

// A text or --gpu may name only the GPU, and a text that names none may be from either kind of machine.
bool may_be_jetson(const Setup& setup) {
  if (setup.host.l4t || !takes_arm_wheels(setup.host)) return setup.host.l4t.has_value();
  const auto gpus = capabilities(setup);
  return (setup.knowledge.is_hearsay && gpus.empty()) ||
         any_where(gpus, [](int gpu) { return has(jetson_gpus, gpu); });
}

}  // namespace

bool jetson_lacks_libraries(const Setup& setup, const Version& cuda) {
  return cuda.major() < first_cuda_shared_with_servers && may_be_jetson(setup);
}

bool jetson_cannot_run(const Setup& setup, const Version& cuda, const std::vector<int>& sass) {
  if (!may_be_jetson(setup)) return false;
  const auto gpus = capabilities(setup);
  return jetson_lacks_libraries(setup, cuda) || driver_runs(setup, cuda) != Answer::yes || gpus.empty() ||
         any_where(gpus, [&](int gpu) { return !has(sass, gpu); });
}

}  // namespace cuwhy
