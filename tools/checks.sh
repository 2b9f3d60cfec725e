# shellcheck shell=bash disable=SC2154
# `./dev check NAME` runs check_NAME: what a release must pass, but is too slow for every commit.

# The source archive installs, and that build passes the C++ tests and those of the arithmetic.
check_sdist() {
    install_group release
    rm -f dist/starfold-*.tar.gz
    python -m build --sdist --outdir dist . >/dev/null
    clean_install dist/starfold-*.tar.gz -C build-dir="$scratch/build" \
        -C cmake.define.STARFOLD_TESTS=ON -C cmake.define.STARFOLD_WERROR="$werror"
    run_demo
    ctest --test-dir "$scratch/build" --output-on-failure
    python tools/requirements.py test | add_packages -r /dev/stdin
    test_python -m kernels
    test_lower_levels
}

check_git() {
    clean_install "git+file://$root"
    run_demo
}

# The wheel in dist/ passes the tests beside the lowest version of everything that it declares.
check_oldest() {
    install_group build
    python tools/requirements.py test | sed 's/>=/==/' >"$scratch/oldest.txt"
    clean_install "$(wheel_file)" -r "$scratch/oldest.txt"
    # Old packages use what the newest of their own dependencies deprecate, and old Dask warns when
    # a test computes beside the shared cluster.
    test_python -W ignore::DeprecationWarning -W 'ignore:Running on a single-machine scheduler' "$@"
}

# On an emulated CPU without AVX, the wheel in dist/ fits, and a core built for AVX2 throws.
check_old_cpu() {
    local old_cpu=(qemu-x86_64 -cpu Nehalem)
    installed_core avx2 -DSTARFOLD_SIMD=avx2 "$@"
    "${old_cpu[@]}" build/avx2/consumer/consumer 2>"$scratch/refusal" || [ $? -eq 2 ]
    grep "built for avx2, which this CPU lacks" "$scratch/refusal"
    clean_install "$(wheel_file)"
    (cd "$scratch" && "${old_cpu[@]}" venv/bin/python -m starfold info | grep baseline)
    (cd "$scratch" && "${old_cpu[@]}" venv/bin/python -m starfold demo)
}

# The core, cross-compiled for 64-bit Arm, passes the C++ tests and the consumer's under qemu.
check_arm() {
    QEMU_LD_PREFIX=/usr/aarch64-linux-gnu installed_core arm -DSTARFOLD_TESTS=ON \
        -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=aarch64 \
        -DCMAKE_CXX_COMPILER=aarch64-linux-gnu-g++ -DCMAKE_CROSSCOMPILING_EMULATOR=qemu-aarch64 "$@"
}

# The consumer builds the core itself, as a static library and as a shared one.
check_subdirectory() {
    for shared in OFF ON; do
        cmake_project tests/consumer build/subdirectory-$shared -DSTARFOLD_SOURCE="$root" \
            -DBUILD_SHARED_LIBS=$shared "$@"
    done
}
