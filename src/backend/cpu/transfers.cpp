#include "backend/cpu/transfers.hpp"

#include <algorithm>
#include <cstring>

#include "backend/cpu/instruction_set.hpp"

namespace cuexpr::cpu {
namespace {

template <class Codec, class Cell>
CUEXPR_INLINE Cell read_element(std::uint64_t address) {
  typename Codec::Element element;
  std::memcpy(&element, host::memory_at(address), sizeof element);
  return static_cast<Cell>(Codec::decode(element));
}

template <class Codec>
CUEXPR_INLINE void write_element(std::uint64_t address, detail::UInt64 cell) {
  const typename Codec::Element element = Codec::encode(cell);
  std::memcpy(host::memory_at(address), &element, sizeof element);
}

/// With a `Step` of 2 it reads one part of complex numbers.
template <class Codec, class Cell, int Step = 1>
CUEXPR_INLINE void read_dense(std::uint64_t address, Cell* cells, std::int64_t count) {
#pragma omp simd
  for (std::int64_t at = 0; at < count; ++at)
    cells[at] = read_element<Codec, Cell>(address + at * Step * sizeof(typename Codec::Element));
}

template <class Codec, class Cell>
CUEXPR_INLINE void write_dense(std::uint64_t address, const Cell* cells, std::int64_t count) {
#pragma omp simd
  for (std::int64_t at = 0; at < count; ++at)
    write_element<Codec>(address + at * sizeof(typename Codec::Element), cells[at]);
}

/// Wide vectors would leave much of a shorter run to the loop's scalar tail.
constexpr std::int64_t long_run = 256;

template <class Codec, class Cell>
void gather_as(const host::StridedRuns& runs, Cell* cells) {
  constexpr std::int64_t bytes = sizeof(typename Codec::Element);
  const host::Span inner = runs.inner;
  const bool is_dense = runs.has_dense_runs(bytes);
  runs.for_each_run([=](std::uint64_t address, std::int64_t row) {
    Cell* const run = cells + row;
    if (is_dense && inner.count >= long_run) {
      best_version<read_dense<Codec, Cell>>()(address, run, inner.count);
    } else if (is_dense) {
      read_dense<Codec>(address, run, inner.count);
    } else if (bytes == sizeof(Cell) && runs.has_dense_runs(2 * bytes)) {
      if constexpr (bytes == sizeof(Cell))
        best_version<read_dense<Codec, Cell, 2>>()(address, run, inner.count);
    } else if (inner.row_step == 1 && inner.stride == 0) {
      std::fill_n(run, inner.count, read_element<Codec, Cell>(address));
    } else {
      for (std::int64_t at = 0; at < inner.count; ++at) {
        run[at * inner.row_step] = read_element<Codec, Cell>(address + at * inner.stride);
      }
    }
  });
}

template <class Codec, class Cell>
void scatter_as(const Cell* cells, const host::StridedRuns& runs) {
  constexpr std::int64_t bytes = sizeof(typename Codec::Element);
  const host::Span inner = runs.inner;
  const bool is_dense = runs.has_dense_runs(bytes);
  runs.for_each_run([=](std::uint64_t address, std::int64_t row) {
    const Cell* const run = cells + row;
    if (is_dense && inner.count >= long_run) {
      best_version<write_dense<Codec, Cell>>()(address, run, inner.count);
    } else if (is_dense) {
      write_dense<Codec>(address, run, inner.count);
    } else {
#pragma GCC unroll 4
      for (std::int64_t at = 0; at < inner.count; ++at) {
        write_element<Codec>(address + at * inner.stride, run[at * inner.row_step]);
      }
    }
  });
}

template <detail::Storage Kind, class Cell>
void look_up_as(std::uint64_t table, const void* positions, void* cells, unsigned rows) {
  for (unsigned row = 0; row < rows; ++row) {
    const auto position = static_cast<detail::UInt32>(static_cast<const Cell*>(positions)[row]);
    static_cast<Cell*>(cells)[row] = static_cast<Cell>(detail::look_up<Kind>(table, position));
  }
}

}  // namespace

void look_up(std::uint64_t table, detail::Storage storage, int cell_bytes, const void* positions,
             void* cells, unsigned rows) {
  detail::visit_storage(storage, [&]<detail::Storage Kind>(detail::Codec<Kind>) {
    if (cell_bytes == 4) return look_up_as<Kind, detail::UInt32>(table, positions, cells, rows);
    look_up_as<Kind, detail::UInt64>(table, positions, cells, rows);
  });
}

void gather(const host::StridedRuns& runs, detail::Storage storage, int cell_bytes, void* cells) {
  detail::visit_storage(storage, [&]<class Codec>(Codec) {
    if (cell_bytes == 4) return gather_as<Codec>(runs, static_cast<detail::UInt32*>(cells));
    gather_as<Codec>(runs, static_cast<detail::UInt64*>(cells));
  });
}

void scatter(const void* cells, int cell_bytes, detail::Storage storage,
             const host::StridedRuns& runs) {
  detail::visit_storage(storage, [&]<detail::Storage Kind>(detail::Codec<Kind>) {
    if constexpr (Kind >= detail::first_storable) {
      using Codec = detail::Codec<Kind>;
      if (cell_bytes == 4)
        return scatter_as<Codec>(static_cast<const detail::UInt32*>(cells), runs);
      scatter_as<Codec>(static_cast<const detail::UInt64*>(cells), runs);
    }
  });
}

}  // namespace cuexpr::cpu
