#include "cpu/spgemm/row_masks.hpp"

#include "core/instantiate.hpp"
#include "cpu/row_parts.hpp"

namespace sparsa::cpu {
namespace {

template <Index I>
I count_words(const I* columns, I count) {
  I words = count > 0 ? 1 : 0;
  for (I k = 1; k < count; ++k) words += word_of(columns[k]) != word_of(columns[k - 1]) ? 1 : 0;
  return words;
}

/// Without a branch on where a word ends, which would be a poor guess in most matrices.
template <Index I>
void write_masks(const I* columns, I count, I* words, Word* bits) {
  I slot = -1;
  I word = -1;
  Word mask = 0;
  for (I k = 0; k < count; ++k) {
    const bool starts = word_of(columns[k]) != word;
    word = word_of(columns[k]);
    slot += static_cast<I>(starts);
    mask = (mask & (Word{starts} - 1)) | bit_of(columns[k]);
    words[slot] = word;
    bits[slot] = mask;
  }
}

}  // namespace

template <Index I>
double sample_words_per_entry(Pattern<I> b) {
  const I samples = lesser<I>(b.nnz / 2, 512);
  I words = 0;
  for (I s = 0; s < samples; ++s) {
    const I k = (b.nnz - 1) / samples * s;
    words += word_of(b.indices[k]) != word_of(b.indices[k + 1]) ? 1 : 0;
  }
  return (words + 1.0) / (samples + 1.0);
}

template <Index I>
RowMasks<I> RowMasks<I>::if_worthwhile(Pattern<I> b, std::int64_t products) {
  constexpr double saved_steps_to_pay_for_an_entry = 2;
  const double price = saved_steps_to_pay_for_an_entry * b.nnz + 8.0 * b.rows;
  if (products < price || (1 - sample_words_per_entry(b)) * products < price) return {};

  const Backend backend;
  RowMasks masks;
  masks.offsets = {b.rows + std::int64_t{1}, backend.device};
  I* const offsets = masks.offsets.data();
  for_each_row(
      b, [=](I row) { offsets[row] = count_words(b.indices + b.offsets[row], b.length(row)); });
  offsets[b.rows] = 0;
  exclusive_scan(backend, offsets, masks.offsets.size());

  masks.words = {offsets[b.rows], backend.device};
  masks.bits = {offsets[b.rows], backend.device};
  for_each_row(b, [=, words = masks.words.data(), bits = masks.bits.data()](I row) {
    write_masks(b.indices + b.offsets[row], b.length(row), words + offsets[row],
                bits + offsets[row]);
  });
  return masks;
}

#define SPARSA_INSTANTIATE(I)  \
  template struct RowMasks<I>; \
  template double sample_words_per_entry(Pattern<I>);
SPARSA_FOR_EACH_INDEX(SPARSA_INSTANTIATE)

}  // namespace sparsa::cpu
