# make install and make dist.
override PREFIX := $(or $(PREFIX),/usr/local)
VERSION := $(shell sed -n 's/.* kVersion = "\(.*\)";/\1/p' src/model/run_info.h)
DOCUMENTS := LICENSE $(wildcard *.md) doc
DIST_FILES := $(wildcard .clang-*) .dockerignore .mypy.ini .ruff.toml $(DOCUMENTS) Makefile scripts src tests verifiable

.PHONY: install dist
install: $(PROGRAMS)
	install -d '$(DESTDIR)$(PREFIX)/bin' '$(DESTDIR)$(PREFIX)/share/busbar' '$(DESTDIR)$(PREFIX)/share/doc/busbar'
	install -m 755 $(PROGRAMS) scripts/perf_report '$(DESTDIR)$(PREFIX)/bin'
	rm -rf '$(DESTDIR)$(PREFIX)/share/busbar/perf_report'
	tar -C src --exclude=__pycache__ -cf - perf_report | tar -C '$(DESTDIR)$(PREFIX)/share/busbar' --no-same-owner -xf -
	cp -R $(DOCUMENTS) '$(DESTDIR)$(PREFIX)/share/doc/busbar'
	chmod -R u=rwX,go=rX '$(DESTDIR)$(PREFIX)/share/busbar' '$(DESTDIR)$(PREFIX)/share/doc/busbar'

dist:
	tar --exclude=__pycache__ --exclude='.*_cache' --owner=0 --group=0 --sort=name --transform 's,^,busbar-$(VERSION)/,S' \
	  -czf '$(or $(DISTDIR),.)/busbar-$(VERSION).tar.gz' $(DIST_FILES)
