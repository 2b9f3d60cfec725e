# The settings that all of the project's own C++ shares.
function(starfold_configure target)
    target_compile_features(${target} PUBLIC cxx_std_17)
    set_target_properties(${target} PROPERTIES
        POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
    target_compile_options(${target} PRIVATE
        -Wall -Wextra -Wshadow $<$<BOOL:${STARFOLD_WERROR}>:-Werror>)
endfunction()

# Adds the core, compiled for one SIMD level. Never link two levels into one binary: the linker
# may keep the wider copy of an inline function that they share.
function(starfold_add_core target level)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/cpp/src/*.cpp")
    set(probe "${PROJECT_SOURCE_DIR}/cpp/src/base/cpu.cpp")
    list(REMOVE_ITEM sources "${probe}")

    add_library(${target}_probe OBJECT "${probe}")
    # The probe comes first, so that its baseline copies of inline functions are the ones kept.
    add_library(${target} ${ARGN} $<TARGET_OBJECTS:${target}_probe> ${sources})
    get_target_property(type ${target} TYPE)
    foreach(part ${target} ${target}_probe)
        starfold_configure(${part})
        target_include_directories(${part}
            PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/cpp/include>
            PRIVATE "${PROJECT_SOURCE_DIR}/cpp/src")
        if(type STREQUAL "SHARED_LIBRARY")
            target_compile_definitions(${part} PUBLIC STARFOLD_SHARED PRIVATE starfold_EXPORTS)
        endif()
    endforeach()
    target_compile_definitions(${target}_probe PRIVATE STARFOLD_SIMD_LEVEL="${level}")

    target_include_directories(${target} SYSTEM PRIVATE ${starfold_eigen_includes})
    target_compile_definitions(${target} PRIVATE EIGEN_DONT_PARALLELIZE EIGEN_MPL2_ONLY)
    # Without contraction, a distance has the same bits at every level.
    target_compile_options(${target} PRIVATE
        ${starfold_flags_${level}} -ffp-contract=off -fno-math-errno)
    if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND level STREQUAL "avx512")
        # GCC 12 warns of the deliberately undefined vectors in its own intrinsics.
        target_compile_options(${target} PRIVATE -Wno-maybe-uninitialized)
    endif()
    # Parsing these takes longer than compiling most of the files.
    target_precompile_headers(${target} PRIVATE
        <algorithm> <atomic> <chrono> <cmath> <functional> <numeric> <sstream> <thread> <variant>
        $<$<BOOL:${STARFOLD_X86_64}>:<immintrin.h$<ANGLE-R>>)
    target_link_libraries(${target} PRIVATE Threads::Threads)
endfunction()
