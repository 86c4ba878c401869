#include <algorithm>
#include <array>
#include <map>

#include "gpu/runtime/runtime.hpp"
#include "gpu/runtime/vendor.hpp"

namespace sparsa::gpu {
namespace {

/// The streams onto which one thread forks work on one GPU.
struct SideStreams {
  static constexpr int count = 3;

  std::array<cudaStream_t, count> streams{};
  cudaEvent_t forked = nullptr;
  cudaEvent_t finished = nullptr;

  SideStreams() {
    for (cudaStream_t& stream : streams) {
      check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "create a stream");
    }
    for (cudaEvent_t* event : {&forked, &finished}) {
      check(cudaEventCreateWithFlags(event, cudaEventDisableTiming), "create an event");
    }
  }

  SideStreams(const SideStreams&) = delete;
  SideStreams& operator=(const SideStreams&) = delete;

  ~SideStreams() {
    for (cudaStream_t stream : streams) failed(cudaStreamDestroy(stream));
    for (cudaEvent_t event : {forked, finished}) failed(cudaEventDestroy(event));
  }
};

SideStreams& side_streams(Device device) {
  thread_local std::map<int, SideStreams> of_gpu;
  return of_gpu[device.id()];
}

}  // namespace

void synchronize(Device device) {
  const CurrentDevice current(device.id());
  check(cudaStreamSynchronize(stream_of(device)), "finish its work");
}

bool runs_in_turn_with(Device device, Device other) {
  if (device.stream() != other.stream() || stream_of(device) == cudaStreamPerThread) return false;
  cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
  return !failed(cudaStreamIsCapturing(stream_of(device), &status)) &&
         status == cudaStreamCaptureStatusNone;
}

Fork::Fork(Device device) : trunk_(device) {
  check(cudaEventRecord(side_streams(trunk_).forked, stream_of(trunk_)), "fork a stream");
}

// The first branch is the trunk itself, so a fork with one kernel costs one event.
Device Fork::branch() {
  const int turn = branches_++;
  const int side = turn % (SideStreams::count + 1) - 1;
  if (side < 0) return trunk_;
  const SideStreams& sides = side_streams(trunk_);
  if (turn <= SideStreams::count) {
    check(cudaStreamWaitEvent(sides.streams[side], sides.forked, 0), "fork a stream");
  }
  return Device::gpu(trunk_.id(), sides.streams[side]);
}

// These calls fail only on a lost device, which the next call on the trunk reports.
Fork::~Fork() {
  const SideStreams& sides = side_streams(trunk_);
  for (int side = 0; side < std::min(branches_ - 1, SideStreams::count); ++side) {
    failed(cudaEventRecord(sides.finished, sides.streams[side]));
    failed(cudaStreamWaitEvent(stream_of(trunk_), sides.finished, 0));
  }
}

}  // namespace sparsa::gpu
