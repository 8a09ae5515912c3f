cmake_minimum_required(VERSION 3.22)
project(fetched CXX)

# The plugin could not be built with the first two.
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_UNITY_BUILD ON)
set(CMAKE_INSTALL_RPATH $ORIGIN/../lib)

include(FetchContent)
FetchContent_Declare(targetDART GIT_REPOSITORY ${URL} GIT_TAG main)
FetchContent_MakeAvailable(targetDART)
set(CMAKE_UNITY_BUILD OFF)
find_package(MPI REQUIRED COMPONENTS CXX)

set_source_files_properties(../squares.c ../main.c PROPERTIES LANGUAGE CXX)

add_executable(matmul ../matmul.cpp)
target_link_libraries(matmul PRIVATE MPI::MPI_CXX targetDART::targetDART)

add_library(squares STATIC ../squares.c)
target_link_libraries(squares PRIVATE targetDART::targetDART)
add_executable(plain ../main.c)
target_compile_definitions(plain PRIVATE IS_PLAIN)
target_link_libraries(plain PRIVATE squares)

install(TARGETS matmul plain)
install(TARGETS squares EXPORT fetched)
install(EXPORT fetched DESTINATION lib/cmake/fetched)
