# The Python package. pip builds it through bindings/python/hatch_build.py, which calls this.
PYTHON_TREE := $(BUILD)/python
WHEEL_TOOLS := $(BUILD)/wheel-tools

.PHONY: python-package wheel

# The package as it is installed, but made of links. The tests import it from there.
$(PYTHON_TREE)/linked: $(BUILD)/episim $(BUILD)/$(SONAME) $(wildcard bindings/python/episim/*.py)
	rm -rf $(@D)
	mkdir -p $(@D)/episim/_compiled
	ln -s "$$PWD"/bindings/python/_episim_launcher.py $(@D)
	ln -s "$$PWD"/bindings/python/episim/*.py $(@D)/episim
	ln -s ../../../episim $(@D)/episim/_compiled
	ln -s ../../../$(SONAME) $(@D)/episim/_compiled/libepisim.so
	touch $@

all: $(PYTHON_TREE)/linked

python-package:
	@$(MAKE) $(REMAKE) $(PYTHON_TREE)/linked

$(WHEEL_TOOLS)/installed:
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/python -m pip install --quiet --disable-pip-version-check auditwheel patchelf
	touch $@

# auditwheel copies in HDF5, the OpenCL loader and the other libraries, under names of their own.
wheel: $(WHEEL_TOOLS)/installed
	@scripts/install-deps.sh build
	rm -rf $(BUILD)/wheel
	EPISIM_BUILD=$(BUILD) $(WHEEL_TOOLS)/bin/python -m pip wheel --quiet --disable-pip-version-check \
		--no-deps --wheel-dir $(BUILD)/wheel/bare .
	PATH="$(abspath $(WHEEL_TOOLS))/bin:$$PATH" auditwheel repair --strip \
		--wheel-dir $(BUILD)/wheel $(BUILD)/wheel/bare/*.whl
	rm -r $(BUILD)/wheel/bare
