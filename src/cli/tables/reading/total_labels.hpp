// The words with which people label a row of totals.
#pragma once

#include <cstdint>
#include <string_view>

namespace cuexpr::io {

/// How surely a cell labels a total, from least to most.
enum class TotalLabel : std::uint8_t {
  None,
  Hint,      ///< "All regions" or "Average"
  Mention,   ///< "Total 2024", but also "Total Recall"
  Vague,     ///< "All", which is as often a plain value
  Foreign,   ///< "Gesamt" or "Итого"
  Subtotal,  ///< "Subtotal" or "Zwischensumme Nord"
  Plain,     ///< "Total", "Sum" or "Grand total"
};

/// Case and punctuation don't matter. Only whole words count, so "TotalEnergies" is no label.
TotalLabel total_label(std::string_view cell);

}  // namespace cuexpr::io
