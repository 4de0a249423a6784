// Compiles formulas that are called a point at a time, in a user's kernel or on the host.
#include <cuexpr/detail/embed/point_program.hpp>
#include <cuexpr/detail/vm/fingerprint.hpp>
#include <cuexpr/error.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <set>
#include <utility>

#include "backend/points.hpp"
#include "plan/binding/bound_inputs.hpp"
#include "plan/lowered_call.hpp"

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

/// A function's own copies of its tables, in its type.
struct PointTables {
  PointTables(const PointSignature& signature, bool is_for_gpu, Stream stream) {
    for (const auto& [name, given] : signature.tables) {
      std::vector<std::uint8_t>& bytes =
          on_host.emplace_back(given.size() * size_of(signature.dtype));
      const ArrayView copy{bytes.data(), signature.dtype, given.shape(), Place::Host};
      Formula{"x"}.evaluate(
          {{"x", given}}, copy,
          {.stream = stream, .device = given.place() == Place::Host ? Device::Cpu : Device::Gpu});
      host_inputs.emplace_back(name, copy);
      if (!is_for_gpu) continue;
      device_inputs.emplace_back(name, ArrayView{on_device.emplace_back(bytes, stream).data(),
                                                 signature.dtype, given.shape(), Place::Device});
    }
  }

  std::deque<std::vector<std::uint8_t>> on_host;
  std::deque<DeviceArray<std::uint8_t>> on_device;
  Inputs host_inputs;
  Inputs device_inputs;
};

void refuse_whole_array_work(const FormulaState& formula, const PointSignature& signature) {
  const std::vector<compiler::OutputType> outputs = formula.find_outputs(signature.outputs);
  const auto is_among = [](const std::vector<std::string>& names, std::string_view name) {
    return std::ranges::count(names, name) > 0;
  };
  const syntax::Expression& expression = formula.expression();
  const std::vector<bool> needed = compiler::needed_terms(expression, outputs);
  for (syntax::TermId id = 0; id < needed.size(); ++id) {
    const syntax::Term& term = expression.terms[id];
    const auto refuse = [&](const std::string& message, const char* hint) {
      syntax::fail_at(formula.text(), term.span, ErrorKind::Argument, message, hint);
    };
    if (needed[id] && term.is_shift())
      refuse("a function of one point has no neighbours", "pass them as arguments");
    if (!needed[id] || term.kind != syntax::Term::Kind::Name) continue;
    const syntax::FreeName& name = expression.names[term.operands[0]];
    if (name.name == syntax::missing_constant && !is_among(signature.arguments, name.name) &&
        !is_among(signature.parameters, name.name))
      refuse("a function of one point has no missing values", "write nan");
    if (std::ranges::count(signature.tables, name.name, &Tables::value_type::first) > 0)
      refuse(syntax::quoted(name.name) + " is a table, and not a number",
             "look up in it, as in t[i] or interp(x, xp, fp)");
  }
}

compiler::PointCode compile(const FormulaState& written, const PointSignature& signature,
                            Inputs given = {}) {
  written.check_output_count(signature.outputs.size());
  check_functions(written, signature);
  refuse_whole_array_work(written, signature);
  for (const auto* names : {&signature.arguments, &signature.parameters}) {
    for (const std::string& name : *names) given.emplace_back(name, 0.0);
  }
  const plan::LoweredCall call{written, given, signature.outputs};
  const FormulaState& formula = call.formula();
  std::vector<std::optional<compiler::PointInput>> inputs(formula.expression().names.size());
  for (const bool is_parameter : {false, true}) {
    int index = 0;
    for (const std::string& name : is_parameter ? signature.parameters : signature.arguments) {
      if (const auto place = formula.find_name(name)) inputs[*place] = {is_parameter, index};
      ++index;
    }
  }

  const std::vector<compiler::OutputType> outputs = formula.find_outputs(signature.outputs);
  std::vector<syntax::TermId> terms(outputs.size());
  std::ranges::transform(outputs, terms.begin(), &compiler::OutputType::term);
  const plan::BoundInputs bound{formula, call.inputs(), outputs};
  compiler::PointCode code = compiler::compile_for_points(
      formula.source(), signature.dtype, std::move(inputs), bound.types(), bound.cells(), terms);
  check_capacity(signature, static_cast<int>(signature.parameters.size()), code.values);
  return code;
}

/// Returns the code of them all, and sets where each one's starts.
std::vector<Instruction> join_code(compiler::PointFunctions& functions) {
  std::vector<Instruction> code(functions.members.size() + 1);
  functions.starts.clear();
  for (const compiler::PointCode& member : functions.members) {
    const std::size_t entry = functions.starts.size();
    code[entry].value = functions.starts.emplace_back(code.size());
    code.insert(code.end(), member.code.begin(), member.code.end());
  }
  return code;
}

}  // namespace

PointPrograms::PointPrograms(const std::vector<Formula>& formulas, PointSignature signature,
                             Stream stream)
    : signature_(std::move(signature)) {
  if (signature_.outputs.empty()) signature_.outputs.emplace_back();
  check_signature(signature_);
  const bool is_for_gpu = signature_.caller != Caller::Host && why_no_gpu().empty();
  const auto tables = std::make_shared<const PointTables>(signature_, is_for_gpu, stream);
  tables_ = tables;
  const auto functions = std::make_shared<compiler::PointFunctions>(
      compiler::PointFunctions{signature_.dtype, static_cast<int>(signature_.arguments.size()),
                               static_cast<int>(signature_.outputs.size())});
  functions_ = functions;
  for (const Formula& formula : formulas)
    functions->members.push_back(compile(state_of(formula), signature_, tables->host_inputs));
  if (signature_.caller == Caller::KernelByIndex) {
    const PointSignature all_nan{
        signature_.dtype, {}, {}, std::vector<std::string>(signature_.outputs.size())};
    functions->members.push_back(compile(FormulaState{"nan", {}}, all_nan));
  }
  code_ = join_code(*functions);
  if (signature_.caller == Caller::Host) return;

  // The code has the tables' addresses in it.
  for (std::size_t index = 0; !tables->device_inputs.empty() && index < formulas.size(); ++index)
    functions->members[index] =
        compile(state_of(formulas[index]), signature_, tables->device_inputs);
  if (is_for_gpu) device_code_ = DeviceArray<Instruction>{join_code(*functions), stream};
  id_ = backend::enrol_functions(functions_);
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
