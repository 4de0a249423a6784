// Numbers each distinct name, so that later stages index arrays instead of comparing strings.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace cuexpr::syntax {

using Symbol = std::uint32_t;

/// Stands for no symbol, statement or term.
inline constexpr std::uint32_t absent = ~std::uint32_t{0};

class SymbolTable {
 public:
  SymbolTable() : slots_(initial_slots, absent) { names_.reserve(initial_slots / 2); }

  /// `name` must outlive the table.
  Symbol intern(std::string_view name) {
    Symbol& slot = slot_for(name);
    if (slot != absent) return slot;
    const Symbol symbol = slot = size();
    names_.push_back(name);
    if (names_.size() * 2 > slots_.size()) grow();
    return symbol;
  }

  [[nodiscard]] std::string_view name(Symbol symbol) const { return names_[symbol]; }
  [[nodiscard]] std::uint32_t size() const { return static_cast<std::uint32_t>(names_.size()); }

 private:
  static constexpr std::size_t initial_slots = 64;

  [[nodiscard]] std::uint64_t hash(std::string_view name) const {
    std::uint64_t state = seed_;
    for (const char byte : name) {
      state = (state ^ static_cast<unsigned char>(byte)) * 0x9E3779B97F4A7C15U;
      state ^= state >> 32U;
    }
    return state;
  }

  Symbol& slot_for(std::string_view name) {
    for (std::uint64_t index = hash(name);; ++index) {
      Symbol& slot = slots_[index & (slots_.size() - 1)];
      if (slot == absent || names_[slot] == name) return slot;
    }
  }

  void grow() {
    slots_.assign(slots_.size() * 4, absent);
    for (Symbol symbol = 0; symbol < size(); ++symbol) slot_for(names_[symbol]) = symbol;
  }

  std::vector<std::string_view> names_;
  std::vector<Symbol> slots_;  ///< Open addressing; a power of two long, and at most half full.
  /// An address differs between runs, so a formula's author cannot prepare names that collide.
  std::uint64_t seed_ = reinterpret_cast<std::uintptr_t>(this);
};

}  // namespace cuexpr::syntax
