# Keeps a project on the MPI that the plugin was built with.

# The files of the MPI that the project uses for a language, if any. FindMPI's cache entries are
# read because they are visible from every directory.
function(_targetdart_mpi_libraries variable language)
    set(libraries "")
    foreach(name IN LISTS MPI_${language}_LIB_NAMES)
        if(MPI_${name}_LIBRARY)
            list(APPEND libraries "${MPI_${name}_LIBRARY}")
        endif()
    endforeach()
    # The compiler may itself be MPI's wrapper.
    foreach(name IN LISTS CMAKE_${language}_IMPLICIT_LINK_LIBRARIES)
        if(name MATCHES "^mpi")
            unset(_targetdart_file)
            find_library(_targetdart_file ${name} NO_CACHE NO_DEFAULT_PATH
                         PATHS ${CMAKE_${language}_IMPLICIT_LINK_DIRECTORIES})
            if(_targetdart_file)
                list(APPEND libraries "${_targetdart_file}")
            endif()
        endif()
    endforeach()
    set(${variable} "${libraries}" PARENT_SCOPE)
endfunction()

# Sets the variable to a message if the project has another MPI, and otherwise to nothing.
function(_targetdart_mpi_problem variable library mpicc)
    set(${variable} "" PARENT_SCOPE)
    file(REAL_PATH "${library}" wanted)
    foreach(language C CXX Fortran)
        _targetdart_mpi_libraries(libraries ${language})
        set(files "")
        foreach(file IN LISTS libraries)
            file(REAL_PATH "${file}" file)
            list(APPEND files "${file}")
        endforeach()
        if(files AND NOT wanted IN_LIST files)
            list(JOIN libraries ", " libraries)
            string(CONCAT problem
                "targetDART was built with the MPI in ${library}, but this project's MPI for "
                "${language} is ${libraries}. A program can have only one. In a new build "
                "directory, find targetDART before MPI or set MPI_${language}_COMPILER to the "
                "${language} wrapper of the MPI that has ${mpicc}; or build targetDART with this "
                "project's MPI.")
            set(${variable} "${problem}" PARENT_SCOPE)
            return()
        endif()
    endforeach()
endfunction()

# Leads a later find_package(MPI) to the same MPI, unless the user has named one.
function(_targetdart_suggest_mpi mpicc mpiexec)
    if(MPI_HOME OR DEFINED MPI_EXECUTABLE_SUFFIX OR NOT mpicc MATCHES "mpicc[^/]*$")
        return()
    endif()
    set(languages C CXX Fortran)
    set(names mpicc mpicxx mpifort)
    foreach(language name IN ZIP_LISTS languages names)
        string(REGEX REPLACE "mpicc([^/]*)$" "${name}\\1" wrapper "${mpicc}")
        if(EXISTS "${wrapper}" AND NOT DEFINED MPI_${language}_COMPILER)
            set(MPI_${language}_COMPILER "${wrapper}" CACHE FILEPATH "MPI compiler for ${language}")
        endif()
    endforeach()
    if(EXISTS "${mpiexec}" AND NOT DEFINED MPIEXEC_EXECUTABLE)
        set(MPIEXEC_EXECUTABLE "${mpiexec}" CACHE FILEPATH "Executable for running MPI programs.")
    endif()
endfunction()
