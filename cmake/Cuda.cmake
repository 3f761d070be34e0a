# Sets QUELL_CUDA_FOUND and, if it is true, enables the CUDA language.
set(QUELL_CUDA_FOUND FALSE)
if(NOT QUELL_CUDA)
  return()
endif()

# 12.5 is the first with every call that the back end makes.
find_package(CUDAToolkit 12.5 QUIET)
if(NOT CUDAToolkit_FOUND OR NOT CUDAToolkit_NVCC_EXECUTABLE)
  message(STATUS "No CUDA toolkit of version 12.5 or later was found: Quell will use only the CPU")
  return()
endif()

# One architecture keeps the build quick: the local card's, or else Hopper's.
if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
  execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader OUTPUT_VARIABLE cards ERROR_QUIET)
  set(architecture 90)
  if(cards MATCHES "^([0-9]+)\\.([0-9])")
    set(architecture ${CMAKE_MATCH_1}${CMAKE_MATCH_2})
  endif()
  set(CMAKE_CUDA_ARCHITECTURES ${architecture} CACHE STRING "GPU architectures, such as 75;80;90")
endif()

set(CMAKE_CUDA_COMPILER ${CUDAToolkit_NVCC_EXECUTABLE})
enable_language(CUDA)
# CMake learnt this flag only in 3.25.2, just after Debian 12's version.
set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
set(CMAKE_CUDA_STANDARD 20)
set(CMAKE_CUDA_EXTENSIONS OFF)
set(CMAKE_CUDA_VISIBILITY_PRESET hidden)
set(QUELL_CUDA_FOUND TRUE)
message(STATUS "Building the CUDA module for architecture ${CMAKE_CUDA_ARCHITECTURES}")
