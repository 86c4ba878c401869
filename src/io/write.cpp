// Brings a matrix to the host, and hands it to the writer for the format that the name asks for.

#include <sparsa/io.hpp>

#include <algorithm>

#include <fmt/format.h>

#include <sparsa/convert.hpp>
#include <sparsa/error.hpp>
#include <sparsa/file_parts.hpp>
#include <sparsa/to_blocks.hpp>
#include <sparsa/to_dense.hpp>

#include "core/arithmetic.hpp"
#include "core/backend.hpp"
#include "core/instantiate.hpp"
#include "core/overloaded.hpp"
#include "io/archive/output.hpp"
#include "io/matrix_market/writer.hpp"
#include "io/numpy/npz.hpp"
#include "portable/entries.hpp"

namespace sparsa {
namespace {

namespace fs = std::filesystem;
using Indices = std::span<std::int64_t>;

/// A stream, such as /dev/stdout, needs no extension and then gets Matrix Market.
io::FileType output_type(const fs::path& path) {
  if (const auto type = io::file_type(path)) return *type;
  if (io::Destination::is_stream(path)) return {};
  throw InvalidArgument("the format is unknown; end the name in one of " + io::known_extensions());
}

/// An output file, to which the matrix goes in one call.
class Writer {
 public:
  Writer(const fs::path& path, const Progress& progress)
      : path_(path),
        type_(output_type(path)),
        output_(path, type_),
        progress_(progress ? progress : [](double) {}) {}

  io::Format format() const { return type_.format; }

  void write(const io::NpyMembers& arrays) {
    io::write_npy(output_, arrays, progress_);
    commit();
  }

  void write(const io::Listing& listing) {
    if (type_.container == io::Container::tar) {
      // A tar header comes before its member and gives its size, so the text is made twice.
      std::int64_t bytes = 0;
      io::write_matrix_market(
          listing, [&](std::string_view text) { bytes += std::ssize(text); },
          [&](double) { progress_(0); });
      output_.begin_member(fmt::format("{0}/{0}.mtx", path_.stem().stem().native()), bytes);
    } else {
      output_.begin_member();
    }
    io::write_matrix_market(
        listing, [&](std::string_view piece) { output_.write_packed(piece); }, progress_,
        [&](std::string_view text, std::string& room) { return output_.pack(text, room); });
    commit();
  }

 private:
  void commit() {
    progress_(1);
    output_.commit();
  }

  fs::path path_;
  io::FileType type_;
  io::Output output_;
  Progress progress_;
};

template <Value T>
io::Listing listing(std::int64_t rows, std::int64_t cols, std::int64_t entries, const T* values,
                    io::Positions positions) {
  const Field field = ComplexValue<T> ? Field::complex : Field::real;
  return {{rows, cols, entries, field, Symmetry::general, !positions},
          std::move(positions),
          reinterpret_cast<const Real<T>*>(values)};
}

template <Index I>
io::Positions coordinates(const I* row_indices, const I* col_indices) {
  return [=](std::int64_t first, Indices rows, Indices cols) {
    std::copy_n(row_indices + first, rows.size(), rows.begin());
    std::copy_n(col_indices + first, cols.size(), cols.begin());
  };
}

template <Index I>
io::Positions segments(Layout layout, std::int64_t count, const I* offsets, const I* indices) {
  return [=](std::int64_t first, Indices outer, Indices inner) {
    if (layout == Layout::col_major) std::swap(outer, inner);
    std::copy_n(indices + first, inner.size(), inner.begin());
    std::int64_t segment = segment_of(offsets, std::int64_t{0}, count, first);
    for (std::int64_t k = 0; k < std::ssize(outer); ++k) {
      while (offsets[segment + 1] <= first + k) ++segment;
      outer[k] = segment;
    }
  };
}

template <Value T, Index I>
io::Positions positions(CooView<const T, I> a) {
  return coordinates(a.row_indices(), a.col_indices());
}

template <Value T, Index I, Layout L>
io::Positions positions(CompressedView<const T, I, L> a) {
  return segments(L, L == Layout::row_major ? a.rows() : a.cols(), a.offsets(), a.indices());
}

template <class Owner>
Owner conjugate_if(bool wanted, Owner a) {
  if constexpr (ComplexValue<typename Owner::value_type>) {
    if (wanted) portable::conjugate(cpu::Backend{}, a.values(), a.nnz());
  }
  return a;
}

template <Value T, Index I>
Coo<T, I> host_copy(CooView<const T, I> a, bool conjugated) {
  return conjugate_if(conjugated, Coo<T, I>(a, Device::cpu()));
}

template <Value T, Index I, Layout L>
Compressed<T, I, L> host_copy(CompressedView<const T, I, L> a, bool conjugated) {
  return conjugate_if(conjugated, Compressed<T, I, L>(a, Device::cpu()));
}

template <Value T>
void write_dense(Writer& writer, DenseView<const T> a, bool is_vector) {
  const bool is_npy = writer.format() == io::Format::npy;
  const Layout layout = is_npy ? a.layout() : Layout::col_major;
  const DenseView<const T> by_rows = layout == Layout::row_major ? a : a.transpose();
  const bool has_gaps = (by_rows.cols() > 1 && by_rows.col_stride() != 1) ||
                        (by_rows.rows() > 1 && by_rows.row_stride() != by_rows.cols());
  Dense<T> packed;
  if (has_gaps || a.device().is_gpu()) {
    packed = Dense<T>(a, Device::cpu(), layout);
    a = packed.view();
  }
  if (!is_npy) return writer.write(listing(a.rows(), a.cols(), a.size(), a.data(), {}));
  const auto shape = is_vector ? std::vector{a.size()} : std::vector{a.rows(), a.cols()};
  writer.write({{"", io::npy_bytes(a.data(), shape, is_vector ? Layout::row_major : layout)}});
}

template <class View>
void write_sparse(Writer& writer, View a, bool conjugated) {
  if constexpr (requires { a.block_shape(); }) {
    const auto scalars = to_csr(a);
    write_sparse(writer, scalars.view(), conjugated);
  } else if (conjugated || a.device().is_gpu()) {
    const auto copy = host_copy(a, conjugated);
    write_sparse(writer, copy.view(), false);
  } else if (writer.format() == io::Format::npz) {
    writer.write(io::npz_members(a));
  } else {
    writer.write(listing(a.rows(), a.cols(), a.nnz(), a.values(), positions(a)));
  }
}

void write_file(const fs::path& path, const Progress& progress,
                const std::function<void(Writer&)>& write) {
  io::naming_the_file(path, [&] {
    Writer writer(path, progress);
    write(writer);
  });
}

}  // namespace

template <Value T, Index I>
void detail::write(const fs::path& path, const SparseOperand<T, I>& a, const Progress& progress) {
  write_file(path, progress, [&](Writer& writer) {
    if (writer.format() == io::Format::npy) {
      const Dense<T> dense = densify(T{1}, a, {});
      return write_dense(writer, dense.view(), false);
    }
    std::visit([&](auto view) { write_sparse(writer, view, a.conjugated); }, a.stored);
  });
}

template <Value T>
void detail::write(const fs::path& path, DenseView<const T> a, bool is_vector,
                   const Progress& progress) {
  write_file(path, progress, [&](Writer& writer) {
    if (writer.format() != io::Format::npz) return write_dense(writer, a, is_vector);
    const auto write_as = [&](const auto& sparse) { write_sparse(writer, sparse.view(), false); };
    const bool fits_32_bits = std::max({a.rows(), a.cols(), a.size()}) <= INT32_MAX;
    fits_32_bits ? write_as(sparsa::from_dense(a))
                 : write_as(sparsa::from_dense<Csr<T, std::int64_t>>(a));
  });
}

void check_writable(const fs::path& path) {
  io::naming_the_file(path, [&] { output_type(path); });
  parts::check_destination(path);
}

#define SPARSA_INSTANTIATE(T, I) \
  template void detail::write(const fs::path&, const SparseOperand<T, I>&, const Progress&);
SPARSA_FOR_EACH_VALUE_AND_INDEX(SPARSA_INSTANTIATE)

#define SPARSA_INSTANTIATE_DENSE(T) \
  template void detail::write(const fs::path&, DenseView<const T>, bool, const Progress&);
SPARSA_FOR_EACH_VALUE(SPARSA_INSTANTIATE_DENSE)

}  // namespace sparsa
