#include "fit/terms.hpp"

#include <fmt/format.h>

#include "syntax/derive/derivative.hpp"
#include "syntax/limits.hpp"

namespace cuexpr::fitting {
namespace {

using enum detail::Op;
using syntax::Care;
using syntax::TermId;

/// Adds terms at the place of the model's last operation.
class ModelTerms {
 public:
  /// A term, or a number that is to become one.
  struct Operand {
    Operand(TermId id) : id(id) {}
    Operand(double number) : number(number) {}

    TermId id = 0;
    std::optional<double> number;
  };

  explicit ModelTerms(syntax::Expression& expression)
      : expression_(expression), span_(expression.terms[expression.result].span) {}

  [[nodiscard]] syntax::Span span() const { return span_; }
  template <class... Operands>
  TermId operator()(detail::Op op, Operands... operands) {
    return expression_.add({syntax::Term::Kind::Operation, op, {term_of(operands)...}, span_});
  }
  TermId zero_if_missing(TermId value) {
    return syntax::add_coalesce(expression_, value, term_of(0.0), span_);
  }
  /// `value` in the shape and type of `model`. The choice costs nothing.
  TermId like(Operand value, TermId model) { return (*this)(Where, 0.0, model, value); }
  /// The weight, or 1, which is missing where the residual is.
  TermId row_weight(TermId residual, std::optional<TermId> weight) {
    const TermId own = like(weight ? Operand{*weight} : 1.0, residual);
    return (*this)(Where, residual, own, own);
  }

 private:
  TermId term_of(Operand operand) {
    return operand.number ? expression_.add_literal(*operand.number, span_) : operand.id;
  }

  syntax::Expression& expression_;
  syntax::Span span_;
};

/// A row's loss, and half of its first and second derivatives by the model, with the first negated.
struct RowLoss {
  TermId loss = 0;
  TermId pull = 0;
  std::optional<TermId> curvature;  ///< Otherwise 1.
};

RowLoss robust_loss(ModelTerms& op, RowLoss squares, Objective objective, TermId caution) {
  const double unit = objective.scale * objective.scale;
  const TermId z = op(Multiply, squares.loss, 1 / unit);
  TermId loss = 0;
  TermId slope = 0;
  TermId curvature = 0;
  if (objective.loss == FitLoss::Huber) {
    const TermId is_inlier = op(LessEqual, z, 1.0);
    const TermId root = op(Sqrt, z);
    loss = op(Where, is_inlier, z, op(Subtract, op(Multiply, root, 2.0), 1.0));
    slope = op(Where, is_inlier, 1.0, op(Divide, 1.0, root));
    curvature = op(Where, is_inlier, slope, 0.0);
  } else if (objective.loss == FitLoss::SoftL1) {
    const TermId root = op(Sqrt, op(Add, z, 1.0));
    loss = op(Divide, op(Multiply, z, 2.0), op(Add, root, 1.0));
    slope = op(Divide, 1.0, root);
    curvature = op(Multiply, op(Square, slope), slope);
  } else {
    loss = op(Log1p, z);
    slope = op(Divide, 1.0, op(Add, z, 1.0));
    curvature = op(Multiply, op(Multiply, op(Subtract, 1.0, z), slope), slope);
  }
  curvature = op(Max, curvature, op(Multiply, slope, caution));
  return {op(Multiply, loss, unit), op(Multiply, squares.pull, slope),
          squares.curvature ? op(Multiply, *squares.curvature, curvature) : curvature};
}

/// A cautious curvature is Fisher's information, which is the better guide from afar and gives the
/// errors. But it grows without bound as the model nears 0 in an empty row, whose true one is 0.
RowLoss poisson_loss(ModelTerms& op, TermId model, TermId counts, std::optional<TermId> weight,
                     TermId caution) {
  // This form of the deviance doesn't cancel. It is NaN for a negative model or count.
  const TermId ratio = op(Divide, model, counts);
  const TermId of_some =
      op(Multiply, counts, op(Subtract, op(Subtract, ratio, 1.0), op(Log, ratio)));
  const TermId half = op(Where, counts, of_some, model);
  const TermId is_negative = op(Less, op(Min, model, counts), 0.0);
  const TermId loss =
      op(Where, is_negative, std::numeric_limits<double>::quiet_NaN(), op(Add, half, half));
  const TermId expected = op(Where, model, op(Divide, 1.0, op(Max, model, 1e-30)), 0.0);
  const TermId share = op(Multiply, counts, expected);
  const TermId observed = op(Fma, share, expected, op(Multiply, op(Min, expected, 1.0), caution));
  const auto weighted = [&](TermId term) { return weight ? op(Multiply, *weight, term) : term; };
  return {weighted(loss), weighted(op(Subtract, share, 1.0)),
          weighted(op(Where, op(Less, caution, 1.0), observed, expected))};
}

}  // namespace

void check_parameter_count(std::size_t count) {
  if (count <= limits::parameters) return;
  throw Error{ErrorKind::Limit, fmt::format("there are {} parameters to fit, and the limit is {}",
                                            count, limits::parameters)};
}

std::vector<backend::SolverInput> solver_inputs(std::size_t parameters, Objective objective) {
  using Kind = backend::SolverInput::Kind;
  check_parameter_count(parameters);
  const auto count = static_cast<int>(parameters);
  std::vector<backend::SolverInput> inputs;
  inputs.reserve(detail::fit::above(0, count + 1) + 1);
  for (int i = 0; i < count; ++i) inputs.push_back({Kind::Trial, i});
  for (int k = 0; k < count; ++k) {
    for (int i = 0; i < k; ++i) inputs.push_back({Kind::Basis, i, k});
  }
  if (objective.loss != FitLoss::Linear && count > 0) inputs.push_back({Kind::Caution});
  return inputs;
}

TermId add_weight_of_present(syntax::Expression& expression, TermId target,
                             std::optional<TermId> weight) {
  ModelTerms op{expression};
  return op.zero_if_missing(
      op.row_weight(op(RealPart, op(Subtract, target, expression.result)), weight));
}

FitTerms add_fit_terms(syntax::Expression& expression, std::string_view text,
                       const ComparedTerms& compared, Objective objective) {
  ModelTerms op{expression};
  const TermId residual = op(Subtract, compared.target, expression.result);
  const TermId target = op.like(compared.target, residual);
  const TermId model = op.like(expression.result, residual);
  const TermId real_residual = op(RealPart, residual);
  const TermId given_weight = op.row_weight(real_residual, compared.weight);
  std::optional<TermId> weight = compared.weight;
  if (compared.may_miss) weight = op.zero_if_missing(given_weight);
  const auto if_counted = [&](TermId term) {
    if (compared.may_miss) term = op.zero_if_missing(term);
    return weight ? op(Where, *weight, term, 0.0) : term;
  };

  const TermId pull = weight ? op(Multiply, *weight, residual) : residual;
  const RowLoss squares{op(Dot, pull, residual), pull, weight};
  RowLoss row = squares;
  const TermId caution = compared.parameters > 0 ? compared.from_solver.back() : pull;
  if (objective.loss == FitLoss::Poisson) row = poisson_loss(op, model, target, weight, caution);
  if (objective.is_robust()) row = robust_loss(op, squares, objective, caution);
  row = {if_counted(row.loss), if_counted(row.pull),
         row.curvature == weight ? weight : if_counted(*row.curvature)};

  FitTerms terms{{row.loss}};
  std::vector<TermId> suspects{if_counted(target), if_counted(model), row.loss};
  std::vector<TermId> columns;
  auto basis = compared.from_solver.begin() + static_cast<std::ptrdiff_t>(compared.parameters);
  for (const TermId parameter : std::span{compared.from_solver}.first(compared.parameters)) {
    TermId column = suspects.emplace_back(if_counted(
        op.like(syntax::differentiate(expression, expression.result, parameter, text, op.span(),
                                      compared.is_quick ? Care::NoMending : Care::SharedDivisors),
                residual)));
    for (const TermId earlier : std::span{columns}.first(compared.is_quick ? 0 : columns.size()))
      column = op(Fma, earlier, op(Negate, *basis++), column);
    terms.sums.push_back(op(Dot, columns.emplace_back(column), row.pull));
  }
  for (std::size_t k = 0; k < columns.size(); ++k) {
    const TermId weighted = row.curvature ? op(Multiply, *row.curvature, columns[k]) : columns[k];
    for (std::size_t i = 0; i <= k; ++i) terms.sums.push_back(op(Dot, weighted, columns[i]));
  }
  if (objective.is_robust()) terms.sums.push_back(if_counted(squares.loss));

  const TermId one = op.like(1.0, real_residual);
  const TermId own_weight = weight ? op.like(*weight, real_residual) : one;
  const TermId size = objective.loss == FitLoss::Poisson ? target : op(Dot, target, target);
  const TermId parts = op(Where, op(IsComplex, compared.target), op.like(2.0, one), one);
  terms.totals = {if_counted(parts), own_weight, if_counted(op(Multiply, own_weight, size)),
                  op(Where, op(IsMissing, given_weight), one, 0.0)};
  if (compared.may_miss) {
    for (TermId& total : terms.totals) total = op.zero_if_missing(total);
  }
  terms.fault = op.like(0.0, real_residual);
  for (double code = 1; !suspects.empty(); suspects.pop_back())
    terms.fault = op(Where, op(IsFinite, suspects.back()), terms.fault, code++);
  return terms;
}

}  // namespace cuexpr::fitting
