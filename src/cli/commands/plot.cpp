// `cuexpr plot`, which samples a formula over one or two ranges and draws it.
#include "cli/arrays/slabs.hpp"
#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/files/output_file.hpp"
#include "cli/files/scratch.hpp"
#include "cli/notes.hpp"
#include "cli/overwriting.hpp"
#include "cli/plot/curves.hpp"
#include "cli/plot/heat_map.hpp"
#include "cli/request.hpp"
#include "cli/words.hpp"

#include <cuexpr/error.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <span>

namespace cuexpr::cli {
namespace {

using cuexpr::plot::Axis;
using cuexpr::plot::Canvas;
using cuexpr::plot::Curve;
using cuexpr::plot::HeatMap;
using cuexpr::plot::Limits;

/// A request whose last bindings are the ranges of its axes.
struct PlotJob {
  Request request;
  std::vector<Axis> axes;
  Shape grid;
};

void check_counts(const PlotJob& plot_job) {
  if (plot_job.axes.empty() || plot_job.axes.size() > 2) {
    throw Error(ErrorKind::Argument,
                fmt::format("plot needs one range or two, not {}", plot_job.axes.size()),
                "write each axis as NAME=linspace:START:STOP:COUNT, and other names as numbers");
  }
  const std::size_t outputs = plot_job.request.outputs.size();
  if (plot_job.axes.size() == 2 && outputs > 1) {
    throw Error(ErrorKind::Argument, fmt::format("a heat map shows one output, not {}", outputs));
  }
  if (const std::size_t most = cuexpr::plot::curve_colours.size(); outputs > most) {
    throw Error(ErrorKind::Argument,
                fmt::format("a plot has colours for {} curves, not {}", most, outputs));
  }
}

PlotJob prepare_plot(const Arguments& arguments) {
  // A range makes an axis even if the formula has no use for it, so `prepare_request` doesn't see
  // it.
  Arguments others = arguments;
  others.bindings.clear();
  std::vector<Binding> ranges;
  auto word = arguments.bindings.begin();
  for (const Binding& binding : parse_bindings(arguments.bindings)) {
    if (std::holds_alternative<DType>(binding.source)) {
      throw Error(ErrorKind::Argument,
                  fmt::format("'{}' is given a type, not values", binding.name));
    }
    if (std::holds_alternative<Range>(binding.source)) {
      ranges.push_back(binding);
    } else {
      others.bindings.push_back(*word);
    }
    ++word;
  }

  PlotJob plot_job{prepare_request(others), {}, {}};
  Request& request = plot_job.request;
  const std::set<std::string> tables = request.formula.dependencies(request.outputs).only_tables;
  for (const Binding& binding : ranges) {
    request.bindings.push_back(binding);
    if (tables.contains(binding.name)) continue;
    const auto& [start, stop, count] = std::get<Range>(binding.source);
    if (count == 0) {
      throw Error(ErrorKind::Argument,
                  fmt::format("the range of '{}' has no points to plot", binding.name));
    }
    plot_job.axes.emplace_back(binding.name, start, count == 1 ? start : stop);
    plot_job.grid.push_back(count);
  }
  check_counts(plot_job);
  return plot_job;
}

bool broadcasts_to(const Shape& shape, const Shape& grid) {
  return shape.size() <= grid.size() &&
         std::equal(shape.rbegin(), shape.rend(), grid.rbegin(),
                    [](std::int64_t own, std::int64_t full) { return own == 1 || own == full; });
}

std::span<const double> samples_of(const ArrayView& array) {
  return {static_cast<const double*>(array.data()), static_cast<std::size_t>(array.size())};
}

/// Gives `sink` the float64 values of every output at each point of the grid, a slab at a time.
void sample(const PlotJob& plot_job, const CallOptions& options, const SlabSink& sink) {
  const SlabEvaluator evaluator{plot_job.request, options};
  std::vector<NamedResult> results = evaluator.results();
  for (NamedResult& result : results) {
    if (!broadcasts_to(result.info.shape, plot_job.grid)) {
      throw Error(ErrorKind::Argument,
                  fmt::format("the result has the shape {}, but the ranges make {}",
                              shape_text(result.info.shape), shape_text(plot_job.grid)),
                  "a plot needs one value for each point");
    }
    result.info = {DType::Float64, plot_job.grid};
  }
  NonFiniteCount non_finite;
  const auto count_and_sink = [&](const Outputs& slab) {
    for (const Output& part : slab) non_finite.add(part.array);
    sink(slab);
  };
  {
    ProgressLine line;
    evaluator.evaluate(results, false, count_and_sink, [&](double done) { line.show_share(done); });
  }
  non_finite.report();
}

Limits plot_curves(Canvas& canvas, const std::string& title, const PlotJob& plot_job,
                   const CallOptions& options) {
  std::vector<io::HostArray> arrays;
  std::vector<Curve> curves;
  for (const std::string& output : plot_job.request.outputs) {
    arrays.push_back(io::scratch_array(DType::Float64, plot_job.grid));
    curves.push_back({output, samples_of(arrays.back().view)});
  }
  std::int64_t filled = 0;
  sample(plot_job, options, [&](const Outputs& slab) {
    for (std::size_t i = 0; i < slab.size(); ++i) {
      std::ranges::copy(samples_of(slab[i].array), io::writable_data<double>(arrays[i]) + filled);
    }
    filled += slab.front().array.size();
  });
  return draw_curves(canvas, title, plot_job.axes[0], curves);
}

Limits plot_map(Canvas& canvas, const std::string& title, const PlotJob& plot_job,
                const CallOptions& options) {
  HeatMap map(plot_job.axes[0], plot_job.grid[0], plot_job.axes[1], plot_job.grid[1]);
  sample(plot_job, options, [&](const Outputs& slab) { map.add(samples_of(slab.front().array)); });
  return map.draw(canvas, title, plot_job.request.outputs.front());
}

/// Whether a line break ends a statement, as it doesn't in brackets or beside an operator.
bool needs_semicolon(std::string_view before, std::string_view after, bool ends_in_assignment) {
  const auto is_joining = [](char letter) {
    return std::string_view{"+-*/%^&|<>=?:,;"}.find(letter) != std::string_view::npos;
  };
  const bool starts_negated =
      !ends_in_assignment && after.starts_with('-') && !after.starts_with("- ");
  return std::ranges::count(before, '(') == std::ranges::count(before, ')') &&
         !is_joining(before.back()) && (starts_negated || !is_joining(after.front()));
}

}  // namespace

std::string title_of(const Formula& formula) {
  std::string title;
  for (const std::string& line : split(formula.text(), '\n')) {
    std::string code = line.substr(0, line.find('#'));
    code.erase(code.find_last_not_of(" \t\r") + 1).erase(0, code.find_first_not_of(" \t"));
    if (code.empty()) continue;
    if (!title.empty())
      title += needs_semicolon(title, code, formula.result_name().has_value()) ? "; " : " ";
    title += code;
    if (title.size() > Canvas::width) break;  // far more than can be shown
  }
  return title;
}

std::string picture_path(const std::string& path) {
  if (extension_of(path) == ".png") return path;
  throw Error(ErrorKind::Argument, fmt::format("'{}' is not the name of a PNG file", path),
              "end it in .png");
}

void plot(const Arguments& arguments) {
  if (!arguments.output_file) {
    throw Error(ErrorKind::Argument, "plot needs a file to write", "add -o FILE.png");
  }
  const std::string path = picture_path(*arguments.output_file);
  const PlotJob plot_job = prepare_plot(arguments);
  const std::string title = arguments.title.value_or(title_of(plot_job.request.formula));

  // Opened before the work, so that a bad path doesn't waste it.
  io::OutputFile file{path};
  protect_inputs(file, arguments);
  Canvas canvas;
  const Limits limits = plot_job.axes.size() == 1
                            ? plot_curves(canvas, title, plot_job, arguments.call_options)
                            : plot_map(canvas, title, plot_job, arguments.call_options);
  file.write(canvas.png());
  file.commit();
  if (limits.cuts_low || limits.cuts_high) {
    note("the scale leaves out extreme values, as near a pole");
  }
}

}  // namespace cuexpr::cli
