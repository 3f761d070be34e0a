#pragma once

#include <pybind11/pybind11.h>

namespace quell {

/// Adds the class ModelFile: all that quell.torch needs to know of a model, and the way back to a file.
void define_model_file(pybind11::module_& module);

}  // namespace quell
