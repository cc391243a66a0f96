// Reading TOML that a user wrote: any key may be absent, or of another type.
#pragma once

#include <toml++/toml.h>

#include <functional>

#include "manifest/documents.hpp"

namespace cuwhy {

using TomlNode = toml::node_view<const toml::node>;

// The text is valid UTF-8. The table's strings and keys are right beyond ASCII only as the functions below
// give them.
Result<toml::table> parse_toml(const std::string& path, std::string_view text);

// Empty for anything but a string.
std::string text_of(TomlNode node);

void for_each_key(TomlNode table, const std::function<void(const std::string&, TomlNode)>& visit);
// Of an array; anything else that is there stands for an array of itself.
void for_each_element(TomlNode list, const std::function<void(TomlNode)>& visit);
Strings strings_in(TomlNode list);

Location location_of(const std::string& path, TomlNode node);
Spot spot_of(const Document& document, TomlNode node, Spot::Syntax syntax = Spot::Syntax::quoted);

}  // namespace cuwhy
