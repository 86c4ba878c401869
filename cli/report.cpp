#include "report.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

namespace sparsa::cli {
namespace {

using Json = nlohmann::ordered_json;

Json json_of(const Record& record);

Json json_of(const std::vector<Record>& records) {
  Json list = Json::array();
  for (const Record& record : records) list.push_back(json_of(record));
  return list;
}

Json json_of(const auto& scalar) { return scalar; }

Json json_of(const Record& record) {
  Json object = Json::object();
  for (const Datum& datum : record) {
    object[datum.key] = std::visit([](const auto& value) { return json_of(value); }, datum.value);
  }
  return object;
}

bool is_stdout(const std::filesystem::path& path) {
  if (path == "/dev/stdout") return true;  // Under mpirun it seems a terminal, wherever it leads.
  struct stat file{};
  struct stat out{};
  return stat(path.c_str(), &file) == 0 && fstat(STDOUT_FILENO, &out) == 0 &&
         file.st_dev == out.st_dev && file.st_ino == out.st_ino && !S_ISCHR(out.st_mode);
}

}  // namespace

void Report::add(std::string label, std::string text, const Record& data) {
  lines_.emplace_back(std::move(label), std::move(text));
  add(data);
}

void Report::add(const Record& data) { data_.insert(data_.end(), data.begin(), data.end()); }

void Report::add_shape(std::string label, std::int64_t rows, std::int64_t cols, std::int64_t nnz) {
  add(std::move(label), describe_matrix(rows, cols, nnz),
      {{"rows", rows}, {"cols", cols}, {"nnz", nnz}});
}

void Report::add_type(ValueType type) {
  add("type", name(type), {{"type", std::string(name(type))}});
}

void Report::add_output(const std::filesystem::path& path) {
  if (path.empty()) return;
  add("written to", path, {{"output", path.string()}});
  stdout_is_taken_ = is_stdout(path);
}

void Report::print(const Settings& settings) const {
  std::FILE* const stream = stdout_is_taken_ ? stderr : stdout;
  if (settings.json) {
    // A file's name need not be UTF-8.
    fmt::print(stream, "{}\n", json_of(data_).dump(-1, ' ', false, Json::error_handler_t::replace));
    return;
  }
  std::size_t width = 0;
  for (const auto& [label, text] : lines_) width = std::max(width, label.size());
  for (const auto& [label, text] : lines_) fmt::print(stream, "{:<{}}  {}\n", label, width, text);
}

Report written_matrix(const std::filesystem::path& path, std::int64_t rows, std::int64_t cols,
                      std::int64_t nnz) {
  Report report;
  report.add_shape("matrix", rows, cols, nnz);
  report.add_output(path);
  return report;
}

std::string with_commas(std::int64_t count) { return fmt::to_string(fmt::group_digits(count)); }

std::string counted(std::int64_t count, const char* one, const char* many) {
  return fmt::format("{} {}", with_commas(count), count == 1 ? one : many);
}

std::string describe_matrix(std::int64_t rows, std::int64_t cols, std::int64_t nnz) {
  return fmt::format("{} x {}, {}", with_commas(rows), with_commas(cols),
                     counted(nnz, "entry", "entries"));
}

}  // namespace sparsa::cli
