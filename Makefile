# `make` leaves the tools in build/bin. ./configure is optional: it writes config.mk.
# A rules.mk beside the code adds its own tools, Debian packages and checks.
-include config.mk

BUILD ?= build
CFLAGS ?= -O3 -g
PKG_CONFIG ?= pkg-config

# Evaluates to "yes" where pkg-config knows every named package, and WITHOUT lists none of them.
# A name may be followed by ">= VERSION".
have = $(if $(filter $(WITHOUT),$(1)),,$(shell $(PKG_CONFIG) --exists '$(1)' 2>/dev/null && echo yes))

WARNINGS = -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wformat=2 -Wvla
PFW_CPPFLAGS = -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -Iinclude -Isrc
PFW_CFLAGS = -std=c11 -pthread -fPIC -fvisibility=hidden $(WARNINGS)
COMPILE = $(CC) $(PFW_CPPFLAGS) $(CPPFLAGS) $(PFW_CFLAGS) $(CFLAGS)
LINK = $(CC) -pthread $(CFLAGS) $(LDFLAGS) -Wl,--as-needed

DEBIAN_PACKAGES = build-essential pkg-config zlib1g-dev libcjson-dev libxxhash-dev liblmdb-dev \
                  libzstd-dev libisal-dev
CORE_LIBS = -llmdb -lzstd -lz -lcjson -lm

WITH_ISAL ?= $(call have,libisal)
ifeq ($(WITH_ISAL),yes)
PFW_CPPFLAGS += -DPFW_WITH_ISAL
CORE_LIBS += -lisal
endif

objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(1))
CORE_LAYERS = base sketch gzip trace store index/format index/job index/build index/refresh \
              model expr scan exec write
CORE_SOURCES = $(wildcard $(CORE_LAYERS:%=src/%/*.c))
LIBPFW = $(BUILD)/lib/libpfw.a
# What the tools share; each tool's own code is src/cli/TOOL/.
CLI_OBJECTS = $(call objects,$(wildcard src/cli/*.c))
TOOLS =

.PHONY: all deps clean
all:

include $(wildcard src/*/rules.mk tests/rules.mk tests/arm.mk bench/rules.mk)
include packaging/rules.mk

all: $(LIBPFW) $(TOOLS:%=$(BUILD)/bin/%)

$(BUILD)/obj/%.o: %.c $(wildcard config.mk)
	@mkdir -p $(@D)
	$(COMPILE) -MMD -MP -c $< -o $@

$(LIBPFW): $(call objects,$(CORE_SOURCES))
	@mkdir -p $(@D)
	rm -f $@
	$(AR) rcs $@ $^

clean:
	rm -rf $(BUILD)

-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
