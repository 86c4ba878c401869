#include "core/plan/known_pattern.hpp"

#include <algorithm>

#include "core/backend.hpp"
#include "core/instantiate.hpp"
#include "portable/entries.hpp"

namespace sparsa::detail {
namespace {

/// Lives as long as the owner's pattern. Unlike an address, it is never that of a later matrix.
std::shared_ptr<const void> identity_of(const PatternAnalysis& owner) {
  struct Identity {};
  return owner.get<Identity>([](Device) { return Identity(); });
}

}  // namespace

template <Index I>
KnownPattern<I>::KnownPattern(const StoredPattern<I>& a) : storage_(a.storage), device_(a.device) {
  for (const int k : {0, 1}) {
    arrays_[k] = Buffer<I>(a.arrays[k].data(), std::ssize(a.arrays[k]), device_, device_);
  }
  remember(a);
}

template <Index I>
bool KnownPattern<I>::matches(const StoredPattern<I>& a) const {
  if (a.storage != storage_ || a.device != device_) return false;
  if (remembers(a)) return true;
  const bool same = dispatch(a.device, [&](auto backend) {
    return portable::equal(backend, a.arrays[0], arrays_[0].data()) &&
           portable::equal(backend, a.arrays[1], arrays_[1].data());
  });
  if (same) remember(a);
  return same;
}

template <Index I>
void KnownPattern<I>::remember(const StoredPattern<I>& a) const {
  if (a.owner == nullptr) return;
  const auto identity = identity_of(*a.owner);
  const std::lock_guard lock(mutex_);
  std::erase_if(owners_, [](const Owner& owner) { return owner.identity.expired(); });
  owners_.push_back({identity, a.arrays[0].data()});
}

template <Index I>
bool KnownPattern<I>::remembers(const StoredPattern<I>& a) const {
  if (a.owner == nullptr) return false;
  const auto identity = identity_of(*a.owner);
  const std::lock_guard lock(mutex_);
  return std::ranges::any_of(owners_, [&](const Owner& owner) {
    return owner.first_array == a.arrays[0].data() && owner.identity.lock() == identity;
  });
}

template <Index I>
Pattern<I> KnownPattern<I>::by_rows() const {
  return {static_cast<I>(storage_.rows / storage_.shape.rows),
          static_cast<I>(storage_.cols / storage_.shape.cols), static_cast<I>(arrays_[1].size()),
          arrays_[0].data(), arrays_[1].data()};
}

#define SPARSA_INSTANTIATE(I) template class KnownPattern<I>;
SPARSA_FOR_EACH_INDEX(SPARSA_INSTANTIATE)

}  // namespace sparsa::detail
