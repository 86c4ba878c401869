// sparsa: sparse linear algebra for GPUs and CPUs. This header gives the whole API.
#pragma once

#include <sparsa/add.hpp>
#include <sparsa/blocked.hpp>
#include <sparsa/buffer.hpp>
#include <sparsa/builder.hpp>
#include <sparsa/complex.hpp>
#include <sparsa/compressed.hpp>
#include <sparsa/convert.hpp>
#include <sparsa/coo.hpp>
#include <sparsa/dense.hpp>
#include <sparsa/device.hpp>
#include <sparsa/dot.hpp>
#include <sparsa/error.hpp>
#include <sparsa/io.hpp>
#include <sparsa/multiply.hpp>
#include <sparsa/norm.hpp>
#include <sparsa/operators.hpp>
#include <sparsa/partial_products.hpp>
#include <sparsa/plan.hpp>
#include <sparsa/prepared.hpp>
#include <sparsa/reductions.hpp>
#include <sparsa/solvers.hpp>
#include <sparsa/spgemm.hpp>
#include <sparsa/to_blocks.hpp>
#include <sparsa/to_dense.hpp>
#include <sparsa/toolbox.hpp>
