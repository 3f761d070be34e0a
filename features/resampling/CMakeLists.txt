# A library of its own, since libsoxr is LGPL and stays out of libquell.
quell_add_folder(quell_resampling PUBLIC quell_base PRIVATE PkgConfig::soxr)
