// The build's tool that turns the catalog's TOML into the form of catalog/packed.hpp.
//
// Usage: pack FROM_FOLDER TO_FOLDER FILE...
#include <toml++/toml.h>

#include <fstream>
#include <iostream>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "catalog/packed.hpp"

namespace {

using Type = cuwhy::PackedHeader::Type;

std::string with_header(Type type, std::string_view bytes) {
  const cuwhy::PackedHeader header{type, static_cast<std::uint32_t>(bytes.size())};
  return std::string(reinterpret_cast<const char*>(&header), sizeof header).append(bytes);
}

std::string packed(const toml::node& node) {
  if (const auto* text = node.as_string()) return with_header(Type::text, text->get());
  if (const auto* number = node.as_integer()) return with_header(Type::number, std::to_string(number->get()));
  if (const auto* flag = node.as_boolean()) return with_header(Type::flag, flag->get() ? "true" : "false");
  std::string bytes;
  if (const auto* list = node.as_array()) {
    for (const auto& element : *list) bytes += packed(element);
    return with_header(Type::list, bytes);
  }
  if (!node.is_table()) throw toml::parse_error("the catalog has no fractions or dates", node.source());
  for (const auto& [key, value] : *node.as_table()) bytes += with_header(Type::text, key) + packed(value);
  return with_header(Type::table, bytes);
}

}  // namespace

int main(int count, char** arguments) try {
  const std::vector<std::string> words(arguments, arguments + count);
  for (std::size_t i = 3; i < words.size(); ++i) {
    std::ofstream out(words[2] + '/' + words[i], std::ios::binary);
    out << packed(toml::parse_file(words[1] + '/' + words[i])) << std::flush;
    if (!out) throw std::runtime_error("cannot write " + words[i]);
  }
} catch (const toml::parse_error& error) {
  std::cerr << error << '\n';
  return 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
