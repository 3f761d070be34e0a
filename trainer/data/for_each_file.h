#pragma once

#include "base/reporter.h"
#include "base/thread_pool.h"

namespace quell {

/// Calls `work` with 0 to `count` - 1 in parallel, and shows the progress as that of `task`.
inline void for_each_file(ThreadPool& threads, Reporter& reporter, std::string_view task, int64_t count,
                          FunctionRef<void(int64_t)> work) {
  std::atomic<int64_t> done = 0;
  threads.for_each(count, [&](int64_t index) {
    work(index);
    reporter.progress(task, ++done, count, {});
  });
}

}  // namespace quell
