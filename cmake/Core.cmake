if(NOT CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang|IntelLLVM")
    message(FATAL_ERROR "starfold uses the vector types of GCC and Clang, which "
        "${CMAKE_CXX_COMPILER_ID} lacks. In Visual Studio, add its Clang tools and pass -T ClangCL")
endif()

# Adds options in GCC's spelling, which clang-cl takes behind a prefix.
function(starfold_compile_options target)
    if(MSVC)
        list(TRANSFORM ARGN PREPEND /clang:)
    endif()
    target_compile_options(${target} PRIVATE ${ARGN})
endfunction()

# The settings that all of the project's own C++ shares.
function(starfold_configure target)
    target_compile_features(${target} PUBLIC cxx_std_17)
    target_compile_definitions(${target} PRIVATE $<$<BOOL:${MSVC}>:_CRT_SECURE_NO_WARNINGS>)
    set_target_properties(${target} PROPERTIES
        POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
    starfold_compile_options(${target} -Wall -Wextra)
    if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
        # Files that are compiled as one see each other's names, and look like headers.
        starfold_compile_options(${target} -Wshadow=local -Wno-subobject-linkage)
    else()
        # The kernels use & on conditions to avoid branches.
        starfold_compile_options(${target} -Wno-bitwise-instead-of-logical)
    endif()
    if(STARFOLD_WERROR)
        starfold_compile_options(${target} -Werror)
    endif()
endfunction()

# Adds the core, compiled for one SIMD level. Never link two levels into one binary: the linker
# may keep the wider copy of an inline function that they share.
function(starfold_add_core target level)
    set(root "${PROJECT_SOURCE_DIR}/cpp/src")
    file(GLOB sources CONFIGURE_DEPENDS "${root}/*/*.cpp")
    # These can run before the CPU has been checked, so they are compiled for the baseline.
    set(portable "${root}/base/cpu.cpp" "${root}/base/memory.cpp" "${root}/base/threads.cpp")
    list(REMOVE_ITEM sources ${portable})

    add_library(${target}_portable OBJECT ${portable})
    # They come first, so that their copies of inline functions are the ones kept.
    add_library(${target} ${ARGN} $<TARGET_OBJECTS:${target}_portable> ${sources})
    get_target_property(type ${target} TYPE)
    foreach(part ${target} ${target}_portable)
        starfold_configure(${part})
        target_include_directories(${part}
            PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/cpp/include> PRIVATE "${root}")
        target_link_libraries(${part} PRIVATE Threads::Threads)
        if(STARFOLD_OPENMP AND OpenMP_CXX_FOUND)
            target_link_libraries(${part} PRIVATE OpenMP::OpenMP_CXX)
        endif()
        if(type STREQUAL "SHARED_LIBRARY")
            target_compile_definitions(${part} PUBLIC STARFOLD_SHARED PRIVATE starfold_EXPORTS)
        endif()
    endforeach()
    target_compile_definitions(${target}_portable PRIVATE STARFOLD_SIMD_LEVEL="${level}")

    target_include_directories(${target} SYSTEM PRIVATE ${starfold_eigen_includes})
    # Under another name, its functions cannot be merged with those of a program's own Eigen,
    # whose version and alignment may differ.
    target_compile_definitions(${target} PRIVATE
        Eigen=StarfoldEigen EIGEN_DONT_PARALLELIZE EIGEN_MPL2_ONLY)
    # Without contraction, a distance has the same bits at every level. A parent project's
    # -ffast-math would remove the checks for NaN.
    starfold_compile_options(${target}
        ${starfold_flags_${level}} -fno-fast-math -ffp-contract=off -fno-math-errno)
    if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND level STREQUAL "avx512")
        # GCC 12 warns of the deliberately undefined vectors in its own intrinsics.
        starfold_compile_options(${target} -Wno-maybe-uninitialized)
    endif()

    # A folder is compiled as one file, in half the time: its files share most of their templates.
    set_target_properties(${target} PROPERTIES
        UNITY_BUILD ON UNITY_BUILD_MODE GROUP UNITY_BUILD_CODE_AFTER_INCLUDE "#undef INSTANTIATE")
    foreach(source IN LISTS sources)
        cmake_path(GET source PARENT_PATH folder)
        cmake_path(GET folder FILENAME folder)
        set_source_files_properties("${source}" PROPERTIES UNITY_GROUP ${folder})
    endforeach()
    target_precompile_headers(${target} PRIVATE
        <algorithm> <atomic> <chrono> <cmath> <functional> <numeric> <sstream> <thread> <variant>
        $<$<BOOL:${STARFOLD_X86_64}>:<immintrin.h$<ANGLE-R>>)
endfunction()
