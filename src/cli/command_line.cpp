// The only file that includes CLI11, which is slow to compile.
#include "cli/command_line.hpp"

#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/tables/reading/cell_value.hpp"
#include "cli/words.hpp"

#include <cuexpr/error.hpp>
#include <cuexpr/version.hpp>

#include <CLI/CLI.hpp>

#include <algorithm>
#include <cctype>
#include <limits>
#include <sstream>
#include <utility>

namespace cuexpr::cli {
namespace {

using Words = std::vector<std::string>;

template <class T>
using Choices = std::vector<std::pair<std::string, T>>;

const Choices<Device> devices{{"auto", Device::Auto}, {"gpu", Device::Gpu}, {"cpu", Device::Cpu}};
const Choices<Dispatch> dispatches{{"auto", Dispatch::Auto},
                                   {"switch", Dispatch::Switch},
                                   {"pointers", Dispatch::Pointers},
                                   {"virtual", Dispatch::Virtual},
                                   {"jit", Dispatch::Jit}};
const Choices<FitLoss> losses{{"linear", FitLoss::Linear},
                              {"huber", FitLoss::Huber},
                              {"soft_l1", FitLoss::SoftL1},
                              {"cauchy", FitLoss::Cauchy},
                              {"poisson", FitLoss::Poisson}};
const Choices<DType> dtypes{{"float32", DType::Float32}, {"float64", DType::Float64}};
const Choices<io::ExtraCell> extra_cells{{"first", io::ExtraCell::First},
                                         {"last", io::ExtraCell::Last}};
const Choices<Totals> totals{{"skip", Totals::Skip}, {"keep", Totals::Keep}};
const Choices<io::Hash> hashes{{"comment", io::Hash::Comment}, {"data", io::Hash::Data}};

/// Numbers may come as a list.
void add_markers(std::vector<std::string>& markers, const std::string& text) {
  std::vector<std::string> items = split_names(text);
  if (!std::ranges::all_of(items, io::is_number_cell)) items = {text};
  if (items.size() > 1 && io::is_number_cell(text)) {
    throw Error(ErrorKind::Argument, "--missing " + text + " may be one number or several",
                "repeat --missing for each, and write fractions with a point");
  }
  markers.insert(markers.end(), items.begin(), items.end());
}

constexpr const char* main_examples = R"(Examples:
  cuexpr eval 'sin(x)/x' x=linspace:1:10:5
  cuexpr eval 'a*sin(b) + c' a=a.npy b=b.npy c=2 -o result.npy
  cuexpr eval 'total = price*count' -i orders.csv --append -o totals.csv
  cuexpr plot 'sin(x)/x' x=linspace:-20:20:1000 -o sinc.png
  cuexpr fit 'a*exp(-k*t)' -i decay.csv --target counts --start a=100,k=0.5
  cuexpr explain 'a*sin(b) + c' a=float32 b=float32 c=2
  cuexpr eval --help)";

constexpr const char* eval_examples =
    R"(A SOURCE is a number, FILE.npy, FILE.npz:KEY or linspace:START:STOP:COUNT.
Several ranges make a grid.
Without -o, a terminal gets a preview and a pipe gets every value.

Examples:
  cuexpr eval '-b/(2*a)' a=4 b=3
  cuexpr eval '(nir-red)/(nir+red)' nir=nir.npy red=red.npy --dtype float32 -o ndvi.npy
  cuexpr eval 'x = cos(t); y = sin(t)' t=linspace:0:6.28:100 --outputs x,y -o circle.csv
  cuexpr eval 'total = price*count' -i orders.csv --where 'count > 0' --append
  cuexpr eval 'm = mean(t); s = std(t)' -i run.npz --outputs m,s
  cuexpr eval @beam.txt x=x.npy y=y.npy --device gpu -o beam.npy)";

constexpr const char* plot_examples = R"(One range gives a curve, and two give a heat map.

Examples:
  cuexpr plot 'sin(x)/x' x=linspace:-20:20:1000 -o sinc.png
  cuexpr plot 'cos(k*hypot(x, y))' x=linspace:-3:3:600 y=linspace:-2:2:400 k=5 -o rings.png)";

constexpr const char* fit_examples =
    R"(The exit status is 3 if the fit has not converged, or is singular.

Examples:
  cuexpr fit 'a*exp(-k*t)' -i decay.csv --target counts --start a=100,k=0.5
  cuexpr fit 'm*x + b' -i runs.csv --target y --sigma sigma --start m=1,b=0 -o line.csv
  cuexpr fit 'a*exp(-k*t)' t=t.npy y=frames.npy --target y --axis 2 --start a=9,k=1 -o maps.npz
  cuexpr fit @peak.txt x=x.npy y=y.npy --target y --start height=1,centre=0,width=1)";

constexpr const char* explain_examples = R"(Names that are not given are float64 arrays.

Examples:
  cuexpr explain 'a*sin(b) + c'
  cuexpr explain 'gain*image + offset' image=uint16 gain=gain.npy offset=0.5)";

template <class Target, class T>
void add_choice(CLI::App& command, const std::string& flag, Target& target,
                const Choices<T>& choices, const std::string& help) {
  std::string names;
  for (const auto& choice : choices) names += (names.empty() ? "" : "|") + choice.first;
  const auto choose = [&target, &choices, flag, names](const std::string& name) {
    const auto choice = std::ranges::find(choices, name, &std::pair<std::string, T>::first);
    if (choice == choices.end()) {
      throw Error(ErrorKind::Argument, flag + " takes " + names + ", not '" + name + "'");
    }
    target = choice->second;
  };
  command.add_option_function<std::string>(flag, choose, help)->type_name(names);
}

void add_text(CLI::App& command, const std::string& flag, const std::string& value_name,
              std::optional<std::string>& target, const std::string& help) {
  const auto store = [&target](const std::string& text) { target = text; };
  command.add_option_function<std::string>(flag, store, help)->type_name(value_name);
}

void add_formula_arguments(CLI::App& command, Arguments& arguments,
                           const std::string& inputs_help) {
  command.add_option("FORMULA", arguments.formula, "The formula, or @FILE to read it from a file")
      ->type_name("")
      ->required();
  command.add_option("INPUTS", arguments.bindings, inputs_help)->type_name("");
  if (command.get_name() != "fit") {
    add_text(command, "--outputs", "A,B", arguments.outputs,
             "Assigned names to compute, in place of the last statement");
  }
  command.add_flag("--fast", arguments.formula_options.fast,
                   "Trade a little accuracy for speed on the GPU");
  add_choice(command, "--dtype", arguments.formula_options.dtype, dtypes,
             "Do all arithmetic on arrays in this type");
}

void add_device_options(CLI::App& command, CallOptions& options) {
  add_choice(command, "--device", options.device, devices,
             "Where to compute; auto keeps small jobs on the CPU");
  add_choice(command, "--dispatch", options.dispatch, dispatches,
             "The GPU's strategy; naming one implies --device gpu");
  command
      .add_option("--threads", options.threads, "The most threads to use; by default, every core")
      ->type_name("N")
      ->check(CLI::Range(1, 4096).description(""));
}

void add_output_options(CLI::App& command, Arguments& arguments, const std::string& value_name,
                        const std::string& help) {
  add_text(command, "-o", value_name, arguments.output_file, help);
  command.add_flag("--overwrite", arguments.overwrite,
                   "Let the output destroy what an input holds");
}

void add_data_options(CLI::App& command, Arguments& arguments) {
  TableOptions& table = arguments.table;
  command.add_option("--missing", "A cell or an element that stands for no value")
      ->each([&arguments](const std::string& text) { add_markers(arguments.missing, text); })
      ->take_all()
      ->type_name("TEXT")
      ->allow_extra_args(false);
  add_text(command, "--where", "FORMULA", table.where, "Keep only the rows in which this is true");
  add_text(command, "--delimiter", "CHAR", table.delimiter, "What separates a table's cells");
  add_text(command, "--decimal", ".|,", table.decimal, "The decimal mark of its numbers");
  add_text(command, "--skip-rows", "N", table.skip_rows, "How many lines come before its header");
  add_text(command, "--columns", "A,B", table.columns,
           "Names for its columns, if it has no header");
  add_text(command, "--encoding", "NAME", table.encoding, "Its encoding, if that is not UTF-8");
  command.add_flag_function(
      "--units,!--no-units", [&table](std::int64_t count) { table.has_units = count > 0; },
      "Whether the row under its header holds units");
  add_choice(command, "--hash", table.hash, hashes, "What a line that starts with # is");
  add_choice(command, "--extra-cell", table.extra_cell, extra_cells,
             "Which has no partner, if the header is a cell short or long");
  add_choice(command, "--totals", table.totals, totals,
             "Whether reductions and fits count rows that look like totals");
}

void add_fit_options(CLI::App& command, FitArguments& fit) {
  command.add_option("--target", fit.target, "The column or array that the formula should match")
      ->type_name("NAME")
      ->required();
  command.add_option("--start", fit.start, "The parameters to fit, each with a first guess")
      ->type_name("A=1,B=2")
      ->allow_extra_args(false)
      ->required();
  add_text(command, "--weights", "FORMULA", fit.weights,
           "A factor for each row's squared residual, such as 1/sigma^2");
  add_text(command, "--sigma", "FORMULA", fit.sigma,
           "Each row's standard deviation, for absolute errors");
  command.add_option("--bounds", fit.bounds, "Limits on parameters; either end may be left out")
      ->type_name("A=0:1,B=0:")
      ->allow_extra_args(false);
  add_choice(command, "--loss", fit.options.loss, losses,
             "What to minimise, in place of the squares");
  command
      .add_option("--loss-scale", fit.options.loss_scale,
                  "The residual beyond which a row is an outlier")
      ->type_name("NUMBER");
  add_text(command, "--axis", "N,M", fit.axes,
           "Fit along these axes, at each position of the others");
  add_text(command, "--residuals", "FILE", fit.residuals_file,
           "Also write the fitted values and the residuals");
  add_text(command, "--plot", "FILE.png", fit.plot_file, "Also draw the fit over the data");
  command.add_flag("--details", fit.has_details,
                   "Add chi-square, bounds and covariances to a table");
  command
      .add_option("--tolerance", fit.options.tolerance, "The relative change that counts as none")
      ->type_name("NUMBER");
  command
      .add_option("--max-iterations", fit.options.max_iterations, "The most passes over the rows")
      ->type_name("N")
      ->capture_default_str()
      ->check(CLI::Range(1, std::numeric_limits<int>::max()).description(""));
}

void add_commands(CLI::App& app, Arguments& arguments, bool& is_achieved) {
  CLI::App& evaluator = *app.add_subcommand("eval", "Evaluate a formula");
  add_formula_arguments(evaluator, arguments, "NAME=SOURCE for each name in the formula");
  add_text(evaluator, "-i", "FILE", arguments.input_file,
           "Take names from a .npz, CSV or TSV file; - is standard input");
  add_output_options(evaluator, arguments, "FILE", "Write a .npy, .npz, .csv, .tsv or .txt file");
  evaluator.add_flag("--append", arguments.table.append,
                     "Write a table's own columns, and then the results");
  add_data_options(evaluator, arguments);
  add_device_options(evaluator, arguments.call_options);
  evaluator.footer(eval_examples)->callback([&arguments] { eval(arguments); });

  CLI::App& plotter = *app.add_subcommand("plot", "Draw a formula over one or two ranges");
  add_formula_arguments(plotter, arguments, "NAME=SOURCE, with a range for each axis");
  add_output_options(plotter, arguments, "FILE.png", "The picture to write");
  add_text(plotter, "--title", "TEXT", arguments.title, "A heading, in place of the formula");
  add_device_options(plotter, arguments.call_options);
  plotter.footer(plot_examples)->callback([&arguments] { plot(arguments); });

  CLI::App& fitter = *app.add_subcommand("fit", "Fit a formula's parameters to data");
  add_formula_arguments(fitter, arguments, "NAME=SOURCE for names that are not columns");
  add_text(fitter, "-i", "FILE", arguments.input_file,
           "Take names from a .npz, CSV or TSV file; - is standard input");
  add_output_options(fitter, arguments, "FILE",
                     "Write a .csv, .tsv or .txt file, or with --axis a .npz");
  add_fit_options(fitter, arguments.fit);
  add_data_options(fitter, arguments);
  add_device_options(fitter, arguments.call_options);
  fitter.footer(fit_examples)->callback([&] { is_achieved = fit(arguments); });

  CLI::App& explainer = *app.add_subcommand("explain", "Show a formula's types and bytecode");
  add_formula_arguments(explainer, arguments, "NAME=SOURCE, or NAME=TYPE for an array");
  explainer.footer(explain_examples)->callback([&arguments] { explain(arguments); });

  app.add_subcommand("functions", "List the built-in functions")->callback(list_functions);
  app.add_subcommand("devices", "List the CPU and the GPUs")->callback(list_devices);
}

CLI::App& find_command(CLI::App& app, const std::string& name) {
  std::string names;
  for (CLI::App* command : app.get_subcommands({})) {
    if (command->get_name() == name) return *command;
    names += (names.empty() ? "" : ", ") + command->get_name();
  }
  throw Error(ErrorKind::Argument, "unknown command '" + name + "'", "the commands are " + names);
}

// CLI11 would read the formula `-omega*t` as `-o mega*t`. So where the formula is still due, a
// word is an option only if it is exactly one, or looks like a long one.
bool is_option(const CLI::App& command, const std::string& word, bool formula_due) {
  if (!word.starts_with('-')) return false;
  return !formula_due || command.get_option_no_throw(word) != nullptr ||
         (word.starts_with("--") && std::isalpha(static_cast<unsigned char>(word[2])) != 0);
}

// Moves every word that is not an option or its value behind "--", where CLI11 leaves it alone.
Words with_positionals_last(const CLI::App& command, const Words& words) {
  Words options{words.front()};
  Words positionals;
  for (auto word = words.begin() + 1; word != words.end(); ++word) {
    if (*word == "--") {
      positionals.insert(positionals.end(), word + 1, words.end());
      break;
    }
    if (!is_option(command, *word, positionals.empty())) {
      positionals.push_back(*word);
      continue;
    }
    const std::string flag = word->substr(0, word->starts_with("--") ? word->find('=') : 2);
    const CLI::Option* option = command.get_option_no_throw(flag);
    if (option == nullptr) throw CLI::ParseError("unknown option '" + *word + "'", 1);
    options.push_back(*word);
    if (option->get_items_expected_min() > 0 && (*word == flag || *word == flag + '=')) {
      if (*word != flag || ++word == words.end()) throw CLI::ParseError(flag + " needs a value", 1);
      options.push_back(*word);
    }
  }
  if (!positionals.empty()) options.emplace_back("--");
  options.insert(options.end(), positionals.begin(), positionals.end());
  return options;
}

}  // namespace

bool run_command_line(const Words& words) {
  CLI::App app{"Evaluates formulas over arrays, on the GPU or the CPU.", "cuexpr"};
  Arguments arguments;
  bool is_achieved = true;
  add_commands(app, arguments, is_achieved);
  app.set_version_flag("--version", std::string{"cuexpr "} + version());
  app.require_subcommand(0, 1)->footer(main_examples);
  if (words.empty()) throw Error(ErrorKind::Argument, "no command is given", "see 'cuexpr --help'");

  const CLI::App* command = words[0].starts_with('-') ? nullptr : &find_command(app, words[0]);
  try {
    Words pending = command != nullptr ? with_positionals_last(*command, words) : words;
    std::ranges::reverse(pending);  // CLI11 takes words from the back
    app.parse(pending);
  } catch (const CLI::Success& request) {
    std::ostringstream help_or_version;
    app.exit(request, help_or_version);
    print(help_or_version.str());
  } catch (const CLI::ParseError& error) {
    const std::string topic = command != nullptr ? words[0] + ' ' : "";
    throw Error(ErrorKind::Argument, error.what(), "see 'cuexpr " + topic + "--help'");
  }
  return is_achieved;
}

}  // namespace cuexpr::cli
