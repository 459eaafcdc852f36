// Kernels with known traits, and two call paths that launch them. Without a GPU each launch fails, after it
// has taken the same way through the host's code. Usage: kernels SECONDS
#include <cstdio>
#include <cstdlib>
#include <ctime>

__constant__ float weights[64];

namespace ocean {

template <class Real>
__global__ void advect(Real* field, int count) {  // advect
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) field[i] = field[i] * weights[i % 64] + 1;
}

__global__ void mix(float* field) {  // mix
  __shared__ float tile[512];
  tile[threadIdx.x] = field[threadIdx.x];
  __syncthreads();
  field[threadIdx.x] = tile[511 - threadIdx.x];
}

}  // namespace ocean

// An array with a variable index lies on the stack, and is no spill.
extern "C" __global__ void lookup(const int* index, float* field) {  // lookup
  float table[100];
  for (int i = 0; i < 100; ++i) table[i] = field[i];
  table[index[1]] = 0;
  field[threadIdx.x] = table[index[0]];
}

#ifdef WITH_SPILLS
// It needs more than the 64 registers that a block of this size leaves to each thread.
__global__ void __launch_bounds__(1024) crowded(volatile float* field) {  // crowded
  float held[120];
#pragma unroll
  for (int i = 0; i < 120; ++i) held[i] = field[i];
#pragma unroll
  for (int i = 0; i < 120; ++i) field[i] = held[119 - i] * held[i];
}
#endif

static double cpu_seconds() { return static_cast<double>(std::clock()) / CLOCKS_PER_SEC; }

__attribute__((noinline)) void transport(float* field, double seconds) {
  for (const double end = cpu_seconds() + seconds; cpu_seconds() < end;) {
    for (int i = 0; i < 10000; ++i) ocean::advect<<<1, 64>>>(field, 64);  // launches advect
  }
}

__attribute__((noinline)) void stir(float* field, double seconds) {
  for (const double end = cpu_seconds() + seconds; cpu_seconds() < end;) {
    for (int i = 0; i < 10000; ++i) ocean::mix<<<1, 512>>>(field);  // launches mix
  }
}

__attribute__((noinline)) void settle(double seconds) {
  for (const double end = cpu_seconds() + seconds; cpu_seconds() < end;) {
    for (int i = 0; i < 10000; ++i) cudaDeviceSynchronize();
  }
}

int main(int argc, char** argv) {
  const double seconds = argc > 1 ? std::atof(argv[1]) : 0;
  float* field = nullptr;
  cudaMalloc(&field, 4096);
  transport(field, seconds);
  stir(field, seconds);
  settle(seconds);
  std::puts("done");
}
