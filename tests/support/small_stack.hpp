#pragma once

#include <doctest/doctest.h>
#include <pthread.h>

#include <cstddef>
#include <future>

namespace cuexpr::testing {

/// Returns `work()`, run on the smallest stack that the library promises to work on.
template <class Work>
auto on_small_stack(const Work& work) {
  using Task = std::packaged_task<decltype(work())()>;
  Task task{work};
  const auto run = [](void* argument) -> void* {
    (*static_cast<Task*>(argument))();
    return nullptr;
  };
  pthread_attr_t attributes;
  REQUIRE(pthread_attr_init(&attributes) == 0);
  REQUIRE(pthread_attr_setstacksize(&attributes, std::size_t{512} << 10U) == 0);
  pthread_t thread{};
  REQUIRE(pthread_create(&thread, &attributes, run, &task) == 0);
  pthread_join(thread, nullptr);
  pthread_attr_destroy(&attributes);
  return task.get_future().get();
}

}  // namespace cuexpr::testing
