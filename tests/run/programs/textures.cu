// Textures and surfaces. textures.out is from a real GPU.
// With an argument, it makes the mistakes that are marked with their hazards.
#include <cstdio>

template <class Read>
__global__ void print(int count, Read read) {
  for (int at = 0; at < count; ++at) printf(" %.9g", double(read(at)));
  printf("\n");
}

template <class Texel>
cudaArray_t array_of(const Texel* texels, cudaExtent extent, unsigned flags = 0) {
  const cudaChannelFormatDesc format = cudaCreateChannelDesc<Texel>();
  cudaArray_t array;
  cudaMalloc3DArray(&array, &format, extent, flags);
  const size_t rows = extent.height > 0 ? extent.height : 1;
  cudaMemcpy3DParms copy{};
  copy.srcPtr = {const_cast<Texel*>(texels), extent.width * sizeof(Texel), extent.width, rows};
  copy.dstArray = array;
  copy.extent = {extent.width, rows, extent.depth > 0 ? extent.depth : 1};
  copy.kind = cudaMemcpyHostToDevice;
  if (texels != nullptr) cudaMemcpy3D(&copy);
  return array;
}

cudaResourceDesc resource_of(cudaArray_t array) {
  cudaResourceDesc resource{cudaResourceTypeArray};
  resource.res.array.array = array;
  return resource;
}

cudaTextureObject_t texture_of(cudaResourceDesc resource, cudaTextureAddressMode edge = cudaAddressModeClamp,
                               bool filters = false, bool normalized = false, bool fractions = false) {
  cudaTextureDesc reading{{edge, edge, edge}, filters ? cudaFilterModeLinear : cudaFilterModePoint};
  reading.readMode = fractions ? cudaReadModeNormalizedFloat : cudaReadModeElementType;
  reading.normalizedCoords = normalized;
  reading.borderColor[0] = -1;
  cudaTextureObject_t texture = 0;
  const cudaError_t error = cudaCreateTextureObject(&texture, &resource, &reading, nullptr);
  if (error != cudaSuccess) puts(cudaGetErrorName(error));
  return texture;
}

template <class Read>
void show(const char* name, int count, Read read) {
  printf("%s:", name);
  print<<<1, 1>>>(count, read);
  cudaDeviceSynchronize();
}

#define PRINT(name, count, ...) show(name, count, [=] __device__(int i) { return __VA_ARGS__; })

__global__ void number(cudaSurfaceObject_t surface) {
  surf2Dwrite(int(10 * threadIdx.y + threadIdx.x), surface, 4 * threadIdx.x, threadIdx.y);
}

int main(int argc, char**) {
  const float values[]{0, 256, 512, 1024, 10, 20, 30, 40};
  const cudaResourceDesc line = resource_of(array_of(values, {4, 0, 0}));
  for (const auto edge : {cudaAddressModeWrap, cudaAddressModeClamp, cudaAddressModeMirror, cudaAddressModeBorder}) {
    const auto nearest = texture_of(line, edge, false, true), filtered = texture_of(line, edge, true, true);
    PRINT("edge", 10, i < 8 ? tex1D<float>(nearest, (i - 2) / 4.0f) : tex1D<float>(filtered, i - 8));
  }
  const auto smooth = texture_of(line, cudaAddressModeWrap, true);
  PRINT("eight bits", 6, tex1D<float>(smooth, i < 5 ? 0.5f + 0.001f * i * i : 9));

  const auto plane =
      texture_of(resource_of(array_of(values, {4, 2, 0}, cudaArrayTextureGather)), cudaAddressModeClamp, true);
  PRINT("plane", 2, tex2D<float>(plane, 1 + i, 0.75f));
  show("gather", 4, [=] __device__(int i) {
    const float4 four = tex2Dgather<float4>(plane, 2, 1);
    return (&four.x)[i];
  });
  const auto volume = texture_of(resource_of(array_of(values, {2, 2, 2})), cudaAddressModeClamp, true);
  const auto layers =
      texture_of(resource_of(array_of(values, {2, 2, 2}, cudaArrayLayered)), cudaAddressModeClamp, true);
  const auto cube = texture_of(resource_of(array_of(values, {1, 1, 6}, cudaArrayCubemap)));
  PRINT("volume", 1, tex3D<float>(volume, 1, 1, 1));
  PRINT("layers", 3, tex2DLayered<float>(layers, 1, 1, i));
  PRINT("cube", 6, texCubemap<float>(cube, (i == 0) - (i == 1), (i == 2) - (i == 3), (i == 4) - (i == 5)));

  const char2 bytes[]{{-128, 127}, {0, -127}};
  const cudaResourceDesc small = resource_of(array_of(bytes, {2, 0, 0}));
  const auto whole = texture_of(small), fractions = texture_of(small, cudaAddressModeClamp, true, false, true);
  PRINT("bytes", 3,
        i == 0   ? tex1D<char2>(whole, 0).x
        : i == 1 ? tex1D<float2>(fractions, 1).x
                 : tex1D<float2>(fractions, 0).y);
  texture_of(small, cudaAddressModeClamp, true);

  cudaResourceDesc pitched{cudaResourceTypePitch2D}, linear{cudaResourceTypeLinear};
  auto& rows = pitched.res.pitch2D = {nullptr, cudaCreateChannelDesc<float>(), 4, 2};
  cudaMallocPitch(&rows.devPtr, &rows.pitchInBytes, 16, 2);
  cudaMemcpy2D(rows.devPtr, rows.pitchInBytes, values, 16, 16, 2, cudaMemcpyHostToDevice);
  linear.res.linear = {rows.devPtr, rows.desc, 16};
  const auto in_rows = texture_of(pitched), in_line = texture_of(linear);
  PRINT("pitched", 2, tex2D<float>(in_rows, 7, i));
  PRINT("linear", 3, tex1Dfetch<float>(in_line, 2 + i));

  const cudaArray_t drawn = array_of<int>(nullptr, {3, 2, 0}, cudaArraySurfaceLoadStore);
  const cudaResourceDesc canvas = resource_of(drawn);
  cudaSurfaceObject_t surface;
  cudaCreateSurfaceObject(&surface, &canvas);
  if (argc > 1) {
    cudaDestroyTextureObject(smooth);
    PRINT("", 1, surf2Dread<int>(surface, 0, 0));  // uninitialized
    show("", 1, [=] __device__(int) {
      const float gone = tex1D<float>(smooth, 0);  // use_after_free
      surf2Dwrite(gone, surface, 1, 0);            // misaligned
      return surf2Dread<int>(surface, 12, 0);      // out_of_bounds
    });
    return 0;
  }
  number<<<1, dim3(3, 2)>>>(surface);
  PRINT("surface", 2,
        i == 0 ? surf2Dread<int>(surface, 40, 5, cudaBoundaryModeClamp)
               : surf2Dread<int>(surface, 12, 1, cudaBoundaryModeZero));
  int corner[2];
  cudaMemcpy2DFromArray(corner, 4, drawn, 4, 0, 4, 2, cudaMemcpyDeviceToHost);
  printf("copied: %d %d\n", corner[0], corner[1]);
  puts(cudaGetErrorName(cudaMemcpy2DFromArray(corner, 8, drawn, 8, 0, 8, 1, cudaMemcpyDeviceToHost)));
  return cudaDestroySurfaceObject(surface) + cudaFreeArray(drawn);
}
