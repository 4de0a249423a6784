// A thread keeps a block of fits under way. One pass of the ordinary machine serves them all, with
// a fit in each column, and a fit that ends gives its column to the next.
#include "backend/cpu/fits/many_fits.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cstring>

#include "backend/backend.hpp"
#include "backend/host/threads.hpp"
#include "plan/planning.hpp"

namespace cuexpr::cpu {
namespace {

using backend::ManyFits;
using detail::fit::total_count;

/// Each of the Totals in turn, for every fit.
std::vector<double> totals_of(const ManyFits& fits, int threads) {
  std::vector<double> totals(total_count * fits.count);
  Outputs outputs;
  for (const std::string& name : fits.sums.last(total_count))
    outputs.emplace_back(
        name, ArrayView{&totals[outputs.size() * fits.count], {fits.count}, Place::Host});
  const CallOptions options{.threads = threads};
  backend::cpu_backend()
      .open({}, options)
      ->run(plan::plan_call(fits.formula, fits.with_tables(fits.inputs), outputs), options);
  return totals;
}

/// A copy of the lines of one array that a block's fits have.
class BlockLines {
 public:
  BlockLines(const ArrayView& all, std::int64_t width)
      : all_(all),
        bytes_(static_cast<std::int64_t>(size_of(all.dtype()))),
        // Vectors run across the fits, unless there are too few of them.
        strides_(width >= 16 ? Strides{width * bytes_, bytes_}
                             : Strides{bytes_, length() * bytes_}),
        words_(width * length() * bytes_ / 8 + 1) {}

  void fill(std::int64_t column, std::int64_t fit) {
    const auto* from = static_cast<const std::byte*>(all_.data()) + fit * all_.strides()[1];
    auto* to = reinterpret_cast<std::byte*>(words_.data()) + column * strides_[1];
    const auto copy = [&, count = length(), step = strides_[0]](auto element) {
      for (std::int64_t point = 0; point < count; ++point)
        std::memcpy(to + point * step, from + point * sizeof element, sizeof element);
    };
    if (bytes_ == 1) copy(std::uint8_t{});
    if (bytes_ == 2) copy(std::uint16_t{});
    if (bytes_ == 4) copy(std::uint32_t{});
    if (bytes_ == 8) copy(std::uint64_t{});
    if (bytes_ == 16) copy(std::array<std::uint64_t, 2>{});
  }

  [[nodiscard]] ArrayView view(std::int64_t columns) const {
    return {static_cast<const void*>(words_.data()),
            all_.dtype(),
            {length(), columns},
            Place::Host,
            strides_};
  }

 private:
  [[nodiscard]] std::int64_t length() const { return all_.shape()[0]; }

  ArrayView all_;
  std::int64_t bytes_;
  Strides strides_;
  std::vector<std::uint64_t> words_;
};

/// `Real` is the type of the arithmetic.
template <class Real>
class FitBlock {
 public:
  FitBlock(const ManyFits& fits, const std::vector<double>& totals, std::int64_t width)
      : fits_(fits),
        totals_(totals),
        taken_((fits.sums.size() - total_count) / 2),
        width_(width),
        blank_({fits.parameters}, fits.settings),
        solvers_(width, blank_),
        owners_(width),
        given_(fits.solver_inputs.size() * width),
        sums_(taken_ * width) {
    for (const Input& input : fits.inputs) {
      const auto* array = std::get_if<ArrayView>(&input.value);
      for (const ArrayView* part : {array, array != nullptr ? array->mask() : nullptr}) {
        if (part != nullptr && part->shape()[1] > 1) lines_.emplace_back(*part, width);
      }
    }
  }

  /// Takes fits from `next` until it has no room or there are none. Returns whether it has any.
  bool refill(std::atomic<std::int64_t>& next) {
    const std::int64_t fit = next.fetch_add(width_ - active_);
    const std::int64_t count = std::clamp<std::int64_t>(fits_.count - fit, 0, width_ - active_);
    std::int64_t taken = 0;
    for (const std::int64_t column : vacant_) {
      if (taken < count) begin(column, fit + taken++);
    }
    vacant_.erase(vacant_.begin(), vacant_.begin() + taken);
    while (taken < count) begin(columns_++, fit + taken++);
    active_ += count;
    close_gaps();
    return active_ > 0;
  }

  /// Returns how many fits ended.
  std::int64_t iterate() {
    bool has_basis = false;
    for (std::int64_t column = 0; column < columns_; ++column) {
      has_basis |= solvers_[column].has_basis();
      for (std::size_t row = 0; row < fits_.solver_inputs.size(); ++row)
        given_[row * width_ + column] =
            static_cast<Real>(fits_.solver_inputs[row].in(solvers_[column]));
    }
    std::vector<double> own(taken_);
    const auto sums_of = [&](std::int64_t column) {
      for (std::size_t row = 0; row < taken_; ++row) own[row] = sums_[row * width_ + column];
      return own.data();
    };
    if (!needs_mending_ && !has_basis) {
      run(quick_, taken_);
      for (std::int64_t column = 0; column < columns_; ++column)
        needs_mending_ |= detail::fit::need_mending(sums_of(column), static_cast<int>(taken_));
    }
    if (needs_mending_ || has_basis) run(careful_, 0);

    for (std::int64_t column = 0; column < columns_; ++column) {
      solvers_[column].take(sums_of(column));
      if (solvers_[column].done()) end(column);
    }
    active_ -= std::ssize(vacant_);
    return std::ssize(vacant_);
  }

 private:
  void begin(std::int64_t column, std::int64_t fit) {
    backend::Solver& solver = solvers_[column] = blank_;
    const auto start = [&](int index) {
      const auto* each = std::get_if<const double*>(&fits_.starts[index]);
      return each != nullptr ? (*each)[fit] : std::get<double>(fits_.starts[index]);
    };
    for (int i = 0; i < fits_.parameters; ++i)
      solver.start(i, start(3 * i), start(3 * i + 1), start(3 * i + 2));
    const auto total = [&](int row) { return totals_[row * fits_.count + fit]; };
    solver.take_totals({total(0), total(1), total(2), total(3)});
    occupy(column, fit);
  }

  void occupy(std::int64_t column, std::int64_t fit) {
    owners_[column] = fit;
    for (BlockLines& lines : lines_) lines.fill(column, fit);
  }

  void end(std::int64_t column) {
    solvers_[column].report([&](int place, double number) {
      static_cast<Real*>(fits_.records)[place * fits_.count + owners_[column]] =
          static_cast<Real>(number);
    });
    vacant_.push_back(column);
  }

  void close_gaps() {
    for (; !vacant_.empty(); vacant_.pop_back()) {
      if (vacant_.back() == --columns_) continue;
      std::swap(solvers_[vacant_.back()], solvers_[columns_]);
      occupy(vacant_.back(), owners_[columns_]);
    }
  }

  struct Pass {
    std::int64_t columns = 0;
    Inputs inputs;
    Outputs outputs;
    std::unique_ptr<backend::PreparedPlan> plan;  // points into those
  };

  void run(Pass& pass, std::size_t first_sum) {
    if (pass.columns != columns_) plan_anew(pass, fits_.sums.subspan(first_sum, taken_));
    pass.plan->run(nullptr);
  }

  void plan_anew(Pass& pass, std::span<const std::string> sums) {
    const auto row_of = [&](auto& numbers, std::size_t row) {
      return ArrayView{&numbers[row * width_], {columns_}, Place::Host};
    };
    pass.inputs = fits_.inputs;
    auto lines = lines_.begin();
    const auto in_block = [&](const ArrayView& all) {
      return all.shape()[1] > 1 ? (lines++)->view(columns_) : all.values();
    };
    for (std::size_t index = 0; index < pass.inputs.size(); ++index) {
      if (index < fits_.solver_inputs.size()) {
        pass.inputs[index].value = row_of(given_, index);
      } else if (auto* array = std::get_if<ArrayView>(&pass.inputs[index].value)) {
        const ArrayView values = in_block(*array);
        *array = array->mask() != nullptr ? values.with_mask(in_block(*array->mask())) : values;
      }
    }
    pass.inputs = fits_.with_tables(std::move(pass.inputs));
    pass.outputs.clear();
    for (const std::string& name : sums)
      pass.outputs.emplace_back(name, row_of(sums_, pass.outputs.size()));
    const CallOptions alone{.threads = 1};
    pass.plan = backend::cpu_backend().open({}, alone)->prepare(
        plan::plan_call(fits_.formula, pass.inputs, pass.outputs), alone);
    pass.columns = columns_;
  }

  const ManyFits& fits_;
  const std::vector<double>& totals_;
  std::size_t taken_;  // sums, by each solver
  std::int64_t width_;
  std::int64_t columns_ = 0;  // those in use come first
  std::int64_t active_ = 0;
  std::vector<std::int64_t> vacant_;  // in rising order
  backend::Solver blank_;
  std::vector<backend::Solver> solvers_;
  std::vector<std::int64_t> owners_;
  std::vector<BlockLines> lines_;  // of the arrays and masks that differ between fits
  std::vector<Real> given_;
  std::vector<double> sums_;

  Pass quick_;
  Pass careful_;
  bool needs_mending_ = false;
};

}  // namespace

void run_fits(const ManyFits& fits, int threads, host::Progress& progress) {
  // A block's lines and sums should stay in the cache.
  const std::int64_t most_width = std::min<std::int64_t>(
      512, 65'536 / std::max<std::int64_t>(fits.points, 8 * std::ssize(fits.sums)));
  const std::int64_t width = std::bit_floor<std::uint64_t>(
      std::max<std::int64_t>(1, std::min(most_width, fits.count / threads)));
  const std::vector<double> totals = totals_of(fits, threads);
  std::atomic<std::int64_t> next = 0;
  host::run_on_threads(static_cast<int>(std::min<std::int64_t>(threads, fits.count)),
                       [&](int thread) {
                         const auto run = [&](auto block) {
                           while (block.refill(next)) {
                             progress.add(block.iterate());
                             if (thread == 0) progress.report();
                           }
                         };
                         try {
                           if (fits.formula.options().dtype == DType::Float32)
                             return run(FitBlock<float>{fits, totals, width});
                           run(FitBlock<double>{fits, totals, width});
                         } catch (...) {
                           next = fits.count;
                           throw;
                         }
                       });
}

}  // namespace cuexpr::cpu
