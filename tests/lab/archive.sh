# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# Packages from Debian's archive, unpacked and never installed. Package lists of our
# own need no root, are never stale, and can be of another release or architecture.

# mirror_of LABEL: where this host's apt gets Debian or Debian-Security
mirror_of()
{
	# shellcheck disable=SC2016 # apt expands it
	apt-get indextargets --format '$(REPO_URI)' "Label: $1" | sort -u | head -n 1
}

# archive_open FOLDER RELEASE ARCHITECTURE: for the functions below, which download to FOLDER
archive_open()
{
	ARCHIVE_DIR=$1
	ARCHIVE_OPTIONS=(-o "Dir::State::Lists=$1/lists" -o "Dir::Cache=$1/apt"
			 -o "Dir::Etc::SourceList=$1/sources.list" -o Dir::Etc::SourceParts=-
			 -o Dir::State::Status=/dev/null -o "APT::Sandbox::User=$(id -un)"
			 -o "APT::Architecture=$3" -o "APT::Architectures::=$3")
	mkdir -p "$1"/{lists/partial,apt}
	cat >"$1/sources.list" <<-END
		deb [arch=$3] $(mirror_of Debian) $2 main
		deb [arch=$3] $(mirror_of Debian-Security) $2-security main
	END
	apt-get -qq "${ARCHIVE_OPTIONS[@]}" update >&2 ||
		die "cannot list Debian's $2; are Debian's main and security sources enabled?"
}

# archive_dependency PACKAGE PATTERN: the package that it depends on and that matches
archive_dependency()
{
	apt-cache "${ARCHIVE_OPTIONS[@]}" depends "$1" 2>/dev/null |
		awk -v pattern="$2" '/Depends:/ && $2 ~ pattern && !found++ { print $2 }
				     END { exit !found }' ||
		die "the archive has no $1 that depends on $2"
}

# archive_unpack TREE PACKAGE...
archive_unpack()
{
	local deb

	(cd "$ARCHIVE_DIR" && apt-get -q "${ARCHIVE_OPTIONS[@]}" download "${@:2}") >&2
	mkdir -p "$1/usr/lib"
	ln -sfn usr/lib "$1/lib"
	for deb in "$ARCHIVE_DIR"/*.deb; do
		dpkg-deb --fsys-tarfile "$deb" | tar -x -C "$1" --keep-directory-symlink
		rm "$deb"
	done
}
