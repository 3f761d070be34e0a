# The C API's code. The plug-ins and the Python module hold their own copy, so that each is one file that works anywhere.
add_library(quell_api OBJECT quell.cpp live_stream.cpp)
target_link_libraries(quell_api PUBLIC quell_enhance)

if(EMSCRIPTEN)
  add_subdirectory(web)
  return()
endif()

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
if(MINGW)
  # One file, which needs only Windows's own DLLs. Microsoft's linker makes its import library from the .def.
  set_target_properties(libquell PROPERTIES PREFIX "")
  target_link_options(libquell PRIVATE -static LINKER:--output-def=${PROJECT_BINARY_DIR}/quell.def)
endif()

set(parts quell_api quell_enhance quell_nnet quell_features quell_base)
if(QUELL_LIBRARY_SOURCES)
  list(APPEND parts quell_dependencies)
endif()
list(TRANSFORM parts REPLACE ".+" "$<TARGET_OBJECTS:\\0>")
add_library(libquell_static STATIC ${parts})
# The C++ runtime is named, since a C compiler may do the linking.
target_link_libraries(libquell_static INTERFACE ${libraries_to_link} stdc++ m pthread)
set_target_properties(libquell_static PROPERTIES OUTPUT_NAME quell EXPORT_NAME quell_static LINKER_LANGUAGE CXX
                      ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

add_library(quell_plugin OBJECT EXCLUDE_FROM_ALL plugin_stream.cpp)
target_link_libraries(quell_plugin PRIVATE quell_api)

# quell_add_plugin(<standard> <its include folder> <folder in the build>)
function(quell_add_plugin standard headers folder)
  add_library(quell_${standard}_code OBJECT ${standard}/plugin.cpp)
  target_include_directories(quell_${standard}_code SYSTEM PUBLIC ${headers})
  target_link_libraries(quell_${standard}_code PRIVATE quell_api)

  add_library(quell_${standard} MODULE)
  target_link_libraries(quell_${standard} PRIVATE quell_${standard}_code quell_plugin quell_api)
  quell_export_only(quell_${standard} ${standard}_descriptor)
  set_target_properties(quell_${standard} PROPERTIES PREFIX "" OUTPUT_NAME quell
                        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${folder})
endfunction()

if(QUELL_LADSPA)
  quell_add_plugin(ladspa ${LADSPA_INCLUDE_DIR} ladspa)
endif()
if(QUELL_LV2)
  quell_add_plugin(lv2 ${LV2_INCLUDE_DIR} lv2/quell.lv2)
  configure_file(lv2/manifest.ttl ${PROJECT_BINARY_DIR}/lv2/quell.lv2/manifest.ttl COPYONLY)
  configure_file(lv2/quell.ttl ${PROJECT_BINARY_DIR}/lv2/quell.lv2/quell.ttl COPYONLY)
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
