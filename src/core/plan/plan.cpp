// What every plan does around its recipe: it checks the operands, and finds a place for the result.

#include <sparsa/plan.hpp>

#include <array>
#include <functional>
#include <string>

#include <fmt/format.h>

#include <sparsa/error.hpp>

#include "core/describe.hpp"
#include "core/factors.hpp"
#include "core/instantiate.hpp"
#include "core/plan/recipe.hpp"

namespace sparsa {
namespace detail {
namespace {

std::string describe(const Storage& a) {
  constexpr std::array formats{"Csr", "Csc", "Coo", "Bsr", "Bsc"};
  std::string words = fmt::format("a {} {} with {} entries", describe_shape(a.rows, a.cols),
                                  formats.at(a.format), a.nnz);
  if (a.shape.size() > 1) {
    words += fmt::format(" in {}-major blocks of {}",
                         a.shape.layout == Layout::row_major ? "row" : "column",
                         describe_shape(a.shape.rows, a.shape.cols));
  }
  return words;
}

template <Index I>
void require(const KnownPattern<I>& known, const StoredPattern<I>& a, const char* name) {
  check_same_place(known.device(), a.device);
  if (known.matches(a)) return;
  throw InvalidArgument(fmt::format(
      "the plan was made for another pattern: {} {}", name,
      a.storage == known.storage()
          ? "has its entries in other places"
          : fmt::format("is {}, not {}", describe(a.storage), describe(known.storage()))));
}

template <Value T, Index I>
bool overlaps(const SparseOperand<T, I>& a, const T* values, std::int64_t count) {
  const T* const stored = stored_values(a);
  return std::less<>()(stored, values + count) &&
         std::less<>()(values, stored + stored_pattern(a).storage.nnz);
}

}  // namespace

template <Value T, Index I>
struct PlanState {
  using Operand = SparseOperand<T, I>;

  std::unique_ptr<const Recipe<T, I>> recipe;
  std::shared_ptr<const KnownPattern<I>> first;
  std::shared_ptr<const KnownPattern<I>> second;  ///< The same as `first` for A * A.

  PlanState(Planned planned, MakeRecipe<T, I> make, const Operand& a, const Operand& b)
      : recipe(planned == Planned::product ? make(a, b) : galerkin_recipe(a, b, make)),
        first(std::make_shared<const KnownPattern<I>>(stored_pattern(a))),
        second(first->matches(stored_pattern(b))
                   ? first
                   : std::make_shared<const KnownPattern<I>>(stored_pattern(b))) {
    a.device().synchronize();  // Calls may be on other streams.
  }

  const Storage& result() const { return recipe->result().storage(); }

  /// Writes the result's values on the stream of `device`.
  void compute(const Operand& a, const Operand& b, T* values, Device device) const {
    const Operand left = a.on(device);
    const Operand right = b.on(device);
    require(*first, stored_pattern(left), "the first operand");
    require(*second, stored_pattern(right), "the second operand");
    const std::int64_t nnz = result().nnz;
    if (!overlaps(a, values, nnz) && !overlaps(b, values, nnz)) {
      return recipe->compute(left, right, values);
    }
    Buffer<T> aside(nnz, device);
    recipe->compute(left, right, aside.data());
    copy<T>(aside.data(), device, values, device, nnz);
  }
};

}  // namespace detail

template <class Result>
Plan<Result>::Plan(detail::Planned planned, const Operand& a, const Operand& b) {
  if (planned == detail::Planned::product) {
    detail::check_factors(a, b);
  } else {
    detail::check_galerkin_factors(a, b);
  }
  const detail::MakeRecipe<value_type, index_type> make =
      detail::HasBlocks<Result> ? detail::block_recipe<value_type, index_type>
                                : detail::scalar_recipe<value_type, index_type>;
  state_ = std::make_shared<const State>(planned, make, a, b.on(a.device()));
}

template <class Result>
auto Plan<Result>::state() const -> const State& {
  if (!state_) throw InvalidArgument("the plan is empty; plan_product and plan_galerkin make one");
  return *state_;
}

template <class Result>
void Plan<Result>::update(const Operand& a, const Operand& b, Result& c) const {
  const auto& known = state().recipe->result();
  if (known.matches(detail::stored_pattern(detail::operand(c)))) {
    return state().compute(a, b, c.values(), c.device());
  }
  Result made = create(c.device() == a.device() ? a.on(c.device()) : a, b);
  known.remember(detail::stored_pattern(detail::operand(made)));
  c = std::move(made);
}

template <class Result>
void Plan<Result>::refill(const Operand& a, const Operand& b, ResultView c) const {
  detail::require(state().recipe->result(), detail::stored_pattern(detail::operand(c)),
                  "the result");
  state().compute(a, b, c.values(), c.device());
}

template <class Result>
Result Plan<Result>::create(const Operand& a, const Operand& b) const {
  detail::check_same_place(state().first->device(), a.device());
  auto c = detail::new_result<Result>(*state().recipe, a.device());
  state().compute(a, b, c.values(), a.device());
  return c;
}

template <class Result>
std::int64_t Plan<Result>::rows() const {
  return state().result().rows;
}

template <class Result>
std::int64_t Plan<Result>::cols() const {
  return state().result().cols;
}

template <class Result>
std::int64_t Plan<Result>::nnz() const {
  return state().result().nnz;
}

template <class Result>
std::size_t Plan<Result>::memory_bytes() const {
  if (!state_) return 0;
  return state_->recipe->bytes() + state_->first->bytes() +
         (state_->second != state_->first ? state_->second->bytes() : 0);
}

#define SPARSA_INSTANTIATE(T, I)  \
  template class Plan<Csr<T, I>>; \
  template class Plan<Bsr<T, I>>;
SPARSA_FOR_EACH_VALUE_AND_INDEX(SPARSA_INSTANTIATE)

}  // namespace sparsa
