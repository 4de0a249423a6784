// Before main, makes a locale with a decimal comma both C's and C++'s, or aborts.
#include <cstdlib>
#include <locale>
#include <sstream>
#include <string>

namespace {

// NOLINTNEXTLINE(bugprone-throwing-static-initialization)
[[maybe_unused]] const bool is_german = [] {
  setenv("LOCPATH", CUEXPR_LOCALES, 1);
  std::locale::global(std::locale{"de_DE.UTF-8"});
  std::ostringstream stream;
  stream << 1234.5;
  if (stream.str() != "1.234,5" || std::strtod("1,5", nullptr) != 1.5) std::abort();
  return true;
}();

}  // namespace

// glibc leaks its copy of LOCPATH, and a suppression would be announced on standard error.
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" int __lsan_is_turned_off() { return 1; }
