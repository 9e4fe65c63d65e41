#include "lib/dynamic.h"

#include <dlfcn.h>

int dynamic_bind(const char *const *files, const struct dynamic_slot *slots, size_t nr,
		 struct error *err)
{
	int name_len = (int)strcspn(*files, ".");
	void *library = NULL;

	for (const char *const *file = files; *file && !library; file++)
		library = dlopen(*file, RTLD_LAZY);
	if (!library)
		return error_set(err, "cannot load %.*s; install it (%s)", name_len, *files,
				 dlerror());
	for (size_t i = 0; i < nr; i++) {
		void *function = dlsym(library, slots[i].name);

		if (!function)
			return error_set(err, "the installed %.*s lacks %s", name_len, *files,
					 slots[i].name);
		memcpy(slots[i].pointer, &function, sizeof(function));
	}
	return 0;
}
