// Every operation of the C++ interface, ready to be timed on one matrix.
#pragma once

#include <cstddef>
#include <functional>
#include <string>

#include <sparsa/compressed.hpp>

namespace sparsa::bench {

struct Operation {
  std::string name;
  std::function<void()> run;
  std::function<std::size_t()> least_bytes;  ///< Its operands and its result, once each.
};

/// Calls `visit` with each operation in turn. `a` is square, and stays alive.
void for_each_operation(const Csr<double>& a, const std::function<void(const Operation&)>& visit);

}  // namespace sparsa::bench
