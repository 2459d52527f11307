#include "experiments/matmul/matmul.hpp"

#include "cmd/experiment_command.hpp"

namespace cudalab {

Command matmul_command() {
  return to_command({
      .experiment = matmul::experiment(),
      .summary = "Multiply matrices, from the textbook kernel up to tensor cores, against cuBLAS",
      .examples = {{"matmul --tile 16 --n 4096", "climb the f32 ladder"},
                   {"matmul --type bf16", "climb the tensor-core ladder"},
                   {"matmul --variant tiled --tile 8,16,32", "see what the tile's size does"},
                   {"matmul --variant tuned --m 16384 --n 256 --k 4096", "multiply a tall matrix"},
                   {"matmul --variant tuned --tile-m 64,128 --tile-n 128,256 --tile-k 16,32", "tune for this card"}},
  });
}

}  // namespace cudalab
