// Times distributed products on the CPUs beside PETSc, if it was found, with one thread a rank. A
// matrix NAME.npz that has a prolongator NAME.b.npz beside it gets the Galerkin product.

#include <malloc.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <map>
#include <optional>
#include <regex>
#include <stdexcept>

#include <fmt/format.h>
#include <CLI/CLI.hpp>

#include <sparsa/prepared.hpp>

#include "mpi/contender.hpp"
#include "support/program.hpp"
#include "support/table.hpp"

namespace sparsa::bench {
namespace {

namespace fs = std::filesystem;
using Matrix = mpi::Csr<double>;

struct Options {
  std::vector<fs::path> files;
  std::string only = ".*";
  std::string methods = ".*";
};

double largest(const mpi::Communicator& ranks, double own) {
  return std::ranges::max(ranks.from_each(own));
}

/// The slowest rank's milliseconds for one run.
double time_of(const Task& task, const Contender& contender) {
  const int batch = task.operation == Operation::vector_product ? 10 : 1;
  task.a.communicator().check();
  const double start = MPI_Wtime();
  for (int call = 0; call < batch; ++call) contender.run();
  return largest(task.a.communicator(), (MPI_Wtime() - start) * 1e3 / batch);
}

double median_time(const Task& task, const Contender& contender) {
  std::vector<double> samples;
  for (double total = 0; samples.size() < 3 || (total < 20 && samples.size() < 101);) {
    total += samples.emplace_back(time_of(task, contender));
  }
  std::ranges::sort(samples);
  return samples[samples.size() / 2];
}

std::vector<double> elements_of(const mpi::Vector<double>& y) {
  return {y.local().data(), y.local().data() + y.local().size()};
}

Contender our_contender(const Task& task) {
  if (task.operation == Operation::vector_product) {
    const auto y = std::make_shared<mpi::Vector<double>>();
    const auto answer = [y] { return elements_of(*y); };
    if (!task.is_planned) return {[=] { multiply(1, task.a, task.x, 0, *y); }, answer};
    const mpi::PreparedView<double> prepared = prepare(task.a);
    return {[=] { multiply(1, prepared, task.x, 0, *y); }, answer};
  }
  const bool is_galerkin = task.operation == Operation::galerkin_product;
  const auto c = std::make_shared<Matrix>();
  const auto answer = [=] { return elements_of(*c * task.x); };
  if (task.is_planned) {
    const auto plan = is_galerkin ? plan_galerkin(task.a, task.b) : plan_product(task.a, task.b);
    return {[=] { plan.multiply(task.a, task.b, *c); }, answer};
  }
  const auto run = [=] {
    *c = {};
    *c = is_galerkin ? galerkin_product(task.a, task.b) : task.a * task.b;
  };
  return {run, answer};
}

/// The product with a vector that is left when no message is sent.
Contender kernel_alone(const Task& task) {
  const auto a = task.a.local();
  const auto x = std::make_shared<Vector<double>>(a.cols(), 1.0);
  const auto y = std::make_shared<Vector<double>>(a.rows());
  if (!task.is_planned) return {[=] { multiply(1, a, *x, 0, *y); }, {}};
  const auto prepared = std::make_shared<Prepared<double>>(prepare(a));
  return {[=] { multiply(1, *prepared, *x, 0, *y); }, {}};
}

/// The bytes, messages and memory are those of the rank that has most.
struct Ours {
  explicit Ours(const Task& task) {
    const mpi::Communicator& ranks = task.a.communicator();
    const Contender contender = our_contender(task);
    contender.run();
    Device::cpu().reset_peak_memory();
    const mpi::Traffic before = ranks.traffic();
    contender.run();
    bytes = largest(ranks, ranks.traffic().bytes - before.bytes);
    messages = largest(ranks, ranks.traffic().messages - before.messages);
    memory = largest(ranks, Device::cpu().memory_usage().peak);
    time = median_time(task, contender);
    answer = contender.answer();
    if (task.operation == Operation::vector_product) kernel = median_time(task, kernel_alone(task));
  }

  double bytes;
  double messages;
  double memory;
  double time;
  double kernel = NAN;
  std::vector<double> answer;
};

void check_answer(const mpi::Communicator& ranks, const std::vector<double>& ours,
                  const std::vector<double>& theirs, const std::string& method) {
  const Vector<double> expected(theirs);
  if (largest(ranks, norm(Vector<double>(ours) - expected)) <=
      1e-11 * largest(ranks, norm(expected)))
    return;
  throw std::runtime_error("the result differs from that of PETSc's " + method);
}

struct Best {
  double time = NAN;
  std::string method;
};

/// Each method runs once. Those that come near the quickest so far are then timed.
Best petsc_best(const Task& task, const Ours& ours, const Options& options) {
  Best best;
  if constexpr (SPARSA_HAS_PETSC) {
    for (const Method& method : petsc_methods(task)) {
      if (!std::regex_match(method.name, std::regex(options.methods))) continue;
      const Contender contender = method.set_up();
      if (task.is_planned) contender.run();
      const double first = time_of(task, contender);
      check_answer(task.a.communicator(), ours.answer, contender.answer(), method.name);
      if (first > 1.5 * best.time && first > 1) continue;
      const double time = median_time(task, contender);
      if (!(time >= best.time)) best = {time, method.name};
    }
  }
  return best;
}

class Benchmark {
 public:
  explicit Benchmark(Options options) : options_(std::move(options)) {
    if (ranks_.rank() != 0) return;
    table_.emplace(
        fmt::format("Double, {} ranks on {}", ranks_.size(), Device::cpu().model()),
        std::vector<std::string>{"matrix", "operation", "ratio", "sparsa ms", "kernel ms",
                                 "PETSc ms", "its method", "kB sent", "messages", "peak MB"});
  }

  void run() {
    for (const fs::path& file : options_.files) measure(file);
    if (!table_) return;
    const Table means("Geometric means", {"operation", "ratio", "worst ratio"});
    for (const auto& [operation, ratios] : ratios_) {
      means.row({operation, figure(geometric_mean(ratios)), figure(std::ranges::min(ratios))});
    }
  }

 private:
  void measure(const fs::path& file) {
    mpi::MatrixFile opened(ranks_, file);
    // Debian's PETSc is built for one kind of number.
    if (opened.header().field == Field::complex || file.stem().extension() == ".b") return;
    const auto a = opened.read<Matrix>();
    const fs::path prolongator = fs::path(file).replace_extension(".b.npz");
    if (fs::exists(prolongator)) {
      auto p = mpi::read<Matrix>(ranks_, prolongator);
      p = redistribute(p, a.row_parts(), p.col_parts());
      return race(file, "P^T*A*P", Operation::galerkin_product, a, p);
    }
    race(file, "A*x", Operation::vector_product, a, a);
    race(file, "A*A", Operation::product, a,
         a.rows() == a.cols() ? a.clone() : to_csr(a.transpose()));
  }

  void race(const fs::path& file, const std::string& formula, Operation operation, const Matrix& a,
            const Matrix& b) {
    mpi::Vector<double> x(b.col_parts());
    for (std::int64_t i = 0; i < x.local().size(); ++i) x.local().data()[i] = 2 + std::sin(i);
    for (const bool is_planned : {false, true}) {
      const char* const set_up = operation == Operation::vector_product ? " prepared" : " planned";
      const std::string name = formula + (is_planned ? set_up : "");
      if (!std::regex_match(name, std::regex(options_.only))) continue;
      const Task task{operation, is_planned, a, b, x};
      const Ours ours(task);
      const Best petsc = petsc_best(task, ours, options_);
      if (!table_) continue;
      table_->row({matrix_name(file), name,
                   figure(ratios_[name].emplace_back(petsc.time / ours.time)), figure(ours.time),
                   figure(ours.kernel), figure(petsc.time), petsc.method, figure(ours.bytes / 1e3),
                   fmt::to_string(ours.messages), figure(ours.memory / 1e6)});
    }
  }

  Options options_;
  mpi::Communicator ranks_{MPI_COMM_WORLD};
  std::optional<Table> table_;  // On the first rank.
  std::map<std::string, std::vector<double>> ratios_;
};

int run(int argc, char** argv) {
  CLI::App app("Times distributed products beside PETSc; start it with mpirun");
  Options options;
  app.add_option("matrices", options.files)->required()->check(CLI::ExistingFile);
  app.add_option("--only", options.only, "A regular expression for whole names of operations");
  app.add_option("--methods", options.methods, "The same for PETSc's formats and algorithms");
  CLI11_PARSE(app, argc, argv);

  // sparsa reuses the memory that it frees. This lets PETSc, which calls malloc, do so too.
  mallopt(M_MMAP_MAX, 0);
  mallopt(M_TRIM_THRESHOLD, -1);
  const mpi::Session session;
  set_cpu_threads(1);
  Benchmark(options).run();
  return 0;
}

}  // namespace
}  // namespace sparsa::bench

int main(int argc, char** argv) {
  return sparsa::bench::exit_status(sparsa::bench::run, argc, argv);
}
