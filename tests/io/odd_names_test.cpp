// A file's own names for its columns and arrays may be empty, long, or full of control characters.
#include <tuple>
#include <vector>

#include "cli/arrays/formats/npz.hpp"
#include "cli/tables/reading/table.hpp"
#include "io/scratch_folder.hpp"

namespace cuexpr::testing {
namespace {

io::TableColumns read_column(const std::string& text, const std::string& name) {
  const ScratchFolder folder;
  folder.write("t.csv", text);
  return io::Table{folder.path("t.csv"), {}, {"x", name}}.read({name}, [](double) {});
}

TEST_CASE("an unnamed column that the rows leave out has only missing values") {
  const io::TableColumns table = read_column("x,y,\n1,2\n3,4\n", "");
  const std::optional<io::HostArray>& missing = table.columns.at(0).missing;
  CHECK((missing && io::bytes_in(missing->view) == "\1\1"));
}

TEST_CASE("an error shows a table's control characters as escapes") {
  using doctest::Contains;
  CHECK_THROWS_WITH(read_column("x,a\033b\n1,2\n", "ab"), Contains("did you mean `a\\x1bb`?"));
  CHECK_THROWS_WITH(read_column("x,a\177\n1,2\n", "z"), Contains("has 'x', 'a\\x7f'"));
  CHECK_THROWS_WITH(read_column("x,\a\n1,\u009bm\u00a3\n", "\a"),
                    Contains("'\\x9bm\u00a3' on line 2, column 2 ('\\x07')"));
}

TEST_CASE("no array's name becomes a path inside an archive") {
  const ScratchFolder folder;
  io::OutputFile file{folder.path("a.npz")};
  io::NpzWriter writer{file};
  const std::vector<double> values{1};
  for (const std::string& name : Names{"../../e", "/e", "km/h", "..\\e", "C:e", {"e\0f", 3}}) {
    CHECK_THROWS_WITH(writer.add(name, values), doctest::Contains("would be a path"));
  }
  for (const char* name : {"..", "ratio 1:2", "v1.2"}) CHECK_NOTHROW(writer.add(name, values));
}

TEST_CASE("an error lists an archive's keys escaped and cut short") {
  const ScratchFolder folder;
  const std::string path = folder.path("a.npz");
  const std::vector<double> values{1};
  io::OutputFile file{path};
  io::NpzWriter writer{file};
  writer.add("\033[2J", values);
  writer.add(std::string(900, 'k'), values);
  writer.finish();
  file.commit();
  const std::string list = "it holds '\\x1b[2J', '" + std::string(40, 'k') + "...'";
  CHECK_THROWS_WITH(std::ignore = io::NpzReader{path}.read("x"), doctest::Contains(list.c_str()));
}

}  // namespace
}  // namespace cuexpr::testing
