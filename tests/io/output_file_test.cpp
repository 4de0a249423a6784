#include "cli/files/output_file.hpp"

#include <doctest/doctest.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <array>
#include <csignal>

#include "cli/files/input_file.hpp"
#include "io/errors.hpp"
#include "io/scratch_folder.hpp"

namespace cuexpr::testing {
namespace {

namespace fs = std::filesystem;

void write_whole(const std::string& path, std::string_view contents) {
  io::OutputFile file{path};
  file.write(contents);
  file.commit();
}

// The wait status of a process that does `action`: its exit status is 1 if that throws Error.
template <class Action>
int status_of_child(const Action& action) {
  const pid_t child = fork();
  if (child == 0) {
    try {
      action();
    } catch (const Error&) {
      _exit(1);
    }
    _exit(0);
  }
  int status = 0;
  REQUIRE(waitpid(child, &status, 0) == child);
  return status;
}

TEST_CASE_FIXTURE(ScratchFolder, "an earlier file is replaced only by a commit") {
  write("a", "earlier");
  const io::MappedFile input = io::map_file(path("a"));
  {
    io::OutputFile abandoned{path("a")};
    abandoned.write("later");
    CHECK(read("a") == "earlier");
  }
  CHECK(read("a") == "earlier");
  CHECK(names() == Names{"a"});

  write_whole(path("a"), "later");
  CHECK(read("a") == "later");
  CHECK(names() == Names{"a"});
  CHECK(input.bytes == "earlier");
}

TEST_CASE_FIXTURE(ScratchFolder, "a signal leaves the earlier file and no temporary") {
  write("a", "earlier");
  for (const int signal_number : {SIGINT, SIGTERM, SIGHUP, SIGKILL}) {
    const int status = status_of_child([&] {
      std::signal(signal_number, SIG_DFL);  // doctest has handlers of its own
      io::OutputFile file{path("a")};
      file.reserve(1 << 20);
      file.write("later");
      std::raise(signal_number);
    });
    CHECK((WIFSIGNALED(status) && WTERMSIG(status) == signal_number));
    CHECK(read("a") == "earlier");
    CHECK(names() == Names{"a"});
  }
}

TEST_CASE_FIXTURE(ScratchFolder, "a signal removes a temporary file that has a name") {
  const int status = status_of_child([&] {
    std::signal(SIGTERM, SIG_DFL);
    const io::TemporaryFile temporary{path(".")};
    if (creat(temporary.path(), 0600) >= 0) std::raise(SIGTERM);
  });
  CHECK(WIFSIGNALED(status));
  CHECK(names().empty());
}

TEST_CASE_FIXTURE(ScratchFolder, "an ignored signal stays ignored") {
  const int status = status_of_child([&] {
    std::signal(SIGHUP, SIG_IGN);
    io::OutputFile file{path("a")};
    std::raise(SIGHUP);
    file.write("whole");
    file.commit();
  });
  CHECK(status == 0);
  CHECK(read("a") == "whole");
}

TEST_CASE_FIXTURE(ScratchFolder,
                  "a new file follows the umask, and a replaced one keeps its mode") {
  const mode_t earlier_mask = umask(027);
  write_whole(path("a"), "new");
  umask(earlier_mask);
  CHECK(fs::status(path("a")).permissions() == fs::perms{0640});

  fs::permissions(path("a"), fs::perms{0604});
  write_whole(path("a"), "replaced");
  CHECK(fs::status(path("a")).permissions() == fs::perms{0604});
}

TEST_CASE_FIXTURE(ScratchFolder, "a write-protected file is not replaced") {
  write("a", "earlier");
  fs::permissions(path("."), fs::perms::all);
  fs::permissions(path("a"), fs::perms{0444});
  const int status = status_of_child([&] {
    constexpr uid_t nobody = 65534;
    if (geteuid() == 0 && setuid(nobody) != 0) _exit(2);  // nothing is protected from root
    write_whole(path("a"), "later");
  });
  CHECK(WEXITSTATUS(status) == 1);
  CHECK(read("a") == "earlier");
}

TEST_CASE_FIXTURE(ScratchFolder, "symbolic links are followed, also to a new file") {
  fs::create_directory(path("data"));
  fs::create_symlink("data/inner", path("outer"));
  fs::create_symlink("target", path("data/inner"));
  for (const std::string contents : {"new", "replaced"}) {
    write_whole(path("outer"), contents);
    CHECK(read("data/target") == contents);
    CHECK(fs::is_symlink(path("outer")));
    CHECK(fs::is_symlink(path("data/inner")));
  }
}

TEST_CASE_FIXTURE(ScratchFolder, "a named pipe is written, not replaced") {
  REQUIRE(mkfifo(path("pipe").c_str(), 0600) == 0);
  const io::Descriptor reader{open(path("pipe").c_str(), O_RDONLY | O_NONBLOCK)};
  write_whole(path("pipe"), "through");
  std::array<char, 16> received{};
  CHECK(::read(reader.number(), received.data(), received.size()) == 7);
  CHECK(std::string{received.data()} == "through");
  CHECK(fs::is_fifo(path("pipe")));
}

TEST_CASE_FIXTURE(ScratchFolder, "an open descriptor is written where it stands") {
  write("log", "first ");
  const io::Descriptor log{open(path("log").c_str(), O_WRONLY | O_APPEND)};
  write_whole("/dev/fd/" + std::to_string(log.number()), "second");
  CHECK(read("log") == "first second");
}

TEST_CASE_FIXTURE(ScratchFolder, "a path that cannot be written is named, with the cause") {
  const auto check = [&](const std::string& name, const std::string& cause) {
    check_file_error(name, cause, [&] { write_whole(path(name), "text"); });
  };
  fs::create_directory(path("folder"));
  fs::create_symlink("loop", path("loop"));
  check("absent/a", "No such file");
  check("folder", "Is a directory");
  check("loop", "symbolic links");
  CHECK(names() == Names{"folder", "loop"});
}

}  // namespace
}  // namespace cuexpr::testing
