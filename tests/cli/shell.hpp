#pragma once

#include <doctest/doctest.h>
#include <sys/wait.h>

#include <cstdlib>
#include <string>

#include "io/scratch_folder.hpp"

namespace cuexpr::testing {

struct Outcome {
  int status = 0;
  std::string output;
  std::string errors;
};

inline bool contains(const std::string& text, const std::string& part) {
  return text.find(part) != std::string::npos;
}

/// Runs shell commands in a scratch folder, with the built cuexpr first on the path.
class Shell : public ScratchFolder {
 public:
  [[nodiscard]] Outcome run(const std::string& command) const {
    const ScratchFolder streams;
    const std::string script = "PATH='" CUEXPR_COMMAND_FOLDER "':$PATH; cd '" + path(".") +
                               "' && { " + command + "\n} </dev/null >'" + streams.path("output") +
                               "' 2>'" + streams.path("errors") + "'";
    const int status = std::system(script.c_str());  // NOLINT(bugprone-command-processor)
    REQUIRE(WIFEXITED(status));
    return {WEXITSTATUS(status), streams.read("output"), streams.read("errors")};
  }

  /// The output of a command that must succeed without a note.
  [[nodiscard]] std::string output_of(const std::string& command) const {
    CAPTURE(command);
    const Outcome outcome = run(command);
    CHECK(outcome.status == 0);
    CHECK_MESSAGE(outcome.errors.empty(), outcome.errors);
    return outcome.output;
  }

  void check_silent(const std::string& command) const { CHECK(output_of(command).empty()); }

  void check_error(const std::string& command, int status, const std::string& cause) const {
    const Outcome outcome = run(command);
    CAPTURE(command);
    CAPTURE(outcome.errors);
    CHECK(outcome.status == status);
    CHECK(outcome.output.empty());
    CHECK(outcome.errors.starts_with("error: "));
    CHECK(contains(outcome.errors, cause));
  }
};

}  // namespace cuexpr::testing
