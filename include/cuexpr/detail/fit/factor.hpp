// A triangular factor of a fit's Jacobian, and the small least-squares problems that it solves.
//
// Summing the products of the Jacobian's columns squares their condition number. So a pass first
// takes from each column its parts along the earlier ones, as the last pass found them. What is
// left is nearly orthogonal, and its products lose nothing. This is the iterated Cholesky QR of
// Fukaya and others (2020), with one round in each step of the fit.
#pragma once

#include <cuexpr/detail/ops/math.hpp>

namespace cuexpr::detail::fit {

/// The place of row `i` and column `k`, with i < k, among the entries above a diagonal.
CUEXPR_INLINE constexpr int above(int i, int k) { return k * (k - 1) / 2 + i; }

// Unrolling keeps a small fit's arrays in a GPU's registers.
#define CUEXPR_EACH \
  CUEXPR_UNROLL for

/// A number of parameters that the compiler knows. The host has a like type for any number.
template <int Count>
struct FixedSize {
  static constexpr int most = Count;

  template <class T, int Most>
  struct Array {
    CUEXPR_INLINE explicit Array(int /*length*/) {}
    CUEXPR_INLINE T& operator[](int index) { return items[index]; }
    CUEXPR_INLINE T operator[](int index) const { return items[index]; }
    T items[Most] = {};
  };

  /// A large count is hidden from the compiler, which would take too long to unroll its loops.
  CUEXPR_INLINE operator int() const {
    int count = Count;
#ifdef __CUDA_ARCH__
    if constexpr (Count > 6) asm("mov.u32 %0, %0;" : "+r"(count));
#endif
    return count;
  }
};

/// A bit for each parameter.
using Parameters = UInt64;
CUEXPR_INLINE constexpr Parameters only(int i) { return Parameters{1} << i; }

/// Of the Jacobian J and the residuals r: J'J = U'DU, and J'r = U'Dt. U is upper triangular with
/// ones on its diagonal, and D is diagonal.
template <class Real, class Size>
class Factor {
 public:
  static constexpr int most_above = above(0, Size::most) + 1;

  /// `epsilon` is that of the rows' arithmetic.
  CUEXPR_INLINE Factor(Size size, Real epsilon)
      : size_(size), epsilon_(epsilon), d_(size), t_(size), norms_(size), u_(above(0, size)) {}

  /// The next pass takes this multiple of its own column `i` from the Jacobian's column `k`.
  [[nodiscard]] CUEXPR_INLINE Real basis(int i, int k) const {
    return uses_basis_ ? u_[above(i, k)] : 0;
  }
  [[nodiscard]] CUEXPR_INLINE bool has_basis() const { return uses_basis_; }
  /// The square of the length of the Jacobian's column.
  [[nodiscard]] CUEXPR_INLINE Real norm(int k) const { return norms_[k]; }
  /// Whether a column is a combination of earlier ones, as far as the arithmetic can tell.
  [[nodiscard]] CUEXPR_INLINE bool is_dependent(int k) const { return d_[k] == 0; }
  /// Whether another pass at the same values would find a better factor.
  [[nodiscard]] CUEXPR_INLINE bool is_rough() const { return is_rough_; }
  /// Whether the basis was so far off that the factor is of no use. The next pass then has none.
  [[nodiscard]] CUEXPR_INLINE bool is_spoilt() const { return is_spoilt_; }

  /// Takes a pass's sums: each column times the residuals, and then for each column its products
  /// with the earlier ones and with itself.
  CUEXPR_INLINE void take(const Real* sums) {
    const Real least_share = epsilon_ > Real(1e-10) ? Real(1e-3) : Real(1e-6);
    Real own[most_above];    // the factor of the pass's own columns
    Real whole[most_above];  // its product with the basis
    bool needs_basis = false;
    is_rough_ = is_spoilt_ = false;
    CUEXPR_EACH(int k = 0; k < size_; ++k) {
      const Real* const products = sums + size_ + above(0, k + 1);
      Real pivot = products[k];
      Real pull = sums[k];
      Real explained = 0;
      CUEXPR_EACH(int i = 0; i < k; ++i) {
        Real product = products[i];
        Real entry = basis(i, k);
        CUEXPR_EACH(int m = 0; m < i; ++m) product -= d_[m] * own[above(m, i)] * own[above(m, k)];
        CUEXPR_EACH(int m = i + 1; m < k; ++m) entry += own[above(i, m)] * basis(m, k);
        own[above(i, k)] = is_dependent(i) ? 0 : product / d_[i];
        whole[above(i, k)] = entry = is_dependent(i) ? 0 : entry + own[above(i, k)];
        pivot -= product * own[above(i, k)];
        pull -= d_[i] * t_[i] * own[above(i, k)];
        explained += d_[i] * entry * entry;
      }
      const Real rounding = 8 * epsilon_ * products[k];
      d_[k] = math::fmax(pivot, rounding);
      norms_[k] = explained + d_[k];
      is_spoilt_ |= 16 * rounding > norms_[k];
      needs_basis |= d_[k] < least_share * norms_[k];
      if (d_[k] <= noise_in_column(whole, k)) d_[k] = 0;
      is_rough_ |= d_[k] > 0 && d_[k] < least_share * products[k];
      t_[k] = is_dependent(k) ? 0 : pull / d_[k];
    }
    CUEXPR_EACH(int at = 0; at < above(0, size_); ++at) u_[at] = whole[at];
    uses_basis_ = needs_basis && !is_spoilt_;
  }

  /// An entry of J'r, which points to where the loss falls.
  [[nodiscard]] CUEXPR_INLINE Real pull(int k) const {
    Real sum = d_[k] * t_[k];
    CUEXPR_EACH(int i = 0; i < k; ++i) sum += d_[i] * t_[i] * u_[above(i, k)];
    return sum;
  }

  /// What a step does to the loss if the model is linear.
  struct Fall {
    Real whole = 0;
    Real slope = 0;  ///< At the step's start, over its length.
  };
  [[nodiscard]] CUEXPR_INLINE Fall fall_by(const Real* step) const {
    Fall fall;
    CUEXPR_EACH(int i = 0; i < size_; ++i) {
      Real along = step[i];
      CUEXPR_EACH(int k = i + 1; k < size_; ++k) along += u_[above(i, k)] * step[k];
      fall.whole += d_[i] * along * (2 * t_[i] - along);
      fall.slope += 2 * d_[i] * along * t_[i];
    }
    return fall;
  }

  /// A change of the values that leaves the model as it is, where the column `k` is dependent.
  CUEXPR_INLINE void null_direction(int k, Real* change) const { inverse_column(u_, k, change); }

  /// The factor of a changed problem, in which some values are held and steps are damped.
  class Reduced {
   public:
    /// A held value moves by its entry of `step`. Each other has a penalty of `damping` times the
    /// square of its scaled step.
    template <class Scales>
    CUEXPR_INLINE Reduced(const Factor& whole, Parameters held, const Real* step, Real damping,
                          const Scales& scales)
        : whole_(whole), size_(whole.size_), held_(held) {
      CUEXPR_EACH(int i = 0; i < size_; ++i) {
        d_[i] = whole.d_[i];
        t_[i] = whole.t_[i] - (is_held(i) ? step[i] : 0);
        CUEXPR_EACH(int k = i + 1; k < size_; ++k) {
          u_[above(i, k)] = whole.u_[above(i, k)];
          if (is_held(k)) t_[i] -= u_[above(i, k)] * step[k];
        }
      }
      if (held == 0 && damping == 0) return;
      CUEXPR_EACH(int i = 0; i < size_; ++i) {
        Real row[Size::most];
        row[i] = 1;
        CUEXPR_EACH(int k = i + 1; k < size_; ++k) row[k] = is_held(i) ? u_[above(i, k)] : 0;
        const Real weight = is_held(i) ? d_[i] : damping * scales[i] * scales[i];
        add_row(i, row, is_held(i) ? t_[i] : 0, weight);
        if (is_held(i)) d_[i] = 0;
      }
    }

    /// Sets the entries of the best step that are not held. A dependent value stays where it is.
    CUEXPR_INLINE void solve(Real* step) const {
      CUEXPR_EACH(int i = size_ - 1; i >= 0; --i) {
        Real entry = t_[i];
        CUEXPR_EACH(int k = i + 1; k < size_; ++k) {
          if (!is_held(k)) entry -= u_[above(i, k)] * step[k];
        }
        if (!is_held(i)) step[i] = d_[i] > 0 ? entry : 0;
      }
    }

    /// Returns v' (U'DU)^-1 v, and overwrites `v`.
    CUEXPR_INLINE Real inverse_form(Real* v) const {
      Real sum = 0;
      CUEXPR_EACH(int k = 0; k < size_; ++k) {
        CUEXPR_EACH(int i = 0; i < k; ++i) v[k] -= u_[above(i, k)] * v[i];
        if (d_[k] == 0) v[k] = 0;
        if (d_[k] > 0) sum += v[k] * (v[k] / d_[k]);
      }
      return sum;
    }

    /// Adds (U'DU)^-1 to a matrix's entries on and above the diagonal, in the order of a pass's
    /// products. Returns the values that the data don't determine, whose entries mean nothing.
    CUEXPR_INLINE Parameters add_inverse(Real* inverse) {
      CUEXPR_EACH(int k = 0; k < size_; ++k) {
        CUEXPR_EACH(int i = 0; i < k; ++i) {
          if (d_[i] == 0) u_[above(i, k)] = 0;
        }
      }
      Parameters undetermined = 0;
      CUEXPR_EACH(int k = 0; k < size_; ++k) {
        if (is_held(k)) continue;
        Real v[Size::most];
        whole_.inverse_column(u_, k, v);
        const Real variance = d_[k] > 0 ? 1 / d_[k] : 0;
        CUEXPR_EACH(int j = 0; j <= k; ++j) {
          CUEXPR_EACH(int i = 0; i <= j; ++i) inverse[above(i, j + 1)] += v[i] * variance * v[j];
          const bool takes_part = v[j] * v[j] * whole_.norm(j) > whole_.epsilon_ * whole_.norm(k);
          if (d_[k] == 0 && (j == k || takes_part)) undetermined |= only(j);
        }
      }
      return undetermined;
    }

   private:
    [[nodiscard]] CUEXPR_INLINE bool is_held(int i) const { return (held_ & only(i)) != 0; }

    /// Rotates in a weighted row that starts at `first`, as in Gentleman's "Least squares
    /// computations by Givens transformations without square roots" (1973).
    CUEXPR_INLINE void add_row(int first, Real* row, Real target, Real weight) {
      CUEXPR_EACH(int i = first; i < size_; ++i) {
        const Real x = row[i];
        const Real d = d_[i] + weight * x * x;
        if (is_held(i) || !(d > whole_.rounding_squared() * whole_.norm(i))) continue;
        const Real inverse = 1 / d;
        const Real cosine = d_[i] * inverse;
        const Real sine = weight * x * inverse;
        const auto rotate = [&](Real& kept, Real& added) {
          const Real before = added;
          added -= x * kept;
          kept = cosine * kept + sine * before;
        };
        CUEXPR_EACH(int k = i + 1; k < size_; ++k) rotate(u_[above(i, k)], row[k]);
        rotate(t_[i], target);
        weight *= cosine;
        d_[i] = d;
      }
    }

    const Factor& whole_;
    Size size_;
    Parameters held_;
    Real d_[Size::most];
    Real t_[Size::most];
    Real u_[most_above];
  };

 private:
  /// The square of the relative error that a column of the Jacobian is taken to have.
  [[nodiscard]] CUEXPR_INLINE Real rounding_squared() const { return 64 * epsilon_ * epsilon_; }

  /// Sets the first k + 1 entries of that column of a triangle's inverse. The others are zero.
  template <class Triangle>
  CUEXPR_INLINE void inverse_column(const Triangle& u, int k, Real* column) const {
    column[k] = 1;
    CUEXPR_EACH(int i = k - 1; i >= 0; --i) {
      column[i] = 0;
      CUEXPR_EACH(int m = i + 1; m <= k; ++m) column[i] -= u[above(i, m)] * column[m];
    }
  }

  /// What rounding alone would leave of a column, after its parts along the earlier ones.
  CUEXPR_INLINE Real noise_in_column(const Real* u, int k) const {
    Real parts[Size::most];
    inverse_column(u, k, parts);
    Real sum = 0;
    CUEXPR_EACH(int i = 0; i <= k; ++i) sum += parts[i] * norms_[i] * parts[i];
    return rounding_squared() * sum;
  }

  template <int Most>
  using Array = typename Size::template Array<Real, Most>;

  Size size_;
  Real epsilon_;
  Array<Size::most> d_;
  Array<Size::most> t_;
  Array<Size::most> norms_;
  Array<most_above> u_;
  bool uses_basis_ = false;
  bool is_rough_ = false;
  bool is_spoilt_ = false;
};

}  // namespace cuexpr::detail::fit
