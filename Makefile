BUILD ?= build
CFLAGS ?= -O2 -g
PKG_CONFIG ?= pkg-config
MPICC ?= mpicc
PYTHON ?= python3
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)

include mk/flags.mk

MPI_SOURCE := src/workers/world_mpi.c
SOURCES := $(filter-out $(MPI_SOURCE),$(sort $(shell find -H src -name '*.c')))
KERNELS := $(sort $(shell find -H kernels -name '*.cl')) $(BUILD)/kernels/random123.cl
# The built-in examples, less any file of a user's whose name make or C could not hold.
MODELS := $(shell printf '%s\n' models/* models/*/* | grep -E '^[a-z0-9_/]+\.(yaml|csv)$$')
EMBEDDED := $(BUILD)/kernels.o $(BUILD)/models.o
CLI_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(filter src/cli/%,$(SOURCES)))
CORE_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(filter-out src/cli/%,$(SOURCES))) $(EMBEDDED)
DRIVERS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/drivers/*.c))

SANITIZE_CFLAGS := -O1 -g1 -fno-omit-frame-pointer -fsanitize=address,undefined,float-cast-overflow \
	-fno-sanitize-recover=all
# Oclgrind preloads its library ahead of the sanitizer's, and NVIDIA's driver maps the shadow gap.
# GCC 12's sanitizer guesses the extent of a loaded library's thread-local storage from its address,
# and its leak check crashes when it has guessed wrong.
SANITIZE_ENVIRONMENT := \
	ASAN_OPTIONS=verify_asan_link_order=0:protect_shadow_gap=0:allocator_may_return_null=1:exitcode=99:intercept_tls_get_addr=0 \
	UBSAN_OPTIONS=print_stacktrace=1:exitcode=99 \
	LSAN_OPTIONS='suppressions="$(CURDIR)/tests/leaks.supp":print_suppressions=0'
PIP_INSTALL := .venv/bin/python -m pip install --quiet --disable-pip-version-check
# Each worker keeps to neighbouring tests, which share kernels and fixtures.
PYTEST := .venv/bin/python -m pytest -n $(JOBS) --dist worksteal $(PYTEST_FLAGS)
# A second make sees the packages that this one has just installed.
REMAKE = --no-print-directory -s $(if $(filter -j%,$(MAKEFLAGS)),,-j$(JOBS))

.PHONY: all drivers demo test bench lint sanitize clean check-packages print-cflags
.DELETE_ON_ERROR:
.SECONDARY:

all: $(BUILD)/episim

# A machine may have MPI's compiler wrapper without its headers.
ifneq ($(shell $(MPICC) -E -include mpi.h -x c /dev/null >/dev/null 2>&1 && echo found),)
all: $(BUILD)/episim-mpi
endif

drivers: $(DRIVERS) $(BUILD)/tests/fake_icd.so

$(BUILD)/episim: $(CLI_OBJECTS) $(BUILD)/core.a
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(PROJECT_LIBS)

# Its own world_open keeps the archive's from being linked.
$(BUILD)/episim-mpi: $(CLI_OBJECTS) $(BUILD)/$(MPI_SOURCE:.c=.o) $(BUILD)/core.a
	$(MPICC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(PROJECT_LIBS)

$(BUILD)/$(MPI_SOURCE:.c=.o): $(MPI_SOURCE) mk/flags.mk | check-packages
	@mkdir -p $(@D)
	$(MPICC) $(PROJECT_CFLAGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

$(BUILD)/tests/drivers/%: $(BUILD)/tests/drivers/%.o $(BUILD)/core.a
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $(filter %.o,$^) $(BUILD)/core.a $(PROJECT_LIBS)

$(BUILD)/tests/drivers/frame: $(patsubst %,$(BUILD)/src/cli/%.o,signals terminal)

$(BUILD)/tests/fake_icd.so: tests/fake_icd.c | check-packages
	@mkdir -p $(@D)
	$(CC) $(PROJECT_CFLAGS) $(CPPFLAGS) -shared -fPIC -o $@ $<

$(BUILD)/core.a: $(CORE_OBJECTS)
	rm -f $@
	$(AR) rcs $@ $^

$(BUILD)/%.o: %.c mk/flags.mk | check-packages
	@mkdir -p $(@D)
	$(CC) $(PROJECT_CFLAGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

# The system's Random123, flattened into OpenCL C because a device is given a single source.
# MUL_HI is in kernels/maths/lanes.cl.
$(BUILD)/kernels/random123.cl: Makefile | check-packages
	@mkdir -p $(@D)
	echo '#include <Random123/philox.h>' | $(CC) $(CPPFLAGS) -E -P -undef -D__OPENCL_VERSION__=120 \
		-DR123_USE_64BIT=0 -DR123_USE_MULHILO32_MULHI_INTRIN=1 \
		-DR123_MULHILO32_MULHI_INTRIN=MUL_HI '-DR123_STATIC_INLINE=static inline' -x c -o $@ -

$(BUILD)/kernels.c: $(KERNELS)
$(BUILD)/models.c: $(MODELS)
$(EMBEDDED:.o=.c): $(BUILD)/%.c: scripts/embed.sh
	@mkdir -p $(@D)
	scripts/embed.sh $* $(filter-out scripts/embed.sh,$^) >$@

$(EMBEDDED): %.o: %.c mk/flags.mk
	$(CC) -Isrc $(PIC_CFLAGS) $(CFLAGS) -c -o $@ $<

check-packages:
	@scripts/install-deps.sh --check build

print-cflags:
	@echo $(PROJECT_CFLAGS) $(CPPFLAGS) $(patsubst -I%,-isystem %,$(filter -I%,$(shell $(MPICC) -show)))

# If only PoCL cannot be installed, another driver may still serve.
demo:
	@scripts/install-deps.sh build run || scripts/install-deps.sh --check build 2>/dev/null
	@$(MAKE) $(REMAKE) all
	$(BUILD)/episim run models/sir.yaml --replicas 10000

# pip keeps to one core, so it starts first and the compiler has the others meanwhile.
test:
	@scripts/install-deps.sh build run test
	@$(MAKE) $(REMAKE) .venv/installed all drivers
	EPISIM_BUILD=$(BUILD) $(PYTEST)

# BENCH_FLAGS picks benchmarks and the device, as in BENCH_FLAGS='sir --device gpu'.
bench:
	@scripts/install-deps.sh build run test
	@$(MAKE) $(REMAKE) all .venv/installed $(BUILD)/peers/installed
	EPISIM_BUILD=$(BUILD) .venv/bin/python -m scripts.bench --peers $(BUILD)/peers/bin/python \
		$(BENCH_FLAGS)

$(BUILD)/peers/installed: scripts/bench/peers/requirements.txt
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/python -m pip install --quiet --disable-pip-version-check -r $<
	touch $@

lint:
	@scripts/install-deps.sh build test lint
	@$(MAKE) $(REMAKE) .venv/installed
	scripts/lint.sh

sanitize:
	@scripts/install-deps.sh build run test
	@$(MAKE) $(REMAKE) all drivers .venv/installed BUILD=$(BUILD)/sanitize CFLAGS='$(SANITIZE_CFLAGS)'
	EPISIM_BUILD=$(BUILD)/sanitize $(SANITIZE_ENVIRONMENT) $(PYTEST) -m 'not slow and not unsanitized'

# A Python too old or too new for the pinned versions gets those that it can have.
.venv/installed: tests/requirements.txt
	$(PYTHON) -m venv .venv
	$(PIP_INSTALL) -r $< || $(PIP_INSTALL) $$(sed '/^#/d; s/==.*//' $<)
	touch $@

clean:
	rm -rf $(BUILD)

include mk/library.mk mk/python.mk mk/install.mk mk/fuzz.mk mk/intel.mk

-include $(CLI_OBJECTS:.o=.d) $(CORE_OBJECTS:.o=.d) $(DRIVERS:=.d) $(BUILD)/$(MPI_SOURCE:.c=.d)
