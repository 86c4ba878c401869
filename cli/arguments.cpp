#include "arguments.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <iostream>
#include <span>

#include <fmt/format.h>
#include <CLI/CLI.hpp>

namespace sparsa::cli {
namespace {

// Each list is in the order of its enum.
constexpr std::array type_names{"f32", "f64", "c64", "c128"};
constexpr std::array op_names{"n", "t", "h"};
constexpr std::array method_names{"cg", "gmres", "bicgstab", "lsqr"};
constexpr std::array preconditioner_names{"none", "jacobi", "block-jacobi"};
constexpr std::array which_names{"largest", "smallest"};
constexpr std::array kind_names{"stencil5", "stencil7", "stencil27", "fem", "random", "powerlaw"};

constexpr const char* file_help = R"(Files:
  .mtx .mtx.gz .mtx.bz2 .mtx.xz .mtx.zst   Matrix Market, sparse or dense
  .tar.gz                                  a SuiteSparse archive
  .npz                                     a SciPy sparse matrix
  .npy                                     a NumPy array
  -                                        standard input or output
)";

constexpr const char* drop_zeros_help = "Store no exact zeros; a dense result becomes sparse";

constexpr const char* kind_help = R"(Kinds:
  stencil5    the 5-point Laplacian on SIZE x SIZE points
  stencil7    the 7-point Laplacian on SIZE x SIZE x SIZE points
  stencil27   the 27-point Laplacian on SIZE x SIZE x SIZE points
  fem         a cube of finite elements, SIZE nodes a side, in dense blocks; positive definite
  random      a graph of SIZE vertices whose edges are spread evenly
  powerlaw    a graph of SIZE vertices, a few of which have very many edges
)";

template <class Enum, class Target>
CLI::Option* add_choice(CLI::App& command, const char* flag, Target& target,
                        std::span<const char* const> names, const char* help) {
  const auto set = [&target, names](const std::string& word) {
    target = static_cast<Enum>(std::ranges::find(names, word) - names.begin());
  };
  const std::vector<std::string> words(names.begin(), names.end());
  return command.add_option_function<std::string>(flag, set, help)
      ->check(CLI::IsMember(words).description(""))
      ->type_name(fmt::format("{}", fmt::join(words, "|")));
}

template <class Target>
CLI::Option* add_number(CLI::App& command, const char* flag, Target& target, std::int64_t least,
                        std::int64_t most, const char* help) {
  // CLI11's own conversion would take 010 for octal.
  const auto set = [&target, flag, least, most](const std::string& word) {
    std::int64_t number = least - 1;
    const char* const last = word.data() + word.size();
    if (std::from_chars(word.data(), last, number).ptr != last || number < least || number > most) {
      throw CLI::ValidationError(
          flag, fmt::format("{} is not a whole number from {} to {}", word, least, most));
    }
    target = number;
  };
  return command.add_option_function<std::string>(flag, set, help)->type_name("N");
}

void add_tolerance(CLI::App& command, std::optional<double>& target, const char* help) {
  const auto set = [&target](const std::string& word) {
    double number = -1;
    const char* const last = word.data() + word.size();
    const bool is_number = std::from_chars(word.data(), last, number).ptr == last;
    if (!is_number || std::isnan(number) || number < 0 || number > 1) {
      throw CLI::ValidationError("--rtol", word + " is not a number from 0 to 1");
    }
    target = number;
  };
  command.add_option_function<std::string>("--rtol", set, help)->type_name("R");
}

CLI::Option* add_file(CLI::App& command, const char* flag, std::filesystem::path& target,
                      const char* for_dash, const char* help) {
  const auto set = [&target, flag, for_dash](const std::string& word) {
    if (word.empty()) throw CLI::ValidationError(flag, "the file name is empty");
    target = word == "-" ? for_dash : word;
  };
  return command.add_option_function<std::string>(flag, set, help)->type_name("FILE");
}

CLI::Option* add_input(CLI::App& command, const char* flag, std::filesystem::path& target,
                       const char* help) {
  return add_file(command, flag, target, "/dev/stdin", help);
}

CLI::Option* add_output(CLI::App& command, const char* flag, std::filesystem::path& target) {
  return add_file(command, flag, target, "/dev/stdout",
                  "Where to write it; the extension names the format");
}

std::string check_device(const std::string& word) {
  const bool numbered = word.starts_with("gpu:") && word.size() > 4 && word.size() < 10 &&
                        word.find_first_not_of("0123456789", 4) == std::string::npos;
  const bool known = numbered || word == "auto" || word == "cpu" || word == "gpu";
  return known ? "" : word + " is none of auto, cpu, gpu and gpu:N";
}

void add_settings(CLI::App& command, Settings& settings) {
  command.add_option("--device", settings.device, "Where to compute; auto takes the quickest")
      ->check(check_device)
      ->type_name("auto|cpu|gpu|gpu:N");
  add_choice<ValueType>(command, "--type", settings.type, type_names,
                        "The value type (default: f64, or c128 for a complex file)");
  add_number(command, "--threads", settings.threads, 1, 4096,
             "CPU threads (default: OMP_NUM_THREADS, or all)");
  command
      .add_option("--gpu-memory", settings.gpu_memory,
                  "The most GPU memory to take, such as 8GB (default: all that is free)")
      ->transform(CLI::AsSizeValue(true).description(""))
      ->type_name("SIZE");
  command.add_flag("--json", settings.json, "Print the result as JSON");
}

void add_flags(CLI::App& command, Multiply& job) {
  add_input(command, "A", job.a, "The left factor")->required();
  add_input(command, "B", job.b, "The right factor, sparse or dense (default: A)");
  add_output(command, "-o,--output", job.output);
  add_choice<Op>(command, "--op-a", job.op_a, op_names, "A as it is, transposed or adjoint");
  add_choice<Op>(command, "--op-b", job.op_b, op_names, "B as it is, transposed or adjoint");
  add_number(command, "--repeat", job.repeat, 1, 1'000'000,
             "Report the median time of N products, after one warm-up");
  command.add_flag("--drop-zeros", job.drop_zeros, drop_zeros_help);
}

void add_flags(CLI::App& command, Info& job) {
  add_input(command, "FILE", job.file, "The matrix")->required();
}

void add_flags(CLI::App& command, Convert& job) {
  add_input(command, "IN", job.input, "The matrix")->required();
  add_output(command, "OUT", job.output)->required();
  command.add_flag("--drop-zeros", job.drop_zeros, drop_zeros_help);
}

void add_flags(CLI::App& command, Print& job) {
  add_input(command, "FILE", job.file, "The matrix")->required();
}

void add_flags(CLI::App& command, Generate& job) {
  add_choice<Generate::Kind>(command, "KIND", job.kind, kind_names, "See below")->required();
  add_number(command, "SIZE", job.size, 1, INT64_MAX, "Points a side, or vertices")->required();
  add_output(command, "-o,--output", job.output)->required();
  add_number(command, "--unknowns", job.unknowns, 1, 1024, "Unknowns a node, for fem (default: 3)");
  add_number(command, "--degree", job.degree, 1, INT32_MAX,
             "Edges a vertex, for graphs (default: 8)");
  add_number(command, "--seed", job.seed, 0, INT64_MAX, "Chooses the random numbers (default: 1)");
}

void add_flags(CLI::App& /*command*/, Devices& /*job*/) {}

void add_flags(CLI::App& command, Solve& job) {
  add_input(command, "A", job.a, "The matrix")->required();
  add_input(command, "b", job.b, "The right-hand side (default: all ones)");
  add_output(command, "-o,--output", job.output);
  add_choice<SolveMethod>(command, "--method", job.method, method_names,
                          "The method (default: chosen from the matrix)");
  add_tolerance(command, job.rtol, "The goal for |b - Ax| / |b| (default: 1e-8; 1e-5 in f32, c64)");
  add_number(command, "--max-iterations", job.max_iterations, 0, INT64_MAX,
             "When a method gives up (default: 10 an unknown, from 1,000 to 100,000)");
  add_choice<Solve::Preconditioner>(command, "--preconditioner", job.preconditioner,
                                    preconditioner_names, "Default: jacobi, if the diagonal suits");
  add_number(command, "--block-size", job.block_size, 1, largest_jacobi_block,
             "Rows of a block, for block-jacobi (default: 6)");
  add_number(command, "--restart", job.restart, 1, 10'000,
             "Iterations between restarts, for gmres (default: 30)");
  add_number(command, "--repeat", job.repeat, 1, 1'000'000,
             "Report the median time of N solves, after one warm-up");
}

void add_flags(CLI::App& command, Eigs& job) {
  add_input(command, "A", job.a, "A symmetric or Hermitian matrix")->required();
  add_output(command, "-o,--output", job.output)
      ->description("Where to write the eigenvectors, as columns");
  add_number(command, "-k", job.count, 1, 1000, "How many eigenpairs (default: 6)");
  add_choice<Which>(command, "--which", job.which, which_names,
                    "Which end, by algebraic value (default: largest)");
  add_tolerance(command, job.rtol,
                "The goal for each residual over |A| (default: 1e-10; 1e-5 in f32, c64)");
  add_number(command, "--max-iterations", job.max_iterations, 0, INT64_MAX,
             "When to give up (default: 10 a row, from 10,000 to 100,000)");
}

void add_flags(CLI::App& command, Spy& job) {
  add_input(command, "A", job.a, "The matrix")->required();
  add_output(command, "-o,--output", job.output)->description("Where to write a PNG picture");
  add_number(command, "--size", job.size, 8, 8192,
             "The longer side (default: 800 pixels, or 72 characters)");
}

template <class Job>
void add_command(CLI::App& app, Arguments& arguments, const char* name, const char* purpose,
                 const char* example, const std::string& notes = file_help) {
  CLI::App& command = *app.add_subcommand(name, purpose);
  const auto job = std::make_shared<Job>();
  add_flags(command, *job);
  add_settings(command, arguments.settings);
  command.footer(fmt::format("{}{}Example:\n  {} {}", notes, notes.empty() ? "" : "\n",
                             app.get_name(), example));
  command.callback([&arguments, job] { arguments.command = *job; });
}

void add_distributed_commands(CLI::App& app, Arguments& arguments) {
  add_command<Multiply>(app, arguments, "multiply", "Multiply two matrices, or square one",
                        "multiply A.mtx B.mtx --op-a t -o C.mtx.gz");
  add_command<Solve>(app, arguments, "solve", "Solve A x = b, or its least-squares problem",
                     "solve A.mtx b.npy --rtol 1e-10 -o x.npy");
}

void add_other_commands(CLI::App& app, Arguments& arguments) {
  add_command<Eigs>(app, arguments, "eigs", "Find a few eigenpairs of a Hermitian matrix",
                    "eigs A.mtx -k 4 --which smallest -o vectors.npy");
  add_command<Spy>(app, arguments, "spy", "Draw where the entries are", "spy A.mtx -o A.png");
  add_command<Info>(app, arguments, "info", "Show shape, row lengths, symmetry, blocks and norm",
                    "info A.mtx --json");
  add_command<Convert>(app, arguments, "convert", "Write a matrix in another file format",
                       "convert bcsstk16.tar.gz bcsstk16.npz");
  add_command<Print>(app, arguments, "print",
                     "Show a small matrix in full, or the corners of a large one", "print A.mtx");
  add_command<Generate>(app, arguments, "generate", "Make a test matrix",
                        "generate fem 30 -o A.mtx", kind_help);
  add_command<Devices>(app, arguments, "devices", "List the devices, or say why there is no GPU",
                       "devices --json", "");
}

/// CLI11 would call a misspelt command a missing one.
std::string usage_error(const CLI::App& app, const CLI::Error& error) {
  if (!app.get_subcommands().empty()) {
    return fmt::format("sparsa: {}\nSee '{} {} --help'.\n", error.what(), app.get_name(),
                       app.get_subcommands().front()->get_name());
  }
  if (app.remaining().empty()) return fmt::format("sparsa: {}\n\n{}", error.what(), app.help());
  return fmt::format("sparsa: {} is not a command\nSee '{} --help'.\n", app.remaining().front(),
                     app.get_name());
}

}  // namespace

const char* name(ValueType type) { return type_names.at(static_cast<std::size_t>(type)); }

const char* name(Solve::Preconditioner preconditioner) {
  return preconditioner_names.at(static_cast<std::size_t>(preconditioner));
}

std::variant<Arguments, Exit> parse_arguments(int argc, const char* const* argv,
                                              const Processes& processes) {
  Arguments arguments;
  CLI::App app("Sparse linear algebra on GPUs and CPUs.",
               processes.is_distributed() ? "sparsa-mpi" : "sparsa");
  app.get_formatter()->column_width(32);
  app.get_formatter()->label("SUBCOMMAND", "COMMAND");
  app.group("Commands");
  app.set_version_flag("--version", "sparsa " SPARSA_VERSION);
  app.require_subcommand(1);
  app.footer(
      fmt::format("Example:\n  sparsa generate fem 30 -o A.mtx\n  {}{} multiply A.mtx -o C.mtx",
                  processes.is_distributed() ? "mpirun -n 4 " : "", app.get_name()));
  add_settings(app, arguments.settings);
  add_distributed_commands(app, arguments);
  if (!processes.is_distributed()) add_other_commands(app, arguments);
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    if (processes.speaks()) app.exit(request);
    return Exit::done;
  } catch (const CLI::ParseError& error) {
    if (processes.speaks()) std::cerr << usage_error(app, error);
    return Exit::bad_usage;
  }
  return arguments;
}

}  // namespace sparsa::cli
