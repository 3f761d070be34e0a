// Stores with cache hints, which nvcc declares and Clang 22 does not. Only clang-tidy reads this.
__device__ void __stcg(float4* address, float4 value);  // NOLINT
__device__ void __stcs(float4* address, float4 value);  // NOLINT
