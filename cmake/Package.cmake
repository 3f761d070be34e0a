# The Debian package, which packaging/make-deb.sh builds.
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_NAME quell)
set(CPACK_PACKAGE_CONTACT "The Quell authors" CACHE STRING "The package's maintainer, as Name <address>")
set(CPACK_STRIP_FILES ON)
set(CPACK_COMPONENTS_ALL Unspecified)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION sound)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "The quell program with a built-in model and its training recipes, a C library\nand a LADSPA plug-in.")
set(CPACK_DEBIAN_COMPRESSION_TYPE xz)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS ffmpeg)
if(QUELL_LADSPA)
  set(CPACK_DEBIAN_PACKAGE_PROVIDES ladspa-plugin)
endif()
if(QUELL_CUDA_FOUND)
  # Only a machine with a GPU loads it. These are NVIDIA's name for it and Debian's.
  set(CPACK_DEBIAN_PACKAGE_SUGGESTS
      "libcublas-${CUDAToolkit_VERSION_MAJOR}-${CUDAToolkit_VERSION_MINOR} | libcublaslt${CUDAToolkit_VERSION_MAJOR}")
endif()
include(CPack)
