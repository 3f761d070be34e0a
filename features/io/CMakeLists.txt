quell_add_folder(quell_io PUBLIC quell_features PRIVATE PkgConfig::sndfile PkgConfig::soxr)
