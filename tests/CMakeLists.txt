find_package(GTest REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/new_layer/")
add_executable(quell_tests ${sources})
# Tests spend their time in the libraries, so optimising them only slows the build.
target_compile_options(quell_tests PRIVATE -O1)
target_link_libraries(quell_tests PRIVATE quell_cli quell_onnx quell_api quell_plugin Eigen3::Eigen nlohmann_json::nlohmann_json GTest::gmock GTest::gtest_main)
target_link_options(quell_tests PRIVATE LINKER:--wrap=_Znwm,--wrap=malloc,--wrap=calloc) # For support/allocations.h.
add_dependencies(quell_tests quell)
add_subdirectory(new_layer)
add_test(NAME quell_tests COMMAND quell_tests)

if(QUELL_SANITISE STREQUAL "fuzz")
  add_subdirectory(fuzz)
endif()
