#include <sparsa/convert.hpp>

#include "commands/commands.hpp"
#include "files.hpp"
#include "number_types.hpp"
#include "placement.hpp"
#include "recipes.hpp"
#include "report.hpp"
#include "status_line.hpp"

namespace sparsa::cli {
namespace {

template <Value T, Index I>
Csr<T, I> build(const Recipe& recipe) {
  Buffer<T> values(recipe.triplets, Device::cpu());
  Buffer<I> rows(recipe.triplets, Device::cpu());
  Buffer<I> cols(recipe.triplets, Device::cpu());
  StatusLine status("generating");
  std::int64_t count = 0;
  recipe.list([&](std::int64_t row, std::int64_t col, std::complex<double> value) {
    rows.data()[count] = static_cast<I>(row);
    cols.data()[count] = static_cast<I>(col);
    if constexpr (ComplexValue<T>) {
      values.data()[count] = static_cast<T>(value);
    } else {
      values.data()[count] = static_cast<T>(value.real());
    }
    if (++count % 65536 == 0) {
      status.update(static_cast<double>(count) / static_cast<double>(recipe.triplets));
    }
  });
  return to_csr(CooView<const T, I>(unchecked, recipe.rows, recipe.rows, count, rows.data(),
                                    cols.data(), values.data(), Device::cpu()));
}

}  // namespace

Exit run(const Generate& job, const Settings& settings) {
  named_device(settings);
  check_writable(job.output);
  const Recipe recipe = recipe_for(job);
  const FileHeader sizes{recipe.rows, recipe.rows, recipe.triplets};

  const std::int64_t nnz = NumberTypes(settings, {sizes}).call([&]<class T, class I> {
    const Csr<T, I> a = build<T, I>(recipe);
    save(job.output, a);
    return a.nnz();
  });
  written_matrix(job.output, recipe.rows, recipe.rows, nnz).print(settings);
  return Exit::done;
}

}  // namespace sparsa::cli
