# Sets starfold_eigen_includes. Eigen is compiled in, so the installed package does not need it.
if(SKBUILD AND NOT Eigen3_ROOT AND NOT DEFINED ENV{Eigen3_ROOT})
    execute_process(COMMAND "${Python_EXECUTABLE}" -m cmeel cmake
        OUTPUT_VARIABLE Eigen3_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
endif()
find_package(Eigen3 QUIET NO_MODULE)

if(Eigen3_FOUND AND Eigen3_VERSION VERSION_GREATER_EQUAL 3.4)
    get_target_property(starfold_eigen_includes Eigen3::Eigen INTERFACE_INCLUDE_DIRECTORIES)
else()
    include(FetchContent)
    FetchContent_Declare(starfold_eigen
        URL https://gitlab.com/libeigen/eigen/-/archive/3.4.0/eigen-3.4.0.tar.gz
        URL_HASH SHA256=8586084f71f9bde545ee7fa6d00288b264a2b7ac3607b974e54d13e7162c1c72
        SOURCE_SUBDIR Eigen)  # It has no CMakeLists.txt, so none of Eigen's own targets are added.
    FetchContent_MakeAvailable(starfold_eigen)
    set(starfold_eigen_includes "${starfold_eigen_SOURCE_DIR}")
endif()
