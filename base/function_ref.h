#pragma once

#include <concepts>
#include <utility>

namespace quell {

template <class Signature>
class FunctionRef;

/// A parameter that takes any callable. Unlike std::function it never allocates, and must not outlive the call.
template <class Result, class... Args>
class FunctionRef<Result(Args...)> {
 public:
  template <std::invocable<Args...> Callable>
  FunctionRef(const Callable& callable)
      : callable_(&callable), call_([](const void* erased, Args... args) -> Result {
          return (*static_cast<const Callable*>(erased))(std::forward<Args>(args)...);
        }) {}

  Result operator()(Args... args) const { return call_(callable_, std::forward<Args>(args)...); }

 private:
  const void* callable_;
  Result (*call_)(const void*, Args...);
};

}  // namespace quell
