// The Levenberg-Marquardt iteration, apart from the passes over the rows, which its caller makes.
// Every kind of fit uses it, on the host or inside a kernel.
//
// Its trust region follows Moré, "The Levenberg-Marquardt algorithm: implementation and theory"
// (1978). Here the loss is the sum over the rows, not their mean.
#pragma once

#include <cuexpr/detail/fit/factor.hpp>

namespace cuexpr::detail::fit {

/// A pass sums the loss, what Factor::take reads, and for a robust loss the plain chi-square.
CUEXPR_INLINE constexpr int sum_count(int parameters, bool is_robust) {
  return 1 + parameters + above(0, parameters + 1) + (is_robust ? 1 : 0);
}

/// A *quick* pass has no basis and mends no slope. Its sums are those of a careful one, where the
/// solver has no basis either, unless this is true of them.
template <class Real>
CUEXPR_INLINE bool need_mending(const Real* sums, int count) {
  bool are_finite = true;
  CUEXPR_EACH(int at = 1; at < count; ++at) are_finite &= math::is_finite(sums[at]);
  return math::is_finite(sums[0]) && !are_finite;
}

/// The sums that don't change with the parameters.
template <class Real>
struct Totals {
  Real rows = 0;  ///< Those whose weight is not zero.
  Real weight = 0;
  Real target_squares = 0;  ///< Weighted. It tells what rounding leaves of a loss.
  Real missing_rows = 0;
};
inline constexpr int total_count = 4;

struct Settings {
  double epsilon = 0;  ///< Of the rows' arithmetic: float32's or float64's.
  double tolerance = 0;
  int max_iterations = 0;
  bool is_robust = false;
  bool is_poisson = false;
  bool has_absolute_errors = false;
};

/// As FitStatus.
enum class Status : unsigned char { Converged, Singular, NotConverged, NotFinite };

/// Where each number of a result is, in a record of them.
struct Record {
  int parameters;

  static constexpr int loss = 0;
  static constexpr int chi_square = 1;
  static constexpr int degrees_of_freedom = 2;
  static constexpr int iterations = 3;
  static constexpr int status = 4;
  [[nodiscard]] CUEXPR_INLINE constexpr int value(int i) const { return 5 + i; }
  [[nodiscard]] CUEXPR_INLINE constexpr int error(int i) const { return value(parameters + i); }
  [[nodiscard]] CUEXPR_INLINE constexpr int at_bound(int i) const { return error(parameters + i); }
  [[nodiscard]] CUEXPR_INLINE constexpr int covariance(int i, int k) const {
    return at_bound((i + 1) * parameters + k);
  }
  [[nodiscard]] CUEXPR_INLINE constexpr int length() const { return covariance(parameters, 0); }
};

/// Give it every parameter's `start` and the totals. Then, until it is `done`, give `take` the sums
/// of a pass that has its `trial`, `basis` and `caution`.
template <class Real, class Size>
class Marquardt {
 public:
  CUEXPR_INLINE Marquardt(Size size, const Settings& settings)
      : size_(size),
        settings_(settings),
        factor_(size, epsilon()),
        values_(size),
        trial_(size),
        lower_(size),
        upper_(size),
        scales_(size) {}

  /// A value outside its bounds is moved to the nearer. Bounds out of order make the fit fail.
  CUEXPR_INLINE void start(int i, Real value, Real lower, Real upper) {
    lower_[i] = lower;
    upper_[i] = upper;
    trial_[i] = lower <= upper ? within_bounds(i, value) : math::not_a_number<Real>();
  }
  CUEXPR_INLINE void take_totals(const Totals<Real>& totals) {
    totals_ = totals;
    if (!math::is_finite(totals.target_squares)) totals_.target_squares = 0;
  }

  [[nodiscard]] CUEXPR_INLINE Real trial(int i) const { return trial_[i]; }
  [[nodiscard]] CUEXPR_INLINE Real basis(int i, int k) const { return factor_.basis(i, k); }
  [[nodiscard]] CUEXPR_INLINE bool has_basis() const { return factor_.has_basis(); }
  /// A loss other than the squares curves little or not at all in some rows, which far from the
  /// minimum may be most. It is 1 for a curvature that is safe there, and tiny for the true one.
  [[nodiscard]] CUEXPR_INLINE Real caution() const {
    return is_near_ && phase_ != Phase::Measuring ? Real(1e-6) : 1;
  }
  [[nodiscard]] CUEXPR_INLINE bool done() const { return phase_ >= Phase::AtMinimum; }
  [[nodiscard]] CUEXPR_INLINE const Totals<Real>& totals() const { return totals_; }

  CUEXPR_INLINE void take(const Real* sums) {
    const bool is_first = ++iterations_ == 1;
    bool is_finite = totals_.rows > 0;
    CUEXPR_EACH(int at = 0; at < sum_count(size_, false); ++at)
    is_finite &= math::is_finite(sums[at]);
    CUEXPR_EACH(int i = 0; i < size_; ++i) is_finite &= math::is_finite(trial_[i]);

    const bool is_accepted = is_first || judge(is_finite ? sums[0] : math::infinity<Real>());
    if (is_accepted) accept(sums);
    if (is_first && !is_finite) phase_ = Phase::NotFinite;
    if (phase_ == Phase::Measuring && (!is_accepted || !factor_.is_rough() || ++repeats_ > 5))
      phase_ = Phase::AtMinimum;
    if (!is_finite && phase_ == Phase::Searching) shun_bounds();
    if (!done() && phase_ != Phase::Measuring) plan(is_accepted);
    if (!done() && iterations_ >= settings_.max_iterations)
      phase_ = is_level_ && is_exact_ ? Phase::AtMinimum : Phase::Stopped;
  }

  /// Calls `write(place, number)` for each place of the Record.
  template <class Write>
  CUEXPR_INLINE void report(const Write& write) const {
    const Record record{size_};
    Parameters fixed = 0;
    Real spare_rows = totals_.rows;
    Real no_step[Size::most];
    Real inverse[above(0, Size::most + 1)];
    CUEXPR_EACH(int i = 0; i < size_; ++i) {
      no_step[i] = 0;
      fixed |= lower_[i] == upper_[i] ? only(i) : 0;
      spare_rows -= lower_[i] == upper_[i] ? 0 : 1;
    }
    CUEXPR_EACH(int at = 0; at < above(0, size_ + 1); ++at) inverse[at] = 0;
    Parameters unknown = Reduced{factor_, fixed, no_step, 0, scales_}.add_inverse(inverse);

    Status status = unknown == 0 && spare_rows >= 0 ? Status::Converged : Status::Singular;
    if (phase_ != Phase::AtMinimum) status = Status::NotConverged;
    Real variance = settings_.has_absolute_errors ? 1 : loss_ / spare_rows;
    if (spare_rows < (settings_.has_absolute_errors ? 0 : 1)) unknown = ~fixed;
    Real of_unknown = math::infinity<Real>();
    if (phase_ == Phase::NotFinite) {
      status = Status::NotFinite;
      unknown = ~Parameters{0};
      of_unknown = math::not_a_number<Real>();
    }
    if (!math::is_finite(variance)) variance = 0;

    write(Record::loss, loss_ / totals_.weight);
    write(Record::chi_square, chi_square_);
    write(Record::degrees_of_freedom, spare_rows);
    write(Record::iterations, static_cast<Real>(iterations_));
    write(Record::status, static_cast<Real>(status));
    CUEXPR_EACH(int k = 0; k < size_; ++k) {
      write(record.value(k), values_[k]);
      write(record.at_bound(k), static_cast<Real>(is_at_bound(k)));
      CUEXPR_EACH(int i = 0; i <= k; ++i) {
        const bool is_known = (unknown & (only(i) | only(k))) == 0;
        const Real covariance = is_known ? variance * inverse[above(i, k + 1)] : of_unknown;
        write(record.covariance(i, k), covariance);
        if (i < k) write(record.covariance(k, i), covariance);
        if (i == k) write(record.error(k), math::sqrt(covariance));
      }
    }
  }

 private:
  using Reduced = typename Factor<Real, Size>::Reduced;
  using Vector = typename Size::template Array<Real, Size::most>;

  /// What the trial is, or else how the fit ended.
  enum class Phase : unsigned char {
    Repeating,  ///< The best values again, for a better factor.
    Searching,  ///< A step within the trust region.
    Polishing,  ///< A step too small for the loss to judge, though the slope still can.
    Probing,    ///< A move that the slope says nothing about, in case this is a saddle.
    Measuring,  ///< The minimum again, with the curvature that gives the errors of counts.
    AtMinimum,
    Stopped,
    NotFinite,
  };

  /// How many roundings a model's value is taken to be off by: as a rule, and at worst.
  static constexpr int usual_roundings = 2;
  static constexpr int most_roundings = 64;

  [[nodiscard]] CUEXPR_INLINE Real epsilon() const { return static_cast<Real>(settings_.epsilon); }
  [[nodiscard]] CUEXPR_INLINE bool has_one_curvature() const {
    return !settings_.is_robust && !settings_.is_poisson;
  }
  [[nodiscard]] CUEXPR_INLINE bool is_at_bound(int i) const {
    return values_[i] == lower_[i] || values_[i] == upper_[i];
  }
  [[nodiscard]] CUEXPR_INLINE Real within_bounds(int i, Real value) const {
    return value < lower_[i] ? lower_[i] : value > upper_[i] ? upper_[i] : value;
  }

  template <class Step>
  [[nodiscard]] CUEXPR_INLINE Real length_of(const Step& step) const {
    Real sum = 0;
    CUEXPR_EACH(int i = 0; i < size_; ++i) sum += (scales_[i] * step[i]) * (scales_[i] * step[i]);
    return math::sqrt(sum);
  }

  /// How far rounding can move the loss. A model's terms may be larger than the target, and cancel.
  [[nodiscard]] CUEXPR_INLINE Real loss_noise(int roundings) const {
    Real terms = totals_.target_squares;
    CUEXPR_EACH(int i = 0; i < size_; ++i) terms += factor_.norm(i) * values_[i] * values_[i];
    const Real share = roundings * epsilon();
    // Values so large that nothing is left of the model don't excuse a bad fit.
    const Real error = math::sqrt(math::fmin(share * share * terms, most_noise_));
    return error * (error + 2 * math::sqrt(loss_)) + 2 * share * loss_;
  }

  /// Whether to move to the trial, which has that loss. It adjusts the trust region, more warily
  /// than Moré does, which reaches the minimum from more of the starts in fit_starts.py.
  CUEXPR_INLINE bool judge(Real loss) {
    const Real fall = loss_ - loss;
    if (phase_ == Phase::Repeating || phase_ == Phase::Measuring) return math::is_finite(loss);
    if (phase_ == Phase::Polishing) return fall >= -noise_;
    if (phase_ == Phase::Probing) {
      if (fall <= 1000 * noise_) return false;
      radius_ = 0;
      return true;
    }
    const Real gain = fall / promised_.whole;
    if (is_bold_ && !(gain >= Real(0.9))) return false;
    if (promised_.whole <= noise_ && !has_failed_ && fall >= -noise_) {
      radius_ *= 1000;  // too short a step to tell anything
      return true;
    }
    if (gain >= Real(0.75) || (gain > Real(0.1) && step_length_ < Real(0.9) * radius_)) {
      const Real miss = math::abs(gain - 1);
      radius_ = (miss < Real(1e-5) ? 100 : miss < Real(0.01) ? 2 : Real(1.5)) * step_length_;
    } else if (!(gain > Real(0.1))) {
      // To the least of a parabola along the step.
      const Real share = fall >= 0 ? 1 : promised_.slope / (promised_.slope - fall);
      radius_ = math::fmax(share / 2, Real(0.1)) * math::fmin(radius_, step_length_);
      has_failed_ = true;
    }
    return fall > 0 && gain > Real(1e-4);
  }

  CUEXPR_INLINE void accept(const Real* sums) {
    loss_ = sums[0];
    chi_square_ = settings_.is_robust ? sums[sum_count(size_, false)] : loss_;
    if (iterations_ == 1) {
      // A target of zeros has no scale, and its fit would improve until the loss underflows.
      most_noise_ = epsilon() * (totals_.target_squares > 0 ? totals_.target_squares : loss_);
      if (totals_.target_squares == 0) totals_.target_squares = epsilon() * most_noise_;
    }
    factor_.take(sums + 1);
    is_exact_ = !factor_.is_rough() && (is_near_ || has_one_curvature());
    const bool keeps_scales = has_one_curvature() || was_near_ == is_near_;
    was_near_ = is_near_;
    if (!keeps_scales) radius_ = 0;
    has_failed_ &= promised_.whole <= noise_;
    CUEXPR_EACH(int i = 0; i < size_; ++i) {
      values_[i] = trial_[i];
      if (!keeps_scales) scales_[i] = 0;
      // Without a memory, a value whose effect fades would be thrown ever further.
      if (!factor_.is_spoilt()) scales_[i] = math::fmax(scales_[i], math::sqrt(factor_.norm(i)));
    }
    noise_ = loss_noise(usual_roundings);
    if (radius_ == 0) open_region();
  }

  /// A bound at which the model has no slope, as a square root has none at 0, can never be reached.
  /// Once many steps have tried, it is moved in by a hair.
  CUEXPR_INLINE void shun_bounds() {
    if (++failed_landings_ < 8) return;
    CUEXPR_EACH(int i = 0; i < size_; ++i) {
      const Real gap = values_[i] - trial_[i];
      const Real hair = math::copysign(
          epsilon() * math::fmax(math::abs(trial_[i]), epsilon() * math::abs(gap)), gap);
      if (gap > 0 && trial_[i] == lower_[i]) lower_[i] = math::fmin(lower_[i] + hair, values_[i]);
      if (gap < 0 && trial_[i] == upper_[i]) upper_[i] = math::fmax(upper_[i] + hair, values_[i]);
    }
  }

  CUEXPR_INLINE void open_region() {
    const Real length = length_of(values_);
    radius_ =
        length > 0 ? math::fmax(Real(0.3) * length, math::sqrt(loss_) / 1000) : math::sqrt(loss_);
    has_failed_ = false;
  }

  CUEXPR_INLINE void repeat() {
    CUEXPR_EACH(int i = 0; i < size_; ++i) trial_[i] = values_[i];
    phase_ = Phase::Repeating;
  }

  CUEXPR_INLINE void plan(bool has_moved) {
    const Phase last = phase_;
    if (has_moved && factor_.is_spoilt()) {
      is_level_ = false;
      return repeat();
    }
    const Real earlier_best = at_best_;
    propose();
    is_near_ |= at_best_ <= loss_ / 1000;
    Real largest_change = 0;
    CUEXPR_EACH(int i = 0; i < size_; ++i) {
      const Real change = math::abs(trial_[i] - values_[i]);
      if (change > largest_change * math::abs(values_[i]))
        largest_change = change / math::abs(values_[i]);
    }

    if (last == Phase::Probing && !has_moved) return conclude();
    if (is_level_) {
      const bool is_gaining = settings_.tolerance == 0 && has_moved &&
                              at_best_ < Real(0.8) * earlier_best &&
                              largest_change > math::sqrt(epsilon());
      const bool is_new = last == Phase::Searching || (has_moved && polishes_ == 0);
      if (largest_change == 0 || !(is_new || is_gaining)) return conclude();
      phase_ = Phase::Polishing;
      ++polishes_;
      return;
    }
    phase_ = Phase::Searching;
    const bool is_lost =
        has_failed_ && (promised_.whole <= noise_ / 16 || largest_change <= epsilon());
    if (!is_lost) return;

    // No step helps. That is a minimum only if the slope promises next to nothing.
    is_level_ = at_best_ <= math::fmax(loss_noise(most_roundings), math::sqrt(epsilon()) * loss_);
    if (is_level_) return conclude();
    phase_ = Phase::Stopped;
    if (++restarts_ > 1) return;
    CUEXPR_EACH(int i = 0; i < size_; ++i) scales_[i] = 0;
    radius_ = 0;
    repeat();
  }

  /// Ends a fit whose loss is level, unless that may be for want of a closer look.
  CUEXPR_INLINE void conclude() {
    if (!is_exact_ && ++repeats_ <= 3) {
      is_near_ = true;
      return repeat();
    }
    bool is_singular = false;
    bool has_faded = false;
    bool has_bound = false;
    Real move[Size::most];
    CUEXPR_EACH(int k = 0; k < size_; ++k) {
      move[k] = 0;
      has_bound |= is_at_bound(k);
      if (!factor_.is_dependent(k) || lower_[k] == upper_[k]) continue;
      // The four probes go both ways, with the directions added and with every other one reversed.
      const bool is_reversed = (probes_ % 2 == 1) != (probes_ >= 2 && is_singular);
      const Real size = (values_[k] == 0 ? 1 : math::abs(values_[k])) * (is_reversed ? -1 : 1) / 8;
      Real direction[Size::most];
      factor_.null_direction(k, direction);
      CUEXPR_EACH(int i = 0; i <= k; ++i) move[i] += size * direction[i];
      is_singular = true;
      has_faded |= factor_.norm(k) == 0 && scales_[k] > 0;
    }
    const bool can_improve = loss_ > 1000 * noise_;
    if (is_singular && can_improve && probes_++ < 4) {
      CUEXPR_EACH(int i = 0; i < size_; ++i) trial_[i] = within_bounds(i, values_[i] + move[i]);
      phase_ = Phase::Probing;
      return;
    }
    // A value that has lost its effect, as by underflow, has run out onto a plateau.
    phase_ = has_faded && can_improve && !has_bound ? Phase::Stopped : Phase::AtMinimum;
    if (phase_ != Phase::AtMinimum || !settings_.is_poisson) return;
    repeat();
    phase_ = Phase::Measuring;
  }

  /// Sets the trial: the best within the bounds and, unless the loss is level, the trust region.
  CUEXPR_INLINE void propose() {
    Parameters held = 0;
    Real step[Size::most];
    Real inside[Size::most];  // a step that keeps within the bounds, and improves with each round
    CUEXPR_EACH(int i = 0; i < size_; ++i) {
      step[i] = inside[i] = 0;
      trial_[i] = values_[i];
      if (is_at_bound(i) && values_[i] == (factor_.pull(i) > 0 ? upper_[i] : lower_[i]))
        held |= only(i);
    }
    Real damping = 0;
    is_bold_ = false;
    CUEXPR_NO_UNROLL
    for (int round = 0;; ++round) {
      const Reduced reduced{factor_, held, step, damping, scales_};
      reduced.solve(step);
      promised_ = factor_.fall_by(step);
      step_length_ = length_of(step);
      if (round == 0) judge_slope(step);
      // The first step may go some way beyond the region, but must then do nearly all it promises.
      is_bold_ |=
          iterations_ == 1 && round == 0 && step_length_ > radius_ && step_length_ < 10 * radius_;

      constexpr int most_rounds = 50;
      if (!is_level_ && !is_bold_ && !(step_length_ <= Real(1.1) * radius_) &&
          round < most_rounds) {
        // Newton's method, which comes from below. The least rise is for where it overflows.
        Real bent[Size::most];
        CUEXPR_EACH(int i = 0; i < size_; ++i)
        bent[i] = scales_[i] * (scales_[i] * step[i] / step_length_);
        const Real rise = (step_length_ / radius_ - 1) / reduced.inverse_form(bent);
        damping += rise > 0 && math::is_finite(rise)
                       ? rise
                       : math::fmax(16 * damping, epsilon() * epsilon());
      } else if (hold_first_to_cross(step, inside, held)) {
        round = most_rounds;
      } else {
        break;
      }
    }
    CUEXPR_EACH(int i = 0; i < size_; ++i) {
      if ((held & only(i)) == 0) trial_[i] = within_bounds(i, values_[i] + step[i]);
    }
  }

  /// Takes the undamped step, by which a minimum is known.
  CUEXPR_INLINE void judge_slope(const Real* step) {
    const auto tolerance = static_cast<Real>(settings_.tolerance);
    bool is_short = true;
    CUEXPR_EACH(int i = 0; i < size_; ++i)
    is_short &= math::abs(step[i]) <= tolerance * math::abs(values_[i]);
    at_best_ = promised_.whole;
    is_level_ = is_short || math::abs(at_best_) <= math::fmax(noise_, tolerance * loss_);
  }

  /// Moves `inside` toward `step` until a value meets its bound, if one does, and holds it there.
  CUEXPR_INLINE bool hold_first_to_cross(Real* step, Real* inside, Parameters& held) {
    Real share = 1;
    int first = -1;
    CUEXPR_EACH(int i = 0; i < size_; ++i) {
      const Real wanted = values_[i] + step[i];
      if ((held & only(i)) != 0 || !(wanted < lower_[i] || wanted > upper_[i])) continue;
      const Real own = (within_bounds(i, wanted) - values_[i] - inside[i]) / (step[i] - inside[i]);
      if (first >= 0 && own >= share) continue;
      share = own;
      first = i;
    }
    if (first < 0) return false;
    held |= only(first);
    CUEXPR_EACH(int i = 0; i < size_; ++i) {
      inside[i] += share * (step[i] - inside[i]);
      if (i != first) continue;
      trial_[i] = within_bounds(i, values_[i] + step[i]);
      step[i] = inside[i] = trial_[i] - values_[i];
    }
    return true;
  }

  Size size_;
  Settings settings_;
  Factor<Real, Size> factor_;  // at the values
  Vector values_;              // the best so far
  Vector trial_;
  Vector lower_;
  Vector upper_;
  Vector scales_;  // the greatest lengths so far of the Jacobian's columns
  Totals<Real> totals_;

  Real loss_ = 0;
  Real chi_square_ = 0;
  Real noise_ = 0;       // in the loss
  Real most_noise_ = 0;  // that the sum of the squared errors of the model's values is allowed
  Real radius_ = 0;      // of the trust region, in scaled values
  Real step_length_ = 0;
  Real at_best_ = 0;  // the fall in the loss that the undamped step promises
  typename Factor<Real, Size>::Fall promised_;

  int iterations_ = 0;
  int polishes_ = 0;
  int probes_ = 0;
  int repeats_ = 0;
  int restarts_ = 0;
  int failed_landings_ = 0;
  Phase phase_ = Phase::Repeating;
  bool is_bold_ = false;     // whether the trial is beyond the region
  bool is_level_ = false;    // whether at_best_ counts as nothing
  bool is_near_ = false;     // whether a pass is to have the true curvature
  bool was_near_ = false;    // whether the factor has it
  bool is_exact_ = false;    // whether the factor is fit to end with
  bool has_failed_ = false;  // whether the region has shrunk since a step last gained
};

}  // namespace cuexpr::detail::fit

#undef CUEXPR_EACH
