#include "base/compressed.hpp"

#include <archive.h>

#include <cstdint>
#include <memory>

#include "base/format.hpp"
#include "base/platform.hpp"

// An xz file says how much memory it wants, up to 4 GiB, and libarchive has no setting to refuse. So
// the linker sends its call here. The limit is zstd's own, and twice what `xz -9` needs.
// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): the names are the linker's
extern "C" int __real_lzma_stream_decoder(void* stream, std::uint64_t memory_limit, std::uint32_t flags);
extern "C" int __wrap_lzma_stream_decoder(void* stream, std::uint64_t, std::uint32_t flags) {
  constexpr std::uint64_t memory_limit = 128U << 20U;
  return __real_lzma_stream_decoder(stream, memory_limit, flags);
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

namespace cuwhy {
namespace {

// Each layer has a window of its own in memory. Two happen: a server compresses a compressed file.
constexpr int most_compressions = 2;

struct Source {
  PieceReader next_piece;
  Result<> state;
};

la_ssize_t supply(archive*, void* context, const void** data) {
  auto& source = *static_cast<Source*>(context);
  const auto piece = source.next_piece();
  if (!piece) {
    source.state = fail(piece.error());
    return ARCHIVE_FATAL;
  }
  *data = piece->data();
  return static_cast<la_ssize_t>(piece->size());
}

Error unpacking_error(archive* unpacker, const Source& source) {
  if (!source.state) return source.state.error();
  const char* const reason = archive_error_string(unpacker);
  return {
      format("it is compressed, and cannot be unpacked to its end ({}). If it is cut off, pipe what "
             "there is through zcat, zstdcat or xzcat",
             reason != nullptr ? reason : "truncated input")};
}

}  // namespace

Result<> read_unpacked(const std::string& path, const std::function<bool(std::string_view)>& consume) {
  auto opened = open_pieces(path);
  if (!opened) return fail(opened.error());
  Source source{*std::move(opened)};
  const std::unique_ptr<archive, decltype(&archive_read_free)> owner(archive_read_new(), archive_read_free);
  auto* const unpacker = owner.get();
  // A libarchive that was built without one of these would start a program in its place.
  for (const auto support :
       {archive_read_support_filter_gzip, archive_read_support_filter_zstd, archive_read_support_filter_xz,
        archive_read_support_format_raw, archive_read_support_format_empty}) {
    if (support(unpacker) != ARCHIVE_OK) return fail("this build's libarchive lacks gzip, zstd or xz");
  }
  if (archive_read_open(unpacker, &source, nullptr, supply, nullptr) != ARCHIVE_OK)
    return fail(unpacking_error(unpacker, source));
  // The file itself counts as a filter.
  if (archive_filter_count(unpacker) - 1 > most_compressions) return fail("it is compressed more than twice");
  archive_entry* entry = nullptr;
  int status = archive_read_next_header(unpacker, &entry);
  while (status == ARCHIVE_OK) {
    const void* data = nullptr;
    std::size_t size = 0;
    la_int64_t offset = 0;
    status = archive_read_data_block(unpacker, &data, &size, &offset);
    if (status == ARCHIVE_OK && !consume({static_cast<const char*>(data), size})) return {};
  }
  if (status != ARCHIVE_EOF || !source.state) return fail(unpacking_error(unpacker, source));
  return {};
}

}  // namespace cuwhy
