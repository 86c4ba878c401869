#include "mpi/numbering.hpp"

#include <algorithm>
#include <bit>

#include "core/instantiate.hpp"

namespace sparsa::mpi {
namespace {

constexpr std::uint64_t word_bits = 64;

}  // namespace

Columns columns_with(const Partition& parts, std::vector<std::int64_t> ghosts) {
  const Window own = parts.own();
  const std::int64_t lower = std::ranges::lower_bound(ghosts, own.first) - ghosts.begin();
  return {parts, std::move(ghosts), {lower, lower + own.size()}, own.first - lower};
}

Numbering::Numbering(const Partition& parts, std::initializer_list<Ids> lists) : own_(parts.own()) {
  // Without this rank's columns, the ghosts on the two sides of a mesh's slab are neighbours.
  std::int64_t lowest = own_.first;
  std::int64_t highest = own_.last;
  std::int64_t count = 0;
  for (const Ids ids : lists) {
    count += std::ssize(ids);
    for (const std::int64_t id : ids) {
      lowest = std::min(lowest, id);
      highest = std::max(highest, id);
    }
  }
  lowest_ = lowest;
  highest = own_.among_others(highest);
  (highest - lowest) / static_cast<std::int64_t>(word_bits) <= count ? mark(lists, highest)
                                                                     : sort(lists);
  columns_ = columns_with(parts, std::move(columns_.ghosts));
}

void Numbering::mark(std::initializer_list<Ids> lists, std::int64_t highest) {
  words_ = Buffer<Word>::zeros((highest - lowest_) / word_bits + 1, Device::cpu());
  Word* const words = words_.data();
  const Window own = own_;
  const std::int64_t lowest = lowest_;
  for (const Ids ids : lists) {
    for (const std::int64_t id : ids) {
      if (own.contains(id)) continue;
      const std::uint64_t bit = own.among_others(id) - lowest;
      words[bit / word_bits].bits |= std::uint64_t{1} << bit % word_bits;
    }
  }
  std::int64_t count = 0;
  for (Word& word : std::span(words, words_.size())) {
    word.ghosts_before = count;
    count += std::popcount(word.bits);
  }
  columns_.ghosts.reserve(count);
  for (std::int64_t w = 0; w < words_.size(); ++w) {
    for (std::uint64_t bits = words[w].bits; bits != 0; bits &= bits - 1) {
      const std::int64_t other = lowest + w * word_bits + std::countr_zero(bits);
      columns_.ghosts.push_back(other < own.first ? other : other + own.size());
    }
  }
}

void Numbering::sort(std::initializer_list<Ids> lists) {
  std::vector<std::int64_t>& ghosts = columns_.ghosts;
  for (const Ids ids : lists) {
    std::ranges::remove_copy_if(ids, std::back_inserter(ghosts),
                                [&](std::int64_t id) { return own_.contains(id); });
  }
  std::ranges::sort(ghosts);
  ghosts.erase(std::unique(ghosts.begin(), ghosts.end()), ghosts.end());
  ghosts.shrink_to_fit();
}

template <Index I>
Buffer<I> Numbering::of(Ids ids) const {
  sparsa::detail::check_sizes<I>(0, columns_.count(), 0);
  Buffer<I> numbers(std::ssize(ids), Device::cpu());
  const auto number_with = [&, own = own_, shift = columns_.shift](auto place_among_ghosts) {
    std::ranges::transform(ids, numbers.data(), [&](std::int64_t id) {
      if (own.contains(id)) return static_cast<I>(id - shift);
      return static_cast<I>(place_among_ghosts(id) + (id < own.first ? 0 : own.size()));
    });
  };
  if (words_.empty()) {
    const Ids ghosts = columns_.ghosts;
    number_with([&](auto id) { return std::ranges::lower_bound(ghosts, id) - ghosts.begin(); });
  } else {
    number_with([own = own_, lowest = lowest_, words = words_.data()](auto id) {
      const std::uint64_t bit = own.among_others(id) - lowest;
      const Word& word = words[bit / word_bits];
      return word.ghosts_before +
             std::popcount(word.bits & ((std::uint64_t{1} << bit % word_bits) - 1));
    });
  }
  return numbers;
}

template <Index I>
void renumber(const I* indices, std::int64_t count, const Columns& from, const Numbering& to,
              I* result, Device device) {
  const Buffer<I> ghosts = to.of<I>(from.ghosts).to(device);
  part_steps::renumber(indices, count, from.own, from.shift - to.columns().shift, ghosts.data(),
                       result, device);
}

#define SPARSA_INSTANTIATE(I)                  \
  template Buffer<I> Numbering::of(Ids) const; \
  template void renumber(const I*, std::int64_t, const Columns&, const Numbering&, I*, Device);
SPARSA_FOR_EACH_INDEX(SPARSA_INSTANTIATE)

}  // namespace sparsa::mpi
