# The part of an ensemble that is linked into the program itself.
add_library(targetdart_server STATIC channel.c descendants.c keeper.c server.c start.c)
set_target_properties(targetdart_server PROPERTIES OUTPUT_NAME server C_VISIBILITY_PRESET hidden
    POSITION_INDEPENDENT_CODE ON)
targetdart_leave_unsanitized(targetdart_server)
if(TARGETDART_INSTALL)
    install(TARGETS targetdart_server ARCHIVE DESTINATION ${TARGETDART_ENSEMBLE_INSTALL_DIR})
endif()
