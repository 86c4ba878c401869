#include <sparsa/mpi/solvers.hpp>

#include <fmt/format.h>

#include <sparsa/error.hpp>
#include <sparsa/toolbox/select.hpp>

#include "core/instantiate.hpp"

namespace sparsa::mpi {

template <Value T, Index I>
sparsa::Csr<T, I> block_jacobi(const Csr<T, I>& a, int block_size) {
  detail::check_same_parts(a.row_parts(), a.col_parts(), "the rows and columns of A");
  return a.communicator().together([&] {
    const Window own = a.columns().own;
    try {
      return sparsa::block_jacobi(slice_cols(a.local(), own.first, own.last), block_size);
    } catch (const InvalidArgument& error) {
      const std::int64_t before = a.row_parts().own().first;
      if (before == 0) throw;
      throw InvalidArgument(
          fmt::format("{}, not counting the {} rows of lower ranks", error.what(), before));
    }
  });
}

#define SPARSA_INSTANTIATE(T, I) template sparsa::Csr<T, I> block_jacobi(const Csr<T, I>&, int);
SPARSA_FOR_EACH_VALUE_AND_INDEX(SPARSA_INSTANTIATE)

}  // namespace sparsa::mpi
