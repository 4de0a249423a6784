#include "backend/cpu/loops.hpp"

#include <cuexpr/kernels/common/steps.hpp>

#include <cstddef>
#include <utility>

#include "backend/cpu/instruction_set.hpp"
#include "backend/cpu/maths/vector_maths.hpp"
#include "support/per_process.hpp"

namespace cuexpr::cpu {
namespace {

using detail::Action;
using detail::Computation;
using detail::compute;
using detail::Form;
using detail::Instruction;
using detail::Op;
using detail::Type;

template <Computation Step, class Cell>
CUEXPR_INLINE Cell compute_row(Cell accumulator, const void* first, const void* second,
                               Cell constant, std::size_t row) {
  constexpr Op op = Step.op;
  constexpr Type type = Step.type;
  if constexpr (Step.form == Form::Acc || Step.form == Form::AccConst) {
    return compute<op, type>(accumulator, constant, constant);
  } else if constexpr (Step.form == Form::ConstAcc) {
    return compute<op, type>(constant, accumulator, constant);
  } else {
    const Cell slot = static_cast<const Cell*>(first)[row];
    if constexpr (Step.form == Form::SlotAcc) {
      return compute<op, type>(slot, accumulator, constant);
    } else if constexpr (Step.form == Form::AccConstSlot) {
      return compute<op, type>(accumulator, constant, slot);
    } else if constexpr (Step.form == Form::AccSlotSlot) {
      return compute<op, type>(accumulator, slot, static_cast<const Cell*>(second)[row]);
    } else {
      return compute<op, type>(accumulator, slot, constant);
    }
  }
}

/// `Then` is the second half of a Pair, if it is one.
template <class Cell, Computation Step, Computation... Then>
CUEXPR_INLINE void vector_loop(void* result, const void* accumulator, const void* first,
                               const void* second, const Instruction* instruction, unsigned rows) {
  const auto constant = static_cast<Cell>(instruction->value);
  [[maybe_unused]] const auto next_constant = static_cast<Cell>(instruction[sizeof...(Then)].value);
  const std::size_t count = in_whole_groups(rows);
#pragma omp simd
  for (std::size_t row = 0; row < count; ++row) {
    Cell cell = static_cast<const Cell*>(accumulator)[row];
    cell = compute_row<Step>(cell, first, second, constant, row);
    ((cell = compute_row<Then>(cell, second, second, next_constant, row)), ...);
    static_cast<Cell*>(result)[row] = cell;
  }
}

template <class Cell, Computation Step>
void scalar_loop(void* result, const void* accumulator, const void* first, const void* second,
                 const Instruction* instruction, unsigned rows) {
  const auto constant = static_cast<Cell>(instruction->value);
  for (std::size_t row = 0; row < rows; ++row) {
    const Cell cell = static_cast<const Cell*>(accumulator)[row];
    static_cast<Cell*>(result)[row] = compute_row<Step>(cell, first, second, constant, row);
  }
}

template <class Cell>
CUEXPR_INLINE void constant_loop(void* result, const void* /*accumulator*/, const void* /*first*/,
                                 const void* /*second*/, const Instruction* instruction,
                                 unsigned rows) {
  const auto constant = static_cast<Cell>(instruction->value);
  const std::size_t count = in_whole_groups(rows);
  for (std::size_t row = 0; row < count; ++row) static_cast<Cell*>(result)[row] = constant;
}

/// A loop in each instruction set, or one for all.
struct Choice {
  const Loop* versions = nullptr;
  Loop scalar = nullptr;

  [[nodiscard]] Loop best() const {
    return versions != nullptr ? versions[static_cast<int>(instruction_set())] : scalar;
  }
};

template <class Cell, Computation Step>
constexpr Choice choice_for_step() {
  if constexpr (is_inline(Step.op)) {
    return {.versions = Versions<vector_loop<Cell, Step>>::all};
  } else {
    return {.scalar = scalar_loop<Cell, Step>};
  }
}

template <class Cell, int Index>
constexpr Choice choice_for_handler() {
  constexpr detail::Handler handler = detail::handler_at<sizeof(Cell), Index>;
  if constexpr (handler.action == Action::Compute) {
    return choice_for_step<Cell, handler.first>();
  } else if constexpr (handler.action == Action::Pair) {
    return {.versions = Versions<vector_loop<Cell, handler.first, handler.second>>::all};
  } else if constexpr (handler.action == Action::Constant) {
    return {.versions = Versions<constant_loop<Cell>>::all};
  } else {
    return {};
  }
}

template <class Cell>
struct ColdChooser {
  Choice choice;

  template <Op Which, Type T>
  CUEXPR_INLINE void visit() {
    if constexpr (detail::is_cold_on<Which, T, sizeof(Cell)>) {
      constexpr Form form = detail::arity_of<Which> == 1 ? Form::Acc : Form::AccSlot;
      choice = choice_for_step<Cell, Computation{Which, T, form}>();
    }
  }
};

template <class Cell, int... Index>
LoopTable make_loop_table(std::integer_sequence<int, Index...> /*handlers*/) {
  static constexpr Choice choices[] = {choice_for_handler<Cell, Index>()...};
  const auto best = [](Op op, Type type, const Choice& choice) {
    const Loop from_library = vector_maths(op, type, sizeof(Cell));
    return from_library != nullptr ? from_library : choice.best();
  };
  LoopTable table;
  for (std::size_t index = 0; index < sizeof...(Index); ++index) {
    const Computation& step = detail::handler_table<sizeof(Cell)>.handlers[index].first;
    table.of_handler[index] = best(step.op, step.type, choices[index]);
  }
  for (int op = 0; op < detail::op_count; ++op) {
    for (int type = 0; type < detail::type_count; ++type) {
      ColdChooser<Cell> chooser;
      detail::visit_operation(static_cast<Op>(op), static_cast<Type>(type), chooser);
      table.of_cold[op][type] = best(static_cast<Op>(op), static_cast<Type>(type), chooser.choice);
    }
  }
  return table;
}

template <class Cell>
const LoopTable& loop_table_of() {
  return support::once_per_process([] {
    return make_loop_table<Cell>(
        std::make_integer_sequence<int, detail::handler_count<sizeof(Cell)>>{});
  });
}

}  // namespace

const LoopTable& loop_table(int cell_bytes) {
  return cell_bytes == 4 ? loop_table_of<detail::UInt32>() : loop_table_of<detail::UInt64>();
}

}  // namespace cuexpr::cpu
