// The entry of every test program. Its exit status tells failed, skipped and passed apart.
#define DOCTEST_CONFIG_IMPLEMENT
#include <doctest/doctest.h>

#include <atomic>
#include <cstdlib>
#include <iostream>
#include <string_view>

#include "support/skip.hpp"

namespace {

std::atomic<bool> skipped = false;
bool checked_nothing = false;

/// Notices a run without a single check, as when a filter in a CMake file has gone stale.
struct EmptyRunListener : doctest::IReporter {
  explicit EmptyRunListener(const doctest::ContextOptions& /*options*/) {}

  void test_run_end(const doctest::TestRunStats& stats) override {
    checked_nothing = stats.numAsserts == 0;
  }

  void report_query(const doctest::QueryData& /*query*/) override {}
  void test_run_start() override {}
  void test_case_start(const doctest::TestCaseData& /*test*/) override {}
  void test_case_reenter(const doctest::TestCaseData& /*test*/) override {}
  void test_case_end(const doctest::CurrentTestCaseStats& /*stats*/) override {}
  void test_case_exception(const doctest::TestCaseException& /*exception*/) override {}
  void test_case_skipped(const doctest::TestCaseData& /*test*/) override {}
  void subcase_start(const doctest::SubcaseSignature& /*subcase*/) override {}
  void subcase_end() override {}
  void log_assert(const doctest::AssertData& /*check*/) override {}
  void log_message(const doctest::MessageData& /*message*/) override {}
};

REGISTER_LISTENER("empty_run", 0, EmptyRunListener);

}  // namespace

void cuexpr::testing::report_skip(std::string_view reason) {
  if (!skipped.exchange(true)) std::cout << "skipped: " << reason << '\n';
}

int main(int argc, char** argv) {
  if (doctest::Context{argc, argv}.run() != EXIT_SUCCESS) return EXIT_FAILURE;
  if (skipped) return CUEXPR_SKIP_STATUS;
  if (checked_nothing) {
    std::cout << "no check ran\n";
    return EXIT_FAILURE;
  }
  return EXIT_SUCCESS;
}
