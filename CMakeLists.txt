cmake_minimum_required(VERSION 3.22)
project(targetDART VERSION 0.1.0 LANGUAGES C)

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES AND PROJECT_IS_TOP_LEVEL)
    set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "" FORCE)
endif()
option(TARGETDART_WERROR "Treat compiler warnings as errors" OFF)
option(TARGETDART_TESTS "Build the unit tests and configure the lit suite" OFF)
option(TARGETDART_ACCESS_PASS "Build the access pass, which needs LLVM's headers and C++" ON)
if(TARGETDART_ACCESS_PASS)
    enable_language(CXX)
endif()

include(cmake/Dependencies.cmake)
include(cmake/CudaTools.cmake)

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_definitions(_GNU_SOURCE)
add_compile_options(-Wall -Wextra $<$<BOOL:${TARGETDART_WERROR}>:-Werror>)

# The build tree is laid out like an installation, so the wrappers work in both.
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)

add_subdirectory(plugin)
add_subdirectory(tools)
add_subdirectory(bench/simulation)
if(TARGETDART_TESTS)
    add_subdirectory(test)
endif()
