// The command line as plain data. A new command is a struct here, its flags in arguments.cpp, and a
// `run` in commands/.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <variant>

#include <sparsa/solvers.hpp>

#include "processes.hpp"

namespace sparsa::cli {

enum class Exit : std::uint8_t { done = 0, failed = 1, bad_usage = 2, not_converged = 3 };

enum class ValueType : std::uint8_t { f32, f64, c64, c128 };
enum class Op : std::uint8_t { none, transpose, adjoint };

/// The flags that every command takes.
struct Settings {
  std::string device = "auto";
  std::optional<ValueType> type;
  std::optional<int> threads;
  std::optional<std::size_t> gpu_memory;  ///< In bytes.
  bool json = false;
};

struct Multiply {
  std::filesystem::path a;
  std::filesystem::path b;       ///< Empty for A itself.
  std::filesystem::path output;  ///< Empty for none.
  Op op_a = Op::none;
  Op op_b = Op::none;
  std::optional<int> repeat;
  bool drop_zeros = false;
};

struct Info {
  std::filesystem::path file;
};

struct Convert {
  std::filesystem::path input;
  std::filesystem::path output;
  bool drop_zeros = false;
};

struct Print {
  std::filesystem::path file;
};

struct Generate {
  enum class Kind : std::uint8_t { stencil5, stencil7, stencil27, fem, random, powerlaw };

  Kind kind = Kind::fem;
  std::int64_t size = 0;
  std::filesystem::path output;
  int unknowns = 3;
  int degree = 8;
  std::int64_t seed = 1;
};

struct Devices {};

struct Solve {
  enum class Preconditioner : std::uint8_t { none, jacobi, block_jacobi };

  std::filesystem::path a;
  std::filesystem::path b;  ///< Empty for all ones.
  std::filesystem::path output;
  std::optional<SolveMethod> method;
  std::optional<Preconditioner> preconditioner;
  std::optional<double> rtol;
  std::optional<std::int64_t> max_iterations;
  std::optional<int> restart;
  std::optional<int> repeat;
  int block_size = 6;
};

struct Eigs {
  std::filesystem::path a;
  std::filesystem::path output;
  std::optional<int> count;
  Which which = Which::largest;
  std::optional<double> rtol;
  std::optional<std::int64_t> max_iterations;
};

struct Spy {
  std::filesystem::path a;
  std::filesystem::path output;  ///< Empty for the terminal.
  std::optional<int> size;
};

struct Arguments {
  std::variant<Multiply, Info, Convert, Print, Generate, Devices, Solve, Eigs, Spy> command;
  Settings settings;
};

/// The arguments, or the exit status once help, the version or a usage error has been printed.
std::variant<Arguments, Exit> parse_arguments(int argc, const char* const* argv,
                                              const Processes& processes);

/// As `--type` spells it.
const char* name(ValueType type);
/// As `--preconditioner` does.
const char* name(Solve::Preconditioner preconditioner);

}  // namespace sparsa::cli
