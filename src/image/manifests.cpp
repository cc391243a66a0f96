#include "image/manifests.hpp"

#include <nlohmann/json.hpp>

#include "base/format.hpp"
#include "base/lists.hpp"
#include "base/nesting.hpp"
#include "base/utf8.hpp"
#include "image/limits.hpp"

namespace cuwhy::image {
namespace {

using Json = nlohmann::json;

constexpr std::size_t most_json_values = 200'000;
constexpr std::uint64_t most_document_bytes = 16 * largest_document;
// BuildKit lists its attestations as images for this.
constexpr std::string_view no_platform = "unknown/unknown";

// Go writes null for an empty list or object.
const Json& member(const Json& object, const char* key) {
  static const Json absent;
  const auto found = object.find(key);
  return found != object.end() ? *found : absent;
}

std::string text_at(const Json& object, const char* key) {
  const auto& value = member(object, key);
  return value.is_null() ? "" : value.get<std::string>();
}

Blob blob_of(const Json& descriptor) {
  return {"blobs/" + replace_all(text_at(descriptor, "digest"), ":", "/"),
          descriptor.at("size").get<std::uint64_t>()};
}

Config config_of(const Json& document) {
  const auto& start = member(document, "config");
  Config config{.working_folder = text_at(start, "WorkingDir"),
                .user = text_at(start, "User"),
                .platform = format("{}/{}", text_at(document, "os"), text_at(document, "architecture"))};
  for (const auto& element : member(start, "Env")) {
    const auto setting = element.get<std::string>();
    if (setting.contains('=')) config.variables[std::string(before(setting, "="))] = after(setting, "=");
  }
  return config;
}

// As OCI spells it, from that or from a wheel's or conda's way.
std::string oci_platform(std::string_view name) {
  const auto given = lower(name);
  if (given.starts_with("win")) return "windows/amd64";
  if (given.contains("aarch64") || given.contains("arm64")) return "linux/arm64";
  if (given.contains("x86_64") || given.contains("amd64") || is_one_of(given, "linux", "linux-64"))
    return "linux/amd64";
  return given.contains('/') ? given : "linux/" + given;
}

struct FoundImage {
  Manifest manifest;
  std::string identity;  // its configuration's name, which is a digest
  Strings tags;

  bool has_tag(const std::string& tag) const {
    return any_where(tags, [&](const std::string& it) {
      return it == tag || it.ends_with(':' + tag) || it.ends_with('/' + tag);
    });
  }
};

// nlohmann's accessors throw on a value of the wrong type, which `choose_manifest` catches.
class Finder {
 public:
  explicit Finder(const OpenMember& open) : open_(open) {}

  Result<std::vector<FoundImage>> find() && {
    const bool has_index = open_("index.json").has_value();
    const bool has_dockers = open_("manifest.json").has_value();
    if (!has_index && !has_dockers)
      return fail(
          "it has no manifest.json or index.json, so it is cut off or is no image. For an archive of plain "
          "files, unpack it and use --root");
    auto read = has_index ? read_index({"index.json"}, {}) : Result<>();
    if (read && found_.empty() && has_dockers) read = read_dockers();
    if (!read) return fail(read.error());
    if (found_.empty()) return fail(absence_.value_or(Error{"it lists no image"}));
    return std::move(found_);
  }

 private:
  Result<Json> document(const Blob& blob) {
    const auto file = open_blob(open_, blob);
    if (!file) return fail(file.error());
    const auto size = (*file)->status().size;
    bytes_read_ += size;
    if (++documents_ > most_manifests || size > largest_document || bytes_read_ > most_document_bytes)
      return fail(format("its manifests are past the limits of {} files, {} MiB for one and {} MiB for all",
                         most_manifests, largest_document / mib, most_document_bytes / mib));
    const auto text = (*file)->read(0, size);
    if (!text) return fail(text.error());
    const auto extent = json_extent(*text);
    if (extent.depth <= deepest_json && extent.values <= most_json_values) {
      if (auto json = Json::parse(*text, nullptr, false); json.is_structured()) return json;
    }
    return fail(format("it is damaged: {} is not JSON of the usual kind", printable(blob.name)));
  }

  // An index may list the other platforms of a registry, whose files were never fetched.
  Result<> unless_absent(const Error& error) {
    if (error.kind != Error::Kind::absent) return fail(error);
    if (!absence_) absence_ = error;
    return {};
  }

  Result<> read_index(const Blob& blob, const Strings& tags) {
    const auto index = document(blob);
    if (!index) return unless_absent(index.error());
    if (index->contains("config")) return read_manifest(*index, tags);
    for (const auto& descriptor : member(*index, "manifests")) {
      auto own_tags = tags;
      for (const auto* key : {"io.containerd.image.name", "org.opencontainers.image.ref.name"}) {
        if (auto tag = text_at(member(descriptor, "annotations"), key); !tag.empty() && tags.empty())
          own_tags.push_back(std::move(tag));
      }
      if (++documents_ > most_manifests) return fail(format("it lists more than {} files", most_manifests));
      if (auto read = read_index(blob_of(descriptor), own_tags); !read) return read;
    }
    return {};
  }

  Result<> read_manifest(const Json& manifest, const Strings& tags) {
    const auto& config = manifest.at("config");
    const auto type = text_at(config, "mediaType");
    if (!type.empty() && !is_one_of(type, "application/vnd.oci.image.config.v1+json",
                                    "application/vnd.docker.container.image.v1+json"))
      return {};
    std::vector<Blob> layers;
    for (const auto& descriptor : member(manifest, "layers")) layers.push_back(blob_of(descriptor));
    return add(blob_of(config), std::move(layers), tags);
  }

  Result<> read_dockers() {
    const auto list = document({"manifest.json"});
    if (!list) return fail(list.error());
    for (const auto& image : *list) {
      std::vector<Blob> layers;
      for (const auto& name : member(image, "Layers")) layers.push_back({name.get<std::string>()});
      Strings tags;
      for (const auto& tag : member(image, "RepoTags")) tags.push_back(tag.get<std::string>());
      if (++documents_ > most_manifests) return fail(format("it lists more than {} files", most_manifests));
      if (auto added = add({image.at("Config").get<std::string>()}, std::move(layers), tags); !added)
        return added;
    }
    return {};
  }

  Result<> add(const Blob& config, std::vector<Blob> layers, const Strings& tags) {
    if (layers.size() > most_layers)
      return fail(format("it has more than the limit of {} layers", most_layers));
    if (auto* same = find_by(found_, &FoundImage::identity, config.name)) {
      append(same->tags, tags);
      return {};
    }
    const auto settings = document(config);
    if (!settings) return unless_absent(settings.error());
    Manifest manifest{config_of(*settings), std::move(layers)};
    if (manifest.config.platform != no_platform) found_.push_back({std::move(manifest), config.name, tags});
    return {};
  }

  const OpenMember& open_;
  std::vector<FoundImage> found_;
  std::optional<Error> absence_;
  std::uint64_t documents_ = 0, bytes_read_ = 0;
};

std::string listing(const std::vector<FoundImage>& candidates) {
  constexpr std::size_t most_named = 8;
  Strings names;
  for (const auto& [manifest, identity, tags] : candidates) {
    if (names.size() < most_named)
      names.push_back(printable(tags.empty() ? manifest.config.platform
                                             : format("{} ({})", tags[0], manifest.config.platform)));
  }
  if (candidates.size() > most_named) names.push_back(format("{} more", candidates.size() - most_named));
  return join_prose(names);
}

Result<Manifest> choose(std::vector<FoundImage> candidates, const Choice& choice) {
  const auto all = listing(candidates);
  // A whole tag is not also taken for the end of a longer one.
  const auto has_whole_tag = [&](const FoundImage& it) { return has(it.tags, choice.tag); };
  const bool is_whole = any_where(candidates, has_whole_tag);
  std::erase_if(candidates, [&](const FoundImage& it) {
    return !choice.tag.empty() && !(is_whole ? has_whole_tag(it) : it.has_tag(choice.tag));
  });
  if (candidates.empty()) return fail(format("it has no image with the tag {}; it has {}", choice.tag, all));
  const auto& first = candidates[0].manifest.config.platform;
  const bool has_several_platforms =
      any_where(candidates, [&](const FoundImage& it) { return it.manifest.config.platform != first; });
  if (has_several_platforms || !choice.platform.empty()) {
    const auto platform = oci_platform(choice.platform.empty() ? choice.usual : choice.platform);
    std::erase_if(candidates, [&](const FoundImage& it) { return it.manifest.config.platform != platform; });
    if (candidates.empty())
      return fail(format("it has no image for {}; it has {}, and --platform chooses", platform, all));
  }
  if (candidates.size() > 1) return fail(format("it holds {}; name one as FILE:TAG", listing(candidates)));
  if (candidates[0].manifest.config.platform.starts_with("windows/"))
    return fail("it is an image for Windows, and cuwhy judges only those for Linux");
  return std::move(candidates[0].manifest);
}

}  // namespace

Result<std::unique_ptr<File>> open_blob(const OpenMember& open, const Blob& blob) {
  auto file = open(blob.name);
  const auto name = printable(blob.name);
  if (!file && file.error().kind == Error::Kind::absent)
    return fail(format("it is cut off or incomplete: it lacks {}", name), Error::Kind::absent);
  if (!file) return fail(format("{}: {}", name, file.error().message));
  if (const auto size = (*file)->status().size; blob.size && size != *blob.size)
    return fail(
        format("it is cut off or damaged: {} has {} bytes, and should have {}", name, size, *blob.size));
  return file;
}

Result<Manifest> choose_manifest(const OpenMember& open, const Choice& choice) {
  try {
    auto candidates = Finder(open).find();
    if (!candidates) return fail(candidates.error());
    return choose(*std::move(candidates), choice);
  } catch (const Json::exception&) {
    return fail("it is damaged: a manifest lacks a field, or has one of the wrong type");
  }
}

}  // namespace cuwhy::image
