# The C API's code. The plug-in and the Python module hold their own copy, so that each is one file that works anywhere.
add_library(quell_api OBJECT quell.cpp live_stream.cpp)
target_link_libraries(quell_api PUBLIC quell_enhance)

# quell_export_only(<target> <pattern>): hidden visibility alone would still export the standard library's templates.
function(quell_export_only target pattern)
  set(script ${CMAKE_CURRENT_BINARY_DIR}/${target}.map)
  file(CONFIGURE OUTPUT ${script} CONTENT "{ global: ${pattern}; local: *; };\n")
  target_link_options(${target} PRIVATE LINKER:--version-script=${script},--as-needed)
  set_property(TARGET ${target} APPEND PROPERTY LINK_DEPENDS ${script})
endfunction()

add_library(libquell SHARED)
target_link_libraries(libquell PRIVATE quell_api)
quell_export_only(libquell "quell_*")
# The API's version, which a release that only adds to it leaves alone.
set_target_properties(libquell PROPERTIES OUTPUT_NAME quell EXPORT_NAME quell SOVERSION 1)

if(QUELL_LADSPA)
  add_library(quell_plugin OBJECT ladspa/plugin.cpp)
  target_include_directories(quell_plugin SYSTEM PUBLIC ${LADSPA_INCLUDE_DIR})
  target_link_libraries(quell_plugin PRIVATE quell_api)

  add_library(quell_ladspa MODULE)
  target_link_libraries(quell_ladspa PRIVATE quell_plugin quell_api)
  quell_export_only(quell_ladspa ladspa_descriptor)
  set_target_properties(quell_ladspa PROPERTIES PREFIX "" OUTPUT_NAME quell
                        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/ladspa)
endif()

if(QUELL_PYTHON_MODULE)
  # With the sources beside the module, the package can be imported from the build folder.
  set(package ${PROJECT_BINARY_DIR}/python/quell)
  pybind11_add_module(quell_python NO_EXTRAS python/native.cpp python/model_file.cpp)
  target_link_libraries(quell_python PRIVATE quell_api)
  quell_export_only(quell_python PyInit__native)
  set_target_properties(quell_python PROPERTIES OUTPUT_NAME _native LIBRARY_OUTPUT_DIRECTORY ${package})
  file(GLOB_RECURSE scripts CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/python/quell python/quell/*.py)
  foreach(script IN LISTS scripts)
    configure_file(python/quell/${script} ${package}/${script} COPYONLY)
  endforeach()
endif()
