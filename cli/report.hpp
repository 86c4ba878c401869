// What a command has to say, in two forms: lines for a person, and fields for `--json`.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "arguments.hpp"

namespace sparsa::cli {

struct Datum;
using Record = std::vector<Datum>;

struct Datum {
  std::string key;
  std::variant<bool, std::int64_t, double, std::string, std::vector<double>, std::vector<Record>>
      value;
};

class Report {
 public:
  /// A line of text under a label, and the same facts as data.
  void add(std::string label, std::string text, const Record& data = {});
  void add(const Record& data);

  void add_shape(std::string label, std::int64_t rows, std::int64_t cols, std::int64_t nnz);
  void add_type(ValueType type);

  /// Where the command has written a matrix; nowhere if the path is empty.
  void add_output(const std::filesystem::path& path);

  /// To stdout, unless the matrix has gone there.
  void print(const Settings& settings) const;

 private:
  std::vector<std::pair<std::string, std::string>> lines_;
  Record data_;
  bool stdout_is_taken_ = false;
};

/// All that a command which only writes a matrix has to say.
Report written_matrix(const std::filesystem::path& path, std::int64_t rows, std::int64_t cols,
                      std::int64_t nnz);

/// "1,234,567".
std::string with_commas(std::int64_t count);

/// "1 entry", "4,996 entries".
std::string counted(std::int64_t count, const char* one, const char* many);

/// "1,000 x 1,000, 4,996 entries".
std::string describe_matrix(std::int64_t rows, std::int64_t cols, std::int64_t nnz);

}  // namespace sparsa::cli
