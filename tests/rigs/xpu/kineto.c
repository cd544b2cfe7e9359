/* Stands in for the part of torch's XPU build that links PTI. */
int ptiViewGPULocalAvailable(void);
const char *ptiResultTypeToString(int result);

int start_pti(void) { return ptiViewGPULocalAvailable(); }
const char *name_of(int result) { return ptiResultTypeToString(result); }
