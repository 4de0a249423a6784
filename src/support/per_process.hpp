// State that a forked child makes afresh.
//
// A child has only the thread that forked it, so a lock that another thread held, or a static
// variable that it was initialising, would stay blocked for ever. Nothing here takes a lock.
#pragma once

#include <atomic>
#include <memory>
#include <type_traits>

namespace cuexpr::support {

/// How many forks lie between the process that loaded the library and this one.
int fork_count() noexcept;

template <class T>
struct MadeInProcess {
  T value;
  int fork_count;

  /// What `slot` holds, after filling it unless this process has. Threads that arrive together may
  /// each call `make`, and all but one result is dropped. What a child inherits is never touched,
  /// not even to destroy it, since it may be half changed or own the parent's GPU memory.
  template <class Make>
  static T& in(std::atomic<MadeInProcess*>& slot, const Make& make) {
    MadeInProcess* known = slot;
    if (is_ours(known)) return known->value;
    std::unique_ptr<MadeInProcess> fresh{new MadeInProcess{make(), support::fork_count()}};
    return (slot.compare_exchange_strong(known, fresh.get()) ? fresh.release() : known)->value;
  }

  static bool is_ours(const MadeInProcess* made) {
    return made != nullptr && made->fork_count == support::fork_count();
  }
};

/// A member that is made at its first use in each process.
template <class T>
class PerProcess {
 public:
  PerProcess() = default;
  PerProcess(const PerProcess&) = delete;
  PerProcess& operator=(const PerProcess&) = delete;
  ~PerProcess() {
    if (MadeInProcess<T>::is_ours(slot_)) delete slot_.load();
  }

  T* operator->() const {
    return &MadeInProcess<T>::in(slot_, [] { return T{}; });
  }

 private:
  mutable std::atomic<MadeInProcess<T>*> slot_ = nullptr;
};

/// In place of a static variable, with one for each lambda. It is never destroyed, so it also
/// serves static destructors.
template <class Make>
auto& once_per_process(const Make& make) {
  using Made = MadeInProcess<std::invoke_result_t<Make>>;
  static constinit std::atomic<Made*> slot = nullptr;
  return Made::in(slot, make);
}

}  // namespace cuexpr::support
