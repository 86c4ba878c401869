#include "mpi/structure.hpp"

#include <string_view>

#include <fmt/format.h>

#include <sparsa/error.hpp>

#include "mpi/numbering.hpp"

namespace sparsa::mpi::detail {
namespace {

template <class T>
std::size_t hash_of(const T* data, std::int64_t count, Device device) {
  if (device.is_gpu()) return hash_of(Buffer<T>(data, count, device, {}).data(), count, {});
  return std::hash<std::string_view>()({reinterpret_cast<const char*>(data), count * sizeof(T)});
}

}  // namespace

template <Index I>
Structure<I>::Structure(const Partition& rows, Columns local_columns, std::int64_t local_nnz,
                        Device device)
    : shape{rows, local_columns.parts, rows.communicator().sum(local_nnz), device},
      columns(std::move(local_columns)) {}

template <Index I>
const Halo<I>& Structure<I>::halo(LocalPattern<I> a) {
  if (!halo_) halo_ = shape.rows.communicator().together([&] { return Halo<I>::of(a, columns); });
  return *halo_;
}

template <Index I>
const Bands<I>& Structure<I>::bands(LocalPattern<I> a) {
  if (!bands_) {
    bands_ = shape.rows.communicator().together([&] { return Bands<I>(a, columns, halo(a)); });
  }
  return *bands_;
}

template <Index I>
std::size_t Structure<I>::fingerprint(LocalPattern<I> a) {
  if (!fingerprint_) {
    const std::array arrays{hash_of(a.offsets, a.rows + 1, a.device),
                            hash_of(a.indices, a.nnz, a.device),
                            hash_of(columns.ghosts.data(), std::ssize(columns.ghosts), {})};
    fingerprint_ = hash_of(arrays.data(), arrays.size(), {});
  }
  return *fingerprint_;
}

template struct Structure<std::int32_t>;
template struct Structure<std::int64_t>;

void Fingerprint::check(const Fingerprint& other, const char* operand) const {
  if (hash_ == other.hash_ && rows_ == other.rows_ && cols_ == other.cols_) return;
  throw InvalidArgument(fmt::format(
      "{} has another pattern than the matrix that was analysed, or is spread differently",
      operand));
}

}  // namespace sparsa::mpi::detail
