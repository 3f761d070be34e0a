#include "tests/support/graph_runs.h"

#include <numeric>

namespace quell {

Reference run_in_blocks(Backend& backend, ForwardPass& pass, const Matrix& input, int output_cols,
                        std::span<const int> blocks) {
  const ClipShape whole{pass.largest().clips, std::reduce(blocks.begin(), blocks.end()), pass.largest().bands};
  Reference output(whole.rows(), output_cols);
  for (int done = 0; const int frames : blocks) {
    const ClipShape block{whole.clips, frames, whole.bands};
    const int rows = frames * whole.bands;
    Matrix part(block.rows(), input.cols());
    for (int clip = 0; clip < whole.clips; ++clip) {
      std::copy_n(input.row(whole.row(clip, done)).data(), rows * input.cols(), part.row(block.row(clip, 0)).data());
    }
    const Tensor result = poisoned_tensor(backend, block.rows(), output_cols, Precision::fp32);
    const Tensor given(backend, part, pass.precision());
    pass.run(given, result);
    const Reference found = reference_of(backend, result);
    for (int clip = 0; clip < whole.clips; ++clip) {
      output.middleRows(whole.row(clip, done), rows) = found.middleRows(block.row(clip, 0), rows);
    }
    done += frames;
  }
  return output;
}

}  // namespace quell
