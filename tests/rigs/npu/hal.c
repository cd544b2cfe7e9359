/* The driver's library. */
#include "standin.h"

int halGetAPIVersion(int *version) { *version = 1; return 0; }
int halGetDeviceInfo(void) { return 1; }
int drvGetDevNum(int *count) { *count = device_count(); return 0; }
