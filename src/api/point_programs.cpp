// Compiles a formula for DeviceFunction, which calls it a point at a time in a user's kernel.
#include <cuexpr/detail/embed/point_program.hpp>
#include <cuexpr/detail/vm/fingerprint.hpp>
#include <cuexpr/error.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "compiler/codegen/point_code.hpp"
#include "plan/binding/bound_inputs.hpp"

namespace cuexpr::detail {
namespace {

void check_signature(const PointSignature& signature) {
  require_fingerprint(signature.fingerprint);
  if (signature.parameters.size() > frame_parameters) {
    throw Error{ErrorKind::Limit, fmt::format("there are {} parameters, and the limit is {}",
                                              signature.parameters.size(), frame_parameters)};
  }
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
  if (table == nullptr || table->functions == signature.functions) return;
  throw Error{
      ErrorKind::Argument,
      fmt::format("the formula's function set, with {}, is not the device function's",
                  syntax::quoted(table->functions[0].name)),
      "list the same functors, in the same order, after the type: DeviceFunction<float, F>"};
}

std::vector<Instruction> compile(const FormulaState& formula, const PointSignature& signature) {
  formula.check_output_count(signature.outputs.size());
  check_functions(formula, signature);
  std::vector<std::optional<compiler::PointInput>> inputs(formula.expression().names.size());
  Inputs given;
  const auto give = [&](const std::string& name, compiler::PointInput input) {
    given.emplace_back(name, 0.0);
    if (const auto index = formula.find_name(name)) inputs[*index] = input;
  };
  for (std::size_t index = 0; index < signature.arguments.size(); ++index) {
    give(signature.arguments[index],
         {index < frame_arguments ? static_cast<Slot>(index + 1) : no_slot, index});
  }
  for (std::size_t index = 0; index < signature.parameters.size(); ++index) {
    give(signature.parameters[index], {static_cast<Slot>(frame_arguments + index + 1)});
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
                    "a device function has no missing values", "write nan");
  }
  return compiler::compile_for_points(formula.source(), signature.dtype, inputs, terms);
}

}  // namespace

PointPrograms::PointPrograms(const std::vector<Formula>& formulas, PointSignature signature,
                             Stream stream)
    : signature_(std::move(signature)), code_(formulas.size() + 1) {
  if (signature_.outputs.empty()) signature_.outputs.emplace_back();
  check_signature(signature_);
  const auto append = [this](std::size_t index, const std::vector<Instruction>& code) {
    code_[index].value = code_.size();
    code_.insert(code_.end(), code.begin(), code.end());
  };
  for (std::size_t index = 0; index < formulas.size(); ++index) {
    append(index, compile(*formulas[index].state_, signature_));
  }
  // What an index beyond the end selects.
  const PointSignature all_nan{
      signature_.dtype, {}, {}, std::vector<std::string>(signature_.outputs.size())};
  append(formulas.size(), compile(FormulaState{"nan", {}}, all_nan));

  if (why_no_gpu().empty()) device_code_ = DeviceArray<Instruction>{code_, stream};
}

std::size_t PointPrograms::find_parameter(std::string_view name) const {
  const std::vector<std::string_view> names{signature_.parameters.begin(),
                                            signature_.parameters.end()};
  const auto found = std::ranges::find(names, name);
  if (found != names.end()) return found - names.begin();
  throw Error{ErrorKind::Name, fmt::format("there is no parameter {}", syntax::quoted(name)),
              syntax::suggestion(name, names)};
}

void refuse_call(int given, int arguments, int outputs) {
  if (outputs != 1) {
    throw Error{ErrorKind::Argument, fmt::format("the function has {} outputs", outputs),
                "call it with arrays, as f(arguments, outputs)"};
  }
  throw Error{ErrorKind::Argument,
              fmt::format("the function takes {} arguments, not {}", arguments, given)};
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
