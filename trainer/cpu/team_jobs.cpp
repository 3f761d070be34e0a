#include "trainer/cpu/cpu_training_backend.h"
#include "trainer/team_job.h"

namespace quell {

namespace {

class OneThread {
 public:
  template <class Function>
  void for_each(int count, const Function& function) const {
    for (int index = 0; index < count; ++index) function(index);
  }

  template <class Function>
  void for_each_batch(int count, const Function& function) const {
    for (int first = 0; first < count; first += IndexBatch::kSize) function(IndexBatch{first, 1, count});
  }

  template <class Function>
  float sum(int count, const Function& function) const {
    float own = 0;
    for_each(count, [&](int index) { own += function(index); });
    return own;
  }

  static float total(float own) { return own; }
  float* scratch() const { return scratch_; }

  static void put(const TensorView& tensor, int row, int col, float first, float second) {
    tensor.floats(row)[col] = first;
    tensor.floats(row)[col + 1] = second;
  }

 private:
  mutable float scratch_[32] = {};
};

}  // namespace

void CpuTrainingBackend::run(const TeamJob& job) {
  constexpr int kMostRuns = 256;
  const auto run_tasks = [this](const auto& kind) {
    const int64_t tasks = kind.tasks();
    const auto runs = static_cast<int>(std::min<int64_t>(tasks, kMostRuns));
    for_each_index(runs, [&](int run) {
      const OneThread team;
      for (int64_t task = tasks * run / runs; task < tasks * (run + 1) / runs; ++task)
        kind(team, static_cast<int>(task));
    });
  };
  std::visit(run_tasks, job.kind);
}

}  // namespace quell
