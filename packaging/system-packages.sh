#!/bin/sh
# Installs what Python and Qt need on Debian and its kin, if any of it is missing.
set -eu
command -v apt-get >/dev/null || exit 0

wanted="fonts-dejavu-core libdbus-1-3 libegl1 libfontconfig1 libfreetype6 libgl1 libglib2.0-0
    libx11-6 libx11-xcb1 libxcb1 libxcb-cursor0 libxcb-icccm4 libxcb-image0 libxcb-keysyms1
    libxcb-randr0 libxcb-render0 libxcb-render-util0 libxcb-shape0 libxcb-shm0 libxcb-sync1
    libxcb-util1 libxcb-xfixes0 libxcb-xkb1 libxkbcommon0 libxkbcommon-x11-0"
# Debian packages venv support apart from the interpreter.
python="python$(cat "$(dirname "$0")/../.python-version")"
if [ "$(command -v "$python")" = "/usr/bin/$python" ]; then
    "$python" -c 'import ensurepip' 2>/dev/null || wanted="$wanted $python-venv ca-certificates"
fi

missing=""
for package in $wanted; do
    # Newer releases add "t64" to the names of some libraries.
    dpkg-query --show --showformat='${Status}\n' "$package" "${package}t64" 2>/dev/null |
        grep -q 'ok installed' || missing="$missing $package"
done
[ -n "$missing" ] || exit 0

echo "Installing system packages:$missing"
sudo=$([ "$(id -u)" = 0 ] || echo sudo)
$sudo apt-get update
$sudo env DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends $missing
