set(QUELL_SANITISE "" CACHE STRING "Build with sanitisers: address (with undefined behaviour) or thread")
if(NOT QUELL_SANITISE)
  return()
elseif(QUELL_SANITISE STREQUAL "address")
  set(sanitisers -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all)
elseif(QUELL_SANITISE STREQUAL "thread")
  set(sanitisers -fsanitize=thread)
else()
  message(FATAL_ERROR "QUELL_SANITISE must be address or thread, not '${QUELL_SANITISE}'")
endif()

# Little optimisation and only line numbers keep the build quick, and are enough for a report.
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:${sanitisers};-Og;-g1;-fno-omit-frame-pointer>")
add_link_options(${sanitisers})
