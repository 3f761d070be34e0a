quell_add_folder(quell_base PUBLIC fmt::fmt Threads::Threads)
target_include_directories(quell_base SYSTEM PRIVATE ${RANDOM123_INCLUDE_DIR})
if(EMSCRIPTEN)
  # Random123 refuses any processor that is not on its list. For RISC-V it uses plain C.
  set_source_files_properties(random.cpp PROPERTIES COMPILE_DEFINITIONS __riscv)
endif()
set_source_files_properties(version.cpp PROPERTIES COMPILE_DEFINITIONS QUELL_VERSION="${PROJECT_VERSION}")
