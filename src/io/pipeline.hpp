// Streams a file through several threads, a chunk at a time. Each worker takes its own chunk
// through all the stages, so the chunk stays in that core's cache, memory is bounded by the number
// of workers, and one worker's decompression or writing overlaps the others' conversions.
#pragma once

#include <functional>

namespace sparsa::io {

/// Each stage is told which worker runs it. Worker 0 is the calling thread.
struct Stages {
  /// One worker at a time, as a stream has one position: takes the next chunk, if there is one.
  std::function<bool(int)> fetch;
  /// In parallel: the conversion between text and numbers.
  std::function<void(int)> convert;
  /// In the order of fetching: whatever depends on the earlier chunks.
  std::function<void(int)> commit;
  /// In parallel again: work for which `commit` has found the place.
  std::function<void(int)> finish = [](int) {};
};

/// If stages throw, the exception of the earliest chunk comes out, whatever the threads' timing.
void run_pipeline(int workers, const Stages& stages);

}  // namespace sparsa::io
