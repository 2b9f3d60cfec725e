# A separate project that uses the installed core, as any C++ program would.
cmake_minimum_required(VERSION 3.22)
project(starfold_consumer LANGUAGES CXX)

find_package(starfold REQUIRED)
add_executable(consumer main.cpp)
target_link_libraries(consumer PRIVATE starfold::starfold)
target_compile_options(consumer PRIVATE -Wall -Wextra -Wpedantic -Werror)

enable_testing()
add_test(NAME consumer COMMAND consumer)
