quell_add_folder(quell_trainer SUBFOLDERS band bptrain cpu data dense losses mixing optimisers ranks run
  PUBLIC quell_enhance quell_io quell_score
  PRIVATE Boost::headers Eigen3::Eigen PkgConfig::highway PkgConfig::openblas nlohmann_json::nlohmann_json
          protobuf::libprotobuf ${CMAKE_DL_LIBS})

# A module, so that quell starts without MPI and loads it only under a launcher.
set(MPI_CXX_SKIP_MPICXX ON CACHE BOOL "Quell uses only MPI's C interface")
find_package(MPI QUIET COMPONENTS CXX)
if(MPI_CXX_FOUND)
  add_library(quell_mpi MODULE ranks/mpi/module.cpp)
  target_link_libraries(quell_mpi PRIVATE quell_base MPI::MPI_CXX)
  target_link_options(quell_mpi PRIVATE LINKER:--as-needed)
  add_dependencies(quell_trainer quell_mpi)
else()
  message(STATUS "No MPI was found: Quell will train in one process only")
endif()
