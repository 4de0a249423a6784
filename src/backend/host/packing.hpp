// Copies between a host array of any layout and a buffer that holds a window's rows side by side,
// line after line. Neither need be aligned.
#pragma once

#include <cstddef>

#include "compiler/arguments.hpp"

namespace cuexpr::host {

void pack(const compiler::Array& array, const compiler::Window& window, std::byte* buffer);
void unpack(const std::byte* buffer, const compiler::Window& window, const compiler::Array& array);

}  // namespace cuexpr::host
