#include "multiplying.hpp"

#include <fmt/core.h>

#include <sparsa/error.hpp>

namespace sparsa::cli {
namespace {

// What each costs one core, with fresh memory for the result. See docs/performance-cpu.md.
constexpr double seconds_a_sparse_product = 0.7e-9;
constexpr double seconds_a_sparse_result = 12e-9;
constexpr double seconds_a_dense_product = 0.2e-9;
constexpr double seconds_a_dense_result = 2e-9;
constexpr double seconds_an_entry_read = 1.5e-9;

std::string name(const Factor& factor, const std::string& letter) {
  if (factor.asked == Op::none) return letter;
  return letter + (factor.asked == Op::adjoint ? "^H" : "^T");
}

std::string describe(const std::filesystem::path& path, const Factor& factor) {
  return fmt::format("{}{} ({} x {})", factor.asked == Op::none ? "" : "the transpose of ",
                     path.string(), factor.rows(), factor.cols());
}

}  // namespace

Factors::Factors(const Multiply& job, const FileHeader& a, const FileHeader& b)
    : left{a, job.op_a, Factor::left},
      right{b, job.op_b, Factor::right},
      are_one_matrix(!has_two_files(job)),
      product_is_written(!job.output.empty()) {
  if (left.cols() == right.rows()) return;
  throw InvalidArgument(fmt::format(
      "cannot multiply {} by {}: the inner sizes, {} and {}, differ{}", describe(job.a, left),
      describe(are_one_matrix ? job.a : job.b, right), left.cols(), right.rows(),
      are_one_matrix ? "; transpose one side with --op-a t or --op-b t" : ""));
}

ProductSizes Factors::mixed_sizes(std::int64_t nnz) const {
  const std::int64_t elements = dense().rows() * dense().cols();
  const std::int64_t result = left.rows() * right.cols();
  if (sparse().side == Factor::left) return {nnz, elements, result, nnz * right.cols()};
  return {elements, nnz, result, nnz * left.rows()};
}

Workload Factors::workload(const ProductSizes& sizes, std::size_t entry_bytes) const {
  constexpr double usual_products_a_result = 4;
  const auto products = static_cast<double>(sizes.products);
  const double result =
      sizes.result > 0 ? static_cast<double>(sizes.result) : products / usual_products_a_result;
  const auto read =
      static_cast<double>(sizes.left + (are_one_matrix && are_sparse() ? 0 : sizes.right));
  const double seconds =
      are_sparse() ? products * seconds_a_sparse_product + result * seconds_a_sparse_result
                   : products * seconds_a_dense_product + result * seconds_a_dense_result;
  return {seconds + read * seconds_an_entry_read,
          (read + (product_is_written ? result : 0)) * static_cast<double>(entry_bytes)};
}

void Factors::add_to(Report& report, const ProductSizes& sizes) const {
  const std::string a = name(left, "A");
  const std::string b = name(right, are_one_matrix ? "A" : "B");
  report.add(a, describe_matrix(left.rows(), left.cols(), sizes.left));
  if (b != a) report.add(b, describe_matrix(right.rows(), right.cols(), sizes.right));
  report.add_shape(a + " * " + b, left.rows(), right.cols(), sizes.result);
  report.add("products", with_commas(sizes.products), {{"products", sizes.products}});
}

}  // namespace sparsa::cli
