// The plan lists the triplets of each entry, so that a step is one segmented sum through that list.

#include <sparsa/toolbox/assembly.hpp>

#include <sparsa/convert.hpp>
#include <sparsa/error.hpp>

#include "core/backend.hpp"
#include "core/csr_arrays.hpp"
#include "core/instantiate.hpp"
#include "core/plan/known_pattern.hpp"
#include "core/strides.hpp"
#include "cpu/convert/positions.hpp"
#include "gpu/convert/convert.hpp"
#include "portable/toolbox/rowwise.hpp"

namespace sparsa {

template <Value T, Index I>
struct AssemblyPlan<T, I>::State {
  detail::KnownPattern<I> result;
  portable::Groups<I> triplets_of_entry;

  State(CooView<const T, I> triplets, const Csr<T, I>& sum)
      : result(detail::stored_pattern(detail::operand(sum))),
        triplets_of_entry(dispatch(sum.device(), [&](auto backend) {
          return group_by_position(backend, pattern(sum.view()), triplets.row_indices(),
                                   triplets.col_indices(), triplets.nnz());
        })) {
    sum.device().synchronize();  // Calls may be on other streams.
  }

  void check(VectorView<const T> values) const {
    detail::check_length("values", values.size(), triplets_of_entry.order.size());
    if (!values.empty()) detail::check_same_place(result.device(), values.device());
  }

  void sum(VectorView<const T> values, T* sums, Device device) const {
    const auto& [offsets, order] = triplets_of_entry;
    const Pattern<I> lists{static_cast<I>(result.storage().nnz), 0, static_cast<I>(order.size()),
                           offsets.data(), nullptr};
    dispatch(device, [&](auto backend) {
      portable::sum_along(backend, detail::Axis::rows, lists, order.data(), values.data(),
                          values.stride(), sums);
    });
  }
};

template <Value T, Index I>
AssemblyPlan<T, I>::AssemblyPlan(CooView<const T, I> triplets)
    : state_(std::make_shared<const State>(triplets, to_csr(triplets))) {}

template <Value T, Index I>
auto AssemblyPlan<T, I>::state() const -> const State& {
  if (!state_) throw InvalidArgument("the plan is empty; plan_assembly makes one");
  return *state_;
}

template <Value T, Index I>
Csr<T, I> AssemblyPlan<T, I>::assemble(VectorView<const T> values) const {
  state().check(values);
  const Device device = values.empty() ? state().result.device() : values.device();
  const Pattern<I> known = state().result.by_rows();
  CsrArrays<T, I> a({known.offsets, rows() + 1, device, device}, cols(), nnz());
  copy(known.indices, device, a.indices.data(), device, nnz());
  state().sum(values, a.values.data(), device);
  Csr<T, I> result = a.finish();
  state().result.remember(detail::stored_pattern(detail::operand(result)));
  return result;
}

template <Value T, Index I>
void AssemblyPlan<T, I>::assemble(VectorView<const T> values, Csr<T, I>& a) const {
  if (state().result.matches(detail::stored_pattern(detail::operand(a)))) {
    return assemble(values, a.view());
  }
  a = assemble(values);
}

template <Value T, Index I>
void AssemblyPlan<T, I>::assemble(VectorView<const T> values, CsrView<T, I> a) const {
  state().check(values);
  if (!state().result.matches(detail::stored_pattern(detail::operand(a)))) {
    throw InvalidArgument("the plan was made for another pattern than that of the result");
  }
  const VectorView<const T> sums(unchecked, a.nnz(), a.values(), 1, a.device());
  if (!may_overlap<T>(values, sums)) return state().sum(values, a.values(), a.device());
  state().sum(Vector<T>(values, a.device()), a.values(), a.device());
}

template <Value T, Index I>
std::int64_t AssemblyPlan<T, I>::rows() const {
  return state().result.storage().rows;
}

template <Value T, Index I>
std::int64_t AssemblyPlan<T, I>::cols() const {
  return state().result.storage().cols;
}

template <Value T, Index I>
std::int64_t AssemblyPlan<T, I>::nnz() const {
  return state().result.storage().nnz;
}

template <Value T, Index I>
std::size_t AssemblyPlan<T, I>::memory_bytes() const {
  if (!state_) return 0;
  const auto& [offsets, order] = state_->triplets_of_entry;
  return state_->result.bytes() + offsets.bytes() + order.bytes();
}

#define SPARSA_INSTANTIATE(T, I) template class AssemblyPlan<T, I>;
SPARSA_FOR_EACH_VALUE_AND_INDEX(SPARSA_INSTANTIATE)

}  // namespace sparsa
