// Histogram: count the letters in a text.
//
// Thousands of threads adding to 26 counters in global memory would queue up behind each other. So each block
// counts into its own copy in shared memory, and adds that to the total once.
#include "check.cuh"

constexpr int LETTERS = 26;

__global__ void count_letters(const char* text, int length, int* totals) {
  __shared__ int counts[LETTERS];
  if (threadIdx.x < LETTERS) counts[threadIdx.x] = 0;
  __syncthreads();  // no thread may count before the counters are zero

  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < length; i += gridDim.x * blockDim.x) {
    const int letter = text[i] - 'a';
    if (0 <= letter && letter < LETTERS) atomicAdd(&counts[letter], 1);
  }
  __syncthreads();  // the block's counts are final

  if (threadIdx.x < LETTERS) atomicAdd(&totals[threadIdx.x], counts[threadIdx.x]);
}

int main() {
  const char sentence[] = "the quick brown fox jumps over the lazy dog ";
  std::vector<char> text(100'000);
  for (size_t i = 0; i < text.size(); ++i) text[i] = sentence[i % (sizeof(sentence) - 1)];

  int* totals = allocate<int>(LETTERS);
  CHECK(cudaMemset(totals, 0, LETTERS * sizeof(int)));
  count_letters<<<16, 256>>>(to_device(text), text.size(), totals);

  const std::vector<int> counts = to_host(totals, LETTERS);
  for (int letter = 0; letter < LETTERS; ++letter) std::printf("%c %d\n", 'a' + letter, counts[letter]);
}
