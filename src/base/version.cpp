#include "base/version.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace cuwhy {

Version::Version(std::initializer_list<int> numbers) : size_(std::min(4, static_cast<int>(numbers.size()))) {
  std::copy_n(numbers.begin(), size_, numbers_.begin());
}

std::optional<Version> Version::parse(std::string_view text) {
  Version version;
  for (std::size_t i = 0; i < version.numbers_.size(); ++i) {
    const auto digits = static_cast<std::size_t>(std::ranges::find_if_not(text, is_digit) - text.begin());
    if (digits == 0 || digits > 9) break;
    version.numbers_[i] = static_cast<int>(leading_number(text).value_or(0));
    version.widths_[i] = static_cast<unsigned char>(digits);
    ++version.size_;
    if (!text.substr(digits).starts_with('.')) break;
    text.remove_prefix(digits + 1);
  }
  return version.size_ > 0 ? std::optional(version) : std::nullopt;
}

Version Version::first(int count) const {
  Version result = *this;
  result.size_ = std::min(size_, count);
  std::fill(result.numbers_.begin() + result.size_, result.numbers_.end(), 0);
  return result;
}

std::string Version::str() const {
  std::string text;
  for (std::size_t i = 0; i < static_cast<std::size_t>(size_); ++i) {
    const auto digits = std::to_string(numbers_[i]);
    if (i > 0) text += '.';
    if (widths_[i] > digits.size()) text.append(widths_[i] - digits.size(), '0');
    text += digits;
  }
  return text;
}

}  // namespace cuwhy
