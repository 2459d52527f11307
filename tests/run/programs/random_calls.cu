// cuRAND's host API. With an argument, it makes the mistakes that are marked with their hazards.
#include <curand.h>

#include <cstdio>

constexpr int COUNT = 10000;

template <class T>
T element(const T* on_device, int index) {
  T value;
  cudaMemcpy(&value, on_device + index, sizeof value, cudaMemcpyDeviceToHost);
  return value;
}

int main(int argc, char**) {
  float* floats;
  unsigned* words;
  cudaMalloc(&floats, COUNT * sizeof(float)), cudaMalloc(&words, COUNT * sizeof(unsigned));
  curandGenerator_t generator;
  if (argc > 1) {
    cudaStream_t apart;
    cudaStreamCreateWithFlags(&apart, cudaStreamNonBlocking);
    curandCreateGenerator(&generator, CURAND_RNG_PSEUDO_DEFAULT);
    cudaMemset(words, 0, 4);
    curandSetStream(generator, apart);
    curandGenerate(generator, words, COUNT);              // race
    curandGenerateUniform(generator, floats, 4 * COUNT);  // out_of_bounds
    return cudaDeviceSynchronize();
  }
  for (const auto type : {CURAND_RNG_PSEUDO_DEFAULT, CURAND_RNG_PSEUDO_PHILOX4_32_10, CURAND_RNG_PSEUDO_MRG32K3A}) {
    curandCreateGenerator(&generator, type);
    curandSetPseudoRandomGeneratorSeed(generator, 1234);
    curandGenerate(generator, words, COUNT);
    curandGenerateUniform(generator, floats, COUNT);
    printf("%u %u %.5f", element(words, 0), element(words, COUNT - 1), element(floats, 5000));
    curandGenerateNormal(generator, floats, COUNT, 10, 2);
    printf(" %.3f, odd: %d\n", element(floats, 7), curandGenerateNormal(generator, floats, 3, 0, 1));
    curandDestroyGenerator(generator);
  }
}
