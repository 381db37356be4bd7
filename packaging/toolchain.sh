# shellcheck shell=bash

# Prints the folder that holds the Swift toolchain's bin, lib and share. What is on PATH may be only a shim.
toolchain() {
    swiftc -print-target-info | sed -n 's|.*"runtimeResourcePath": "\(.*\)/lib/swift".*|\1|p' | grep .
}
