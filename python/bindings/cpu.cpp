// starfold._cpu: the CPU probe. It uses Python's own API, to load in microseconds.
#include <Python.h>

#include "base/cpu.hpp"

namespace {

PyObject* supports(PyObject*, PyObject* level) {
    const char* name = PyUnicode_AsUTF8(level);
    return name ? PyBool_FromLong(starfold::cpu_supports(name)) : nullptr;
}

PyMethodDef methods[] = {{"supports", supports, METH_O, "Whether this CPU runs a SIMD level."}, {}};
PyModuleDef definition = {
    PyModuleDef_HEAD_INIT, "_cpu", nullptr, 0, methods, nullptr, nullptr, nullptr, nullptr};

}  // namespace

PyMODINIT_FUNC PyInit__cpu() { return PyModuleDef_Init(&definition); }
