quell_add_folder(quell_io SUBFOLDERS archives audio PUBLIC quell_features quell_resampling PkgConfig::sndfile
                 PRIVATE PkgConfig::xxhash ${CMAKE_DL_LIBS})

# A module, so that a job on plain PCM files does not wait for libav's hundred libraries to load.
add_library(quell_libav MODULE libav/contents.cpp libav/decoder.cpp libav/encoder.cpp libav/libav.cpp libav/muxer.cpp
            libav/ogg_chain.cpp)
target_link_libraries(quell_libav PRIVATE quell_io PkgConfig::avformat PkgConfig::avcodec PkgConfig::avutil)
target_link_options(quell_libav PRIVATE LINKER:--as-needed)
