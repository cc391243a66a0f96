#include "binary/elf.hpp"

#include <algorithm>

#include "base/format.hpp"

namespace cuwhy {
namespace {

// Well above any real file; they keep a corrupt one from taking long.
constexpr std::uint64_t most_entries = 4096;
constexpr std::uint64_t largest_note = 1U << 16U;

std::unexpected<ElfProblem> problem(Damage damage, std::uint16_t machine = 0) {
  return std::unexpected(ElfProblem{std::move(damage), machine});
}

Damage truncated(std::uint64_t size, std::uint64_t needed) {
  return {.kind = Damage::Kind::truncated, .size = size, .needed = needed};
}

std::expected<elf::Header, ElfProblem> read_header(const PagedFile& file) {
  using Kind = Damage::Kind;
  if (file.size() == 0) return problem({Kind::empty});
  const auto start = file.read(0, 4);
  if (start.starts_with("MZ")) return problem({Kind::other_system, "Windows"});
  if (start != "\177ELF") return problem({Kind::no_header, "ELF"});
  const auto header = file.get<elf::Header>(0);
  if (!header) return problem(truncated(file.size(), sizeof(elf::Header)));
  if (header->word_size != 2) return problem({Kind::narrow});
  if (header->byte_order != 1) return problem({Kind::other_machine, "a big-endian processor"});
  if (header->ident_version != 1 || header->version != 1) return problem({Kind::corrupt, "ELF version"});
  if (header->os_abi != 0 && header->os_abi != 3) return problem({Kind::other_system});
  if (header->type != elf::et_exec && header->type != elf::et_dyn)
    return problem({Kind::not_a_library}, header->machine);
  if (header->segment_size != sizeof(elf::Segment) || header->segment_count > most_entries)
    return problem({Kind::corrupt, "table of program headers"}, header->machine);
  return *header;
}

// Reads the tables that the dynamic section points at. The first fault ends the reading.
class DynamicReader {
 public:
  DynamicReader(const PagedFile& file, Elf& image) : file_(file), image_(image) {}

  // What is wrong with the section, if anything.
  Damage::Kind read(const elf::Segment& segment) {
    std::vector<std::uint64_t> needed;
    // By address, as the loader does: patchelf can leave a stale file offset behind.
    const auto start = image_.offset_of(segment.address);
    if (!start) return corrupt;
    for (std::uint64_t i = 0;; ++i) {
      const auto entry = file_.get<elf::Dynamic>(*start + i * sizeof(elf::Dynamic));
      if (!entry) return corrupt;
      if (i == most_entries) return too_many;
      if (entry->tag == elf::dt_null) break;
      if (entry->tag == elf::dt_needed) needed.push_back(entry->value);
      tags_.push_back(*entry);
    }
    image_.strings = table(elf::dt_strtab);
    image_.symbols = table(elf::dt_symtab);
    image_.gnu_hash = table(elf::dt_gnu_hash);
    image_.sysv_hash = table(elf::dt_hash);
    image_.symbol_versions = table(elf::dt_versym);
    for (const auto name : needed) image_.needed.push_back(text(name));
    image_.soname = tagged_text(elf::dt_soname).value_or("");
    image_.runpath = tagged_text(elf::dt_runpath);
    if (!image_.runpath) image_.rpath = tagged_text(elf::dt_rpath);  // RUNPATH switches RPATH off
    image_.pie_executable = (tagged(elf::dt_flags_1).value_or(0) & elf::df_1_pie) != 0;
    image_.no_default_folders = (tagged(elf::dt_flags_1).value_or(0) & elf::df_1_nodeflib) != 0;
    read_versions();
    return fault_;
  }

 private:
  static constexpr auto corrupt = Damage::Kind::corrupt;
  static constexpr auto too_many = Damage::Kind::oversized;
  static constexpr auto sound = Damage::Kind::none;

  void require(bool condition, Damage::Kind fault) {
    if (!condition && fault_ == sound) fault_ = fault;
  }

  // Of several with one tag, the loader keeps the last.
  std::optional<std::uint64_t> tagged(std::uint64_t tag) const {
    const auto found = std::ranges::find(tags_.rbegin(), tags_.rend(), tag, &elf::Dynamic::tag);
    return found != tags_.rend() ? std::optional(found->value) : std::nullopt;
  }

  std::uint64_t table(std::uint64_t tag) {
    const auto address = tagged(tag);
    if (!address) return 0;
    const auto offset = image_.offset_of(*address);
    require(offset.has_value(), corrupt);
    return offset.value_or(0);
  }

  std::string text(std::uint64_t index) {
    constexpr std::size_t most_text = 4U << 20U;
    if (fault_ != sound) return {};
    auto found = file_.c_string(image_.strings + index);
    text_read_ += found ? found->size() : 0;
    require(found && image_.strings != 0, corrupt);
    require(text_read_ <= most_text, too_many);
    return std::move(found).value_or("");
  }

  std::optional<std::string> tagged_text(std::uint64_t tag) {
    return tagged(tag).transform([&](std::uint64_t index) { return text(index); });
  }

  // Both version tables are chains of records, each holding the distance to the next.
  template <typename Record, typename Visit>
  void walk(std::uint64_t at, const Visit& visit) {
    while (at != 0 && fault_ == sound) {
      const auto record = file_.get<Record>(at);
      require(record.has_value(), corrupt);
      require(++records_ <= most_entries, too_many);
      if (!record) return;
      visit(*record, at);
      at = record->next == 0 ? 0 : at + record->next;
    }
  }

  void read_versions() {
    walk<elf::VersionNeed>(table(elf::dt_verneed), [&](const elf::VersionNeed& need, std::uint64_t at) {
      walk<elf::VersionNeedEntry>(at + need.first, [&](const elf::VersionNeedEntry& entry, std::uint64_t) {
        image_.version_needs.push_back(
            {text(need.file), text(entry.name), entry.index, (entry.flags & elf::ver_flg_weak) != 0});
      });
    });
    walk<elf::VersionDefinition>(table(elf::dt_verdef),
                                 [&](const elf::VersionDefinition& it, std::uint64_t at) {
                                   image_.version_definitions.push_back(
                                       {text(file_.get<std::uint32_t>(at + it.first).value_or(0)), it.index});
                                 });
  }

  const PagedFile& file_;
  Elf& image_;
  std::vector<elf::Dynamic> tags_;
  std::uint64_t records_ = 0;
  std::size_t text_read_ = 0;
  Damage::Kind fault_ = sound;
};

}  // namespace

std::optional<std::uint64_t> Elf::offset_of(std::uint64_t address) const {
  for (const auto& segment : segments) {
    if (segment.type == elf::pt_load && address >= segment.address &&
        address - segment.address < segment.file_size) {
      return segment.offset + (address - segment.address);
    }
  }
  return std::nullopt;
}

// A file that does not say gets its processor's default, which on x86-64 is executable.
bool Elf::wants_executable_stack() const {
  const auto stack = std::ranges::find(segments, elf::pt_gnu_stack, &elf::Segment::type);
  return stack != segments.end() ? (stack->flags & elf::pf_x) != 0 : machine == elf::em_x86_64;
}

std::expected<Elf, ElfProblem> read_elf(const PagedFile& file) {
  const auto header = read_header(file);
  if (!header) return std::unexpected(header.error());
  Elf image{.machine = header->machine, .fixed_executable = header->type == elf::et_exec};
  image.segments.reserve(header->segment_count);
  std::optional<elf::Segment> dynamic;
  std::uint64_t end = 0;
  for (std::uint64_t i = 0; i < header->segment_count; ++i) {
    const auto at = header->segments_at + i * sizeof(elf::Segment);
    const auto segment = file.get<elf::Segment>(at);
    if (!segment) return problem(truncated(file.size(), at + sizeof(elf::Segment)), image.machine);
    if (segment->type == elf::pt_load) {
      if (!fits(segment->offset, segment->file_size, UINT64_MAX))
        return problem({Damage::Kind::corrupt, "table of program headers"}, image.machine);
      end = std::max(end, segment->offset + segment->file_size);
    }
    if (segment->type == elf::pt_dynamic) dynamic = segment;
    if (segment->type == elf::pt_interp) image.interpreter = file.c_string(segment->offset).value_or("");
    image.segments.push_back(*segment);
  }
  if (end > file.size()) return problem(truncated(file.size(), end), image.machine);
  if (!dynamic && !image.fixed_executable)
    return problem({Damage::Kind::incomplete, "dynamic section"}, image.machine);
  if (const auto fault = dynamic ? DynamicReader(file, image).read(*dynamic) : Damage::Kind::none;
      fault != Damage::Kind::none)
    return problem({fault, "dynamic section"}, image.machine);
  return image;
}

std::string machine_name(std::uint16_t machine) {
  switch (machine) {
    case elf::em_x86_64: return "x86_64";
    case elf::em_aarch64: return "aarch64";
    case elf::em_ppc64: return "ppc64le";
    default: return format("processor type {}", machine);
  }
}

std::optional<Extent> find_section(const PagedFile& file, std::string_view name) {
  const auto header = file.get<elf::Header>(0);
  if (!header || header->sections_at == 0) return std::nullopt;
  const auto section = [&](std::uint64_t i) {
    return file.get<elf::Section>(header->sections_at + i * sizeof(elf::Section));
  };
  const auto names = section(header->section_names);
  for (std::uint64_t i = 0; names && i < header->section_count; ++i) {
    const auto candidate = section(i);
    if (!candidate) break;
    if (file.has_string(names->offset + candidate->name, name) &&
        fits(candidate->offset, candidate->size, file.size())) {
      return Extent{candidate->offset, candidate->size};
    }
  }
  return std::nullopt;
}

Strings read_notes(const PagedFile& file, const Elf& image, std::string_view owner) {
  const auto padded = [](std::uint64_t size) { return (size + 3) / 4 * 4; };
  Strings contents;
  std::uint64_t budget = largest_note;
  for (const auto& segment : image.segments) {
    if (segment.type != elf::pt_note || segment.file_size > budget) continue;
    budget -= segment.file_size;
    const auto bytes = file.read(segment.offset, segment.file_size);
    for (std::uint64_t at = 0; const auto note = copy_out<elf::Note>(bytes, at);) {
      const auto name = at + sizeof(elf::Note);
      const auto content = name + padded(note->name_size);
      if (!fits(content, note->content_size, bytes.size())) break;
      if (bytes.substr(name, note->name_size).starts_with(owner)) {
        contents.push_back(bytes.substr(content, note->content_size));
      }
      at = content + padded(note->content_size);
    }
  }
  return contents;
}

}  // namespace cuwhy
