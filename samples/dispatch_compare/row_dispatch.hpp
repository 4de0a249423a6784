// Three ways to run one row's own formula: a switch, function pointers and virtual calls.
#pragma once

#include <cuexpr/detail/ops/portability.hpp>

#include <new>

#include "row_formulas.hpp"

#ifdef __CUDACC__
#define CUEXPR_HOST_DEVICE __host__ __device__
#else
#define CUEXPR_HOST_DEVICE
#endif

namespace compare {

inline constexpr int value_stack_size = deepest_nesting + 1;

template <Code Which>
CUEXPR_INLINE float apply(float x) {
  if constexpr (Which == Code::Negate) return -x;
  if constexpr (Which == Code::Square) return x * x;
  if constexpr (Which == Code::Root) return sqrtf(fabsf(x));
}

template <Code Which>
CUEXPR_INLINE float apply(float a, float b) {
  if constexpr (Which == Code::Add) return a + b;
  if constexpr (Which == Code::Subtract) return a - b;
  if constexpr (Which == Code::Multiply) return a * b;
  if constexpr (Which == Code::Divide) return a / b;
}

/// Does one step on the stack that ends at `end`, and returns its new end.
template <Code Which>
CUEXPR_HOST_DEVICE float* handle(float* end, [[maybe_unused]] Step step,
                                 [[maybe_unused]] const float* variables) {
  if constexpr (Which == Code::Variable) {
    *end = variables[step.variable];
    return end + 1;
  } else if constexpr (Which == Code::Constant) {
    *end = step.constant;
    return end + 1;
  } else if constexpr (Which < Code::Add) {
    end[-1] = apply<Which>(end[-1]);
    return end;
  } else {
    end[-2] = apply<Which>(end[-2], end[-1]);
    return end - 1;
  }
}

CUEXPR_INLINE float run_switch(const Step* steps, const float* variables) {
  float stack[value_stack_size];
  float* end = stack;
  CUEXPR_NO_UNROLL
  for (int counter = 0; counter < formula_length; ++counter) {
    const Step step = steps[counter];
    switch (step.code) {
      case Code::Variable: end = handle<Code::Variable>(end, step, variables); break;
      case Code::Constant: end = handle<Code::Constant>(end, step, variables); break;
      case Code::Negate: end = handle<Code::Negate>(end, step, variables); break;
      case Code::Square: end = handle<Code::Square>(end, step, variables); break;
      case Code::Root: end = handle<Code::Root>(end, step, variables); break;
      case Code::Add: end = handle<Code::Add>(end, step, variables); break;
      case Code::Subtract: end = handle<Code::Subtract>(end, step, variables); break;
      case Code::Multiply: end = handle<Code::Multiply>(end, step, variables); break;
      case Code::Divide: end = handle<Code::Divide>(end, step, variables); break;
    }
  }
  return stack[0];
}

using Handler = float* (*)(float* end, Step step, const float* variables);

/// `handlers` has an entry for each Code.
CUEXPR_INLINE float run_pointers(const Handler* handlers, const Step* steps,
                                 const float* variables) {
  float stack[value_stack_size];
  float* end = stack;
  CUEXPR_NO_UNROLL
  for (int counter = 0; counter < formula_length; ++counter) {
    const Step step = steps[counter];
    end = handlers[static_cast<int>(step.code)](end, step, variables);
  }
  return stack[0];
}

/// A node destroys its operands, but their memory is the arena's.
struct Node {
  CUEXPR_HOST_DEVICE virtual ~Node() {}  // NOLINT(modernize-use-equals-default): nvcc would warn
  CUEXPR_HOST_DEVICE virtual float evaluate(const float* variables) const = 0;
};

struct Variable final : Node {
  CUEXPR_HOST_DEVICE explicit Variable(int index) : index(index) {}
  CUEXPR_HOST_DEVICE float evaluate(const float* variables) const override {
    return variables[index];
  }
  int index;
};

struct Constant final : Node {
  CUEXPR_HOST_DEVICE explicit Constant(float value) : value(value) {}
  CUEXPR_HOST_DEVICE float evaluate(const float* /*variables*/) const override { return value; }
  float value;
};

template <Code Which>
struct Unary final : Node {
  CUEXPR_HOST_DEVICE explicit Unary(Node* operand) : operand(operand) {}
  CUEXPR_HOST_DEVICE ~Unary() override { operand->~Node(); }
  CUEXPR_HOST_DEVICE float evaluate(const float* variables) const override {
    return apply<Which>(operand->evaluate(variables));
  }
  Node* operand;
};

template <Code Which>
struct Binary final : Node {
  CUEXPR_HOST_DEVICE Binary(Node* left, Node* right) : left(left), right(right) {}
  CUEXPR_HOST_DEVICE ~Binary() override {
    left->~Node();
    right->~Node();
  }
  CUEXPR_HOST_DEVICE float evaluate(const float* variables) const override {
    const float first = left->evaluate(variables);
    return apply<Which>(first, right->evaluate(variables));
  }
  Node* left;
  Node* right;
};

/// Room for the largest node.
struct alignas(Binary<Code::Add>) NodeRoom {
  unsigned char bytes[sizeof(Binary<Code::Add>)];
};

CUEXPR_INLINE Node* construct_node(Step step, Node* const* operands, void* room) {
  switch (step.code) {
    case Code::Variable: return new (room) Variable{step.variable};
    case Code::Constant: return new (room) Constant{step.constant};
    case Code::Negate: return new (room) Unary<Code::Negate>{operands[0]};
    case Code::Square: return new (room) Unary<Code::Square>{operands[0]};
    case Code::Root: return new (room) Unary<Code::Root>{operands[0]};
    case Code::Add: return new (room) Binary<Code::Add>{operands[0], operands[1]};
    case Code::Subtract: return new (room) Binary<Code::Subtract>{operands[0], operands[1]};
    case Code::Multiply: return new (room) Binary<Code::Multiply>{operands[0], operands[1]};
    default: return new (room) Binary<Code::Divide>{operands[0], operands[1]};
  }
}

/// Builds one formula's tree in `formula_length` rooms, and returns its root.
CUEXPR_INLINE Node* construct_tree(const Step* steps, NodeRoom* rooms) {
  Node* stack[value_stack_size] = {};
  int depth = 0;
  CUEXPR_NO_UNROLL
  for (int counter = 0; counter < formula_length; ++counter) {
    const Step step = steps[counter];
    if (step.code >= Code::Negate) depth -= step.code >= Code::Add ? 2 : 1;
    stack[depth] = construct_node(step, stack + depth, rooms + counter);
    ++depth;
  }
  return stack[0];
}

}  // namespace compare
