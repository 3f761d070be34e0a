#include "base/thread_pool.h"

#include "tests/support/errors.h"

namespace quell {
namespace {

TEST(ThreadPool, RunsEachIndexOnceInLoopAfterLoop) {
  ThreadPool pool(4);
  for (int count = 0; count < 300; ++count) {
    std::vector<int> calls(count);
    pool.for_each(count, [&](int64_t index) { ++calls[index]; });
    ASSERT_EQ(calls, std::vector<int>(count, 1));
  }
}

TEST(ThreadPool, RethrowsTheFailureWithTheLowestIndex) {
  ThreadPool pool(4);
  const auto task = [](int64_t index) {
    if (index >= 17) throw Error("task {} failed", index);
  };
  for (int trial = 0; trial < 50; ++trial) EXPECT_THAT([&] { pool.for_each(100, task); }, fails_with("task 17 failed"));
}

}  // namespace
}  // namespace quell
