#pragma once

#include <cuexpr/formula.hpp>

#include <string>

namespace cuexpr::cli {

/// Results for a person to read: the first and last rows, aligned, with their types and shape.
std::string preview(const Outputs& results);

}  // namespace cuexpr::cli
