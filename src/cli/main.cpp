#include "cli/command_line.hpp"
#include "cli/console.hpp"

#include <cuexpr/error.hpp>

#include <csignal>
#include <exception>
#include <new>

int main(int argc, char** argv) {
  using cuexpr::cli::report;
  constexpr int failure = 1;
  constexpr int bad_usage = 2;

  // A closed pipe ends the program quietly, whatever its parent chose. A file size limit is
  // reported like a full disk.
  std::signal(SIGPIPE, SIG_DFL);
  std::signal(SIGXFSZ, SIG_IGN);

  try {
    cuexpr::cli::run_command_line({argv + 1, argv + argc});
    return 0;
  } catch (const cuexpr::Error& error) {
    report("error", error.what());
    return error.kind() == cuexpr::ErrorKind::Argument ? bad_usage : failure;
  } catch (const std::bad_alloc&) {
    report("error", "out of memory");
  } catch (const std::exception& error) {
    report("error", error.what());
  }
  return failure;
}
