// The calls on files that Swift's Glibc module leaves out.
extern int ferry_renameat2(int, const char *, int, const char *, unsigned int) __asm__("renameat2");
extern long ferry_getxattr(const char *, const char *, void *, unsigned long) __asm__("getxattr");
extern int ferry_setxattr(const char *, const char *, const void *, unsigned long, int) __asm__("setxattr");
