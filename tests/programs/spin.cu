// Kernels that run for a given time.

__device__ __forceinline__ void wait_for(unsigned long long nanoseconds) {
  unsigned long long start, now;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(start));
  do {
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  } while (now - start < nanoseconds);
}

extern "C" __global__ void spin(unsigned long long nanoseconds) { wait_for(nanoseconds); }  // spin
extern "C" __global__ void graph_node(unsigned long long nanoseconds) { wait_for(nanoseconds); }
