// Filters textures of arbitrary values at arbitrary places, and prints each result. filtering.out is from a real GPU.
#include <cuda_fp16.h>

#include <cstdio>
#include <vector>

constexpr int SIDE = 5;
constexpr int PLACES = 48;

// From 0 to just under 1. It looks random, and is the same on every run.
__host__ __device__ float arbitrary(unsigned index) {
  unsigned bits = (index + 1) * 0x9E3779B9u;
  bits = (bits ^ bits >> 15) * 0x85EBCA6Bu;
  return ((bits ^ bits >> 13) >> 8) * 0x1p-24f;
}

__global__ void sample(cudaTextureObject_t texture, int dimensions, float scale, float* results) {
  const auto along = [&](int axis) { return __fmul_rn(arbitrary(1000 + 3 * threadIdx.x + axis) - 0.25f, scale); };
  if (dimensions == 1) results[threadIdx.x] = tex1D<float>(texture, along(0));
  if (dimensions == 2) results[threadIdx.x] = tex2D<float>(texture, along(0), along(1));
  if (dimensions == 3) results[threadIdx.x] = tex3D<float>(texture, along(0), along(1), along(2));
}

template <class Texel>
void show(const char* name, cudaChannelFormatDesc format, float lowest, float range) {
  std::vector<Texel> texels;
  for (int at = 0; at < SIDE * SIDE * SIDE; ++at) texels.push_back(Texel(lowest + range * arbitrary(at)));
  float* results;
  cudaMalloc(&results, PLACES * sizeof(float));

  for (int dimensions = 1; dimensions <= 3; ++dimensions) {
    const size_t height = dimensions > 1 ? SIDE : 0, depth = dimensions > 2 ? SIDE : 0;
    cudaResourceDesc resource{cudaResourceTypeArray};
    cudaMalloc3DArray(&resource.res.array.array, &format, {SIDE, height, depth});
    cudaMemcpy3DParms copy{};
    copy.srcPtr = {texels.data(), SIDE * sizeof(Texel), SIDE, SIDE};
    copy.dstArray = resource.res.array.array;
    copy.extent = {SIDE, height > 0 ? height : 1, depth > 0 ? depth : 1};
    copy.kind = cudaMemcpyHostToDevice;
    cudaMemcpy3D(&copy);

    for (const auto edge : {cudaAddressModeClamp, cudaAddressModeBorder, cudaAddressModeWrap, cudaAddressModeMirror}) {
      cudaTextureDesc reading{{edge, edge, edge}, cudaFilterModeLinear};
      reading.readMode = format.f == cudaChannelFormatKindFloat ? cudaReadModeElementType : cudaReadModeNormalizedFloat;
      reading.normalizedCoords = edge == cudaAddressModeWrap || edge == cudaAddressModeMirror;
      cudaTextureObject_t texture;
      cudaCreateTextureObject(&texture, &resource, &reading, nullptr);
      sample<<<1, PLACES>>>(texture, dimensions, reading.normalizedCoords ? 1.5f : 1.5f * SIDE, results);
      float found[PLACES];
      cudaMemcpy(found, results, sizeof found, cudaMemcpyDeviceToHost);
      printf("%s,%dD,mode%d", name, dimensions, edge);
      for (const float value : found) printf(" %.9g", value);
      printf("\n");
    }
  }
}

int main() {
  show<float>("float", cudaCreateChannelDesc<float>(), -1, 2);
  show<__half>("half", cudaCreateChannelDescHalf(), -1, 2);
  show<unsigned char>("u8", cudaCreateChannelDesc<unsigned char>(), 0, 256);
  show<signed char>("s8", cudaCreateChannelDesc<signed char>(), -128.9f, 256.8f);
  show<unsigned short>("u16", cudaCreateChannelDesc<unsigned short>(), 0, 65536);
  show<short>("s16", cudaCreateChannelDesc<short>(), -32767, 65534);
  return cudaGetLastError() != cudaSuccess;
}
