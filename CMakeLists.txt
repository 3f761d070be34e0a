cmake_minimum_required(VERSION 3.22)
project(Quell VERSION 0.1.0 DESCRIPTION "Trains neural networks to remove noise from speech" LANGUAGES CXX)

option(QUELL_CUDA "Build the CUDA module if a CUDA toolkit is found" ON)
option(QUELL_TESTS "Build the tests" OFF)
option(QUELL_WERROR "Treat compiler warnings as errors" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Debug, Release or RelWithDebInfo" FORCE)
endif()

include(cmake/Compiler.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Folder.cmake)

add_subdirectory(base)
add_subdirectory(features)
add_subdirectory(cli)
if(QUELL_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
