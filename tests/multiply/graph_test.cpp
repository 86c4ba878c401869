// Products captured in a CUDA graph.

#include <cstddef>
#include <cstdint>

#include <cuda_runtime_api.h>

#include <sparsa/sparsa.hpp>

#include "support/devices.hpp"
#include "support/generate.hpp"
#include "support/typed.hpp"

namespace sparsa::test {
namespace {

class GraphsAcrossDevices : public testing::Test {
 protected:
  void SetUp() override {
    if (gpu_count() == 0) GTEST_SKIP() << "needs a GPU: " << why_no_gpu();
    ASSERT_EQ(cudaStreamCreate(&stream_), cudaSuccess);
  }
  void TearDown() override {
    if (stream_ != nullptr) cudaStreamDestroy(stream_);
  }

  Device device() const { return Device::gpu(0, stream_); }

  /// Replays a product with another X, and returns the number of nodes in its graph.
  template <class Matrix>
  std::size_t replay(const Matrix& a, std::int64_t columns = 1) const {
    Dense<double> x(a.cols(), columns, 1.0, device(), Layout::row_major);
    Dense<double> y = a * x;
    const Dense<double> expected = 2.0 * y;

    cudaGraph_t graph = nullptr;
    cudaGraphExec_t ready = nullptr;
    EXPECT_EQ(cudaStreamBeginCapture(stream_, cudaStreamCaptureModeGlobal), cudaSuccess);
    multiply(1, a, x, 0, y);
    EXPECT_EQ(cudaStreamEndCapture(stream_, &graph), cudaSuccess);
    EXPECT_EQ(cudaGraphInstantiate(&ready, graph, 0), cudaSuccess);
    x *= 2.0;
    for (int round = 0; round < 2; ++round) EXPECT_EQ(cudaGraphLaunch(ready, stream_), cudaSuccess);
    EXPECT_EQ(norm(Dense<double>(y - expected)), 0);

    std::size_t nodes = 0;
    EXPECT_EQ(cudaGraphGetNodes(graph, nullptr, &nodes), cudaSuccess);
    cudaGraphExecDestroy(ready);
    cudaGraphDestroy(graph);
    return nodes;
  }

 private:
  cudaStream_t stream_ = nullptr;
};

TEST_F(GraphsAcrossDevices, ASmallProductIsOneNode) {
  const Csr<double> a = upload(Generator().box_stencil({30, 10, 10}), device());
  const CsrView<const double> borrowed(a.rows(), a.cols(), a.nnz(), a.offsets(), a.indices(),
                                       a.values(), device());
  for (const std::int64_t columns : {1, 8}) {
    EXPECT_EQ(replay(a, columns), 1);
    EXPECT_EQ(replay(a.transpose(), columns), 1);
    EXPECT_EQ(replay(borrowed, columns), 1);
    EXPECT_EQ(replay(to_bsr(a, {3, 3}), columns), 1);
  }
}

TEST_F(GraphsAcrossDevices, PreparedMatricesAndVeryLongRows) {
  const auto prepared = prepare(upload(Generator().box_stencil({30, 30, 30}), device()));
  EXPECT_EQ(replay(prepared), 1);
  EXPECT_EQ(replay(prepared.transpose()), 1);
  // The graph has a workspace of its own, since it may run beside other products.
  EXPECT_GT(replay(upload(Generator().arrow(50'000), device())), 1);
}

}  // namespace
}  // namespace sparsa::test
