# Instruments everything that is built after it. docs/contributing.md says how to run the result.
set(STARFOLD_SANITIZE "" CACHE STRING "address (with undefined behaviour), thread, or empty")

if(STARFOLD_SANITIZE STREQUAL "address")
    # AddressSanitizer catches the accesses that the omitted checks would.
    set(sanitizers -fsanitize=address,undefined,float-cast-overflow
        -fno-sanitize=null,object-size,pointer-overflow,vptr -fno-sanitize-recover=all)
    add_compile_definitions(_GLIBCXX_ASSERTIONS)
elseif(STARFOLD_SANITIZE STREQUAL "thread")
    set(sanitizers -fsanitize=thread)
elseif(STARFOLD_SANITIZE)
    message(FATAL_ERROR "STARFOLD_SANITIZE is '${STARFOLD_SANITIZE}'; use address or thread")
endif()

if(STARFOLD_SANITIZE)
    add_compile_options(${sanitizers} -O1 -g1)
    add_link_options(${sanitizers})
endif()
