# The C library as a bare WebAssembly module. Emscripten's JavaScript would not run in an AudioWorklet, so
# package/library.js loads it instead. A browser has no files, so quell_model_from_file stays out.
set(exports quell_last_error quell_model_built_in quell_model_from_memory quell_model_rate quell_enhance
    quell_stream_new quell_stream_new_linked quell_stream_free quell_stream_delay quell_stream_process
    quell_stream_flush quell_stream_reset quell_stream_set_limit quell_stream_limit quell_stream_speech_probability
    malloc free)
list(TRANSFORM exports PREPEND _)
list(JOIN exports , exports)

add_executable(quell_wasm)
target_link_libraries(quell_wasm PRIVATE quell_api)
target_link_options(quell_wasm PRIVATE --no-entry -sSTANDALONE_WASM -sEXPORTED_FUNCTIONS=${exports} -sFILESYSTEM=0
                    -sALLOW_MEMORY_GROWTH -sINITIAL_HEAP=4MB -sSTACK_SIZE=1MB)
# Above -O1 the link would run wasm-opt, of which conda-forge has too old a release. The code is already optimised.
target_link_options(quell_wasm PRIVATE -O1)
set_target_properties(quell_wasm PROPERTIES OUTPUT_NAME quell SUFFIX .wasm)

find_program(TSC tsc REQUIRED)
file(GLOB scripts CONFIGURE_DEPENDS package/*.js)
set(types ${CMAKE_CURRENT_BINARY_DIR}/types)
add_custom_command(OUTPUT ${types}/package/index.d.ts DEPENDS ${scripts} tsconfig.json
                   COMMAND ${TSC} --project ${CMAKE_CURRENT_SOURCE_DIR} --noEmit false --declaration
                           --emitDeclarationOnly --outDir ${types})
add_custom_target(quell_types ALL DEPENDS ${types}/package/index.d.ts)
configure_file(package.json.in package.json @ONLY)

install(FILES index.html DESTINATION .)
install(DIRECTORY page DESTINATION .)
install(DIRECTORY ${types}/package DESTINATION .)
install(FILES ${scripts} $<TARGET_FILE:quell_wasm> ${CMAKE_CURRENT_BINARY_DIR}/package.json ${PROJECT_SOURCE_DIR}/LICENSE
              ${notices} DESTINATION package)
install(FILES ${PROJECT_SOURCE_DIR}/docs/web.md DESTINATION package RENAME README.md)
install(FILES ${PROJECT_SOURCE_DIR}/models/README.md DESTINATION package RENAME MODEL.md)
