set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# The static libraries also go into loadable modules, which export only what they mark.
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

find_program(CCACHE ccache)
if(CCACHE)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CCACHE})
  set(CMAKE_CUDA_COMPILER_LAUNCHER ${CCACHE})
endif()

# Designated initialisers leave fields at their defaults on purpose.
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wpedantic;-Wshadow;-Wno-missing-field-initializers>")
# Neither changes a value. Without them, GCC vectorises no loop that takes a root or compares floats.
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-fno-math-errno;-fno-trapping-math>")
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "aarch64")
  # NEON alone. Highway's own choice at run time would add SVE, and refuse NEON without AES, as on a Raspberry Pi 4.
  # The second also keeps it from compiling its functions for AES, after which GCC would not inline them into ours.
  add_compile_definitions(HWY_COMPILE_ONLY_STATIC TOOLCHAIN_MISS_SYS_AUXV_H)
elseif(EMSCRIPTEN)
  # libc++ counts std::jthread as experimental.
  add_compile_options(-msimd128 -fwasm-exceptions $<$<COMPILE_LANGUAGE:CXX>:-fexperimental-library>)
  add_link_options(-msimd128 -fwasm-exceptions)
elseif(MINGW)
  # GCC spills AVX registers as if it had aligned Windows's stack for them: its bug 54412.
  add_compile_options(-Wa,-muse-unaligned-vector-move)
endif()
if(QUELL_WERROR)
  add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Werror>" "$<$<COMPILE_LANGUAGE:CUDA>:--Werror=all-warnings>")
endif()
