# SPDX-License-Identifier: GPL-2.0
# Usage: make O=DIRECTORY go|jvm|python...
# Each service gets a directory with as little of its runtime as it needs, since
# a guest holds that in memory.

PYTHON := /usr/bin/python3

go: $(O)/go/sessions
jvm: $(O)/jvm/Sessions.class
python: $(O)/python/dictionaries.py

$(O)/go/sessions: sessions.go
	CGO_ENABLED=0 go build -trimpath -o $@ $<

$(O)/jvm/Sessions.class: Sessions.java
	rm -rf $(@D)
	jlink --add-modules java.base --no-header-files --no-man-pages --output $(@D)
	$(@D)/bin/java -Xshare:dump >/dev/null
	javac -d $(@D) $<

# Python finds its library by os.py, and needs only the encodings to start.
$(O)/python/dictionaries.py: dictionaries.py $(PYTHON)
	rm -rf $(@D)
	install -D $(PYTHON) $(@D)/bin/python3
	library=$$($(PYTHON) -c 'import sysconfig; print(sysconfig.get_path("stdlib"))') && \
		copy=$(@D)/lib/$${library##*/} && mkdir -p $$copy/lib-dynload && \
		cp -a $$library/os.py $$library/encodings $$copy
	cp $< $@

.PHONY: go jvm python
