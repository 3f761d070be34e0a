quell_add_folder(quell_features PUBLIC quell_base PRIVATE PkgConfig::kissfft)
add_subdirectory(io)
