// Finds the name that a misspelt one may have meant.
#include <algorithm>
#include <array>
#include <tuple>

#include "syntax/characters.hpp"
#include "syntax/diagnostics.hpp"

namespace cuexpr::syntax {
namespace {

/// Longer names match only by their normal forms, which keeps the time linear.
constexpr std::size_t longest_edited_name = 64;

/// Drops the differences of case and of word separators.
std::u32string normal_form(std::string_view name) {
  std::u32string result;
  for (std::size_t offset = 0; offset < name.size();) {
    const Character character = decode(name, offset);
    const char byte = to_lower(name[offset]);
    offset += character.bytes;
    if (byte == '_' || byte == ' ' || byte == '\t' || character.code == U'\u00A0') continue;
    result += is_ascii(byte) ? static_cast<char32_t>(byte) : character.code;
  }
  return result;
}

/// Counts insertions, deletions, replacements and swaps of neighbours.
std::size_t edit_distance(std::u32string_view a, std::u32string_view b) {
  std::array<std::array<std::size_t, longest_edited_name + 1>, 3> rows{};
  for (std::size_t j = 0; j <= b.size(); ++j) rows[0][j] = j;
  for (std::size_t i = 1; i <= a.size(); ++i) {
    auto& row = rows[i % 3];
    const auto& above = rows[(i - 1) % 3];
    row[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      const std::size_t replaced = above[j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1);
      row[j] = std::min({replaced, above[j] + 1, row[j - 1] + 1});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        row[j] = std::min(row[j], rows[(i - 2) % 3][j - 2] + 1);
      }
    }
  }
  return rows[a.size() % 3][b.size()];
}

/// Short names get little slack, or `x` would suggest `y`.
std::size_t tolerated_edits(std::size_t length) {
  if (length < 3 || length > longest_edited_name) return 0;
  return length < 6 ? 1 : length < 12 ? 2 : 3;
}

}  // namespace

std::string suggestion(std::string_view name, std::span<const std::string_view> candidates) {
  const std::u32string wanted = normal_form(name);
  const std::string_view* best = nullptr;
  std::tuple<std::size_t, bool> best_rank;
  for (const std::string_view& candidate : candidates) {
    if (candidate == name) continue;
    const std::u32string offered = normal_form(candidate);
    const std::size_t longer = std::max(wanted.size(), offered.size());
    const std::size_t shorter = std::min(wanted.size(), offered.size());
    const std::size_t tolerance = tolerated_edits(longer);
    if (wanted != offered && (tolerance == 0 || longer - shorter > tolerance)) continue;
    const std::size_t edits = wanted == offered ? 0 : edit_distance(wanted, offered);

    // Among equals an abbreviation wins: `sine` means `sin`, not `sinh`.
    const std::tuple rank{edits, !wanted.starts_with(offered)};
    if (edits <= tolerance && (best == nullptr || rank < best_rank)) {
      best = &candidate;
      best_rank = rank;
    }
  }
  return best == nullptr ? "" : "did you mean " + quoted(*best) + "?";
}

}  // namespace cuexpr::syntax
