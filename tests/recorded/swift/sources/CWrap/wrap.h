#include <CBase/base.h>
int wrap(void);
