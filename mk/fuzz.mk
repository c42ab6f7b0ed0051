# The targets in tests/fuzz. In an ordinary build they lack libFuzzer, and only replay files.
FUZZERS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/fuzz/fuzz_*.c))
FUZZ_MAIN ?= $(BUILD)/tests/fuzz/replay.o
FUZZ_SECONDS ?= 60

.PHONY: fuzzers fuzz

drivers fuzzers: $(FUZZERS)

$(FUZZERS): %: %.o $(BUILD)/tests/fuzz/harness.o $(filter %.o,$(FUZZ_MAIN)) $(BUILD)/core.a
	$(CC) $(CFLAGS) $(LDFLAGS) -Wl,--wrap=file_resolve -o $@ $(filter-out %.o,$(FUZZ_MAIN)) $^ \
		$(PROJECT_LIBS)

# FUZZ_TARGETS picks some, as in FUZZ_TARGETS='model table'. Each runs for FUZZ_SECONDS.
fuzz:
	@scripts/install-deps.sh build fuzz
	@$(MAKE) $(REMAKE) fuzzers BUILD=$(BUILD)/fuzz CC=clang FUZZ_MAIN=-fsanitize=fuzzer \
		CFLAGS='$(SANITIZE_CFLAGS) -fsanitize=fuzzer-no-link' \
		CPPFLAGS='$(CPPFLAGS) -DFUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION'
	$(PYTHON) tests/fuzz/campaign.py $(BUILD)/fuzz $(FUZZ_SECONDS) $(FUZZ_TARGETS)

-include $(wildcard $(BUILD)/tests/fuzz/*.d)
