// The virtual strategy. An object copied from the host would carry the address of the host's
// vtable, so the objects are constructed and destroyed by a kernel.
#pragma once

#include <cuexpr/detail/vm/tree_code.hpp>
#include <cuexpr/kernels/common/warp_tiles.cuh>

#include <new>

#include <cuexpr/kernels/launch.hpp>
#include <cuexpr/kernels/virtual/nodes.cuh>

namespace cuexpr::kernels {

using detail::TreeKind;
using detail::TreeTag;

/// Makes the object for one record. Objects are evenly spaced, so it can point to its children and
/// to the next statement while other threads are still making those.
template <class Layout>
struct NodeMaker {
  const Instruction* record;
  ObjectSpace* space;

  template <class Object, class... Arguments>
  __device__ Object* make(Arguments... arguments) const {
    static_assert(sizeof(Object) <= sizeof(ObjectSpace));
    return ::new (space) Object(arguments...);
  }

  [[nodiscard]] __device__ TreeTag tag(int offset = 0) const {
    return detail::bit_cast<TreeTag>(record[offset].opcode);
  }

  template <class Object>
  __device__ void make_statement(UInt64 target) const {
    Statement<Layout>* statement = make<Object>();
    int offset = 1;
    while (tag(offset).kind < TreeKind::ToSlot) ++offset;
    if (tag(offset).kind != TreeKind::End) {
      statement->next = reinterpret_cast<Statement<Layout>*>(space + offset);
    }
    statement->child = reinterpret_cast<Node<Layout>*>(space - 1);
    statement->target = target;
  }

  template <Op Which, Type T>
  __device__ void visit() const {
    if constexpr (detail::has_handler_or_loop<Which, T, Layout::cell_bytes>) {
      auto* node = make<Compute<Layout, Which, T>>();
      for (int which = 0; which < node->arity; ++which) {
        const auto distance = static_cast<std::uint16_t>(record->value >> (16 * which));
        node->operands[which] = reinterpret_cast<Node<Layout>*>(space - distance);
      }
    }
  }

  template <int Index = 0>
  __device__ void make_load_or_store() const {
    constexpr auto kind = static_cast<Storage>(Index);
    if (tag().storage != kind) {
      if constexpr (Index + 1 < detail::storage_count) make_load_or_store<Index + 1>();
    } else if (tag().kind == TreeKind::Load) {
      make<Load<Layout, kind>>(record->value);
    } else if (tag().kind == TreeKind::LookUp) {
      make<LookUp<Layout, kind>>(record->value, reinterpret_cast<Node<Layout>*>(space - 1));
    } else if constexpr (kind >= detail::first_storable) {
      make_statement<Store<Layout, kind>>(record->value);
    }
  }

  __device__ void make_node() const {
    const UInt32 slot = record->operand;
    switch (tag().kind) {
      case TreeKind::FromSlot: make<Kept<Layout, false>>(slot); break;
      case TreeKind::FromSpill: make<Kept<Layout, true>>(static_cast<UInt32>(record->value)); break;
      case TreeKind::Compute: detail::visit_operation(tag().op, tag().type, *this); break;
      case TreeKind::Load:
      case TreeKind::LookUp:
      case TreeKind::Store: make_load_or_store(); break;
      case TreeKind::Gather: make<Gather<Layout>>(record->value, slot); break;
      case TreeKind::Transfer:
        make_statement<Transfer<Layout>>(record->value | slot << Transfer<Layout>::slot_shift);
        break;
      case TreeKind::ToSpill: make_statement<Keep<Layout, true>>(record->value); break;
      // Start only heads the list, and End only closes it; neither is evaluated.
      case TreeKind::Start:
      case TreeKind::ToSlot: make_statement<Keep<Layout, false>>(slot); break;
      case TreeKind::End:
      case TreeKind::Constant: make<Constant<Layout>>(record->value); break;
    }
  }
};

/// One kernel for both, since each kernel is built with its own copy of every virtual function.
template <class Layout>
__global__ void construct_or_destroy(TreeJob job) {
  const unsigned index = blockIdx.x * blockDim.x + threadIdx.x;
  if (index >= job.count) return;
  if (job.destroy) {
    reinterpret_cast<Node<Layout>*>(job.objects + index)->~Node();
  } else {
    NodeMaker<Layout>{job.records + index, job.objects + index}.make_node();
  }
}

struct VirtualStrategy {
  template <class Layout, class AnyCursor>
  static __device__ __forceinline__ void run(const Tile<Layout>& tile, AnyCursor cursor) {
    const auto* start = detail::bit_cast<const Statement<Layout>*>(cursor.take().value);
    for (const auto* statement = start->next; statement != nullptr; statement = statement->next) {
      statement->evaluate({&tile, tile.slots});
    }
  }
};

template <class Cell>
TreeKernels virtual_kernels() {
  using Layout = WarpLayout<Cell, tuning::comparison_chunks>;
  return {reinterpret_cast<const void*>(construct_or_destroy<Layout>),
          long_kernel<VirtualStrategy, Layout>()};
}

}  // namespace cuexpr::kernels
