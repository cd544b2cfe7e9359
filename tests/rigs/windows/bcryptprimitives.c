/* Windows has this library, and Wine 8 does not. Every module that is written in Rust needs it. */
#include <windows.h>

#include <ntsecapi.h>

__declspec(dllexport) BOOL WINAPI ProcessPrng(BYTE *data, SIZE_T size) {
    return RtlGenRandom(data, size);
}
