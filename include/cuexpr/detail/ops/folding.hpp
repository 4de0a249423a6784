// What a reduction does with two values. Every back end joins them in one order, a binary tree over
// the index that is reduced: 0 with 1, 2 with 3, then those results in pairs, and so on, with the
// identity in place of what lies past the end. So the work can be cut at any multiple of a power of
// two, and no tile size, thread count or device changes a bit of the result.
#pragma once

#include <cuexpr/detail/ops/math.hpp>
#include <cuexpr/detail/ops/storage.hpp>

namespace cuexpr::detail {

/// All work in 64 bits. A minimum is compiled as the maximum of values in reversed order.
enum class Fold : unsigned char {
  AddIntegers,
  MultiplyIntegers,
  MaxOfIntegers,
  AddReals,
  MultiplyReals,
  MaxOfReals,
  MaxOfNumbers,  ///< Ignores NaN.
  /// The rest have no Folder. Each gives a record, whose cells are outputs in a row.
  Moments,
  MomentsOfNumbers,
  PeakOfReals,
  PeakOfIntegers,
};
inline constexpr int folder_count = 7;
inline constexpr int fold_count = 11;

CUEXPR_INLINE constexpr bool gives_record(Fold fold) { return fold >= Fold::Moments; }
CUEXPR_INLINE constexpr bool gives_peak(Fold fold) { return fold >= Fold::PeakOfReals; }
CUEXPR_INLINE constexpr bool gives_moments(Fold fold) {
  return gives_record(fold) && !gives_peak(fold);
}
CUEXPR_INLINE constexpr int cells_of(Fold fold) {
  return gives_peak(fold) ? 2 : gives_moments(fold) ? 3 : 1;
}
CUEXPR_INLINE constexpr bool folds_reals(Fold fold) {
  return fold >= Fold::AddReals && fold != Fold::PeakOfIntegers;
}

// A record's `join` doesn't commute: its first operand has the earlier rows.

/// What a variance is made from, in one pass.
struct Moments {
  static constexpr int cells = 3;

  double count;
  double mean;
  double squares;  ///< The sum of the squared distances from the mean.

  static CUEXPR_INLINE Moments identity() { return {}; }

  static CUEXPR_INLINE Moments of(double value, Fold fold) {
    const bool counts = fold == Fold::Moments || math::is_nan(value) == 0;
    return {counts ? 1.0 : 0.0, counts ? value : 0.0, 0};
  }

  static CUEXPR_INLINE Moments join(Moments a, Moments b) {
    double share = 0.5;
    if (a.count != b.count) {
      if (b.count == 0) return a;
      if (a.count == 0) return b;
      share = math::plain_quotient(b.count, a.count + b.count);
    }
    return join(a, b, share);
  }

  /// The formula of Chan, Golub and LeVeque, where `b` has this `share` of the rows.
  static CUEXPR_INLINE Moments join(Moments a, Moments b, double share) {
    const double gap = b.mean - a.mean;
    return {a.count + b.count, a.mean + gap * share,
            a.squares + b.squares + gap * gap * (a.count * share)};
  }

  [[nodiscard]] CUEXPR_INLINE UInt64 cell(int index) const {
    return bit_cast<UInt64>(index == 0 ? count : index == 1 ? mean : squares);
  }
  template <class CellAt>
  static CUEXPR_INLINE Moments from_cells(const CellAt& cell) {
    return {bit_cast<double>(cell(0)), bit_cast<double>(cell(1)), bit_cast<double>(cell(2))};
  }
};

/// The greatest value, and the first index at which it stands. A NaN is greater than any number.
/// Within a tile, both may be narrower than their cells.
template <class Key, class Index = Int64>
struct Peak {
  static constexpr int cells = 2;

  Index position;
  Key key;

  /// Its position shows only if every value is this low, and is then the right one.
  static CUEXPR_INLINE Peak identity() {
    if constexpr (is_real<Key>) {
      return {0, -math::infinity<Key>()};
    } else {
      return {0, static_cast<Key>(Bits<Key>{1} << (8 * sizeof(Key) - 1))};
    }
  }

  static CUEXPR_INLINE bool beats(Key later, Key earlier) {
    return !(later <= earlier) && math::is_nan(earlier) == 0;
  }
  static CUEXPR_INLINE Peak join(Peak a, Peak b) {
    const bool is_later = beats(b.key, a.key);
    return {is_later ? b.position : a.position, is_later ? b.key : a.key};
  }

  [[nodiscard]] CUEXPR_INLINE UInt64 cell(int index) const {
    if (index == 0) return static_cast<UInt64>(position);
    return is_real<Key> ? bit_cast<UInt64>(static_cast<double>(key)) : static_cast<UInt64>(key);
  }
  template <class CellAt>
  static CUEXPR_INLINE Peak from_cells(const CellAt& cell) {
    return {static_cast<Index>(cell(0)), from_cell<Key>(cell(1))};
  }
};

template <Fold Kind>
struct Folder {
  static constexpr Fold kind = Kind;
  static constexpr bool is_real = folds_reals(Kind);
  static constexpr bool is_maximum = Kind == Fold::MaxOfIntegers || Kind >= Fold::MaxOfReals;

  static CUEXPR_INLINE UInt64 identity() {
    switch (Kind) {
      case Fold::AddIntegers: return 0;
      case Fold::MultiplyIntegers: return 1;
      case Fold::MaxOfIntegers: return UInt64{1} << 63U;
      case Fold::AddReals: return bit_cast<UInt64>(-0.0);
      case Fold::MultiplyReals: return bit_cast<UInt64>(1.0);
      case Fold::MaxOfReals: return bit_cast<UInt64>(-math::infinity<double>());
      default: return bit_cast<UInt64>(math::not_a_number<double>());
    }
  }

  /// A cell that holds an int32 or a float32, as one that holds an int64 or a float64.
  static CUEXPR_INLINE UInt64 widen(UInt64 cell) {
    if (is_real) return bit_cast<UInt64>(double{from_cell<float>(cell)});
    return static_cast<UInt64>(Int64{from_cell<Int32>(cell)});
  }

  /// It commutes, bit for bit, but for which NaN it gives.
  static CUEXPR_INLINE UInt64 join(UInt64 a, UInt64 b) {
    const auto x = bit_cast<double>(a);
    const auto y = bit_cast<double>(b);
    switch (Kind) {
      case Fold::AddIntegers: return a + b;
      case Fold::MultiplyIntegers: return a * b;
      case Fold::MaxOfIntegers: return static_cast<Int64>(a) > static_cast<Int64>(b) ? a : b;
      case Fold::AddReals: return bit_cast<UInt64>(x + y);
      case Fold::MultiplyReals: return bit_cast<UInt64>(x * y);
      case Fold::MaxOfReals: return bit_cast<UInt64>(math::maximum(x, y));
      default: return bit_cast<UInt64>(math::fmax(x, y));
    }
  }

  /// For a maximum, on cells that have not been widened.
  static CUEXPR_INLINE UInt32 join(UInt32 a, UInt32 b) {
    if (!is_real) return static_cast<Int32>(a) > static_cast<Int32>(b) ? a : b;
    const auto x = bit_cast<float>(a);
    const auto y = bit_cast<float>(b);
    return bit_cast<UInt32>(Kind == Fold::MaxOfReals ? math::maximum(x, y) : math::fmax(x, y));
  }
};

/// Calls `visitor` with the Folder of a kind that is known only at run time.
#ifdef __CUDACC__
#pragma nv_exec_check_disable
#endif
template <int Kind = 0, class Visitor>
CUEXPR_INLINE void visit_fold(Fold fold, const Visitor& visitor) {
  if constexpr (Kind + 1 < folder_count) {
    if (static_cast<int>(fold) != Kind) return visit_fold<Kind + 1>(fold, visitor);
  }
  visitor(Folder<static_cast<Fold>(Kind)>{});
}

/// Calls `visitor` with the identity of a fold that `gives_record`.
#ifdef __CUDACC__
#pragma nv_exec_check_disable
#endif
template <class Visitor>
CUEXPR_INLINE auto visit_record(Fold fold, const Visitor& visitor) {
  if (fold == Fold::PeakOfReals) return visitor(Peak<double>::identity());
  if (fold == Fold::PeakOfIntegers) return visitor(Peak<Int64>::identity());
  return visitor(Moments::identity());
}

/// A narrow one is an int32 or a float32.
CUEXPR_INLINE UInt64 identity_of(Fold fold, bool is_narrow) {
  UInt64 cell = 0;
  if (gives_record(fold)) return cell;
  visit_fold(fold, [&cell](auto folder) { cell = folder.identity(); });
  if (!is_narrow) return cell;
  if (folds_reals(fold)) return bit_cast<UInt32>(static_cast<float>(bit_cast<double>(cell)));
  return static_cast<UInt32>(math::to_int32(static_cast<Int64>(cell)));
}

}  // namespace cuexpr::detail
