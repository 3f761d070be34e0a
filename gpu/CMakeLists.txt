add_library(quell_cuda_options INTERFACE)
target_link_libraries(quell_cuda_options INTERFACE quell_trainer CUDA::cudart_static)
target_compile_options(quell_cuda_options INTERFACE
  "$<$<COMPILE_LANGUAGE:CUDA>:--use_fast_math;--extended-lambda;-DQUELL_HOST_DEVICE=__host__ __device__>")

# Hopper's matrix instructions exist in no other architecture, so its kernels are built for it alone.
file(GLOB hopper_sources CONFIGURE_DEPENDS fused/hopper/*.cu)
add_library(quell_hopper OBJECT ${hopper_sources})
set_target_properties(quell_hopper PROPERTIES CUDA_ARCHITECTURES OFF)
target_compile_options(quell_hopper PRIVATE -gencode=arch=compute_90a,code=sm_90a)
target_link_libraries(quell_hopper PRIVATE quell_cuda_options)

# The fused layers use them where Hopper's own code is built, and leave them out of its PTX.
file(GLOB layer_sources CONFIGURE_DEPENDS fused/*.cu)
add_library(quell_layers OBJECT ${layer_sources})
target_link_libraries(quell_layers PRIVATE quell_cuda_options)
set(others ${CMAKE_CUDA_ARCHITECTURES})
if(90 IN_LIST others OR 90-real IN_LIST others)
  list(TRANSFORM others REPLACE "^90(-real)?$" 90-virtual)
  set_target_properties(quell_layers PROPERTIES CUDA_ARCHITECTURES "${others}")
  target_compile_options(quell_layers PRIVATE -gencode=arch=compute_90a,code=sm_90a)
endif()

file(GLOB sources CONFIGURE_DEPENDS *.cpp kernels/*.cu ops/*.cu)
add_library(quell_cuda MODULE ${sources})
target_link_libraries(quell_cuda PRIVATE quell_cuda_options quell_hopper quell_layers CUDA::cublasLt)
target_link_options(quell_cuda PRIVATE LINKER:--no-undefined,--as-needed)
add_dependencies(quell quell_cuda)
