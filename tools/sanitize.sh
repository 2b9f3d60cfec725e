# shellcheck shell=bash
# ./dev sanitize address|thread [arguments]. It needs Linux and GCC. Source it after tasks.sh.

sanitize() {
    local kind=${1:-address}
    install_group build
    python -m pip install --quiet --no-build-isolation --editable ".[test]" \
        -C build-dir="build/$kind" -C install.strip=false \
        -C cmake.define.STARFOLD_SANITIZE="$kind" -C cmake.define.STARFOLD_TESTS=ON
    ctest --test-dir "build/$kind" --output-on-failure
    if [ "$kind" = thread ]; then
        TSAN_OPTIONS=halt_on_error=1 instrumented libtsan.so tests/threaded.py "${@:2}"
    else
        # Python leaves its own memory unfreed at exit. A report ends the process before pytest
        # could show what it has captured from the file descriptors.
        export ASAN_OPTIONS=detect_leaks=0 UBSAN_OPTIONS=print_stacktrace=1
        instrumented libasan.so -m pytest -q --capture=sys -n 2 --dist worksteal "${@:2}"
        [ $# -gt 1 ] || instrumented libasan.so -m fuzz
    fi
}

# Python itself is not instrumented, so the runtime must be loaded first, and with it the C++
# library, whose exceptions it intercepts.
instrumented() {
    local compiler=${CXX:-c++}
    LD_PRELOAD="$($compiler -print-file-name="$1") $($compiler -print-file-name=libstdc++.so)" \
        PYTHONPATH=tests crowded python "${@:2}"
}
