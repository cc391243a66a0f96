#include "catalog/images.hpp"

#include "base/lists.hpp"
#include "catalog/row.hpp"

namespace cuwhy {
namespace {

ImageSystem to_image_system(const Row& row) {
  return {row.list("names"), row.version("python"), row.version("glibc")};
}

CudaImage to_cuda_image(const Row& row) {
  return {row.version("version"), row.list("systems"), row.text("cudnn_tag"),  row.maybe_version("cudnn"),
          row.text("require"),    row.list("brands"),  row.numbers("branches")};
}

FrameworkImage to_framework_image(const Row& row) {
  return {row.text("repository"), row.text("framework"), row.list("companions"), row.list("pythons"),
          row.version("tags_since")};
}

}  // namespace

const Images& images() {
  static const auto file = catalog_file("images.toml");
  static const Images all{file.rows("system", to_image_system), file.rows("cuda", to_cuda_image),
                          file.rows("framework", to_framework_image), file.list("cuda_repositories"),
                          file.list("plain_repositories")};
  return all;
}

}  // namespace cuwhy
