#include "cli/arrays/formats/npy.hpp"

#include <doctest/doctest.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstdint>
#include <utility>

#include "io/errors.hpp"
#include "io/npy_bytes.hpp"
#include "io/scratch_folder.hpp"

namespace cuexpr::testing {
namespace {

const std::vector<std::pair<std::string, DType>> types{
    {"|b1", DType::Bool},    {"|i1", DType::Int8},    {"<i2", DType::Int16},
    {"<i4", DType::Int32},   {"<i8", DType::Int64},   {"|u1", DType::UInt8},
    {"<u2", DType::UInt16},  {"<u4", DType::UInt32},  {"<u8", DType::UInt64},
    {"<f2", DType::Float16}, {"<f4", DType::Float32}, {"<f8", DType::Float64},
};

io::HostArray read_bytes(const std::string& file) {
  const ScratchFolder folder;
  folder.write("a.npy", file);
  return io::read_npy(folder.path("a.npy"));
}

// The elements in C order.
std::string data_of(const io::HostArray& array) {
  const ArrayView& view = array.view;
  std::string data;
  for (std::int64_t element = 0; element < view.size(); ++element) {
    const auto* place = static_cast<const char*>(view.data());
    std::int64_t rest = element;
    for (std::size_t axis = view.shape().size(); axis-- > 0; rest /= view.shape()[axis]) {
      place += rest % view.shape()[axis] * view.strides()[axis];
    }
    data.append(place, size_of(view.dtype()));
  }
  return data;
}

std::string counting_bytes(std::size_t count) {
  std::string bytes;
  while (bytes.size() < count) bytes += static_cast<char>(bytes.size());
  return bytes;
}

std::string byte_swapped(std::string data, std::size_t size) {
  for (std::size_t i = 0; i < data.size(); i += size) std::reverse(&data[i], &data[i + size]);
  return data;
}

void check_refused(const std::string& file, const std::string& cause) {
  check_file_error("a.npy", cause, [&] { read_bytes(file); });
}

TEST_CASE("every type is read from every format version, without a copy") {
  for (const auto& type : types) {
    for (const char version : {'\1', '\2', '\3'}) {
      CAPTURE(type.first);
      const std::string data = counting_bytes(6 * size_of(type.second));
      const auto array = read_bytes(npy_bytes(npy_dictionary(type.first, "(2, 3)"), data, version));
      CHECK(array.view.dtype() == type.second);
      CHECK(array.view.shape() == Shape{2, 3});
      CHECK(data_of(array) == data);
      CHECK_FALSE(array.view.writable());  // the read-only mapping
    }
  }
}

TEST_CASE("big-endian and Fortran-order files give the same elements") {
  for (const auto& type : types) {
    CAPTURE(type.first);
    const std::size_t size = size_of(type.second);
    const std::string big_endian = '>' + type.first.substr(1);
    const std::string c_order = counting_bytes(24 * size);
    std::string fortran_order;
    for (std::size_t k = 0; k < 4; ++k) {
      for (std::size_t j = 0; j < 3; ++j) {
        for (std::size_t i = 0; i < 2; ++i) {
          fortran_order += c_order.substr((12 * i + 4 * j + k) * size, size);
        }
      }
    }
    const auto converted = [](const std::string& code, bool fortran, const std::string& data) {
      return data_of(read_bytes(npy_bytes(npy_dictionary(code, "(2, 3, 4)", fortran), data)));
    };
    CHECK(converted(big_endian, false, byte_swapped(c_order, size)) == c_order);
    CHECK(converted(type.first, true, fortran_order) == c_order);
    CHECK(converted(big_endian, true, byte_swapped(fortran_order, size)) == c_order);
  }
}

TEST_CASE("arrays without axes and without elements are read") {
  const auto single = read_bytes(npy_bytes(npy_dictionary(">i2", "()", true), "\1\2"));
  CHECK(single.view.shape().empty());
  CHECK(data_of(single) == "\2\1");
  CHECK(read_bytes(npy_bytes(npy_dictionary("<f8", "(0,)"), "")).view.shape() == Shape{0});
  const std::string wide = npy_dictionary(">f4", "(1000000000000, 3, 0)", true);
  CHECK(read_bytes(npy_bytes(wide, "")).view.size() == 0);
}

TEST_CASE("misaligned data is read where it is") {
  const std::string data = counting_bytes(16);
  const auto array = read_bytes(npy_bytes(npy_dictionary("<f8", "(2,)"), data, 1, 3));
  CHECK(reinterpret_cast<std::uintptr_t>(array.view.data()) % 8 == 3);
  CHECK(data_of(array) == data);
}

TEST_CASE("headers from other writers are understood") {
  for (const std::string dictionary : {
           R"({"shape":(1,2),"fortran_order":False,"descr":"<u2"})",
           "{ 'descr' : '=u2' ,\n'fortran_order' : False , 'shape' : ( 1 , 2 , ) }",
           "{'descr': 'u2', 'fortran_order': False, 'shape': (1L, 2L), }",
       }) {
    CAPTURE(dictionary);
    const auto array = read_bytes(npy_bytes(dictionary, "abcd"));
    CHECK(array.view.dtype() == DType::UInt16);
    CHECK(array.view.shape() == Shape{1, 2});
    CHECK(data_of(array) == "abcd");
  }
}

TEST_CASE("types that are not real numbers are refused by name") {
  const auto check = [](const std::string& code, const std::string& name) {
    check_refused(npy_bytes(npy_dictionary(code, "(0,)"), ""), name + " arrays are not supported");
  };
  check("|O", "object");
  check("<U5", "text");
  check("|S3", "text");
  check("<c32", "long complex");
  check("<f16", "long double");
  check("<M8[ns]", "datetime");
  check("g", "long double");
  check("object", "object");
  check_refused(npy_bytes("{'descr': [('a', '<i4')], 'fortran_order': False, 'shape': (0,)}", ""),
                "structured");
}

TEST_CASE("a file cut off at any byte is refused") {
  const std::string whole = npy_of<float>("<f4", "(2,)", {1, 2});
  check_refused("", "empty");
  for (std::size_t size = 1; size < whole.size(); ++size) {
    check_refused(whole.substr(0, size), "truncated");
  }
}

TEST_CASE("a shape that doesn't match the data is refused") {
  const auto check = [](const std::string& shape, const std::string& cause) {
    check_refused(npy_of<double>("<f8", shape, {1, 2}), cause);
  };
  check("(1,)", "take 8 bytes, but 16 follow");
  check("(1000000000000,)", "truncated");
  check("(-2,)", "not a list of lengths");
  check("(99999999999999999999,)", "too large");
  check("(2305843009213693954,)", "too large");  // its bytes wrap around to 16
  check("(0, 4294967296, 4294967296)", "too large");
  std::string axes;
  for (int i = 0; i < 32; ++i) axes += ", 1";
  check("(2" + axes + ")", "more than 32 dimensions");
}

TEST_CASE("a damaged header is refused") {
  check_refused("x,y\n1,2\n", "not in NumPy's .npy format");
  check_refused(npy_bytes(npy_dictionary("<f8", "(0,)"), "", 4), "version is 4.0");
  check_refused({"\x93NUMPY\2\0\xff\xff\xff\xff{}", 14}, "ends inside its header");
  const auto check = [](const std::string& dictionary, const std::string& cause) {
    check_refused(npy_bytes(dictionary, ""), cause);
  };
  check("", "expected '{'");
  check("{'descr", "expected a quoted name");
  check("{'descr': '\x1b[2J'}", "expected a quoted name");
  check("{'descr': '<i3'}", "unknown type '<i3'");
  check("{'descr': '<f8', 'shape': (0,)}", "'fortran_order' is missing");
  check("{'shape': (0,), 'shape': (0,)}", "'shape' appears twice");
  check("{'fortran_order': 1}", "expected True or False");
  check("{'strides': (8,)}", "unknown key 'strides'");
  check(npy_dictionary("<f8", "(0,)") + "x", "follows the closing");
}

TEST_CASE("only regular files are read") {
  const ScratchFolder folder;
  const auto check = [&](const std::string& name, const std::string& cause) {
    check_file_error(name, cause, [&] { io::read_npy(folder.path(name)); });
  };
  std::filesystem::create_directory(folder.path("folder.npy"));
  REQUIRE(mkfifo(folder.path("pipe.npy").c_str(), 0600) == 0);
  check("absent.npy", "No such file");
  check("folder.npy", "is a folder");
  check("pipe.npy", "not a regular file");
}

TEST_CASE("arrays are written in format version 1.0") {
  const ScratchFolder folder;
  const auto written = [&](DType dtype, const Shape& shape, const std::string& data) {
    io::OutputFile file{folder.path("a.npy")};
    io::write_npy(file, ArrayView{data.data(), dtype, shape, Place::Host});
    file.commit();
    return folder.read("a.npy");
  };
  for (const auto& type : types) {
    const std::string data = counting_bytes(6 * size_of(type.second));
    CHECK(written(type.second, {2, 3}, data) ==
          npy_bytes(npy_dictionary(type.first, "(2, 3)"), data));
  }
  CHECK(written(DType::Int16, {}, "ab") == npy_bytes(npy_dictionary("<i2", "()"), "ab"));
  CHECK(written(DType::Float64, {0}, "") == npy_bytes(npy_dictionary("<f8", "(0,)"), ""));
  CHECK_THROWS_WITH_AS(written(DType::BFloat16, {}, "ab"), "the .npy format has no bfloat16 type",
                       Error);
}

}  // namespace
}  // namespace cuexpr::testing
