# What `cmake --install` and CPack put where. All paths between installed files are relative, so the tree can be moved.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)
set(generated ${PROJECT_BINARY_DIR}/installed)
file(MAKE_DIRECTORY ${generated})

# quell_relative_path(<variable> <from folder> <to>), where both are under the prefix or absolute.
function(quell_relative_path variable from to)
  cmake_path(ABSOLUTE_PATH from BASE_DIRECTORY ${CMAKE_INSTALL_PREFIX})
  cmake_path(ABSOLUTE_PATH to BASE_DIRECTORY ${CMAKE_INSTALL_PREFIX})
  file(RELATIVE_PATH path ${from} ${to})
  set(${variable} ${path} PARENT_SCOPE)
endfunction()

# quell_install_link(<folder> <name> <target>)
function(quell_install_link folder name target)
  quell_relative_path(path ${folder} ${target})
  file(CREATE_LINK ${path} ${generated}/${name} SYMBOLIC)
  install(FILES ${generated}/${name} DESTINATION ${folder})
endfunction()

if(QUELL_PYTHON_MODULE)
  # For the wheel alone.
  install(TARGETS quell_python DESTINATION quell COMPONENT python EXCLUDE_FROM_ALL)
  install(FILES ${notices} DESTINATION quell COMPONENT python EXCLUDE_FROM_ALL)
endif()

# The library.
install(TARGETS libquell libquell_static EXPORT Quell INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(FILES enhance/bindings/quell.h TYPE INCLUDE)
install(EXPORT Quell FILE QuellConfig.cmake NAMESPACE Quell:: DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/Quell)
write_basic_package_version_file(${generated}/QuellConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${generated}/QuellConfigVersion.cmake DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/Quell)
quell_relative_path(headers_from_pc ${CMAKE_INSTALL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_INCLUDEDIR})
get_target_property(static_flags libquell_static INTERFACE_LINK_LIBRARIES)
list(TRANSFORM static_flags PREPEND -l)
list(JOIN static_flags " " static_flags)
configure_file(cmake/quell.pc.in ${generated}/quell.pc @ONLY)
install(FILES ${generated}/quell.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
if(MINGW)
  install(FILES ${PROJECT_BINARY_DIR}/quell.def TYPE LIB)
endif()

# The licence, the built-in models' credits and the manual, laid out so that their links hold.
set(documents ${CMAKE_INSTALL_DATADIR}/doc/quell)
file(READ LICENSE licence)
file(READ models/README.md model_card)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS LICENSE models/README.md)
# Slim systems drop every document of a package but this one.
file(WRITE ${generated}/copyright "${licence}\n${model_card}")
install(FILES README.md CHANGELOG.md LICENSE ${generated}/copyright ${notices} DESTINATION ${documents})
foreach(folder gpu models tests)
  install(FILES ${folder}/README.md DESTINATION ${documents}/${folder})
endforeach()
install(DIRECTORY docs examples DESTINATION ${documents} PATTERN __pycache__ EXCLUDE)

set(data ${CMAKE_INSTALL_DATADIR}/quell)
if(QUELL_LADSPA)
  # Hosts search lib/ladspa, whatever the architecture.
  install(TARGETS quell_ladspa DESTINATION lib/ladspa)
  install(FILES enhance/bindings/ladspa/quell-microphone.conf DESTINATION ${data})
endif()
if(QUELL_LV2)
  install(TARGETS quell_lv2 DESTINATION lib/lv2/quell.lv2)
  install(FILES enhance/bindings/lv2/manifest.ttl enhance/bindings/lv2/quell.ttl DESTINATION lib/lv2/quell.lv2)
endif()

if(NOT QUELL_PROGRAM)
  return()
endif()

# The program finds its modules beside itself, so all go into a private folder, and bin/ gets a link.
set(program ${CMAKE_INSTALL_LIBDIR}/quell)
install(TARGETS quell quell_libav DESTINATION ${program})
if(QUELL_CUDA_FOUND)
  set_target_properties(quell_cuda PROPERTIES INSTALL_RPATH ${CUDAToolkit_LIBRARY_DIR})
  install(TARGETS quell_cuda DESTINATION ${program})
endif()
if(TARGET quell_mpi)
  install(TARGETS quell_mpi DESTINATION ${program})
endif()
quell_install_link(${CMAKE_INSTALL_BINDIR} quell ${program}/quell)

install(DIRECTORY recipes DESTINATION ${data} USE_SOURCE_PERMISSIONS PATTERN __pycache__ EXCLUDE)
quell_install_link(${data} program ${program})
quell_install_link(${documents} recipes ${data}/recipes)

add_custom_command(OUTPUT ${generated}/quell.1 ${generated}/quell.bash DEPENDS quell
                   COMMAND quell help --manual > ${generated}/quell.1
                   COMMAND quell help --bash-completion > ${generated}/quell.bash)
add_custom_target(quell_manual ALL DEPENDS ${generated}/quell.1 ${generated}/quell.bash)
install(FILES ${generated}/quell.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${generated}/quell.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME quell)

include(cmake/Package.cmake)
