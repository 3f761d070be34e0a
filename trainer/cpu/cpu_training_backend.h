#pragma once

#include "nnet/cpu/cpu_backend.h"
#include "trainer/training_backend.h"

namespace quell {

/// Training on the CPU. OpenBLAS does the products, one tile to a thread.
class CpuTrainingBackend final : public CpuBackend, public TrainingBackend {
 public:
  explicit CpuTrainingBackend(int threads);

  std::function<void()> record(std::function<void()> work) override { return work; }
  void aside(const std::function<void()>& work) override { work(); }
  void join() override {}
  void in_background(const std::function<void()>& work) override { work(); }
  void await_background() override {}

  void multiply_nt(TensorView a, TensorView b, TensorView c) override { multiply(Transposed::nt, a, b, c); }
  void multiply_nn(TensorView a, TensorView b, TensorView c) override { multiply(Transposed::nn, a, b, c); }
  void multiply_tn(TensorView a, TensorView b, TensorView c) override;
  void squared_error(const SquaredError& loss) override;
  void part_loss(const PartLoss& loss) override;
  void sample_units(TensorView probabilities, const UnitSampler& sampler, TensorView states) override;
  void add_scaled(TensorView from, float factor, TensorView to, float kept) override;
  void activate_backward(TensorView error, const SavedOutput& output) override;
  void column_sums(TensorView x, TensorView sums) override { sum_rows(x, sums); }
  void add_mean(std::span<const float> values, double* total) override;
  void advance(const Schedule& schedule, const UpdateRule& rule, StepRates* rates, int64_t* step) override;
  void update(const UpdateTarget& target, TensorView gradient, const UpdateRule& rule) override;
  void clip_norm(TensorView gradients, float limit) override;
  void backward(const Operation& operation, const OpCall& call, const OpGradients& gradients) override;
  void analyse(const StftJob& job) override;
  void synthesise(const StftJob& job) override;
  void run(const TeamJob& job) override;

  void update_by_product(const UpdateTarget& target, TensorView error, TensorView input, TensorView scratch,
                         const UpdateRule& rule) override;

 private:
  void multiply(Transposed transposed, const TensorView& a, const TensorView& b, const TensorView& c);
};

}  // namespace quell
