#!/bin/bash
# Opens sample pages of `meshctl report` in Chromium, at a phone's width and a desktop's, and leaves
# screenshots in the folder, both light and dark.
# usage: page.sh SAMPLE_PAGES_PROGRAM FOLDER
set -euo pipefail
program=$(readlink -f "$1")
mkdir -p "$2"
cp "$(dirname "$0")/inspect.html" "$2"
cd "$2"
"$program"

# Chromium will not start as root with its sandbox.
as_root=()
((EUID)) || as_root=(--no-sandbox)

browse() {
	chromium --headless "${as_root[@]}" --disable-gpu --hide-scrollbars --user-data-dir=profile \
		--disable-background-networking --host-resolver-rules='MAP * ~NOTFOUND' \
		--allow-file-access-from-files "$@" 2>>chromium.log
}

verdict() { browse --dump-dom "file://$PWD/inspect.html?$1&$2" | sed -n 's|.*<pre id="verdict">\(.*\)</pre>.*|\1|p'; }

failed=0
for page in pair triangle four twenty-five; do
	for width in 360 1100; do
		found=$(verdict "$page.html" "$width")
		echo "$page at $width: $found"
		[[ $found == sound ]] || failed=1
	done
	browse --window-size=1100,2400 --screenshot="$page-light.png" "$page.html" >/dev/null
	browse --window-size=360,2400 --force-dark-mode --screenshot="$page-dark.png" "$page.html" >/dev/null
done

sed 's|<h2>Links|<img src=x style="width: 2000px">&|' pair.html >spoilt.html
[[ $(verdict spoilt.html 360) == *'text became markup'* ]] || ! echo "a spoilt page passes" || failed=1
exit $failed
