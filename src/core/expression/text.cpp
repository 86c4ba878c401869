// An expression as text, in the form in which it is computed.

#include <fmt/format.h>

#include "core/describe.hpp"
#include "core/expression/sum.hpp"
#include "core/instantiate.hpp"
#include "core/overloaded.hpp"

namespace sparsa {
namespace detail {
namespace {

std::string conjugated_if(bool wanted, const std::string& text) {
  return wanted ? fmt::format("conj({})", text) : text;
}

template <Value T>
std::string text_of(const SparseLeaf<T>& leaf) {
  return conjugated_if(leaf.is_conjugated(), leaf.name());
}

template <Value T>
std::string as_factor(const Expression<T>& e) {
  const auto& terms = e.sum().terms;
  const bool is_simple = terms.size() == 1 && terms[0].factor == T(1) &&
                         !std::holds_alternative<ProductNode<T>>(terms[0].node);
  return is_simple ? e.describe() : fmt::format("({})", e.describe());
}

template <Value T>
std::string text_of(const Term<T>& term) {
  const Overloaded text{
      [](const DenseLeaf<T>& leaf) {
        const DenseView<const T> a = leaf.view;
        return conjugated_if(leaf.conjugated,
                             a.cols() == 1
                                 ? fmt::format("Vector[{}]", a.rows())
                                 : fmt::format("Dense[{}]", describe_shape(a.rows(), a.cols())));
      },
      [](const SparseLeaf<T>& leaf) { return fmt::format("to_dense({})", text_of(leaf)); },
      [](ProductNode<T> node) {
        if (!node.transposed) return fmt::format("{} * {}", text_of(node.a), as_factor(node.x));
        node.a.transpose();
        return fmt::format("{} * {}", as_factor(node.x.transpose()), text_of(node.a));
      },
      [](const HadamardNode<T>& node) {
        return fmt::format("hadamard({}, {})", node.a.describe(), node.b.describe());
      }};
  return std::visit(text, term.node);
}

/// What stands before a term: " - 2 * ", or nothing for a first term that is not scaled.
template <RealValue R>
std::string prefix(R re, R im, bool is_first) {
  const std::string plus = is_first ? "" : " + ";
  if (im != 0) return fmt::format("{}({}{:+}i) * ", plus, re, im);
  const std::string minus = is_first ? "-" : " - ";
  const std::string& sign = re < 0 ? minus : plus;
  return std::abs(re) == 1 ? sign : fmt::format("{}{} * ", sign, std::abs(re));
}

}  // namespace
}  // namespace detail

template <Value T>
std::string Expression<T>::describe() const {
  std::string text;
  for (const detail::Term<T>& term : sum_->terms) {
    text += detail::prefix(std::real(term.factor), std::imag(term.factor), text.empty());
    text += detail::text_of(term);
  }
  return text;
}

#define SPARSA_INSTANTIATE(T) template std::string Expression<T>::describe() const;
SPARSA_FOR_EACH_VALUE(SPARSA_INSTANTIATE)

}  // namespace sparsa
