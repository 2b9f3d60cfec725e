find_package(pybind11 CONFIG REQUIRED)

# Tells Python which level to load, so it is compiled for the baseline.
Python_add_library(_cpu MODULE WITH_SOABI cpu.cpp "${PROJECT_SOURCE_DIR}/cpp/src/base/cpu.cpp")
starfold_configure(_cpu)
target_compile_definitions(_cpu PRIVATE STARFOLD_SIMD_LEVEL="baseline")
target_include_directories(_cpu PRIVATE
    "${PROJECT_SOURCE_DIR}/cpp/include" "${PROJECT_SOURCE_DIR}/cpp/src")
install(TARGETS _cpu DESTINATION starfold)

# The bindings are compiled once, and linked with each level's core.
file(GLOB families CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" *.cpp)
list(REMOVE_ITEM families cpu.cpp)
add_library(bindings OBJECT ${families})
starfold_configure(bindings)
# They only convert arguments, and take twice as long to compile at full optimisation.
starfold_compile_options(bindings -O1)
set_target_properties(bindings PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 8)
target_include_directories(bindings PRIVATE "${PROJECT_SOURCE_DIR}/cpp/include")
target_link_libraries(bindings PRIVATE pybind11::headers Python::Module)

foreach(level IN LISTS starfold_levels)
    starfold_add_core(starfold_${level} ${level} STATIC)
    Python_add_library(_core_${level} MODULE WITH_SOABI $<TARGET_OBJECTS:bindings>)
    target_link_libraries(_core_${level} PRIVATE starfold_${level})
    # Hidden visibility alone still exports the instantiations of std:: templates.
    target_link_options(_core_${level} PRIVATE
        "$<$<PLATFORM_ID:Linux>:LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map>"
        "$<$<PLATFORM_ID:Darwin>:LINKER:-exported_symbol,_PyInit__core>")
    install(TARGETS _core_${level} DESTINATION starfold)
endforeach()
