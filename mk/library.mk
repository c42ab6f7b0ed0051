# libepisim, shared and static.
OBJCOPY ?= objcopy
VERSION := $(shell sed -n 's/.*EPISIM_VERSION "\(.*\)"/\1/p' src/base/version.h)
# Functions and options are only ever added, so its number does not follow the version.
SONAME := libepisim.so.0

all: $(BUILD)/libepisim.so $(BUILD)/libepisim.a

# One object, in which every name but the public ones is local, so that none can clash with a
# program's own even when it links statically.
$(BUILD)/libepisim.o: $(filter $(BUILD)/src/library/%,$(CORE_OBJECTS)) $(BUILD)/core.a
	$(LD) -r -o $@ $^
	$(OBJCOPY) --wildcard --keep-global-symbol='episim_*' $@

$(BUILD)/libepisim.a: $(BUILD)/libepisim.o
	rm -f $@
	$(AR) rcs $@ $<

# It stays loaded after dlclose, because the threads of OpenCL drivers outlive a run.
$(BUILD)/$(SONAME): $(BUILD)/libepisim.o
	$(CC) $(CFLAGS) $(LDFLAGS) -shared -Wl,-soname,$(SONAME) -Wl,-z,nodelete -o $@ $< $(PROJECT_LIBS)

$(BUILD)/libepisim.so: $(BUILD)/$(SONAME)
	ln -sf $(SONAME) $@

# This driver sees only the public names, and makes the library's allocations fail one by one.
$(BUILD)/tests/drivers/library: $(BUILD)/tests/drivers/library.o $(BUILD)/libepisim.a
	$(CC) $(CFLAGS) $(LDFLAGS) -Wl,--wrap=calloc,--wrap=realloc,--wrap=free -o $@ $^ $(PROJECT_LIBS)
