// The command's entry point, which turns errors into messages and exit statuses.
#include "cli/command_line.hpp"
#include "cli/console.hpp"
#include "cli/files/temporary_file.hpp"

#include <cuexpr/error.hpp>

#include <fcntl.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <exception>
#include <new>
#include <string_view>
#include <tuple>

namespace {

// A mapped file that can no longer be read raises SIGBUS, perhaps in several threads at once.
void report_lost_mapping(int /*signal_number*/) {
  static std::atomic_flag reported;
  while (reported.test_and_set()) pause();
  cuexpr::io::TemporaryFile::remove_pending();
  constexpr std::string_view message =
      "error: an input file was cut short, or its disk failed, while it was being read\n";
  std::ignore = write(STDERR_FILENO, message.data(), message.size());
  _exit(1);
}

// A file would otherwise get the number of a closed standard stream, and with it the stream's
// text. Each placeholder is opened the wrong way round, so that using the stream still fails.
void occupy_closed_streams() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(stream, F_GETFD) >= 0) continue;
    if (open("/dev/null", stream == STDIN_FILENO ? O_WRONLY : O_RDONLY) != stream) _exit(1);
  }
}

}  // namespace

int main(int argc, char** argv) {
  using cuexpr::cli::report;
  constexpr int failure = 1;
  constexpr int bad_usage = 2;
  constexpr int no_fit = 3;

  occupy_closed_streams();
  // A closed pipe ends the program quietly, whatever its parent chose. A file size limit is
  // reported like a full disk.
  std::signal(SIGPIPE, SIG_DFL);
  std::signal(SIGXFSZ, SIG_IGN);
  std::signal(SIGBUS, report_lost_mapping);

  try {
    return cuexpr::cli::run_command_line({argv + 1, argv + argc}) ? 0 : no_fit;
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
