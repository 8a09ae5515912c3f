# Adapts the build to a parent project. It comes before project(), which enables more languages.
include(${CMAKE_CURRENT_LIST_DIR}/package/Compilers.cmake)

# Only the parent's own languages must use clang; any compiler can build targetDART.
_targetdart_enabled_languages(TARGETDART_PARENT_LANGUAGES)
foreach(language ${TARGETDART_PARENT_LANGUAGES})
    if(CMAKE_${language}_COMPILER_ID STREQUAL "Clang" AND NOT TARGETDART_CLANG)
        # The compiler may be a wrapper or ccache.
        execute_process(COMMAND ${CMAKE_${language}_COMPILER} -print-prog-name=clang
                        OUTPUT_VARIABLE clang OUTPUT_STRIP_TRAILING_WHITESPACE)
        if(IS_ABSOLUTE "${clang}")
            set(TARGETDART_CLANG "${clang}")
        endif()
    endif()
endforeach()

# A parent that has found its MPI only for C++ has still chosen it.
if(MPI_CXX_COMPILER AND NOT MPI_C_COMPILER)
    string(REGEX REPLACE "mpi(cxx|c\\+\\+|CC)([^/]*)$" "mpicc\\2" mpicc "${MPI_CXX_COMPILER}")
    if(NOT mpicc STREQUAL MPI_CXX_COMPILER AND EXISTS "${mpicc}")
        set(MPI_C_COMPILER "${mpicc}" CACHE FILEPATH "MPI compiler for C")
    endif()
endif()

# These choices of the parent would hide the plugin's symbols, or rename or move its files.
set(CMAKE_C_VISIBILITY_PRESET default)
set(CMAKE_UNITY_BUILD OFF)
set(CMAKE_INTERPROCEDURAL_OPTIMIZATION OFF)
foreach(configuration ${CMAKE_BUILD_TYPE} ${CMAKE_CONFIGURATION_TYPES})
    string(TOUPPER ${configuration} configuration)
    set(CMAKE_${configuration}_POSTFIX "")
    set(CMAKE_INTERPROCEDURAL_OPTIMIZATION_${configuration} OFF)
    unset(CMAKE_LIBRARY_OUTPUT_DIRECTORY_${configuration})
endforeach()
