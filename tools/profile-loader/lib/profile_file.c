// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <glob.h>
#include <sys/stat.h>
#include <unistd.h>

#include "bundle.h"
#include "files.h"
#include "preamble.h"
#include "profile_file.h"

struct file_reader {
	struct profile_reader reader;
	struct preamble preamble;
};

struct presets find_presets(void)
{
	const char *directory = presets_directory();
	struct presets presets = {};
	glob_t found;

	if (!directory || glob(format("%s/*.csv", directory), 0, NULL, &found))
		return presets;
	for (size_t i = 0; i < found.gl_pathc; i++) {
		const char *file = basename(found.gl_pathv[i]);

		*append(&presets) = format("%.*s", (int)(strlen(file) - strlen(".csv")), file);
	}
	return presets;
}

static char *preset_names(void)
{
	struct presets presets = find_presets();
	char *names = NULL;

	for_each(name, &presets)
		list_add(&names, "%s", *name);
	return names;
}

static int open_preset(const char *name)
{
	const char *directory = presets_directory();
	int fd = directory ? open(format("%s/%s.csv", directory, name), O_RDONLY | O_CLOEXEC) : -1;

	if (fd < 0)
		die("%s: no such file or preset (presets: %s)", name, preset_names() ?: "none installed");
	return fd;
}

static int open_profile(const char *name)
{
	struct stat file;
	int fd;

	if (same(name, "-"))
		return dup(STDIN_FILENO);
	if (!strchr(name, '/') && (stat(name, &file) || S_ISDIR(file.st_mode)))
		return open_preset(name);

	fd = open(name, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		die("%s: %m", name);
	return fd;
}

static int arrange(struct profile_parser *parser, struct profile_cells *cells)
{
	struct file_reader *file = container_of(parser, struct file_reader, reader.parser);

	return arrange_by_header(&file->preamble, parser, cells);
}

struct profile *read_profile_file(const char *name)
{
	struct profile *profile = allocated(calloc(1, sizeof(*profile)));
	struct file_reader file = { .reader = { .parser.arrange = arrange, .profile = profile } };
	int fd = open_profile(name);
	size_t len;
	/* One byte past the limit is enough for the parser to refuse the file. */
	char *text = read_all(fd, PROFILE_MAX_BYTES + 1, &len);

	profile->name = same(name, "-") ? "<stdin>" : name;
	if (!text)
		die("%s: %m", profile->name);
	close(fd);

	read_preamble(text, &file.preamble);
	if (profile_read(&file.reader, text, len))
		return profile;

	complain("%s:%u: %s", profile->name, file.reader.parser.line, file.reader.parser.cause);
	if (file.preamble.foreign_format)
		complain("This looks like the format of %s. Convert it with: cbmm import %s --mhz N",
			 file.preamble.foreign_format, name);
	exit(EXIT_FAILURE);
}
