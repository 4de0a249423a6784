#pragma once

#include <doctest/doctest.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <set>
#include <sstream>
#include <string>
#include <string_view>

namespace cuexpr::testing {

using Names = std::set<std::string>;

/// A new, empty folder that is removed with everything in it.
class ScratchFolder {
 public:
  ScratchFolder() : folder_(std::filesystem::temp_directory_path() / "cuexpr-test-XXXXXX") {
    REQUIRE(mkdtemp(folder_.data()) != nullptr);
  }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(folder_, ignored);
  }

  [[nodiscard]] std::string path(const std::string& name) const { return folder_ + '/' + name; }

  void write(const std::string& name, std::string_view contents) const {
    std::ofstream{path(name)} << contents;
  }

  [[nodiscard]] std::string read(const std::string& name) const {
    std::ostringstream contents;
    contents << std::ifstream{path(name)}.rdbuf();
    return contents.str();
  }

  [[nodiscard]] Names names() const {
    Names names;
    for (const auto& entry : std::filesystem::directory_iterator{folder_}) {
      names.insert(entry.path().filename());
    }
    return names;
  }

 private:
  std::string folder_;
};

}  // namespace cuexpr::testing
