# A project that knows nothing of targetDART.
cmake_minimum_required(VERSION 3.22)
project(wrapped C)

find_package(MPI REQUIRED)

foreach(kind STATIC SHARED)
    add_library(squares_${kind} ${kind} ../squares.c)
    add_executable(${kind} ../main.c)
    target_compile_definitions(${kind} PRIVATE HAS_MPI)
    target_link_libraries(${kind} PRIVATE MPI::MPI_C squares_${kind})
endforeach()
