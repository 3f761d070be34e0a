quell_add_folder(quell_score SUBFOLDERS measures PUBLIC quell_io
                 PRIVATE Boost::headers Eigen3::Eigen nlohmann_json::nlohmann_json)

# The pages' style sheet and script become string constants.
file(READ page.css PAGE_STYLE)
file(READ page.js PAGE_SCRIPT)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS page.css page.js)
configure_file(page_assets.h.in generated/page_assets.h @ONLY)
target_include_directories(quell_score SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
