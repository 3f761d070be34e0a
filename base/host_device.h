#pragma once

/// Marks a formula that every back end compiles. A back end that needs a qualifier on it defines this itself.
#ifndef QUELL_HOST_DEVICE
#define QUELL_HOST_DEVICE
#endif

/// Before a short loop over arrays that a GPU must keep in registers.
#ifdef __CUDA_ARCH__
#define QUELL_UNROLL _Pragma("unroll")
#else
#define QUELL_UNROLL
#endif
