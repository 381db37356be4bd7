# shellcheck shell=bash
# Roots of the host's own distribution and of newer Debian releases, for scripts/release.
#
# Whatever is mounted in a root is mounted in a namespace that ends with the command, and roots are removed only from
# outside it. The toolchain, read-only, is the one part of the host that is ever mounted.

roots=$(readlink -m "${FERRY_ROOTS:-/var/tmp}")/ferry-roots

# Makes the folder of roots. Its parent may be open to all, so one that someone else made is refused.
claim_roots() {
    ((EUID == 0)) || fail "Making and entering a root needs root"
    [[ -e $roots ]] || mkdir -m 700 "$roots"
    [[ ! -L $roots && -O $roots ]] || fail "$roots is not a folder of root's own"
}

remove_root() {
    claim_roots
    local root=$roots/${1:?} mount
    # --one-file-system would not stop at a bind mount from the same disk.
    while IFS= read -r mount; do
        mount=$(printf '%b' "$mount")
        [[ $mount/ != "$root"/* ]] || fail "$mount is mounted, so $root was not removed"
    done < <(findmnt --raw --noheadings --output TARGET)
    rm -rf --one-file-system "$root"
}

# Prints the apt sources that the host has for a distribution, such as Debian.
host_sources() {
    # shellcheck disable=SC2016 # These are apt's fields.
    apt-get indextargets --format 'deb $(REPO_URI) $(RELEASE) $(COMPONENT)' 'Identifier: Packages' "Origin: $1" | sort -u
}

host_suite() { sed -n 's/^VERSION_CODENAME=//p' /etc/os-release; }

# Prints the mirror from which the host gets its own release, if that is a release of this distribution.
host_mirror() { host_sources "$1" | awk -v suite="$(host_suite)" '$3 == suite && !found++ { print $2 }'; }

# Usage: bootstrap NAME SUITE MIRROR SOURCES [DPKG_OPTION...]
# Makes a minimal root with the host's way to its package mirrors. It gets its name only once it is complete.
bootstrap() {
    local unfinished=$1.unfinished path
    local root=$roots/$unfinished
    remove_root "$unfinished"
    mkdir -p "$root/etc/dpkg/dpkg.cfg.d"
    # A root can be made again, so dpkg need not wait for the disk.
    printf '%s\n' force-unsafe-io "${@:5}" >"$root/etc/dpkg/dpkg.cfg.d/release"
    unshare --mount debootstrap --variant=minbase "$2" "$root" "$3" >/dev/null
    echo "$4" >"$root/etc/apt/sources.list"
    apt-config dump | sed -nE '/^Acquire::(https?::|Check-)/p' >"$root/etc/apt/apt.conf.d/host"
    printf '127.0.0.1 localhost %s\n::1 localhost\n' "$(uname -n)" >"$root/etc/hosts"
    for path in /etc/pip.conf /usr/local/share/ca-certificates; do
        [[ ! -e $path ]] || cp --recursive --dereference --parents "$path" "$root"
    done
    enter "$unfinished" apt-get -qq update
    enter "$unfinished" apt-get clean
    mv "$root" "$roots/$1"
}

# Makes the root of the host's release that new_root copies.
bootstrap_base() {
    local distribution mirror
    distribution=$(sed -n 's/^NAME="\([[:alpha:]]*\).*/\1/p' /etc/os-release)
    mirror=$(host_mirror "$distribution")
    [[ -n $mirror ]] || fail "apt knows no mirror of $(host_suite). Run apt-get update"
    bootstrap base "$(host_suite)" "$mirror" "$(host_sources "$distribution")"
}

# Usage: debian_root NAME SUITE
# Makes a root of a Debian release, unless it exists. Installing there skips the work that no test needs.
debian_root() {
    claim_roots
    local root=$roots/$1 mirror
    if [[ ! -d $root ]]; then
        mirror=$(host_mirror Debian)
        [[ -n $mirror ]] || fail "apt knows no Debian mirror. Run this on Debian, after apt-get update"
        bootstrap "$1" "$2" "$mirror" "deb $mirror $2 main" 'path-exclude=/usr/share/'{doc,info,locale,'man/*'}'/*'
    fi
    enter "$1" debconf-set-selections <<<'man-db man-db/auto-update boolean false'
    # The tests make their own PostgreSQL clusters.
    mkdir -p "$root/etc/postgresql-common/createcluster.d"
    echo 'create_main_cluster = false' >"$root/etc/postgresql-common/createcluster.d/release.conf"
}

# Usage: borrow_package NAME SUITE PACKAGE
# Lets a root that debian_root made install this one package, and no other, from another release.
borrow_package() {
    local apt=$roots/$1/etc/apt
    ! enter "$1" dpkg --status "$3" &>/dev/null || return 0
    awk -v suite="$2" '{ $3 = suite; print }' "$apt/sources.list" >"$apt/sources.list.d/$2.list"
    printf 'Package: %s\nPin: release n=%s\nPin-Priority: %s\n\n' "$3" "$2" 500 '*' "$2" -1 >"$apt/preferences.d/$2"
    apt_in "$1" update
}

# Usage: new_root NAME [PACKAGE...]
new_root() {
    remove_root "$1"
    [[ -d $roots/base ]] || bootstrap_base
    cp --archive "$roots/base" "$roots/$1"
    (($# == 1)) || apt_in "$1" install "${@:2}"
}

apt_in() { enter "$1" env DEBIAN_FRONTEND=noninteractive apt-get -qq --no-install-recommends "${@:2}" >/dev/null; }

# Usage: enter NAME COMMAND...
# The root has the toolchain if it has a folder /opt/swift. All that the command starts ends with it.
enter() {
    claim_roots
    local root=$roots/$1 path=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin toolchain='' name
    [[ -d $root/usr ]] || fail "There is no root named $1"
    if [[ -d $root/opt/swift ]]; then
        toolchain=$(toolchain)
        path=/opt/swift/bin:$path
    fi
    # debootstrap makes none, and a test needs it for a VPN.
    [[ -e $root/dev/net/tun ]] || { mkdir -p "$root/dev/net" && mknod -m 666 "$root/dev/net/tun" c 10 200; }
    local variables=(HOME=/root LANG=C.UTF-8 "PATH=$path" "TERM=${TERM:-dumb}")
    for name in http_proxy https_proxy no_proxy PIP_INDEX_URL; do
        [[ -z ${!name:-} ]] || variables+=("$name=${!name}")
    done
    # pivot_root, since under chroot the tests could not make namespaces of their own. The shell stays, as process 1.
    # shellcheck disable=SC2016
    env -i "${variables[@]}" unshare --mount --propagation private --pid --ipc --kill-child bash -euc '
        mount --bind "$1" "$1"
        cd "$1"
        [[ -z $2 ]] || mount --bind -o ro "$2" opt/swift
        mount -t proc proc proc
        mount -t sysfs -o ro sysfs sys
        mount -t devpts -o newinstance,ptmxmode=666 devpts dev/pts
        mount -t tmpfs tmpfs dev/shm
        pivot_root . mnt
        cd /
        umount --lazy /mnt
        "${@:3}"
        exit' enter "$root" "$toolchain" "${@:2}"
}
