# shellcheck shell=bash
# The steps that ./dev and .ci/run are made of. Source it in the repository's root.
root=$PWD
export PATH="$root/.venv/bin:$PATH"
unset PYTHONDONTWRITEBYTECODE  # pip compiles nothing below, so Python caches what it imports.
werror=${STARFOLD_WERROR:-OFF}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# Runs `pip install` with these arguments, unless it has since pyproject.toml last changed.
install() {
    local stamp=".venv/installed-$1"
    if [ ! -x .venv/bin/python ]; then
        "${PYTHON:-python3}" -m venv .venv
        python -m pip install --quiet "pip>=25.1"
    fi
    if ! cmp -s pyproject.toml "$stamp"; then
        echo "Installing the packages for: $1" >&2
        python -m pip install --quiet --no-compile "${@:2}"
        cp pyproject.toml "$stamp"
    fi
}

install_group() { install "$1" --group "$1"; }

install_extra() {
    install_group build
    python tools/requirements.py "$1" >"$scratch/$1.txt"
    install "$1" -r "$scratch/$1.txt"
}

# Runs this pip command on the sources. All share one folder, so only what has changed is compiled.
compile() {
    install_group build
    echo "Building starfold" >&2
    python -m pip "$@" --quiet --no-build-isolation -C build-dir=build/python \
        -C cmake.define.STARFOLD_WERROR="$werror" \
        -C cmake.define.STARFOLD_TESTS="${STARFOLD_TESTS:-OFF}"
}

build() {
    compile install --editable ".${1:+[$1]}" -C install.strip=false \
        -C cmake.define.STARFOLD_SIMD=native
}

# Leaves a wheel with every SIMD level in dist/.
build_wheel() {
    install_group release
    rm -f dist/starfold-*.whl
    compile wheel . --no-deps --wheel-dir "$scratch/wheel" -C cmake.define.STARFOLD_SIMD=all
    if [ "$(uname)" = Linux ]; then
        auditwheel repair --wheel-dir dist "$scratch"/wheel/*.whl
    else
        mkdir -p dist && mv "$scratch"/wheel/*.whl dist
    fi
    echo "The wheel has $(wc -c <"$(wheel_file)") bytes, and may have 15 million"
    [ "$(wc -c <"$(wheel_file)")" -lt 15000000 ]
}

wheel_file() { ls "$root"/dist/starfold-*.whl; }

lint() {
    install_group lint
    install_extra test
    ruff check .
    ruff format --check .
    mypy
    cpp_files | xargs clang-format --dry-run --Werror
}

cpp_files() { find cpp python tests bench -name '*.cpp' -o -name '*.hpp'; }

# Two processes share the cores, so their threads must not spin.
crowded() { OMP_WAIT_POLICY=passive OPENBLAS_NUM_THREADS=1 "$@"; }

test_python() { crowded python -m pytest -q -n 2 --dist worksteal "$@"; }

# The tests of the core's arithmetic, at each installed level below the one that is the default.
test_lower_levels() {
    python -c 'from starfold._simd import usable_levels as l; print(*l()[:-1], sep="\n")' |
        crowded xargs -P 2 -I LEVEL env STARFOLD_SIMD=LEVEL python -m pytest -q \
            -p no:cacheprovider --basetemp="$scratch/LEVEL" -m kernels
}

# Configures a CMake project in a build folder with the further arguments, builds and tests it.
cmake_project() {
    install_group build
    cmake -S "$1" -B "$2" -G Ninja --log-level=WARNING \
        -DSTARFOLD_WERROR="$werror" -DEigen3_ROOT="${Eigen3_ROOT:-$(python -m cmeel cmake)}" "${@:3}"
    cmake --build "$2"
    [ ! -f "$2/CTestTestfile.cmake" ] || ctest --test-dir "$2" --output-on-failure --parallel 2
}

# Builds and installs the core in build/NAME, without Python; then another project uses it.
installed_core() {
    local folder="$root/build/$1"
    cmake_project . "$folder/core" "${@:2}"
    cmake --install "$folder/core" --prefix "$folder/prefix" >/dev/null
    cmake_project tests/consumer "$folder/consumer" -Dstarfold_ROOT="$folder/prefix" "${@:2}"
}

# Unoptimised, this build takes a third of the time; the other tests run the optimised code.
test_consumer() { installed_core shared -DBUILD_SHARED_LIBS=ON -DCMAKE_BUILD_TYPE=None; }

test_cpp() { ctest --test-dir build/python --output-on-failure --parallel 2; }

run_demo() { (cd "$(mktemp -d "$scratch/demo.XXXX")" && starfold demo); }

# Runs `pip install` in a new environment outside the checkout, which later steps then use.
clean_install() {
    install_group build
    python -m venv --without-pip "$scratch/venv"
    add_packages "$@"
    PATH="$scratch/venv/bin:$PATH"
}

add_packages() {
    "$root/.venv/bin/python" -m pip --python "$scratch/venv" install --quiet --no-compile "$@"
}
