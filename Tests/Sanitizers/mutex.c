// Tells the thread sanitizer of a contended `Synchronization.Mutex`. Swift's runtime hands that over in the kernel,
// where the sanitizer cannot see it, so everything under such a lock would be reported as a race.
#include <stdint.h>

#define LOCK "$s15Synchronization12_MutexHandleV9_lockSlowyys6UInt32VF"
#define UNLOCK "$s15Synchronization12_MutexHandleV11_unlockSlowyyF"
#define SWIFT __attribute__((swiftcall))
#define SELF __attribute__((swift_context))

void __tsan_acquire(void *address);
void __tsan_release(void *address);

// Weak, for the programs that use no mutex and so lack its library.
__attribute__((weak)) SWIFT void real_lock(uint32_t thread, SELF void *mutex) __asm__("__real_" LOCK);
__attribute__((weak)) SWIFT void real_unlock(SELF void *mutex) __asm__("__real_" UNLOCK);
SWIFT void lock(uint32_t thread, SELF void *mutex) __asm__("__wrap_" LOCK);
SWIFT void unlock(SELF void *mutex) __asm__("__wrap_" UNLOCK);

SWIFT void lock(uint32_t thread, SELF void *mutex) {
    real_lock(thread, mutex);
    __tsan_acquire(mutex);
}

SWIFT void unlock(SELF void *mutex) {
    __tsan_release(mutex);
    real_unlock(mutex);
}
