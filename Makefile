BUILD ?= build
CFLAGS ?= -O2 -g
PACKAGES := OpenCL hdf5 yaml-0.1

# Contraction would make the host's results depend on its processor.
PROJECT_CFLAGS := -std=c11 -Wall -Wextra -ffp-contract=off -D_XOPEN_SOURCE=700 -Isrc -Ikernels \
	$(patsubst -I%,-isystem %,$(shell pkg-config --cflags $(PACKAGES)))
PROJECT_LIBS := $(shell pkg-config --libs $(PACKAGES)) -lm -ldl -pthread

SOURCES := $(sort $(shell find src -name '*.c'))
KERNELS := $(sort $(shell find kernels -name '*.cl'))
CLI_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(filter src/cli/%,$(SOURCES)))
CORE_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(filter-out src/cli/%,$(SOURCES))) $(BUILD)/kernels.o
DRIVERS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/drivers/*.c))

.PHONY: all drivers clean
.DELETE_ON_ERROR:
.SECONDARY:

all: $(BUILD)/episim

drivers: $(DRIVERS)

$(BUILD)/episim: $(CLI_OBJECTS) $(BUILD)/core.a
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(PROJECT_LIBS)

$(BUILD)/tests/drivers/%: $(BUILD)/tests/drivers/%.o $(BUILD)/core.a
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(PROJECT_LIBS)

$(BUILD)/core.a: $(CORE_OBJECTS)
	rm -f $@
	$(AR) rcs $@ $^

$(BUILD)/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(PROJECT_CFLAGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

$(BUILD)/kernels.c: scripts/embed.sh $(KERNELS)
	@mkdir -p $(@D)
	scripts/embed.sh embedded_kernels $(KERNELS) >$@

$(BUILD)/kernels.o: $(BUILD)/kernels.c
	$(CC) -Isrc $(CFLAGS) -c -o $@ $<

clean:
	rm -rf $(BUILD)

-include $(CLI_OBJECTS:.o=.d) $(CORE_OBJECTS:.o=.d) $(DRIVERS:=.d)
