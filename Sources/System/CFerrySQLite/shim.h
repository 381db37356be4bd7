#if !__has_include(<sqlite3.h>)
#error "This part of Ferry needs SQLite. On Debian or Ubuntu, install libsqlite3-dev."
#endif

#include <sqlite3.h>

// Swift can neither call a variadic function nor read a macro that casts.

static inline int ferry_sqlite_checkpoint_on_close(sqlite3 *database, int isOn) {
    return sqlite3_db_config(database, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, !isOn, (int *)0);
}

static inline sqlite3_destructor_type ferry_sqlite_transient(void) { return SQLITE_TRANSIENT; }
