#!/bin/sh
# Puts mazebench in this user's menu, and has it open .mazebench files.
# Usage: install.sh [PROGRAM | --remove]. PROGRAM is the app that this folder is in, unless given.
set -eu
here=$(dirname "$0")
data=${XDG_DATA_HOME:-$HOME/.local/share}
entry=$data/applications/mazebench.desktop
type=$data/mime/packages/mazebench.xml
icon=$data/icons/hicolor/512x512/apps/mazebench.png

if [ "${1:-}" = --remove ]; then
    rm -f "$entry" "$type" "$icon"
    done="mazebench is no longer in the menu."
else
    program=${1:-$here/../mazebench}
    if [ ! -f "$program" ] || [ ! -x "$program" ]; then
        echo "$program is not a program; give the path of mazebench" >&2
        exit 2
    fi
    program=$(realpath "$program")
    # An entry is unescaped twice: as a string, and then as a command.
    quoted=$(printf %s "$program" | sed 's/["`$\\]/\\&/g; s/\\/\\\\/g; s/%/%%/g')
    mkdir -p "${entry%/*}" "${type%/*}" "${icon%/*}"
    # Not cp, which would carry over the modes of a read-only app.
    cat "$here/mazebench.xml" >"$type"
    cat "$here/mazebench.png" >"$icon"
    {
        grep -v '^Exec=' "$here/mazebench.desktop"
        printf 'Exec="%s" open %%f\n' "$quoted"
    } >"$entry"
    done="The menu, and .mazebench files, now open $program."
fi

refresh() {
    if [ -d "$2" ] && command -v "$1" >/dev/null; then "$1" "$2"; fi
}
refresh update-mime-database "$data/mime"
refresh update-desktop-database "$data/applications"
refresh touch "$data/icons/hicolor" # desktops look for new icons when its date changes
echo "$done"
