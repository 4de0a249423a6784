// A small cache that drops what has gone unused for longest.
#pragma once

#include <algorithm>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "support/per_process.hpp"

namespace cuexpr::support {

/// Threads may share it. It is empty in a forked child.
template <class Key, class Value>
class RecentCache {
 public:
  explicit RecentCache(std::size_t capacity) : capacity_(capacity) {}

  /// `make` gives a shared pointer. The lock is held meanwhile, so that threads that arrive
  /// together share one value.
  template <class Make>
  std::shared_ptr<const Value> get(const Key& key, const Make& make) const {
    const std::scoped_lock lock{state_->mutex};
    auto& entries = state_->latest_first;
    auto found = std::ranges::find(entries, key, &Entry::first);
    if (found == entries.end()) {
      Entry entry{key, make()};
      if (entries.size() == capacity_) entries.pop_back();
      found = entries.insert(entries.end(), std::move(entry));
    }
    std::rotate(entries.begin(), found, found + 1);
    return entries.front().second;
  }

 private:
  using Entry = std::pair<Key, std::shared_ptr<const Value>>;
  struct State {
    std::mutex mutex;
    std::vector<Entry> latest_first;
  };

  std::size_t capacity_;
  PerProcess<State> state_;
};

}  // namespace cuexpr::support
