// Calls at one point on the host, beside muparser, on the corpus's formulas.
//
//   benchmark_points FOLDER
#include <muParser.h>
#include <cuexpr/host_function.hpp>

#include <algorithm>
#include <random>
#include <regex>

#include "support/corpus_formulas.hpp"
#include "timing.hpp"

namespace {

using cuexpr::testing::CorpusFormula;

constexpr std::size_t points = 256;

/// `text` in muparser's spelling, with the earlier statements' values inlined or, if they are
/// constant, defined as constants. That lets muparser fold all that cuexpr does.
std::string respell(const std::string& text, mu::Parser& peer) {
  const std::vector<std::pair<const char*, const char*>> spellings{
      {R"(\*\*)", "^"}, {R"(\band\b)", "&&"}, {R"(\bor\b)", "||"}, {R"(\barc)", "a"}};
  std::string respelt = text;
  for (const auto& [ours, theirs] : spellings)
    respelt = std::regex_replace(respelt, std::regex{ours}, theirs);

  std::string result;
  for (const std::string& statement : cuexpr::testing::split(respelt, ";")) {
    std::smatch parts;
    if (!std::regex_match(statement, parts, std::regex{R"(\s*(\w+)\s*=([^=].*))"})) {
      if (statement.find_first_not_of(' ') != std::string::npos) result += statement;
      continue;
    }
    peer.SetExpr(parts[2]);
    if (peer.GetUsedVar().empty()) {
      peer.DefineConst(parts[1], peer.Eval());
    } else {
      result += statement + ", ";
    }
  }
  return result;
}

/// Of `call(arguments)`, whose results it leaves in `values`.
template <class Call>
double nanoseconds_of(const Call& call, const std::vector<double>& table,
                      std::vector<double>& values) {
  const std::size_t width = table.size() / points;
  constexpr int rounds = 20;
  const double seconds = suite::host_seconds(15, [&](int /*repeat*/) {
    for (int round = 0; round < rounds; ++round) {
      for (std::size_t point = 0; point < points; ++point)
        values[point] = call(table.data() + point * width);
    }
  });
  return 1e9 * seconds / (rounds * points);
}

struct Times {
  double ours = 0;
  double theirs = 0;
};

/// Nothing if muparser cannot read the formula.
std::optional<Times> measure(const CorpusFormula& formula) try {
  std::string text;
  std::vector<std::string> names;
  std::vector<std::uniform_real_distribution<>> ranges;
  for (const auto& [name, range, value] : formula.variables) {
    if (!value.empty()) {
      text += fmt::format("{} = {}; ", name, value);
      continue;
    }
    names.push_back(name);
    ranges.emplace_back(range ? range->first : 0.2, range ? range->second : 1);
  }
  text += formula.text;
  std::mt19937 engine{1};  // NOLINT(bugprone-random-generator-seed)
  std::vector<double> table;
  for (std::size_t point = 0; point < points; ++point) {
    for (auto& range : ranges) table.push_back(range(engine));
  }

  mu::Parser peer;
  std::vector<double> variables(names.size() + 64);
  for (std::size_t index = 0; index < names.size(); ++index)
    peer.DefineVar(names[index], &variables[index]);
  double* next_variable = &variables[names.size()];
  peer.SetVarFactory([](const char*, void* next) { return (*static_cast<double**>(next))++; },
                     static_cast<void*>(&next_variable));
  peer.DefineConst("pi", std::numbers::pi);
  peer.DefineFun("floor", +[](double x) { return std::floor(x); });
  peer.DefineFun("if", +[](double test, double a, double b) { return test != 0 ? a : b; });
  peer.SetExpr(respell(text, peer));

  const cuexpr::HostFunction<> function{cuexpr::Formula{text}, names};
  std::vector<double> ours(points);
  std::vector<double> theirs(points);
  const auto call_ours = [&](const double* arguments) {
    double value = 0;
    function(arguments, &value);
    return value;
  };
  // muparser has no other way to take a point than in its variables.
  const auto call_theirs = [&](const double* arguments) {
    for (std::size_t index = 0; index < names.size(); ++index)
      static_cast<volatile double&>(variables[index]) = arguments[index];
    return peer.Eval();
  };
  const Times times{nanoseconds_of(call_ours, table, ours),
                    nanoseconds_of(call_theirs, table, theirs)};
  for (std::size_t point = 0; point < points; ++point) {
    if (std::isnan(ours[point]) != std::isnan(theirs[point]) ||
        std::abs(ours[point] - theirs[point]) > 1e-7 * std::abs(ours[point]) + 1e-12) {
      throw std::runtime_error{
          fmt::format("{}: {} here, and {} by muparser", formula.id, ours[point], theirs[point])};
    }
  }
  return times;
} catch (const mu::ParserError& error) {
  fmt::print(stderr, "{} is left out: {}\n", formula.id, error.GetMsg());
  return std::nullopt;
}

void report(const std::string& name, const std::vector<Times>& all) {
  std::vector<double> ours;
  std::vector<double> theirs;
  std::vector<double> ratios;
  for (const Times& times : all) {
    ours.push_back(times.ours);
    theirs.push_back(times.theirs);
    ratios.push_back(times.ours / times.theirs);
  }
  fmt::print("{:16} {:8} {:9.1f} {:11.1f} {:6.2f} {:6.2f}\n", name, all.size(),
             suite::geometric_mean(ours), suite::geometric_mean(theirs),
             suite::geometric_mean(ratios), std::ranges::max(ratios));
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 2) throw std::runtime_error{"give the corpus's folder"};
  fmt::print("{:16} {:>8} {:>9} {:>11} {:>6} {:>6}\n", "geometric means", "formulas", "cuexpr ns",
             "muparser ns", "ratio", "worst");
  std::vector<Times> all;
  for (const char* file : {"feynman.tsv", "spectral.tsv", "warpx.tsv"}) {
    std::vector<Times> of_file;
    for (const auto& formula :
         cuexpr::testing::read_formulas(std::filesystem::path{argv[1]} / file)) {
      if (const auto times = measure(formula)) of_file.push_back(*times);
    }
    report(file, of_file);
    all.insert(all.end(), of_file.begin(), of_file.end());
  }
  report("all", all);
  report("sin(t) - 0.5*y", {measure({"", "sin(t) - 0.5*y", {{"t"}, {"y"}}}).value()});
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
