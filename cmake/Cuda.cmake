# Sets QUELL_CUDA_FOUND and, if it is true, enables the CUDA language.
set(QUELL_CUDA_FOUND FALSE)
if(NOT QUELL_CUDA)
  return()
endif()

include(${CMAKE_CURRENT_LIST_DIR}/CudaArchitectures.cmake)
find_package(CUDAToolkit QUIET)
choose_cuda_architectures(architectures "${CUDAToolkit_NVCC_EXECUTABLE}" "${CUDAToolkit_VERSION}")
if(NOT architectures)
  return()
endif()
set(CMAKE_CUDA_ARCHITECTURES ${architectures} CACHE STRING "GPU architectures, such as 75;80;90")

set(CMAKE_CUDA_COMPILER ${CUDAToolkit_NVCC_EXECUTABLE})
enable_language(CUDA)
# CMake learnt this flag only in 3.25.2, just after Debian 12's version.
set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
set(CMAKE_CUDA_STANDARD 20)
set(CMAKE_CUDA_EXTENSIONS OFF)
set(CMAKE_CUDA_VISIBILITY_PRESET hidden)
set(QUELL_CUDA_FOUND TRUE)
message(STATUS "Building the CUDA module for architecture ${CMAKE_CUDA_ARCHITECTURES}")
