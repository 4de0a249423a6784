// A small cache that drops what has gone unused for longest. It holds programs and compiled
// kernels.
#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "support/per_process.hpp"

namespace cuexpr::support {

/// A value that is also used without asking the cache, and that may have work in flight. The cache
/// goes by its own time of last use, and keeps it while anyone holds it or it is not idle.
template <class Value>
concept TracksUse = requires(Value& value) {
  value.last_used();
  value.is_idle();
};

/// Threads may share it. It is empty in a forked child.
template <class Key, class Value>
class RecentCache {
 public:
  explicit RecentCache(std::size_t capacity) : capacity_(capacity) {}

  /// Null if the key is not there.
  std::shared_ptr<Value> find(const Key& key) const {
    const std::scoped_lock lock{state_->mutex};
    return take_up(key);
  }

  /// `make` gives a shared pointer. The lock is held meanwhile, so that threads that arrive
  /// together share one value.
  template <class Make>
  std::shared_ptr<Value> get(const Key& key, const Make& make) const {
    Entries dropped;  // destroyed after the lock is released
    const std::scoped_lock lock{state_->mutex};
    if (std::shared_ptr<Value> found = take_up(key)) return found;

    std::shared_ptr<Value> made = make();
    Entries& entries = state_->latest_first;
    entries.emplace(entries.begin(), key, made);
    while (entries.size() > capacity_) {
      const auto oldest = next_to_drop(entries);
      if (oldest == entries.end()) break;
      dropped.push_back(std::move(*oldest));
      entries.erase(oldest);
    }
    return made;
  }

 private:
  using Entry = std::pair<Key, std::shared_ptr<Value>>;
  using Entries = std::vector<Entry>;
  struct State {
    std::mutex mutex;
    Entries latest_first;
  };

  std::shared_ptr<Value> take_up(const Key& key) const {
    Entries& entries = state_->latest_first;
    const auto found = std::ranges::find(entries, key, &Entry::first);
    if (found == entries.end()) return nullptr;
    std::rotate(entries.begin(), found, found + 1);
    return entries.front().second;
  }

  static auto next_to_drop(Entries& entries) {
    if constexpr (TracksUse<Value>) {
      auto oldest = entries.end();
      for (auto entry = entries.begin(); entry != entries.end(); ++entry) {
        const std::shared_ptr<Value>& value = entry->second;
        const bool is_older =
            oldest == entries.end() || value->last_used() < oldest->second->last_used();
        if (is_older && value.use_count() == 1 && value->is_idle()) oldest = entry;
      }
      return oldest;
    } else {
      return entries.end() - 1;
    }
  }

  std::size_t capacity_;
  PerProcess<State> state_;
};

}  // namespace cuexpr::support
