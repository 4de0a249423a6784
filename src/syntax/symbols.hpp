// Numbers each distinct name, so that later stages index arrays instead of comparing strings.
#pragma once

#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

namespace cuexpr::syntax {

using Symbol = std::uint32_t;

/// Stands for no symbol, statement or term.
inline constexpr std::uint32_t absent = ~std::uint32_t{0};

class SymbolTable {
 public:
  SymbolTable() : slots_(initial_slots) { names_.reserve(initial_slots / 2); }

  /// `name` must outlive the table.
  Symbol intern(std::string_view name) {
    const std::uint32_t hash = hash_of(name);
    std::size_t index = hash;
    for (; slot(index).symbol != absent; ++index) {
      if (slot(index).hash == hash && names_[slot(index).symbol] == name) return slot(index).symbol;
    }
    slot(index) = {hash, size()};
    names_.push_back(name);
    if (names_.size() * 2 > slots_.size()) grow();
    return size() - 1;
  }

  [[nodiscard]] std::string_view name(Symbol symbol) const { return names_[symbol]; }
  [[nodiscard]] std::uint32_t size() const { return static_cast<std::uint32_t>(names_.size()); }

 private:
  struct Slot {
    std::uint32_t hash = 0;
    Symbol symbol = absent;
  };
  static constexpr std::size_t initial_slots = 64;

  [[nodiscard]] std::uint32_t hash_of(std::string_view name) const {
    std::uint64_t state = seed_;
    for (const char byte : name) {
      state = (state ^ static_cast<unsigned char>(byte)) * 0x9E3779B97F4A7C15U;
      state ^= state >> 32U;
    }
    return static_cast<std::uint32_t>(state);
  }

  Slot& slot(std::size_t index) { return slots_[index & (slots_.size() - 1)]; }

  void grow() {
    for (const Slot old : std::exchange(slots_, std::vector<Slot>(slots_.size() * 2))) {
      if (old.symbol == absent) continue;
      std::size_t index = old.hash;
      while (slot(index).symbol != absent) ++index;
      slot(index) = old;
    }
  }

  std::vector<std::string_view> names_;
  std::vector<Slot> slots_;  ///< Open addressing; a power of two long, and at most half full.
  /// An address differs between runs, so a formula's author cannot prepare names that collide.
  std::uint64_t seed_ = reinterpret_cast<std::uintptr_t>(this);
};

}  // namespace cuexpr::syntax
