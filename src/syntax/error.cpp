// Error, and the text of its report.
#include <cuexpr/error.hpp>

#include <utility>

namespace cuexpr {
namespace {

std::string report(std::string message, const std::string& hint, const ErrorPosition& position) {
  const bool has_excerpt = !position.excerpt.empty();
  if (has_excerpt) message += '\n' + position.excerpt;
  if (!hint.empty()) message += (has_excerpt ? " " : "; ") + hint;
  return message;
}

}  // namespace

Error::Error(ErrorKind kind, std::string message, std::string hint, ErrorPosition position)
    : std::runtime_error(report(message, hint, position)),
      details_(std::make_shared<const Details>(
          Details{kind, std::move(message), std::move(hint), std::move(position)})) {}

}  // namespace cuexpr
