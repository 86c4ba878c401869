// Between Reference and distributed operands. Every rank makes the same Reference, and checks its
// own rows. Cases use EXPECT alone, since a rank that returned early would leave the others
// waiting.
#pragma once

#include <cstdint>
#include <filesystem>
#include <vector>

#include <sparsa/mpi.hpp>

#include "support/compare.hpp"
#include "support/devices.hpp"
#include "support/generate.hpp"
#include "support/typed.hpp"

namespace sparsa::test {

const mpi::Communicator& world();

/// Random boundaries, so that some ranks have nothing.
mpi::Partition uneven(Generator& generator, std::int64_t size);

Reference rows_of(const Reference& a, mpi::Window rows);

template <Value T = double, Index I = std::int32_t>
mpi::Csr<T, I> spread(const Reference& a, const mpi::Partition& rows, const mpi::Partition& cols,
                      Device device) {
  return {cols, upload<T, std::int64_t>(rows_of(a, rows.own()), Device::cpu()), device};
}

template <Value T = double>
mpi::Csr<T> spread(const Reference& a, Device device) {
  return spread<T>(a, mpi::Partition::even(world(), a.rows), mpi::Partition::even(world(), a.cols),
                   device);
}

/// Of a full matrix.
template <Value T = double>
mpi::Dense<T> spread_dense(const Reference& x, const mpi::Partition& rows, Device device) {
  std::vector<T> elements;
  for (const Scalar value : rows_of(x, rows.own()).values) elements.push_back(narrow<T>(value));
  return {rows, Dense<T>(rows.own().size(), x.cols, Buffer<T>(elements, device))};
}

/// This rank's rows.
template <Value T, Index I>
Reference download(const mpi::Csr<T, I>& a) {
  return download(a.own_rows());
}

/// Full, with `cols` columns.
Reference from_elements(std::int64_t rows, std::int64_t cols, std::vector<Scalar> elements);

template <class Local>
Reference download(const mpi::Spread<Local>& x) {
  using T = typename Local::value_type;
  const auto own = Dense<T>(x.local(), Device::cpu(), Layout::row_major).to_vector();
  return from_elements(x.local().rows(), x.cols(), {own.begin(), own.end()});
}

/// Whether this rank has its rows of `expected`.
template <class Matrix>
testing::AssertionResult holds(const Matrix& a, const Reference& expected) {
  return same(download(a), rows_of(expected, a.row_parts().own()));
}

/// A folder that all ranks share, for as long as this lives.
class SharedFolder {
 public:
  SharedFolder();
  SharedFolder(const SharedFolder&) = delete;
  SharedFolder& operator=(const SharedFolder&) = delete;
  SharedFolder(SharedFolder&&) = delete;
  SharedFolder& operator=(SharedFolder&&) = delete;
  ~SharedFolder();

  std::filesystem::path operator/(const std::string& name) const { return path_ / name; }
  std::filesystem::path file(const std::string& name, const std::string& text) const;
  std::int64_t count() const;

 private:
  std::filesystem::path path_;
};

}  // namespace sparsa::test
