// A container with one item for each formula of a batch.
#pragma once

#include <cstddef>
#include <exception>
#include <utility>
#include <vector>

#include "backend/host/threads.hpp"

namespace cuexpr::batch {

/// An item for each formula, made and freed on many threads. On one, freeing them would take longer
/// than making them did.
template <class Item>
class PerFormula {
 public:
  PerFormula(std::size_t formulas, int threads) : items_(formulas), by_maker_(threads) {}
  PerFormula(const PerFormula&) = delete;
  PerFormula& operator=(const PerFormula&) = delete;

  /// Each thread frees what one thread made, so that none waits for another's lock on a heap.
  ~PerFormula() {
    try {
      host::share_out(by_maker_.size(), 1, items_.size() < 16 * grain ? 1 : threads(),
                      [this](std::size_t maker, int /*thread*/) {
                        for (Item* item : by_maker_[maker].made)
                          const Item freed = std::move(*item);
                      });
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the vector frees the rest
    }
  }

  /// Sets each to `make(formula, thread)`.
  template <class Make>
  void fill(const Make& make) {
    host::share_out(size(), grain, threads(), [&](std::size_t formula, int thread) {
      items_[formula] = make(formula, thread);
      by_maker_[thread].made.push_back(&items_[formula]);
    });
  }

  [[nodiscard]] int threads() const { return static_cast<int>(by_maker_.size()); }
  [[nodiscard]] std::size_t size() const { return items_.size(); }
  const Item& operator[](std::size_t formula) const { return items_[formula]; }

 private:
  static constexpr std::size_t grain = 16;

  struct alignas(64) Maker {
    std::vector<Item*> made;
  };

  std::vector<Item> items_;
  std::vector<Maker> by_maker_;
};

}  // namespace cuexpr::batch
