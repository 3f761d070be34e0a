quell_add_folder(quell_enhance PUBLIC quell_nnet)

set(embed ${PROJECT_SOURCE_DIR}/cmake/Embed.cmake)
foreach(name studio live tiny studio-keep-room live-keep-room tiny-keep-room)
  set(model ${PROJECT_SOURCE_DIR}/models/${name}.safetensors)
  string(MAKE_C_IDENTIFIER ${name}_bytes constant)
  add_custom_command(OUTPUT ${constant}.cpp DEPENDS ${model} ${embed} VERBATIM
                     COMMAND ${CMAKE_COMMAND} -DNAME=${constant} -DINPUT=${model} -DOUTPUT=${constant}.cpp -P ${embed})
  target_sources(quell_enhance PRIVATE ${constant}.cpp)
endforeach()

if(EMSCRIPTEN)
  # Only the program uses it, and libc++ has no std::expint.
  set_source_files_properties(log_mmse.cpp PROPERTIES HEADER_FILE_ONLY ON)
endif()
