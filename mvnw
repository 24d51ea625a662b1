#!/bin/sh
# Runs the pinned Maven, fetching it on first use: from $MVNW_REPOURL if that is set,
# else through an installed mvn and whichever repository that is configured to use.
set -eu

version=3.9.16
archive=apache-maven-$version-bin.tar.gz
cache=${MAVEN_USER_HOME:-$HOME/.m2}/wrapper/millrace
maven=$cache/apache-maven-$version

fail() {
  echo "mvnw: $1" >&2
  exit 1
}

download() {
  if [ -n "${MVNW_REPOURL:-}" ]; then
    url=${MVNW_REPOURL%/}/org/apache/maven/apache-maven/$version/$archive
    if command -v curl >/dev/null; then
      curl -fsSL -o "$archive" "$url"
    elif command -v wget >/dev/null; then
      wget -q -O "$archive" "$url"
    else
      fail "install curl or wget to fetch Maven $version from MVNW_REPOURL"
    fi
  elif command -v mvn >/dev/null; then
    mvn -q -B org.apache.maven.plugins:maven-dependency-plugin:3.11.0:copy \
      -Dartifact="org.apache.maven:apache-maven:$version:tar.gz:bin" -DoutputDirectory="$PWD" >&2
  else
    fail "install Maven (on Debian: apt-get install maven), or set MVNW_REPOURL to a Maven repository"
  fi
}

if [ ! -x "$maven/bin/mvn" ]; then
  mkdir -p "$cache"
  scratch=$(mktemp -d "$cache/download.XXXXXX")
  trap 'rm -rf "$scratch"' EXIT
  (cd "$scratch" && download && tar -xzf "$archive") || fail "could not fetch Maven $version"
  # Another build may have got there first.
  [ -d "$maven" ] || mv "$scratch/apache-maven-$version" "$maven"
  rm -rf "$scratch"
fi

exec "$maven/bin/mvn" "$@"
