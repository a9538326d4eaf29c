DEBIAN_PACKAGES += libpcre2-dev
CORE_LIBS += -lpcre2-8
