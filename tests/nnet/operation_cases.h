#pragma once

#include <functional>
#include <string>
#include <vector>

#include "nnet/graph/graph.h"
#include "tests/support/reference.h"

namespace quell {

/// What the float64 twin of a layer is given.
struct ExactCall {
  ClipShape shape;
  Reference x;
  std::vector<Reference> parameters;
  DropoutSeed dropout;  ///< With its step in the host's memory.
};

/// A small layer and its definition in float64, which operations_test.cpp takes through every check.
struct OperationCase {
  std::string name;
  std::function<Value(Value)> define;
  std::function<Reference(const ExactCall&)> exact;
};

const std::vector<OperationCase>& operation_cases();

}  // namespace quell
