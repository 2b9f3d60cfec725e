include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/starfold")
install(TARGETS starfold EXPORT starfoldTargets INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
install(DIRECTORY cpp/include/ TYPE INCLUDE)
install(EXPORT starfoldTargets NAMESPACE starfold:: DESTINATION "${package_dir}")
configure_file(cmake/starfoldConfig.cmake.in starfoldConfig.cmake @ONLY)
write_basic_package_version_file(starfoldConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES
    "${PROJECT_BINARY_DIR}/starfoldConfig.cmake" "${PROJECT_BINARY_DIR}/starfoldConfigVersion.cmake"
    DESTINATION "${package_dir}")
