// Times operations on two sparse matrices beside cuSPARSE, from operands on the GPU to a sorted
// result there. Except in a plan, all analysis and allocation is on the clock.

#include <algorithm>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include <fmt/format.h>
#include <CLI/CLI.hpp>

#include "gpu/spgemm_rows.hpp"
#include "support/program.hpp"
#include "support/table.hpp"

namespace sparsa::bench {
namespace {

using Path = std::filesystem::path;

enum class Topic : std::uint8_t { products, plans, transposed, sums, blocks, galerkin };

/// What one table measures.
struct Job {
  Topic topic;
  bool with_peer;
  BlockSides sides;
};

struct Heading {
  std::string title;
  /// Those after the matrix and the entries of its result. Each "ratio" gets a geometric mean.
  std::vector<std::string> columns;
};

Heading heading(const Job& job) {
  switch (job.topic) {
    case Topic::products:
      return {"Sparse x sparse",
              {"sparsa ms", "cuSPARSE ms", "ratio", "floor ms", "sparsa MB", "cuSPARSE MB"}};
    case Topic::plans:
      return {"Plans",
              {"plan ms", "full product ms", "ratio", "cuSPARSE reuse ms", "ratio", "set-up ms",
               "cuSPARSE set-up ms", "plan MB", "cuSPARSE MB"}};
    case Topic::transposed:
      return {"A transposed left factor",
              {"owned ms", "borrowed ms", "not transposed ms", "ratio"}};
    case Topic::sums:
      return {"2 A + 3 (A, a row higher)", {"sparsa ms", "cuSPARSE ms", "ratio", "floor ms"}};
    case Topic::blocks:
      return {fmt::format("Blocks of {0} x {1} and {1} x {2}", job.sides[0], job.sides[1],
                          job.sides[2]),
              {"blocks ms", "scalars ms", "ratio", "plan ms", "floor ms"}};
    case Topic::galerkin:
      return {"Galerkin products",
              {"sparsa ms", "cuSPARSE ms", "ratio", "plan ms", "ratio", "set-up ms", "plan MB"}};
  }
  return {};
}

Path right_factor_of(const Path& file) {
  return file.parent_path() / (matrix_name(file) + ".b.npz");
}

template <Value T, Index I>
Figures measure(const Job& job, const Path& file) {
  const Device gpu = Device::gpu();
  const Csr<T, I> a = read<Csr<T, I>>(file).to(gpu);
  const Csr<T, I> b = exists(right_factor_of(file)) ? read<Csr<T, I>>(right_factor_of(file)).to(gpu)
                      : a.rows() == a.cols()        ? a.clone()
                                                    : to_csr(a.transpose());
  switch (job.topic) {
    case Topic::products:
      return product_row(a, b, job.with_peer);
    case Topic::plans:
      return plan_row(a, b, job.with_peer);
    case Topic::transposed:
      return transposed_row(a, b);
    case Topic::sums:
      return sum_row(a, job.with_peer);
    case Topic::blocks:
      return block_row(a, b, job.sides);
    case Topic::galerkin:
      return galerkin_row(a, b, job.with_peer);
  }
  return {};
}

/// A complex file stays complex.
template <Value T, Index I>
Figures measure_file(const Job& job, const Path& file) {
  return MatrixFile(file).header().field == Field::complex
             ? measure<std::complex<Real<T>>, I>(job, file)
             : measure<T, I>(job, file);
}

struct Types {
  const char* name;
  Figures (*measure)(const Job&, const Path&);
};

/// Returns whether every result was right.
bool print_table(const Job& job, Types types, const std::vector<Path>& files) {
  const auto [title, columns] = heading(job);
  std::vector<std::string> cells{"matrix", "entries of C"};
  cells.insert(cells.end(), columns.begin(), columns.end());
  const Table table(fmt::format("{}, {}, {}, on {}", title,
                                absolute(files.front()).parent_path().filename().string(),
                                types.name, Device::gpu().model()),
                    cells);
  std::vector<std::vector<double>> by_column(columns.size());
  bool right = true;
  for (const Path& file : files) {
    try {
      const Figures figures = types.measure(job, file);
      if (figures.empty()) continue;
      cells = {matrix_name(file), fmt::format("{:.0f}", figures[0])};
      for (std::size_t k = 0; k < columns.size(); ++k) {
        cells.push_back(figure(figures[k + 1]));
        by_column[k].push_back(figures[k + 1]);
      }
      table.row(cells);
    } catch (const std::exception& error) {
      table.row({matrix_name(file), fmt::format("FAILED: {}", error.what())});
      right = false;
    }
  }
  cells = {"geometric mean", ""};
  for (std::size_t k = 0; k < columns.size(); ++k) {
    cells.push_back(columns[k] == "ratio" ? figure(geometric_mean(by_column[k])) : "");
  }
  table.row(cells);
  return right;
}

/// The left factors among the inputs, by folder.
std::map<Path, std::vector<Path>> by_folder(const std::vector<Path>& inputs) {
  std::map<Path, std::vector<Path>> folders;
  for (const Path& file : inputs) {
    if (file != right_factor_of(file)) folders[file.parent_path()].push_back(file);
  }
  return folders;
}

BlockSides parse_sides(const std::string& word) {
  const std::vector<std::string> sides = CLI::detail::split(word, 'x');
  if (sides.size() != 3) throw std::invalid_argument(word + " is not three sides, as in 3x3x6");
  return {std::stoi(sides[0]), std::stoi(sides[1]), std::stoi(sides[2])};
}

int run(int argc, char** argv) {
  const std::map<std::string, Topic> all_topics{
      {"products", Topic::products}, {"plans", Topic::plans},   {"transposed", Topic::transposed},
      {"sums", Topic::sums},         {"blocks", Topic::blocks}, {"galerkin", Topic::galerkin}};
  const std::map<std::string, Types> all_types{
      {"f32", {"float", measure_file<float, std::int32_t>}},
      {"f64", {"double", measure_file<double, std::int32_t>}},
      {"c64", {"complex float", measure_file<std::complex<float>, std::int32_t>}},
      {"c128", {"complex double", measure_file<std::complex<double>, std::int32_t>}},
      {"i64", {"double with 64-bit indices", measure_file<double, std::int64_t>}}};

  CLI::App app(
      "Times operations on sparse A and B beside cuSPARSE, in a table for each folder. For "
      "NAME.npz, "
      "B is NAME.b.npz if that exists, or else A, transposed unless it is square.");
  std::vector<Path> files;
  std::vector<std::string> topics{"products"};
  std::vector<std::string> types{"f64"};
  std::vector<std::string> blocks{"2x2x2", "3x3x3", "6x6x6", "3x3x6"};
  bool alone = false;
  app.add_option("matrices", files)->required()->check(CLI::ExistingFile);
  app.add_option("--table", topics)
      ->delimiter(',')
      ->allow_extra_args(false)
      ->check(CLI::IsMember(all_topics));
  app.add_option("--type", types, "i64 is f64 with 64-bit indices")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->check(CLI::IsMember(all_types));
  app.add_option("--blocks", blocks,
                 "As 3x3x6: each entry becomes a block, 3 x 3 in A and 3 x 6 in B")
      ->delimiter(',')
      ->allow_extra_args(false);
  app.add_flag("--alone", alone, "Leave cuSPARSE out, which takes most of the time");
  CLI11_PARSE(app, argc, argv);

  std::vector<Job> jobs;
  for (const std::string& name : topics) {
    const Topic topic = all_topics.at(name);
    if (topic == Topic::blocks) {
      for (const std::string& word : blocks) jobs.push_back({topic, !alone, parse_sides(word)});
    } else {
      jobs.push_back({topic, !alone, {}});
    }
  }
  bool right = true;
  for (const Job& job : jobs) {
    for (const std::string& type : types) {
      for (const auto& [folder, group] : by_folder(files)) {
        right &= print_table(job, all_types.at(type), group);
      }
    }
  }
  return right ? 0 : 1;
}

}  // namespace
}  // namespace sparsa::bench

int main(int argc, char** argv) {
  return sparsa::bench::exit_status(sparsa::bench::run, argc, argv);
}
