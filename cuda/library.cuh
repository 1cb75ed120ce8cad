/* Loading an NVIDIA library on first use, so that everything else works without it.
 * A file lists the functions that it needs as X(name), and keeps them in a struct named `library`.
 */
#ifndef GW_LIBRARY_CUH
#define GW_LIBRARY_CUH

#include <dlfcn.h>

#define DECLARE_FUNCTION(name) decltype(&::name) name;

/* Needs dlopen's `handle`, and leaves `found` false if anything is missing. */
#define LOAD_FUNCTION(name)                                                                        \
    found = found && (library.name = (decltype(&::name))dlsym(handle, #name));

#define TEXT(value) #value
#define TEXT_OF(macro) TEXT(macro)

#endif
