# What the scripts in .ci share. Nothing is installed unless it is missing. Source this file.

cache=${XDG_CACHE_HOME:-$HOME/.cache}/ukern

# The oldest Rust that the crate supports, so that the cross builds check that promise too.
cross_rust=1.94.0
cross_targets=(aarch64-unknown-linux-gnu wasm32-unknown-unknown)

die() {
    echo "error: $*" >&2
    exit 1
}

# Prints the comment at the top of the running script.
usage() {
    sed -n '2,/^[^#]/s/^# \?//p' "$0"
}

# Moves to the project's root, first resolving the settings that are relative to the caller.
enter_project() {
    [[ -z ${UKERN_CASES:-} ]] || UKERN_CASES=$(realpath -e "$UKERN_CASES")
    [[ -z ${CARGO_TARGET_DIR:-} ]] || CARGO_TARGET_DIR=$(realpath -m "$CARGO_TARGET_DIR")
    cd "$(dirname "${BASH_SOURCE[0]}")/../.."
}

as_root() {
    if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# need_debian PACKAGE...
need_debian() {
    local package missing=()
    for package; do
        [[ $(dpkg-query -Wf '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    as_root apt-get -qq update >&2
    as_root env DEBIAN_FRONTEND=noninteractive \
        apt-get -qq install --no-install-recommends "${missing[@]}" >&2
}

# build_tests CARGO ARGUMENT...: builds tests, and leaves their paths in `programs` and the release
# library's in `library`. Every script builds this way, so that they share one library a target.
build_tests() {
    local messages
    messages=$("$1" test --profile ci --no-run --package ukern "${@:2}" \
        --message-format=json-render-diagnostics)
    mapfile -t programs < <(grep -oP '"executable":"\K[^"]+' <<<"$messages" | sort)
    ((${#programs[@]})) || die "Cargo built no tests"
    library=$(grep -oP '[^"]*/libukern(-\w+)?\.rlib' <<<"$messages")
}

# cross_cargo ARGUMENT...: Cargo, with the standard libraries of `cross_targets`.
cross_cargo() {
    local prefix=$cache/cross target packages=("rust=$cross_rust") complete=true
    for target in "${cross_targets[@]}"; do
        packages+=("rust-std-$target=$cross_rust")
        compgen -G "$prefix/conda-meta/rust-std-$target-$cross_rust-*" >/dev/null || complete=false
    done
    if ! $complete; then
        command -v micromamba >/dev/null || die "the cross toolchain is installed with micromamba"
        micromamba create -qy -p "$prefix" --override-channels -c conda-forge "${packages[@]}" >&2 ||
            die "cannot install the cross toolchain"
    fi
    # A target folder of its own, or the two compilers would evict each other's build scripts.
    PATH=$prefix/bin:$PATH \
        CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-target}/cross \
        CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=aarch64-linux-gnu-gcc \
        cargo "$@"
}
