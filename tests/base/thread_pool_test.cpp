#include "base/thread_pool.h"

#include <pthread.h>
#include <sys/resource.h>
#include <unistd.h>

#include <fstream>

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

/// While it lives, the address space has room for the stacks of two more threads, but not of three.
class RoomForTwoThreads {
 public:
  RoomForTwoThreads() {
    pthread_getattr_default_np(&attributes_);
    pthread_attr_getstacksize(&attributes_, &usual_stack_);
    set_stack(kLargeStack);

    rlim_t pages = 0;
    std::ifstream("/proc/self/statm") >> pages;
    getrlimit(RLIMIT_AS, &usual_limit_);
    const rlimit limit{pages * getpagesize() + 5 * kLargeStack / 2, usual_limit_.rlim_max};
    setrlimit(RLIMIT_AS, &limit);
  }
  ~RoomForTwoThreads() {
    setrlimit(RLIMIT_AS, &usual_limit_);
    set_stack(usual_stack_);
    pthread_attr_destroy(&attributes_);
  }

 private:
  static constexpr size_t kLargeStack = 256 << 20;

  void set_stack(size_t bytes) {
    pthread_attr_setstacksize(&attributes_, bytes);
    pthread_setattr_default_np(&attributes_);
  }

  pthread_attr_t attributes_{};
  size_t usual_stack_ = 0;
  rlimit usual_limit_{};
};

TEST(ThreadPool, FailsInsteadOfHangingIfOnlySomeOfItsThreadsStart) {
  const RoomForTwoThreads room;
  EXPECT_THAT([] { const ThreadPool pool(8); }, fails_with("cannot start 8 threads"));
}

}  // namespace
}  // namespace quell
