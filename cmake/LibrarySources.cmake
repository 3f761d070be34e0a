# For a system that has no packages of libquell's dependencies: the targets that Dependencies.cmake would have found, made
# from Debian's source packages as cmake/cross/common.sh unpacks them.
enable_language(C)
set(sources ${QUELL_LIBRARY_SOURCES})

# quell_library_from_source(<target> <include folder> [<source>...])
function(quell_library_from_source name headers)
  add_library(${name} INTERFACE IMPORTED)
  target_include_directories(${name} INTERFACE ${headers})
  if(ARGN)
    target_sources(quell_dependencies PRIVATE ${ARGN})
    target_include_directories(quell_dependencies PRIVATE ${headers})
    target_link_libraries(${name} INTERFACE quell_dependencies)
  endif()
endfunction()

add_library(quell_dependencies STATIC)
target_compile_options(quell_dependencies PRIVATE -w)

file(GLOB highway ${sources}/highway/hwy/*.cc)
list(FILTER highway EXCLUDE REGEX "(_test|/nanobenchmark)\\.cc$")
quell_library_from_source(PkgConfig::highway ${sources}/highway ${highway})
quell_library_from_source(fmt::fmt ${sources}/fmtlib/include ${sources}/fmtlib/src/format.cc)
quell_library_from_source(PkgConfig::kissfft ${sources}/kissfft ${sources}/kissfft/kiss_fft.c
                          ${sources}/kissfft/kiss_fftr.c)
quell_library_from_source(PkgConfig::xxhash ${sources}/xxhash ${sources}/xxhash/xxhash.c)

# The rest are only headers, so this machine's own will do. Links keep the others in /usr/include out of sight.
set(headers ${PROJECT_BINARY_DIR}/headers)
file(MAKE_DIRECTORY ${headers})
file(CREATE_LINK /usr/include/nlohmann ${headers}/nlohmann SYMBOLIC)
file(CREATE_LINK /usr/include/Random123 ${headers}/Random123 SYMBOLIC)
quell_library_from_source(nlohmann_json::nlohmann_json ${headers})
quell_library_from_source(Eigen3::Eigen /usr/include/eigen3)
set(RANDOM123_INCLUDE_DIR ${headers})
