# Gives a parent project what find_package would.

# Dependencies.cmake may have set it; the parent's own search for MPI must then be led all the same.
unset(MPI_EXECUTABLE_SUFFIX)

# CMake manages the run path of a library that the project builds, also when it installs.
_targetdart_add_target(problem GLOBAL WRAPPER ${wrapper} LANGUAGES ${TARGETDART_PARENT_LANGUAGES}
                       WITHOUT -Wl,-rpath,${build_tree}/lib/)
if(problem)
    message(FATAL_ERROR "${problem}")
endif()
target_link_libraries(targetDART::targetDART INTERFACE targetdart_plugin)

if(TARGETDART_ACCESS_PASS)
    # Ninja compiles a target before the libraries that it depends on are linked, but it does wait
    # for a custom target.
    add_custom_target(targetdart_access_is_built)
    add_dependencies(targetdart_access_is_built targetdart_access)
    add_dependencies(targetDART::targetDART targetdart_access_is_built)
endif()

set(targetDART_BIN_DIR ${PROJECT_BINARY_DIR}/bin)
set(targetDART_VERSION ${PROJECT_VERSION})
foreach(name ${fact_names} BIN_DIR VERSION)
    set(targetDART_${name} "${targetDART_${name}}" CACHE INTERNAL "")
endforeach()
