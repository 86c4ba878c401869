// Everyday operations on sparse matrices. Each runs on the device and stream of its first matrix,
// and takes any format, transposed or conjugated.
#pragma once

#include <sparsa/toolbox/assembly.hpp>
#include <sparsa/toolbox/compose.hpp>
#include <sparsa/toolbox/entrywise.hpp>
#include <sparsa/toolbox/rowwise.hpp>
#include <sparsa/toolbox/select.hpp>
