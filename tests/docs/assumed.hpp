// The names that fragments of code in the manual take for granted.
#pragma once

#include <iostream>
#include <string>

#include <sparsa/eigen.hpp>
#include <sparsa/sparsa.hpp>

using namespace sparsa;

extern Device device;
extern Csr<double> A, B, C, M, P, coarse;
extern Coo<double> triplets;
extern Dense<double> X, Y, Z;
extern Vector<double> b, x, y;
extern double alpha, beta;
extern int rows, cols, nnz, j, row_stride, col_stride, steps;
extern int *offsets, *indices;
extern double *values, *data, *input, *output;
extern bool running;
extern std::string path;

void assemble(double*);
void fill(int*, int*, double*);
void show(double);
template <class T>
void use(const T&);
Vector<double> next_values();
