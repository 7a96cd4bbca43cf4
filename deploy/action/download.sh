#!/usr/bin/env bash
# Puts the released binary of the Action's own commit in $RUNNER_TEMP/fixperms, and sets the output
# found=true. Where there is none to be had it succeeds without, and the Action builds one.
set -euo pipefail

give_up() {
  echo "::notice::$1, so fixperms is built from source. Pin the commit of a release to save the time."
  exit 0
}

# A checksum that was given is a demand for that archive.
if [[ -n $SHA256 ]]; then
  give_up() {
    echo "::error::$1, although the input sha256 names an archive."
    exit 1
  }
fi

case "$RUNNER_OS/$RUNNER_ARCH" in
  Linux/X64) platform=linux_amd64 ;;
  Linux/ARM64) platform=linux_arm64 ;;
  macOS/X64) platform=darwin_amd64 ;;
  macOS/ARM64) platform=darwin_arm64 ;;
  *) give_up "No archive is released for $RUNNER_OS on $RUNNER_ARCH" ;;
esac
[[ -n $ACTION_REPOSITORY ]] || give_up "The Action runs from a local folder"

home=$GITHUB_SERVER_URL/$ACTION_REPOSITORY
tags=$(GIT_TERMINAL_PROMPT=0 git ls-remote --tags "$home" 'v*') || give_up "The releases cannot be listed"
tag=$(awk -v ref="$ACTION_REF" '{ sub(/^refs\/tags\//, "", $2); sub(/\^\{\}$/, "", $2) } $1 == ref || $2 == ref { tag = $2 } END { print tag }' <<<"$tags")
[[ -n $tag ]] || give_up "$ACTION_REF is no release"

cd "$(mktemp -d "$RUNNER_TEMP/fixperms-XXXXXX")"
name=fixperms_${tag}_$platform
for file in "$name.tar.gz" checksums.txt; do
  curl --fail --silent --show-error --location --retry 2 --max-time 120 --remote-name "$home/releases/download/$tag/$file" ||
    give_up "$file of $tag cannot be downloaded"
done

want=${SHA256:-$(awk -v file="$name.tar.gz" '$2 == file { print $1 }' checksums.txt)}
got=$(sha256sum "$name.tar.gz" 2>/dev/null || shasum -a 256 "$name.tar.gz")
if [[ ${got%% *} != "$want" ]]; then
  echo "::error::$name.tar.gz has the checksum ${got%% *}, and should have ${want:-one in checksums.txt}."
  exit 1
fi
tar -xzf "$name.tar.gz" "$name/fixperms"
mv "$name/fixperms" "$RUNNER_TEMP/fixperms"
echo found=true >>"$GITHUB_OUTPUT"
