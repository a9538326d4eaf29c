# `make check-arm` cross-compiles for aarch64 and runs the parser, gzip and format tests under
# qemu-user. Debian's Arm libraries are unpacked under the build folder, not installed.

ARM = $(abspath $(BUILD)/arm)
ARM_TOOLS = gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user
ARM_PACKAGES = zlib1g zlib1g-dev libcjson1 libcjson-dev liblmdb0 liblmdb-dev libzstd1 libzstd-dev \
               libxxhash-dev libisal2 libisal-dev libcmocka0 libcmocka-dev libpcre2-8-0 libpcre2-dev
ARM_UNITS = parser codec gzip json
ARM_APT = apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures::=arm64 \
          -o APT::Sandbox::User=root -o Dir::State=$(ARM)/apt -o Dir::Cache=$(ARM)/apt \
          -o Dir::State::status=/dev/null
ARM_LIBRARIES = $(ARM)/root/usr/lib/aarch64-linux-gnu
ARM_RUN = qemu-aarch64 -L /usr/aarch64-linux-gnu -E LD_LIBRARY_PATH=$(ARM_LIBRARIES)

.PHONY: check-arm

$(ARM)/root:
	$(APT) update && $(APT) install -y --no-install-recommends $(ARM_TOOLS)
	mkdir -p $(ARM)/apt/lists/partial
	cd $(ARM)/apt && $(ARM_APT) update && $(ARM_APT) download $(ARM_PACKAGES)
	for package in $(ARM)/apt/*.deb; do dpkg-deb -x $$package $@.new || exit; done
	ln -sf $@/lib/aarch64-linux-gnu/libz.so.1 $@.new/usr/lib/aarch64-linux-gnu/libz.so
	ln -sf libz.so $@.new/usr/lib/aarch64-linux-gnu/libz.so.1
	mv $@.new $@

check-arm: $(ARM)/root $(BUILD)/bin/pfw-index $(BUILD)/bin/pfw-query venv
	$(MAKE) $(PARALLEL) -s BUILD=$(ARM) CC=aarch64-linux-gnu-gcc AR=aarch64-linux-gnu-ar \
	    CPPFLAGS='-isystem $(ARM)/root/usr/include' CFLAGS='-O2 -Werror' LDFLAGS=-L$(ARM_LIBRARIES) \
	    WITH_ISAL=yes $(ARM)/bin/pfw-index $(ARM)/bin/pfw-query $(ARM_UNITS:%=$(ARM)/tests/test_%)
	for unit in $(ARM_UNITS); do $(ARM_RUN) $(ARM)/tests/test_$$unit || exit; done
	PFW_BUILD=$(abspath $(BUILD)) PFW_ARM_RUN='$(ARM_RUN)' PFW_ARM_BUILD=$(ARM) \
	    $(VENV)/bin/pytest -q -o cache_dir=$(BUILD)/pytest tests/test_architectures.py
