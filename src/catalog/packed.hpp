// The form in which the build embeds the catalog, so that no run has to parse TOML.
//
// A value is a header and then `size` bytes. Those of a list are its values, and those of a table its keys
// and values by turns. A number or a flag is spelled out, as text is.
#pragma once

#include <cstdint>

namespace cuwhy {

struct PackedHeader {
  enum class Type : std::uint32_t { absent, text, number, flag, list, table };

  Type type = Type::absent;
  std::uint32_t size = 0;
};

}  // namespace cuwhy
