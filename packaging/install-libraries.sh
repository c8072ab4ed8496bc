#!/bin/sh
# Creates .venv if necessary, and installs mazebench into it with the extra named by $1.
# PYTHON selects the interpreter.
set -eu
cd "$(dirname "$0")/.."
extra=$1
version=$(cat .python-version)
constraints=packaging/constraints.txt

is_supported() {
    "$1" -c "import sys; sys.exit(sys.version_info[:2] < tuple(map(int, '$version'.split('.'))))" \
        2>/dev/null
}

# Binary packages only: a missing wheel is an immediate error, not a long failed build.
install_wheels() {
    .venv/bin/python -m pip install --only-binary :all: --constraint "$constraints" "$@"
}

if ! is_supported .venv/bin/python; then
    python=${PYTHON:-$(command -v "python$version" || echo python3)}
    if ! is_supported "$python"; then
        echo "mazebench needs Python $version or later, and $python is missing or older." \
            "Install it, or give its path: make PYTHON=/path/to/python$version" >&2
        exit 1
    fi
    echo "==> Creating .venv with $("$python" --version)"
    "$python" -m venv --clear .venv
fi

# On Linux the default PyTorch wheel brings 5 GB of CUDA libraries. uv can find the CPU build.
torch=$(grep '^torch==' "$constraints")
if [ "$(uname)" = Linux ] &&
    ! .venv/bin/python -m pip freeze | grep -Eq "^$torch(\+|$)"; then
    echo "==> Downloading the CPU build of PyTorch"
    if ! { install_wheels --quiet uv &&
        UV_HTTP_RETRIES=0 .venv/bin/python -m uv pip install --python .venv/bin/python \
            --torch-backend cpu --only-binary :all: --no-deps "$torch"; } >.venv/torch-cpu.log 2>&1
    then
        echo "    It is not available (see .venv/torch-cpu.log). Using the default build, about 5 GB."
    fi
fi

echo "==> Installing the libraries"
install_wheels --editable ".[$extra]"
