#include "binary/elf_symbols.hpp"

#include "base/lists.hpp"

namespace cuwhy {
namespace {

constexpr std::uint64_t most_symbols = 1U << 20U;
constexpr int longest_chain = 4096;

std::uint32_t gnu_hash(std::string_view name) {
  std::uint32_t hash = 5381;
  for (const char c : name) hash = hash * 33 + static_cast<unsigned char>(c);
  return hash;
}

std::uint32_t sysv_hash(std::string_view name) {
  std::uint32_t hash = 0;
  for (const char c : name) {
    hash = (hash << 4U) + static_cast<unsigned char>(c);
    hash = (hash ^ (hash >> 24U & 0xf0U)) & 0x0fffffffU;
  }
  return hash;
}

}  // namespace

std::optional<elf::Symbol> ElfSymbols::symbol(std::uint64_t index) const {
  return file_.get<elf::Symbol>(image_.symbols + index * sizeof(elf::Symbol));
}

std::uint16_t ElfSymbols::version_index(std::uint64_t index) const {
  if (image_.symbol_versions == 0) return 0;
  return file_.get<std::uint16_t>(image_.symbol_versions + 2 * index).value_or(0) & 0x7fffU;
}

std::optional<Export> ElfSymbols::match(std::uint64_t index, std::string_view name,
                                        std::string_view version) const {
  const auto entry = symbol(index);
  if (!entry || entry->section == 0) return std::nullopt;
  if (!file_.has_string(image_.strings + entry->name, name)) return std::nullopt;
  // Indices 0 and 1 mean "no version", and such a definition serves any request.
  if (const auto defined = version.empty() ? 0 : version_index(index); defined > 1) {
    const auto* definition = find_by(image_.version_definitions, &VersionDefinition::index, defined);
    if (definition != nullptr && definition->version != version) return std::nullopt;
  }
  return Export{entry->address, entry->size};
}

std::optional<Export> ElfSymbols::find(std::string_view name, std::string_view version) const {
  if (image_.symbols == 0) return std::nullopt;
  return image_.gnu_hash != 0 ? find_gnu(name, version) : find_sysv(name, version);
}

std::optional<Export> ElfSymbols::find_gnu(std::string_view name, std::string_view version) const {
  const auto table = file_.get<elf::GnuHash>(image_.gnu_hash);
  if (!table || table->buckets == 0 || table->bloom_words == 0) return std::nullopt;
  const auto hash = gnu_hash(name);
  const auto bloom = image_.gnu_hash + sizeof(elf::GnuHash);
  const auto word = file_.get<std::uint64_t>(bloom + 8ULL * (hash / 64 % table->bloom_words)).value_or(0);
  if ((word >> (hash % 64) & word >> ((hash >> (table->bloom_shift % 32)) % 64) & 1U) == 0)
    return std::nullopt;
  const auto buckets = bloom + 8ULL * table->bloom_words;
  const auto chains = buckets + 4ULL * table->buckets;
  std::uint64_t index = file_.get<std::uint32_t>(buckets + 4ULL * (hash % table->buckets)).value_or(0);
  if (index == 0 || index < table->first_symbol) return std::nullopt;
  for (int step = 0; step < longest_chain; ++step, ++index) {
    const auto link = file_.get<std::uint32_t>(chains + 4 * (index - table->first_symbol)).value_or(1);
    if ((link | 1U) == (hash | 1U)) {
      if (const auto found = match(index, name, version)) return found;
    }
    if ((link & 1U) != 0) break;
  }
  return std::nullopt;
}

std::optional<Export> ElfSymbols::find_sysv(std::string_view name, std::string_view version) const {
  const auto word = [&](std::uint64_t i) {
    return file_.get<std::uint32_t>(image_.sysv_hash + 4 * i).value_or(0);
  };
  const std::uint64_t buckets = image_.sysv_hash != 0 ? word(0) : 0;
  if (buckets == 0) return std::nullopt;
  std::uint64_t index = word(2 + sysv_hash(name) % buckets);
  for (int step = 0; index != 0 && step < longest_chain; ++step, index = word(2 + buckets + index)) {
    if (const auto found = match(index, name, version)) return found;
  }
  return std::nullopt;
}

std::uint64_t ElfSymbols::import_bound() const {
  // A GNU hash table covers the defined symbols only, and the linker sorts the others before them.
  if (image_.gnu_hash != 0)
    return file_.get<elf::GnuHash>(image_.gnu_hash).value_or(elf::GnuHash{}).first_symbol;
  return image_.sysv_hash != 0 ? file_.get<std::uint32_t>(image_.sysv_hash + 4).value_or(0) : 0;
}

std::vector<Import> ElfSymbols::imports(const std::function<bool(const VersionNeed&)>& wanted_from) const {
  std::vector<std::uint16_t> unwanted;
  for (const auto& need : image_.version_needs) {
    if (!wanted_from(need)) unwanted.push_back(need.index);
  }
  std::vector<Import> found;
  std::size_t budget = 32U << 20U;
  const auto bound = image_.symbols == 0 ? 0 : std::min(import_bound(), most_symbols);
  for (std::uint64_t index = 1; index < bound; ++index) {
    const auto entry = symbol(index);
    if (!entry) break;
    if (entry->section != 0 || entry->info >> 4U != elf::stb_global) continue;
    const auto version = version_index(index);
    if (has(unwanted, version)) continue;
    const auto* need = find_by(image_.version_needs, &VersionNeed::index, version);
    auto name = file_.c_string(image_.strings + entry->name);
    if (!name || name->size() > budget) break;
    budget -= name->size();
    found.push_back({*std::move(name), need});
  }
  return found;
}

std::string ElfSymbols::bytes_at(std::uint64_t address, std::uint64_t length) const {
  const auto offset = image_.offset_of(address);
  return offset ? file_.read(*offset, length) : std::string();
}

}  // namespace cuwhy
