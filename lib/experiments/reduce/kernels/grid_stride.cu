// Reduce: many elements per thread, 16 bytes at a time.
//
//   out[block] = the sum, minimum or maximum of the elements that the block visits
//
// So far a thread loads four bytes and then spends the rest of its life in a tree,
// so memory mostly idles. Here the grid is only as large as the GPU holds at once,
// and strides over the array. The tree is paid for once per block, however large n is.
//
//   in:  | block 0 | block 1 | block 2 | block 0 | block 1 | block 2 | blo| tail
//
// Launch: BLOCK threads per block, any number of blocks; `in` aligned to 16 bytes.
// Watch:  GB/s. This step gains more than all the tuning of the tree.

#include "reduce/block_reduce.cuh"
#include "reduce/pack.cuh"

extern "C" __global__ void __launch_bounds__(BLOCK)
    reduce(const Element* __restrict__ in, Element* __restrict__ out, long long n) {
  const int thread = threadIdx.x;
  const long long first = static_cast<long long>(blockIdx.x) * BLOCK + thread;
  const long long stride = static_cast<long long>(gridDim.x) * BLOCK;
  const Pack* packs = reinterpret_cast<const Pack*>(in);

  Element total = IDENTITY;
  for (long long index = first; index < n / PACK; index += stride) total = combine(total, combine_all(packs[index]));
  for (long long index = n / PACK * PACK + first; index < n; index += stride) total = combine(total, in[index]);

  total = block_reduce(total);
  if (thread == 0) out[blockIdx.x] = total;
}
