# Defines targetDART::targetDART, for find_package and for a parent project alike.
include(${CMAKE_CURRENT_LIST_DIR}/Compilers.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/Flags.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/Mpi.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/OffloadFlags.cmake)

function(_targetdart_check_project)
    get_property(library GLOBAL PROPERTY targetDART_MPI_LIBRARY)
    get_property(mpicc GLOBAL PROPERTY targetDART_MPI_C_COMPILER)
    _targetdart_mpi_problem(problem "${library}" "${mpicc}")
    if(problem)
        message(FATAL_ERROR "${problem}")
    endif()
    _targetdart_check_targets("${CMAKE_SOURCE_DIR}")
endfunction()

function(_targetdart_set_compile_flags)
    set(options "")
    foreach(flag IN LISTS ARGN)
        if(flag MATCHES "^-I(.+)")
            target_include_directories(targetDART::targetDART INTERFACE "${CMAKE_MATCH_1}")
        elseif(flag MATCHES "^-D(.+)")
            target_compile_definitions(targetDART::targetDART INTERFACE "${CMAKE_MATCH_1}")
        else()
            list(APPEND options "${flag}")
        endif()
    endforeach()
    # As one group, or CMake would take a second -include for a duplicate.
    _targetdart_shell_words(options ${options})
    target_compile_options(targetDART::targetDART INTERFACE
                           "$<$<COMPILE_LANGUAGE:C,CXX>:SHELL:${options}>")
endfunction()

function(_targetdart_set_link_flags)
    # Link options precede all libraries, so the plugin comes before the project's MPI and libomp.
    set(plugin ${ARGN})
    list(FILTER plugin INCLUDE REGEX "libomptarget\\.rtl\\.targetdart")
    target_link_options(targetDART::targetDART INTERFACE "${plugin}")
    # Before policy CMP0099, only link libraries pass through a static library's PRIVATE link.
    _targetdart_shell_words(flags ${ARGN})
    target_link_libraries(targetDART::targetDART INTERFACE "${flags}")
endfunction()

# Reads the targetDART_* facts from the caller. Sets the variable to the reason why the project
# cannot use targetDART, or else defines the target and sets it to nothing.
#   WRAPPER    targetdart-cc
#   LANGUAGES  those of C and CXX that the project has enabled
#   WITHOUT    link flags to leave out
#   GLOBAL     makes the target visible in all directories
function(_targetdart_add_target variable)
    cmake_parse_arguments(PARSE_ARGV 1 the GLOBAL WRAPPER "LANGUAGES;WITHOUT")
    foreach(fact LLVM_VERSION C_COMPILER CXX_COMPILER MPI_LIBRARY MPI_C_COMPILER)
        set_property(GLOBAL PROPERTY targetDART_${fact} "${targetDART_${fact}}")
    endforeach()

    set(options "")
    if(TARGETDART_OFFLOAD_ARCH)
        list(JOIN TARGETDART_OFFLOAD_ARCH "," architectures)
        list(APPEND options "--offload-arch=${architectures}")
    endif()
    if(TARGETDART_CUDA_PATH)
        list(APPEND options "--cuda-path=${TARGETDART_CUDA_PATH}")
    endif()
    if(DEFINED TARGETDART_ACCESS_PASS AND NOT TARGETDART_ACCESS_PASS)
        list(APPEND options --no-access-pass)
    endif()

    _targetdart_languages_problem(problem ${the_LANGUAGES})
    if(NOT problem)
        _targetdart_mpi_problem(problem "${targetDART_MPI_LIBRARY}" "${targetDART_MPI_C_COMPILER}")
    endif()
    if(NOT problem)
        _targetdart_ask_wrapper(compile_flags "${the_WRAPPER}" compile ${options})
        _targetdart_ask_wrapper(link_flags "${the_WRAPPER}" link ${options})
    endif()
    set(${variable} "${problem}" PARENT_SCOPE)
    if(problem)
        return()
    endif()

    # Imported also in a parent project, which can then export libraries that link it.
    if(the_GLOBAL)
        add_library(targetDART::targetDART INTERFACE IMPORTED GLOBAL)
    else()
        add_library(targetDART::targetDART INTERFACE IMPORTED)
    endif()
    if(compile_flags MATCHES "-march=(sm_[0-9a]+)")
        set_property(GLOBAL PROPERTY targetDART_GPU ${CMAKE_MATCH_1})
    endif()
    list(REMOVE_ITEM link_flags "" ${the_WITHOUT})
    _targetdart_set_compile_flags(${compile_flags})
    _targetdart_set_link_flags(${link_flags})

    _targetdart_suggest_mpi("${targetDART_MPI_C_COMPILER}" "${targetDART_MPIEXEC}")
    cmake_language(DEFER DIRECTORY "${CMAKE_SOURCE_DIR}" GET_CALL targetDART is_deferred)
    if(NOT is_deferred)
        cmake_language(DEFER DIRECTORY "${CMAKE_SOURCE_DIR}" ID targetDART
                       CALL _targetdart_check_project)
    endif()
endfunction()
