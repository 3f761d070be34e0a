quell_add_folder(quell_enhance PUBLIC quell_nnet)

# A glob notices when the file comes or goes.
file(GLOB model CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/models/default.safetensors)
set(embed ${PROJECT_SOURCE_DIR}/cmake/Embed.cmake)
add_custom_command(OUTPUT built_in_model_bytes.cpp DEPENDS ${model} ${embed} VERBATIM
                   COMMAND ${CMAKE_COMMAND} -DNAME=built_in_model_bytes -DINPUT=${model} -DOUTPUT=built_in_model_bytes.cpp
                           -P ${embed})
target_sources(quell_enhance PRIVATE built_in_model_bytes.cpp)

if(EMSCRIPTEN)
  # Only the program uses it, and libc++ has no std::expint.
  set_source_files_properties(log_mmse.cpp PROPERTIES HEADER_FILE_ONLY ON)
endif()
