find_package(GTest REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/new_layer/")
add_executable(quell_tests ${sources})
# Tests spend their time in the libraries, so optimising them only slows the build.
target_compile_options(quell_tests PRIVATE -O1)
target_link_libraries(quell_tests PRIVATE quell_cli quell_onnx quell_api quell_plugin quell_ladspa_code quell_lv2_code
                      Eigen3::Eigen nlohmann_json::nlohmann_json GTest::gmock GTest::gtest_main)
# For support/allocations.h and support/locks.h.
foreach(function _Znwm _Znam _ZnwmSt11align_val_t malloc calloc pthread_mutex_lock __cxa_guard_acquire)
  target_link_options(quell_tests PRIVATE LINKER:--wrap=${function})
endforeach()
add_dependencies(quell_tests quell)
add_subdirectory(new_layer)
add_test(NAME quell_tests COMMAND quell_tests)

if(QUELL_SANITISE STREQUAL "fuzz")
  add_subdirectory(fuzz)
endif()
