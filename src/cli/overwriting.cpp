#include "cli/overwriting.hpp"

#include "cli/arrays/formats/npz.hpp"
#include "cli/files/file_error.hpp"
#include "cli/request.hpp"
#include "cli/words.hpp"

#include <unistd.h>

#include <set>

namespace cuexpr::cli {
namespace {

[[noreturn]] void refuse_output(const io::OutputFile& output, const std::string& cause,
                                const std::string& remedy = "write another file") {
  throw io::error_quoting_file(ErrorKind::Argument,
                               "will not write '" + output.path() + "': " + cause,
                               remedy + ", or give --overwrite");
}

// Nothing is kept of an input that is written into while it is read, as after `>>`.
bool is_input(const io::OutputFile& output, const std::string& path) {
  if (!output.is_same_file(path)) return false;
  if (output.is_direct()) refuse_output(output, "it leads into the input '" + path + "'");
  return true;
}

std::string table_path(const Arguments& arguments) {
  return arguments.input_file == "-" ? "/dev/stdin" : arguments.input_file.value_or("");
}

void protect_table(const io::OutputFile& output, const Arguments& arguments) {
  if (!is_input(output, table_path(arguments))) return;
  if (!arguments.table.append) {
    refuse_output(output, "it is the input table, whose own cells would be lost",
                  "write another file, add columns with 'eval --append'");
  }
  if (arguments.input_file == "-" && lseek(STDIN_FILENO, 0, SEEK_CUR) > 0) {
    refuse_output(output, "it is standard input, whose start has been read and would be lost");
  }
}

void protect_archive(const io::OutputFile& output, const std::string& path,
                     const std::vector<std::string>& results) {
  if (!is_input(output, path)) return;
  std::set<std::string> written;
  if (extension_of(output.path()) == ".npz") {
    for (const std::string& name : results)
      written.insert((name.empty() ? "result" : name) + ".npy");
  }
  const io::NpzReader archive{path};
  for (const auto& [name, member] : archive.members()) {
    if (written.contains(name)) continue;
    refuse_output(output, "it is an input, whose '" + io::excerpt(name) + "' would be lost");
  }
}

}  // namespace

void protect_inputs(const io::OutputFile& output, const Arguments& arguments,
                    const std::vector<std::string>& results) {
  if (arguments.overwrite) return;
  if (arguments.formula.starts_with('@') && is_input(output, arguments.formula.substr(1))) {
    refuse_output(output, "it is the input that holds the formula, which would be lost");
  }
  std::set<std::string> archives;
  if (reads_table(arguments)) {
    protect_table(output, arguments);
  } else if (arguments.input_file) {
    archives.insert(*arguments.input_file);
  }
  for (const Binding& binding : parse_bindings(arguments.bindings)) {
    const auto* file = std::get_if<NpyFile>(&binding.source);
    if (file == nullptr) continue;
    if (file->key) {
      archives.insert(file->path);
    } else if (is_input(output, file->path) && extension_of(output.path()) != ".npy") {
      refuse_output(output, "it is the input '" + file->path + "', which would be lost");
    }
  }
  for (const std::string& path : archives) protect_archive(output, path, results);
}

bool replaces_table(const io::OutputFile& output, const Arguments& arguments) {
  return !output.is_direct() && output.is_same_file(table_path(arguments));
}

void protect_dropped_rows(const io::OutputFile& output, const Arguments& arguments,
                          const TableInputs& inputs) {
  const std::int64_t dropped = inputs.kept ? inputs.kept->view.size() - inputs.rows : 0;
  if (arguments.overwrite || dropped == 0 || !replaces_table(output, arguments)) return;
  refuse_output(output, "it is the input table, and would lose the " + rows_text(dropped) +
                            " that --where leaves out");
}

}  // namespace cuexpr::cli
