# Policies from before link options passed through a static library.
cmake_minimum_required(VERSION 3.16)
project(linked C)

find_package(targetDART 0.1 REQUIRED)
find_package(MPI REQUIRED)
# A second clang on Debian has no libomp of its own, so the test says where this is required.
find_package(OpenMP)

add_executable(matmul ../matmul.c)
target_link_libraries(matmul PRIVATE
    $<TARGET_NAME_IF_EXISTS:OpenMP::OpenMP_C> MPI::MPI_C targetDART::targetDART)
install(TARGETS matmul)

foreach(kind STATIC SHARED)
    foreach(scope PRIVATE PUBLIC)
        add_library(squares_${kind}_${scope} ${kind} ../squares.c)
        target_link_libraries(squares_${kind}_${scope} ${scope} targetDART::targetDART)
        add_executable(${kind}_${scope} ../main.c)
        target_link_libraries(${kind}_${scope} PRIVATE squares_${kind}_${scope})
    endforeach()
    target_compile_definitions(${kind}_PRIVATE PRIVATE IS_PLAIN)
    target_compile_definitions(${kind}_PUBLIC PRIVATE HAS_MPI)
endforeach()

target_compile_options(squares_STATIC_PUBLIC PRIVATE -march=x86-64-v2)

# This one gets the plugin only through its library, and so after MPI.
target_compile_definitions(SHARED_PRIVATE PRIVATE HAS_MPI)
target_link_libraries(SHARED_PRIVATE PRIVATE MPI::MPI_C)
