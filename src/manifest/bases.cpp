#include "manifest/bases.hpp"

#include <ranges>

#include "base/lists.hpp"
#include "catalog/extensions.hpp"
#include "catalog/releases.hpp"

namespace cuwhy {
namespace {

constexpr std::array flavour_names = {"base", "runtime", "devel"};

bool is_among(const Strings& patterns, std::string_view repository) {
  return any_where(patterns, [&](const std::string& it) { return wildcard_match(it, repository); });
}

void read_tag_part(std::string_view part, Base& base) {
  if (const auto* flavour = first_where(flavour_names, [&](std::string_view it) { return it == part; }))
    base.flavour = static_cast<Base::Flavour>(flavour - flavour_names.data());
  if (part.starts_with("cudnn")) base.cudnn_word = part;
  if (part.starts_with("cuda") && !part.starts_with("cudnn")) base.cuda = Version::parse(part.substr(4));
  if (part.starts_with("python3.")) {
    base.python = Version::parse(after(part, "python"));
    base.is_python_firm = true;
  }
  if (const auto* system =
          first_where(images().systems, [&](const ImageSystem& it) { return has(it.names, part); })) {
    base.system = part;
    base.glibc = system->glibc;
    if (!base.python) base.python = system->python;
  }
}

}  // namespace

Base base_named(std::string_view image, Spot spot) {
  const auto name = before(image, "@");
  const auto colon = name.find(':', name.rfind('/') + 1);
  const auto tag = colon == std::string_view::npos ? "" : name.substr(colon + 1);
  Base base{.spot = std::move(spot), .repository = std::string(name.substr(0, colon))};
  const auto short_name = base.repository.substr(base.repository.rfind('/') + 1);
  const auto number = Version::parse(tag);
  read_tag_part(short_name + std::string(before(tag, "-")), base);
  for (const auto part : words(tag, "-")) read_tag_part(part, base);
  if (const auto* row = framework_image(base); row != nullptr && number && base.cuda) {
    base.kind = Base::Kind::framework;
    base.release = number;
    base.python = Version::parse(entry_for(row->pythons, *number));
    base.cudnn =
        base.flavour == Base::Flavour::devel ? Version::parse(after(base.cudnn_word, "cudnn")) : std::nullopt;
  } else if (is_among(images().cuda_repositories, base.repository) && number) {
    base.kind = Base::Kind::toolkit;
    base.cuda = number;
    // One that the catalog does not know is still a part of any other tag.
    if (const auto last = words(tag, "-").back();
        base.system.empty() && is_letter(last[0]) && !has(flavour_names, last))
      base.system = last;
    const auto* known = cuda_image(base);
    const auto named = Version::parse(after(base.cudnn_word, "cudnn"));
    if (!base.cudnn_word.empty())
      base.cudnn = known != nullptr && known->cudnn_tag == base.cudnn_word ? known->cudnn : named;
    base.is_added_to = !base.cudnn_word.empty() && !base.cudnn;
  } else if (is_among(images().plain_repositories, base.repository) && !tag.contains("cuda")) {
    base.kind = Base::Kind::plain;
  }
  if (base.python) base.python = base.python->first(2);
  return base;
}

std::string image_name(const Base& base) {
  Strings parts = {base.cuda->str(), base.cudnn_word, flavour_names[static_cast<std::size_t>(base.flavour)],
                   base.system};
  if (base.release) parts[0] = format("{}-cuda{}", *base.release, *base.cuda);
  std::erase(parts, "");
  return format("{}:{}", base.repository, join(parts, "-"));
}

const FrameworkImage* framework_image(const Base& base) {
  return first_where(images().frameworks, [&](const FrameworkImage& it) {
    return base.repository == it.repository || base.repository.ends_with('/' + it.repository);
  });
}

const CudaImage* cuda_image(const Base& base) {
  if (base.kind != Base::Kind::toolkit) return nullptr;
  const auto newest_first = std::views::reverse(images().cudas);
  const auto* same = find_by(newest_first, &CudaImage::version, *base.cuda);
  return same != nullptr ? same : first_where(newest_first, [&](const CudaImage& it) {
    return it.version.first(2) == base.cuda->first(2);
  });
}

std::optional<Installation> preinstalled(const Base& base) {
  if (base.kind != Base::Kind::framework) return std::nullopt;
  const auto& row = *framework_image(base);
  const auto tag = format("cu{}{}", base.cuda->major(), base.cuda->minor());
  const Spot spot{base.spot.where};
  Installation step{.where = spot.where, .indexes = {{.url = tag, .use = PackageIndex::Use::frameworks}}};
  step.wants = {{{row.framework, format("=={}+{}", *base.release, tag)}, spot}};
  for (const auto& it : releases_of(row.framework).companions) {
    if (has(row.companions, it.name) && it.framework == base.release->first(2))
      step.wants.push_back({{it.name, format("=={}.*", it.version)}, spot});
  }
  step.base = base;
  step.is_of_base = true;
  return step;
}

Variables variables_of(const Base& base) {
  const auto* row = cuda_image(base);
  if (row == nullptr) return {};
  auto requirement = row->require;
  for (const int branch : row->branches) {
    for (const auto& brand : row->brands)
      requirement += format(" brand={},driver>={},driver<{}", brand, branch, branch + 1);
  }
  return {{"NVIDIA_REQUIRE_CUDA", requirement}, {"CUDA_VERSION", base.cuda->str()}};
}

}  // namespace cuwhy
