# A project that knows nothing of targetDART.
cmake_minimum_required(VERSION 3.22)
project(wrapped C)

find_package(MPI REQUIRED)
find_package(OpenMP REQUIRED)

foreach(kind STATIC SHARED)
    add_library(squares_${kind} ${kind} ../squares.c)
    target_link_libraries(squares_${kind} PRIVATE OpenMP::OpenMP_C)
    add_executable(${kind} ../main.c)
    target_compile_definitions(${kind} PRIVATE HAS_MPI)
    target_link_libraries(${kind} PRIVATE MPI::MPI_C squares_${kind})
endforeach()
