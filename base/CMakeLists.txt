quell_add_folder(quell_base PUBLIC fmt::fmt Threads::Threads)
target_include_directories(quell_base SYSTEM PRIVATE ${RANDOM123_INCLUDE_DIR})
set_source_files_properties(version.cpp PROPERTIES COMPILE_DEFINITIONS QUELL_VERSION="${PROJECT_VERSION}")
