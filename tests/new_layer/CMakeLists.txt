# A quell with the layer of docs/new-layer.md: one more file, and one more line in the list.
set(list ${PROJECT_SOURCE_DIR}/nnet/layers/layers.cpp)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${list})
file(READ ${list} layers)
string(REPLACE [[LAYER("recurrence"]] [[LAYER("feed-forward", feed_forward) LAYER("recurrence"]] layers "${layers}")
file(GENERATE OUTPUT layers.cpp CONTENT "${layers}")

# The linker takes this list, and so has no need of the library's.
add_executable(quell_with_new_layer feed_forward.cpp ${CMAKE_CURRENT_BINARY_DIR}/layers.cpp
               ${PROJECT_SOURCE_DIR}/cli/main.cpp)
target_link_libraries(quell_with_new_layer PRIVATE quell_cli)
add_dependencies(quell_tests quell_with_new_layer)
