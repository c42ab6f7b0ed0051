# libepisim, shared and static.
VERSION := $(shell sed -n 's/.*EPISIM_VERSION "\(.*\)"/\1/p' src/base/version.h)

# Functions and options are only ever added, so the library's number does not follow the version.
# It stays loaded after dlclose, because the threads of OpenCL drivers outlive a run.
ifeq ($(shell uname -s),Darwin)
# Its C library hides what POSIX does not have, such as timegm, unless asked, and has
# uselocale in a header of its own, and another name for a file's time.
PROJECT_CFLAGS += -D_DARWIN_C_SOURCE -include xlocale.h -Dst_mtim=st_mtimespec
SONAME := libepisim.0.dylib
LINK_NAME := libepisim.dylib
SHARED_FLAGS := -dynamiclib -Wl,-install_name,@rpath/$(SONAME)
MERGE_OBJECTS = $(LD) -r -exported_symbol '_episim_*' -o $@ $^
else
OBJCOPY ?= objcopy
SONAME := libepisim.so.0
LINK_NAME := libepisim.so
SHARED_FLAGS := -shared -Wl,-soname,$(SONAME) -Wl,-z,nodelete
MERGE_OBJECTS = $(LD) -r -o $@ $^ && $(OBJCOPY) --wildcard --keep-global-symbol='episim_*' $@
endif

.PHONY: static-library print-libs

all: $(BUILD)/$(LINK_NAME) $(BUILD)/libepisim.a

# For the R package, which holds a copy of this build.
static-library:
	@$(MAKE) $(REMAKE) $(BUILD)/libepisim.a

print-libs:
	@echo $(PROJECT_LIBS)

# One object, in which every name but the public ones is local, so that none can clash with a
# program's own even when it links statically.
$(BUILD)/libepisim.o: $(filter $(BUILD)/src/library/%,$(CORE_OBJECTS)) $(BUILD)/core.a
	$(MERGE_OBJECTS)

$(BUILD)/libepisim.a: $(BUILD)/libepisim.o
	rm -f $@
	$(AR) rcs $@ $<

$(BUILD)/$(SONAME): $(BUILD)/libepisim.o
	$(CC) $(CFLAGS) $(LDFLAGS) $(SHARED_FLAGS) -o $@ $< $(PROJECT_LIBS)

$(BUILD)/$(LINK_NAME): $(BUILD)/$(SONAME)
	ln -sf $(SONAME) $@

# This driver sees only the public names, and makes the library's allocations fail one by one.
$(BUILD)/tests/drivers/library: $(BUILD)/tests/drivers/library.o $(BUILD)/libepisim.a
	$(CC) $(CFLAGS) $(LDFLAGS) -Wl,--wrap=calloc,--wrap=realloc,--wrap=free -o $@ $^ $(PROJECT_LIBS)
