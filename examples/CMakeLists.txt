# A project of its own, which uses an installed Quell.
cmake_minimum_required(VERSION 3.22)
project(QuellExample LANGUAGES C)

find_package(Quell REQUIRED)
add_executable(enhance enhance.c)
target_link_libraries(enhance PRIVATE Quell::quell)

add_executable(enhance_static enhance.c)
target_link_libraries(enhance_static PRIVATE Quell::quell_static)
