// Compiles formulas that are called a point at a time, in a user's kernel or on the host.
#include <cuexpr/detail/embed/point_program.hpp>
#include <cuexpr/detail/vm/fingerprint.hpp>
#include <cuexpr/error.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "backend/points.hpp"
#include "plan/binding/bound_inputs.hpp"

namespace cuexpr::detail {
namespace {

using Caller = PointSignature::Caller;

void check_capacity(const PointSignature& signature, int parameters, int values) {
  const bool has_parameters = parameters <= signature.most_parameters;
  if (has_parameters && values <= signature.most_values) return;
  const bool may_grow = parameters <= most_point_parameters && values <= most_point_values;
  throw Error{ErrorKind::Limit,
              fmt::format("the function has {} {}, and the limit is {}",
                          has_parameters ? values : parameters,
                          has_parameters ? "values live at once" : "parameters",
                          has_parameters ? signature.most_values : signature.most_parameters),
              may_grow
                  ? fmt::format("make room after the type: DeviceFunction<T, Capacity<{}, {}>>",
                                std::max(parameters, 1), values)
                  : ""};
}

void check_signature(const PointSignature& signature) {
  require_fingerprint(signature.fingerprint);
  std::set<std::string_view> seen;
  for (const auto* names : {&signature.arguments, &signature.parameters}) {
    for (const std::string& name : *names) {
      if (seen.insert(name).second) continue;
      throw Error{ErrorKind::Argument,
                  fmt::format("the name {} is given twice", syntax::quoted(name))};
    }
  }
}

void check_functions(const FormulaState& formula, const PointSignature& signature) {
  const FunctionTable* table = table_of(formula.options().functions);
  if (table == nullptr || signature.caller == Caller::Host ||
      table->functions == signature.functions)
    return;
  throw Error{
      ErrorKind::Argument,
      fmt::format("the formula's function set, with {}, is not the device function's",
                  syntax::quoted(table->functions[0].name)),
      "list the same functors, in the same order, after the type: DeviceFunction<float, F>"};
}

compiler::PointCode compile(const FormulaState& formula, const PointSignature& signature) {
  formula.check_output_count(signature.outputs.size());
  check_functions(formula, signature);
  std::vector<std::optional<compiler::PointInput>> inputs(formula.expression().names.size());
  Inputs given;
  const auto give = [&](const std::string& name, compiler::PointInput input) {
    given.emplace_back(name, 0.0);
    if (const auto index = formula.find_name(name)) inputs[*index] = input;
  };
  for (std::size_t index = 0; index < signature.arguments.size(); ++index) {
    give(signature.arguments[index], {false, static_cast<int>(index)});
  }
  for (std::size_t index = 0; index < signature.parameters.size(); ++index) {
    give(signature.parameters[index], {true, static_cast<int>(index)});
  }

  std::vector<syntax::TermId> terms;
  std::vector<compiler::OutputType> outputs;
  outputs.reserve(signature.outputs.size());
  for (const std::string& name : signature.outputs) {
    outputs.push_back({terms.emplace_back(formula.find_output(name)), std::nullopt});
  }
  const plan::BoundInputs all_given{formula, given, outputs};
  for (const std::uint32_t index : formula.names_needed(outputs)) {
    const syntax::FreeName& name = formula.expression().names[index];
    if (name.name != syntax::missing_constant || inputs[index]) continue;
    syntax::fail_at(formula.text(), name.first_use, ErrorKind::Argument,
                    "a function of one point has no missing values", "write nan");
  }
  compiler::PointCode code =
      compiler::compile_for_points(formula.source(), signature.dtype, std::move(inputs), terms);
  check_capacity(signature, static_cast<int>(signature.parameters.size()), code.values);
  return code;
}

}  // namespace

PointPrograms::PointPrograms(const std::vector<Formula>& formulas, PointSignature signature,
                             Stream stream)
    : signature_(std::move(signature)), code_(formulas.size() + 1) {
  if (signature_.outputs.empty()) signature_.outputs.emplace_back();
  check_signature(signature_);
  const auto functions = std::make_shared<compiler::PointFunctions>(
      compiler::PointFunctions{signature_.dtype, static_cast<int>(signature_.arguments.size()),
                               static_cast<int>(signature_.outputs.size())});
  const auto append = [&](compiler::PointCode member) {
    code_[functions->members.size()].value = functions->starts.emplace_back(code_.size());
    code_.insert(code_.end(), member.code.begin(), member.code.end());
    functions->members.push_back(std::move(member));
  };
  for (const Formula& formula : formulas) append(compile(*formula.state_, signature_));
  if (signature_.caller == Caller::KernelByIndex) {
    const PointSignature all_nan{
        signature_.dtype, {}, {}, std::vector<std::string>(signature_.outputs.size())};
    append(compile(FormulaState{"nan", {}}, all_nan));
  }
  functions_ = functions;
  if (signature_.caller == Caller::Host) return;
  id_ = backend::enrol_functions(functions_);
  if (why_no_gpu().empty()) device_code_ = DeviceArray<Instruction>{code_, stream};
}

std::size_t PointPrograms::find_parameter(std::string_view name) const {
  const std::vector<std::string>& own = signature_.parameters;
  if (const auto found = std::ranges::find(own, name); found != own.end())
    return found - own.begin();
  const std::vector<std::string_view> names{own.begin(), own.end()};
  throw Error{ErrorKind::Name, fmt::format("there is no parameter {}", syntax::quoted(name)),
              syntax::suggestion(name, names)};
}

void refuse_call(CallCounts given, CallCounts own) {
  if (given.outputs == own.outputs) {
    throw Error{ErrorKind::Argument, fmt::format("the function takes {} arguments, not {}",
                                                 own.arguments, given.arguments)};
  }
  throw Error{ErrorKind::Argument,
              fmt::format("the function has {} outputs, not {}", own.outputs, given.outputs),
              given.outputs == 1 ? "call it with arrays, as f(arguments, outputs)" : ""};
}

void require_fingerprint(std::uint64_t of_headers) {
  if (of_headers == fingerprint) return;
  throw Error{
      ErrorKind::Argument,
      fmt::format("this program was compiled with device headers that don't match the bytecode of "
                  "the cuexpr {} library that it runs with",
                  version()),
      "rebuild it with that library's headers"};
}

}  // namespace cuexpr::detail
