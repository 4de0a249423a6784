// A compiled program that many calls and threads share.
#pragma once

#include <memory>
#include <mutex>
#include <utility>

#include "compiler/program.hpp"

namespace cuexpr::plan {

class SharedProgram {
 public:
  explicit SharedProgram(compiler::Program program) : program_(std::move(program)) {}

  [[nodiscard]] const compiler::Program& program() const { return program_; }

  /// What a GPU's back end derives from the program, and wants kept for just as long. It is made
  /// from `arguments` at the first call, and every call must name the same type.
  template <class Derived, class... Arguments>
  const Derived& attachment(const Arguments&... arguments) const {
    std::call_once(attached_, [&] { attachment_ = std::make_shared<Derived>(arguments...); });
    return *static_cast<const Derived*>(attachment_.get());
  }

 private:
  compiler::Program program_;
  mutable std::once_flag attached_;
  mutable std::shared_ptr<const void> attachment_;
};

}  // namespace cuexpr::plan
