#pragma once

#include <doctest/doctest.h>
#include <fmt/format.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>
#include <cuexpr/error.hpp>

#include <array>
#include <csignal>
#include <exception>
#include <string>

#include "support/small_stack.hpp"

namespace cuexpr::testing {

/// What becomes of `work` in a process of its own, on a small stack: its value as text, the message
/// of a limit, or whatever else ends it. The caps are far above linear growth, and far below
/// quadratic.
template <class Work>
std::string capped(const Work& work) {
  constexpr rlimit memory{rlim_t{2} << 30U, rlim_t{2} << 30U};
  constexpr rlimit seconds{60, 61};
  std::array<int, 2> ends{};
  REQUIRE(pipe(ends.data()) == 0);
  const pid_t child = fork();
  REQUIRE(child >= 0);
  if (child == 0) {
    std::signal(SIGSEGV, SIG_DFL);  // in place of doctest's handlers
    std::signal(SIGABRT, SIG_DFL);
    if (setrlimit(RLIMIT_AS, &memory) != 0 || setrlimit(RLIMIT_CPU, &seconds) != 0) _exit(1);
    std::string outcome;
    try {
      outcome = fmt::format("{}", on_small_stack(work));
    } catch (const Error& error) {
      outcome = (error.kind() == ErrorKind::Limit ? "" : "not a limit: ") + error.message();
    } catch (const std::exception& error) {
      outcome = error.what();
    }
    _exit(write(ends[1], outcome.data(), outcome.size()) > 0 ? 0 : 1);
  }
  close(ends[1]);
  std::array<char, 512> outcome{};
  const ssize_t length = read(ends[0], outcome.data(), outcome.size());
  close(ends[0]);
  int status = 0;
  REQUIRE(waitpid(child, &status, 0) == child);
  if (status != 0 || length < 0) return fmt::format("the process ended with the status {}", status);
  return {outcome.data(), static_cast<std::size_t>(length)};
}

}  // namespace cuexpr::testing
