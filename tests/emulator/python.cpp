// A Python interpreter that holds sparsa on the emulator. The dynamic linker prefers a program's
// symbols to a library's, so the package that it imports runs on the emulated GPU.

#include <Python.h>

int main(int argc, char** argv) {
  static char real_interpreter[] = SPARSA_PYTHON;  // By this name it finds its environment.
  argv[0] = real_interpreter;
  return Py_BytesMain(argc, argv);
}
