// The classes of the virtual strategy's expression trees.
#pragma once

#include <cuexpr/kernels/common/steps.hpp>
#include <cuexpr/kernels/common/warp_math.cuh>

namespace cuexpr::kernels {

using detail::Op;
using detail::Rows;
using detail::Storage;
using detail::Tile;
using detail::Type;
using detail::UInt32;
using detail::UInt64;

/// Small, since each level of a tree keeps it across its calls.
template <class Layout>
struct Scope {
  const Tile<Layout>* tile;
  typename Layout::Slots slots;
};

template <class Layout>
struct Node {
  Node() = default;
  Node(const Node&) = delete;
  Node& operator=(const Node&) = delete;
  __device__ virtual ~Node() {}  // NOLINT(modernize-use-equals-default)
  /// The arena owns the memory. Without this, every class would link the device's heap.
  __device__ static void operator delete(void* /*object*/) {}  // NOLINT(misc-new-delete-overloads)

  /// The node's value in each of this thread's rows.
  __device__ virtual Rows<Layout> evaluate(Scope<Layout> scope) const = 0;
};

template <class Layout>
struct Constant final : Node<Layout> {
  __device__ explicit Constant(UInt64 cell) : cell(static_cast<typename Layout::Cell>(cell)) {}
  __device__ Rows<Layout> evaluate(Scope<Layout> /*scope*/) const override {
    Rows<Layout> rows;
    rows.fill(cell);
    return rows;
  }

  typename Layout::Cell cell;
};

template <class Layout, Storage Kind>
struct Load final : Node<Layout> {
  __device__ explicit Load(UInt64 address) : address(address) {}
  __device__ Rows<Layout> evaluate(Scope<Layout> scope) const override {
    Rows<Layout> rows;
    scope.tile->template load<Kind>(address, rows);
    return rows;
  }

  UInt64 address;
};

template <class Layout, Storage Kind>
struct LookUp final : Node<Layout> {
  __device__ LookUp(UInt64 table, const Node<Layout>* position)
      : table(table), position(position) {}
  __device__ Rows<Layout> evaluate(Scope<Layout> scope) const override {
    Rows<Layout> rows = position->evaluate(scope);
    detail::run_look_up<Kind>(rows, table);
    return rows;
  }

  UInt64 table;
  const Node<Layout>* position;
};

template <class Layout>
__device__ __noinline__ void transfer(const Tile<Layout>& tile, UInt32 slot,
                                      detail::TransferCall call) {
  Layout::transfer(tile, slot, call);
}

/// A mapped array's rows, which come by way of a slot.
template <class Layout>
struct Gather final : Node<Layout> {
  __device__ Gather(UInt64 call, UInt32 slot) : call(call), slot(slot) {}
  __device__ Rows<Layout> evaluate(Scope<Layout> scope) const override {
    transfer(*scope.tile, slot, detail::bit_cast<detail::TransferCall>(call));
    Rows<Layout> rows;
    rows.read(Layout::slot(scope.slots, slot));
    return rows;
  }

  UInt64 call;
  UInt32 slot;
};

/// A value that was fetched, or kept by an earlier statement.
template <class Layout, bool Spilled>
struct Kept final : Node<Layout> {
  __device__ explicit Kept(UInt32 place) : place(place) {}
  __device__ Rows<Layout> evaluate(Scope<Layout> scope) const override {
    Rows<Layout> rows;
    rows.read(Spilled ? scope.tile->spill(place) : Layout::slot(scope.slots, place));
    return rows;
  }

  UInt32 place;
};

template <class Layout, Op Which, Type T>
struct Compute final : Node<Layout> {
  static constexpr int arity = detail::arity_of<Which>;

  __device__ Rows<Layout> evaluate(Scope<Layout> scope) const override {
    Rows<Layout> a = operands[0]->evaluate(scope);
    const Rows<Layout> b = arity > 1 ? operands[1 % arity]->evaluate(scope) : a;
    const Rows<Layout> c = arity > 2 ? operands[2 % arity]->evaluate(scope) : a;
    if constexpr (Which == Op::Sin || Which == Op::Cos) {
      detail::run_sin_or_cos<Which, T>(a);
    } else {
      Rows<Layout>::for_each([&](int chunk, int item) {
        auto& cell = a.chunks[chunk].items[item];
        const auto other = b.chunks[chunk].items[item];
        if constexpr (detail::is_cold_on<Which, T, Layout::cell_bytes>) {
          cell = detail::compute_out_of_line<Which, T>(cell, other);
        } else {
          cell = detail::compute<Which, T>(cell, other, c.chunks[chunk].items[item]);
        }
      });
    }
    return a;
  }

  const Node<Layout>* operands[arity]{};
};

/// Puts its child's value somewhere. The statements form a list.
template <class Layout>
struct Statement : Node<Layout> {
  const Node<Layout>* child = nullptr;
  const Statement* next = nullptr;
  UInt64 target = 0;
};

template <class Layout, bool Spilled>
struct Keep final : Statement<Layout> {
  __device__ Rows<Layout> evaluate(Scope<Layout> scope) const override {
    const Rows<Layout> rows = this->child->evaluate(scope);
    rows.write(Spilled ? scope.tile->spill(this->target)
                       : Layout::slot(scope.slots, static_cast<UInt32>(this->target)));
    return rows;
  }
};

template <class Layout, Storage Kind>
struct Store final : Statement<Layout> {
  __device__ Rows<Layout> evaluate(Scope<Layout> scope) const override {
    const Rows<Layout> rows = this->child->evaluate(scope);
    scope.tile->template store<Kind>(this->target, rows);
    return rows;
  }
};

/// Scatters or reduces. Its target is a TransferCall, with the slot in the top byte of `array`.
template <class Layout>
struct Transfer final : Statement<Layout> {
  static constexpr UInt32 slot_shift = 24;

  __device__ Rows<Layout> evaluate(Scope<Layout> scope) const override {
    auto call = detail::bit_cast<detail::TransferCall>(this->target);
    const UInt32 slot = call.array >> slot_shift;
    call.array -= slot << slot_shift;
    this->child->evaluate(scope).write(Layout::slot(scope.slots, slot));
    transfer(*scope.tile, slot, call);
    return {};
  }
};

}  // namespace cuexpr::kernels
