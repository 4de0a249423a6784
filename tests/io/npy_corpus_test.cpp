// Files written by NumPy, against an index of what NumPy reads from them.
#include "cli/arrays/formats/npy.hpp"

#include <doctest/doctest.h>
#include <cuexpr/formula.hpp>

#include <cmath>
#include <fstream>
#include <sstream>
#include <string>
#include <vector>

#include "cli/arrays/formats/npz.hpp"
#include "io/errors.hpp"
#include "support/corpus.hpp"

namespace cuexpr::testing {
namespace {

enum Column { File, Member, Version, DataOffset, Type, Axes, FortranOrder, Values };

std::vector<std::string> fields_of(const std::string& text, char separator) {
  std::istringstream stream{text};
  std::vector<std::string> fields;
  for (std::string field; std::getline(stream, field, separator);) fields.push_back(field);
  return fields;
}

// From "<f4" to "float32".
std::string type_name(const std::string& code) {
  const char* kind = code[1] == 'f' ? "float" : code[1] == 'i' ? "int" : "uint";
  return kind + std::to_string(8 * std::stoi(code.substr(2)));
}

void check_values(const ArrayView& array, const std::string& list) {
  std::vector<double> values(static_cast<std::size_t>(array.size()));
  Formula{"float64(x)"}.evaluate({{"x", array}},
                                 ArrayView{values.data(), array.shape(), Place::Host});

  const std::vector<std::string> expected = fields_of(list.substr(1, list.size() - 2), ',');
  REQUIRE(values.size() == expected.size());
  for (std::size_t i = 0; i < values.size(); ++i) {
    const double wanted = std::stod(expected[i]);
    CHECK((values[i] == wanted || (std::isnan(values[i]) && std::isnan(wanted))));
  }
}

TEST_CASE("the corpus's files read as its index says" * doctest::test_suite("corpus")) {
  const auto corpus = corpus_or_skip();
  if (!corpus) return;
  std::ifstream index{*corpus / "npy/INDEX.tsv"};
  std::string line;
  REQUIRE(std::getline(index, line).good());

  int files_read = 0;
  while (std::getline(index, line)) {
    CAPTURE(line);
    const std::vector<std::string> entry = fields_of(line, '\t');
    const std::string path = *corpus / "npy" / entry.at(File);
    const auto read = [&] {
      const std::string& member = entry.at(Member);
      return member.empty() ? io::read_npy(path)
                            : io::NpzReader{path}.read(member.substr(0, member.rfind(".npy")));
    };
    if (entry.at(Type).starts_with('[')) {
      check_file_error(path, "structured", read);
      continue;
    }
    const io::HostArray array = read();
    CHECK(std::string{name_of(array.view.dtype())} == type_name(entry.at(Type)));
    CHECK(shape_text(array.view.shape()) == entry.at(Axes));
    check_values(array.view, entry.at(Values));
    ++files_read;
  }
  CHECK(files_read > 80);
}

}  // namespace
}  // namespace cuexpr::testing
